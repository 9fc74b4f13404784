//! The changes that make a small pack costly: many copies of a part, and parts that refer to each other.

use fastrand::Rng;
use serde_json::{Value as Json, json};

/// One change adds no more than about this many bytes.
const MOST_GROWTH: usize = 6000;

/// Repeats one of a list's elements, an object's members under new names, or a source's statements.
pub fn repeat(node: &mut Json, rng: &mut Rng) {
    let wanted = 2 << rng.u8(..9);
    let copies = |part: &Json| wanted.min(MOST_GROWTH / (part.to_string().len() + 4));
    match node {
        Json::Array(elements) if !elements.is_empty() => {
            let element = rng.choice(elements.iter()).unwrap().clone();
            elements.extend(vec![element.clone(); copies(&element)]);
        }
        Json::Object(members) if !members.is_empty() => {
            let (name, value) = rng
                .choice(members.iter())
                .map(|(name, it)| (name.clone(), it.clone()))
                .unwrap();
            // A time with a digit more is still a time.
            members
                .extend((0..copies(&value)).map(|copy| (format!("{name}{copy}"), value.clone())));
        }
        Json::String(source) => {
            let separator = if source.trim_end().ends_with(';') {
                " "
            } else {
                " + "
            };
            *source = vec![&**source; copies(&json!(source)).max(1)].join(separator);
        }
        _ => {}
    }
}

/// Makes some of the places that name an animation or an effect name another of the pack's, or gives a
/// list of animations many more of them.
pub fn cross_refer(pack: &mut Json, rng: &mut Rng) {
    let (mut short_names, mut effects) = (Vec::new(), Vec::new());
    visit(pack, "", &mut |key, node| match (key, &*node) {
        ("animations", Json::Object(table)) => {
            short_names.extend(
                table
                    .iter()
                    .filter(|(_, id)| id.is_string())
                    .map(|(name, _)| json!(name)),
            );
        }
        ("identifier", id) => effects.push(id.clone()),
        _ => {}
    });
    visit(pack, "", &mut |key, node| match (key, &mut *node) {
        _ if rng.u8(..3) > 0 => {}
        ("animations" | "animate", Json::Array(entries)) => {
            entries.extend(
                rng.choice(&short_names)
                    .into_iter()
                    .flat_map(|name| vec![name.clone(); 1 << rng.u8(..7)]),
            );
        }
        ("effect", Json::String(id)) if id.contains(':') => {
            *node = rng.choice(&effects).cloned().unwrap_or_default()
        }
        _ => {}
    });
}

fn visit(node: &mut Json, key: &str, act: &mut impl FnMut(&str, &mut Json)) {
    act(key, node);
    match node {
        Json::Object(members) => members
            .iter_mut()
            .for_each(|(key, member)| visit(member, key, act)),
        Json::Array(elements) => elements
            .iter_mut()
            .for_each(|element| visit(element, "", act)),
        _ => {}
    }
}
