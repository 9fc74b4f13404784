//! Follows all of a table's paths through a JSON tree at once, visiting each value at most once.

use std::sync::LazyLock;

use super::table::{BLOCKBENCH, Content, Section, TABLE};
use crate::pack::{Json, Molang};

/// A path, with each step split into the keys that it allows.
type Path = (Vec<Step>, Content);

static PACK_PATHS: LazyLock<Vec<Path>> = LazyLock::new(|| paths(TABLE));
static BLOCKBENCH_PATHS: LazyLock<Vec<Path>> = LazyLock::new(|| paths(BLOCKBENCH));

#[derive(PartialEq)]
enum Step {
    AnyDepth,
    Element,
    /// Each is a whole key, or what stands before and after a `*`.
    Keys(Vec<(&'static str, Option<&'static str>)>),
}

fn paths(table: &[Section]) -> Vec<Path> {
    let key = |key: &'static str| match key.split_once('*') {
        Some((start, end)) => (start, Some(end)),
        None => (key, None),
    };
    let step = move |step: &'static str| match step {
        "**" => Step::AnyDepth,
        "[]" => Step::Element,
        _ => Step::Keys(step.split('|').map(key).collect()),
    };
    let paths = table.iter().flat_map(|&(start, ends)| {
        ends.iter().map(move |&(end, content)| {
            let steps = start.split('/').chain(end.split('/'));
            (steps.map(step).collect(), content)
        })
    });
    paths.collect()
}

impl Step {
    /// Whether it leads into the member called `key`, or into an element if there is no key.
    fn allows(&self, key: Option<&str>) -> bool {
        match (self, key) {
            (Self::Element, None) => true,
            (Self::Keys(keys), Some(key)) => keys.iter().any(|&(start, end)| match end {
                Some(end) => key.starts_with(start) && key.ends_with(end),
                None => key == start,
            }),
            _ => false,
        }
    }
}

/// The steps that are left of one path.
#[derive(Clone, Copy, PartialEq)]
struct Rest {
    steps: &'static [Step],
    content: Content,
}

/// The paths that have led to some value.
pub(super) struct PathMatcher {
    rests: Vec<Rest>,
    is_at_components: bool,
}

impl PathMatcher {
    pub fn of_pack() -> Self {
        Self::starting(&PACK_PATHS)
    }

    pub fn of_blockbench() -> Self {
        Self::starting(&BLOCKBENCH_PATHS)
    }

    fn starting(paths: &'static [Path]) -> Self {
        let rests = paths.iter().map(|(steps, content)| Rest {
            steps,
            content: *content,
        });
        Self {
            rests: rests.collect(),
            is_at_components: false,
        }
    }

    /// Those that go on into the member called `key`.
    pub fn member(&self, key: &str) -> Self {
        // A component of another namespace is an add-on's own, and may hold any JSON.
        let is_custom =
            self.is_at_components && key.contains(':') && !key.starts_with("minecraft:");
        Self {
            rests: if is_custom {
                Vec::new()
            } else {
                self.advance(Some(key))
            },
            is_at_components: key == "components",
        }
    }

    /// Hands `found` each source in `value`, in the order of the file.
    pub fn search(&self, value: Json<'_>, found: &mut dyn FnMut(Content, &Molang)) {
        let reached = self.rests.iter().find(|rest| rest.steps.is_empty());
        let is_text = value.expression().as_str().is_some();
        match reached.map(|rest| rest.content) {
            _ if self.rests.is_empty() => {}
            Some(content) if is_text => {
                let lines = value.molang().filter(|_| content == Content::Lines);
                let whole = value.molang().filter(|_| content != Content::Lines);
                for source in lines.iter().flat_map(Molang::lines).chain(whole) {
                    if content.is_molang(source.text()) {
                        found(content, &source);
                    }
                }
            }
            _ if value.is_array() => {
                let inside = Self {
                    rests: self.advance(None),
                    is_at_components: false,
                };
                value
                    .elements()
                    .for_each(|element| inside.search(element, found));
            }
            _ => {
                for (key, member) in value.members() {
                    self.member(key).search(member, found);
                }
            }
        }
    }

    fn advance(&self, key: Option<&str>) -> Vec<Rest> {
        let mut next = Vec::new();
        for &Rest { steps, content } in &self.rests {
            let (stays, ahead) = match (steps, key) {
                ([Step::AnyDepth, ahead @ ..], _) => (true, ahead),
                ([], None) => (content != Content::Tags, steps),
                _ => (false, steps),
            };
            let moved = ahead.split_first().filter(|(step, _)| step.allows(key));
            let onward = [stays.then_some(steps), moved.map(|(_, rest)| rest)];
            for steps in onward.into_iter().flatten() {
                let rest = Rest { steps, content };
                // Only `**` can reach the same step in two ways.
                if steps.first() != Some(&Step::AnyDepth) || !next.contains(&rest) {
                    next.push(rest);
                }
            }
        }
        next
    }
}
