//! Follows all of the table's paths through a JSON tree at once, visiting each value at most once.

use std::sync::LazyLock;

use jsonc_parser::ast::{ObjectProp, StringLit, Value};
use molang_jit::{EngineVersion, Field};

use super::json::{member, members};
use super::table::{KEYFRAME_SETTINGS, RENDER_CONTROLLERS, Slot, TABLE};
use super::{Scope, Source, version};

static PATHS: LazyLock<Vec<(Vec<&str>, Slot)>> = LazyLock::new(|| {
    let paths = TABLE.iter().flat_map(|&(start, ends)| {
        ends.iter().map(move |&(end, slot)| {
            let steps = start.split('/').chain(end.split('/'));
            (steps.collect(), slot)
        })
    });
    paths.collect()
});

/// The steps that are left of one path.
#[derive(Clone, Copy, PartialEq)]
struct Trail {
    steps: &'static [&'static str],
    slot: Slot,
}

/// The Molang in the JSON text `file`, whose tree is `root`.
pub fn scopes(file: &str, root: &Value<'_>) -> Vec<Scope> {
    let paths = PATHS.iter();
    let trails: Vec<Trail> = paths
        .map(|(steps, slot)| Trail { steps, slot: *slot })
        .collect();
    let new = || -> Search<'_> {
        let scope: Scope = Scope::default();
        Search { file, scope }
    };
    let mut scopes: Vec<Scope> = Vec::new();
    let mut rest: Search<'_> = new();
    for top in root.as_object().into_iter().flat_map(members) {
        if top.name.as_str() != RENDER_CONTROLLERS {
            rest.enter(top, &trails);
            continue;
        }
        let trails: Vec<Trail> = advance(&trails, Some(RENDER_CONTROLLERS));
        for controller in top.value.as_object().into_iter().flat_map(members) {
            let mut search: Search<'_> = new();
            search.enter(controller, &trails);
            scopes.push(search.scope);
        }
    }
    scopes.push(rest.scope);
    scopes
}

struct Search<'a> {
    file: &'a str,
    scope: Scope,
}

impl Search<'_> {
    fn enter(&mut self, member: &ObjectProp<'_>, trails: &[Trail]) {
        let key: &str = member.name.as_str();
        let trails: Vec<Trail> = advance(trails, Some(key));
        let first: usize = self.scope.sources.len();
        self.visit(&member.value, &trails);
        if slot_reached(&trails) == Some(Slot::Array) {
            let end: usize = self.scope.sources.len();
            self.scope.arrays.push((key.to_owned(), first..end));
        }
    }

    fn visit(&mut self, value: &Value<'_>, trails: &[Trail]) {
        match (slot_reached(trails), value) {
            _ if trails.is_empty() => {}
            (Some(slot), _) if expression(value).is_some() => {
                self.take(std::slice::from_ref(value), slot);
            }
            (Some(Slot::Script), Value::Array(lines)) => self.take(&lines.elements, Slot::Script),
            (_, Value::Array(list)) => {
                let trails: Vec<Trail> = advance(trails, None);
                for element in &list.elements {
                    self.visit(element, &trails);
                }
            }
            (_, Value::Object(object)) => {
                members(object).for_each(|member| self.enter(member, trails));
            }
            _ => {}
        }
    }

    /// Makes one source of the Molang in `values`.
    fn take(&mut self, values: &[Value<'_>], slot: Slot) {
        let strings = values.iter().filter_map(expression);
        let lines: Vec<&StringLit<'_>> = strings.filter(|line| slot.takes(&line.value)).collect();
        if lines.is_empty() {
            return;
        }
        let field: Field = match slot {
            Slot::Script | Slot::Event => Field::Script,
            _ => Field::Value,
        };
        let version: Option<EngineVersion> = values.iter().find_map(version::of_expression);
        let source: Source = Source::joined(self.file, &lines, field, version);
        self.scope.sources.push(source);
    }
}

/// A string, bare or in `{"expression": "…"}`.
fn expression<'v, 'a>(value: &'v Value<'a>) -> Option<&'v StringLit<'a>> {
    member(value, "expression").unwrap_or(value).as_string_lit()
}

fn slot_reached(trails: &[Trail]) -> Option<Slot> {
    Some(trails.iter().find(|trail| trail.steps.is_empty())?.slot)
}

/// The trails that go on into the member called `key`, or into an element if there is no key.
fn advance(trails: &[Trail], key: Option<&str>) -> Vec<Trail> {
    let mut next: Vec<Trail> = Vec::new();
    for &Trail { steps, slot } in trails {
        let (stays, ahead): (bool, &[&str]) = match (steps, key) {
            (["**", ahead @ ..], _) => (true, ahead),
            ([], None) => (slot != Slot::Tags, steps),
            ([], Some(key)) => (
                slot == Slot::Channel && !KEYFRAME_SETTINGS.contains(&key),
                steps,
            ),
            _ => (false, steps),
        };
        let moved = ahead.split_first().filter(|(step, _)| matches(step, key));
        let onward = [stays.then_some(steps), moved.map(|(_, rest)| rest)];
        for steps in onward.into_iter().flatten() {
            let trail: Trail = Trail { steps, slot };
            // Only `**` can reach the same step in two ways.
            if steps.first() != Some(&"**") || !next.contains(&trail) {
                next.push(trail);
            }
        }
    }
    next
}

fn matches(step: &str, key: Option<&str>) -> bool {
    let Some(key) = key else {
        return step == "[]";
    };
    step.split('|').any(|name| match name.split_once('*') {
        Some((start, end)) => key.starts_with(start) && key.ends_with(end),
        None => key == name,
    })
}
