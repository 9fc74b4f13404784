//! Follows all of a table's paths through a JSON tree at once, visiting each value at most once.

use std::sync::LazyLock;

use super::table::{BLOCKBENCH, KEYFRAME_SETTINGS, Section, Slot, TABLE};
use crate::pack::{Json, Molang};

/// A path, with each step split into the keys that it allows.
type Path = (Vec<Step>, Slot);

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
        ends.iter().map(move |&(end, slot)| {
            let steps = start.split('/').chain(end.split('/'));
            (steps.map(step).collect(), slot)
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
struct Trail {
    steps: &'static [Step],
    slot: Slot,
}

/// The paths that have led to some value.
pub(super) struct Trails {
    trails: Vec<Trail>,
    is_at_components: bool,
}

impl Trails {
    pub fn of_pack() -> Self {
        Self::starting(&PACK_PATHS)
    }

    pub fn of_blockbench() -> Self {
        Self::starting(&BLOCKBENCH_PATHS)
    }

    fn starting(paths: &'static [Path]) -> Self {
        let trails = paths
            .iter()
            .map(|(steps, slot)| Trail { steps, slot: *slot });
        Self {
            trails: trails.collect(),
            is_at_components: false,
        }
    }

    /// Those that go on into the member called `key`.
    pub fn member(&self, key: &str) -> Self {
        // A component of another namespace is an add-on's own, and may hold any JSON.
        let is_custom =
            self.is_at_components && key.contains(':') && !key.starts_with("minecraft:");
        Self {
            trails: if is_custom {
                Vec::new()
            } else {
                self.advance(Some(key))
            },
            is_at_components: key == "components",
        }
    }

    /// Hands `found` each source in `value`, in the order of the file, with the value that holds it.
    pub fn search<'a>(&self, value: Json<'a>, found: &mut dyn FnMut(Json<'a>, Slot, &Molang)) {
        let reached = self.trails.iter().find(|trail| trail.steps.is_empty());
        match reached.map(|trail| trail.slot) {
            _ if self.trails.is_empty() => {}
            Some(slot) if text(value).is_some() || (slot.joins_lines() && value.is_array()) => {
                let is_taken = |text| slot == Slot::Lines || slot.takes(text);
                let lines = value
                    .one_or_many()
                    .filter(|&line| text(line).is_some_and(is_taken));
                match Molang::joined(lines) {
                    Some(all) if slot == Slot::Lines => all
                        .lines()
                        .filter(|line| slot.takes(line.text()))
                        .for_each(|line| found(value, slot, &line)),
                    Some(source) => found(value, slot, &source),
                    None => {}
                }
            }
            _ if value.is_array() => {
                let inside = Self {
                    trails: self.advance(None),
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

    fn advance(&self, key: Option<&str>) -> Vec<Trail> {
        let mut next = Vec::new();
        for &Trail { steps, slot } in &self.trails {
            let (stays, ahead) = match (steps, key) {
                ([Step::AnyDepth, ahead @ ..], _) => (true, ahead),
                ([], None) => (slot != Slot::Tags, steps),
                ([], Some(key)) => (
                    slot == Slot::Channel && !KEYFRAME_SETTINGS.contains(&key),
                    steps,
                ),
                _ => (false, steps),
            };
            let moved = ahead.split_first().filter(|(step, _)| step.allows(key));
            let onward = [stays.then_some(steps), moved.map(|(_, rest)| rest)];
            for steps in onward.into_iter().flatten() {
                let trail = Trail { steps, slot };
                // Only `**` can reach the same step in two ways.
                if steps.first() != Some(&Step::AnyDepth) || !next.contains(&trail) {
                    next.push(trail);
                }
            }
        }
        next
    }
}

/// A string, bare or in `{"expression": "…"}`.
pub(super) fn text(slot: Json<'_>) -> Option<&str> {
    slot.expression().as_str()
}
