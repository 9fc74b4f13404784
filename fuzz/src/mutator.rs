//! Changes a pack as JSON. Nearly every change to its bytes would stop at the JSON's parser.

use std::mem;
use std::sync::LazyLock;

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;
use molang_jit::pack::Stack;
use serde_json::{Map, Value as Json, json};

use crate::Input;
use crate::calls::NUMBERS;
use crate::repetition::{cross_refer, repeat};

/// `seeds` has the fields that the other two lack.
const PACKS: [&str; 4] = [
    "seeds/mobs",
    "seeds/effects",
    "../examples/pack",
    "../tests/pack",
];
const MIN_LEN: usize = 32768;

/// Each `@` becomes what the field held, and each `#` a number.
const SOURCES: &[&str] = &[
    "(@) * #",
    "# / (@)",
    "q.a ? (@) : #",
    "v.x = (v.x ?? #) + (@); return v.x;",
    "v.s.x = @; v.t = v.s; return v.t.x;",
    "loop(#, { v.x = v.x + 1; }); return @;",
    "math.random(#, @)",
    "math.pow(@, #)",
    "q.echo(@)",
    "v.s.x = v.s; v.s.y = v.s; v.t = q.echo(v.s); return @;",
    "v.s = @; v.s.x = v.t; return v.s;",
    "this - (@)",
    "v.x = 'a'; return @;",
    "c.owning_entity->v.x",
    "q.anim_time",
    "v.particle_age * #",
    "v.particle_lifetime = #;",
    "v.emitter_age = #;",
];

struct Seeds {
    packs: Vec<Map<String, Json>>,
    /// Every member of every object.
    members: Vec<(String, Json)>,
}

static SEEDS: LazyLock<Seeds> = LazyLock::new(|| {
    let packs = Vec::from(PACKS.map(|folder| {
        let stack = Stack::open([format!("{}/{folder}", env!("CARGO_MANIFEST_DIR"))]).unwrap();
        let files = stack.files().filter_map(|file| {
            let json = jsonc_parser::parse_to_serde_value(file.text(), &Default::default());
            Some((file.path().to_owned(), json.ok()?))
        });
        Map::from_iter(files)
    }));
    let mut members = Vec::new();
    let mut pending: Vec<&Json> = packs.iter().flat_map(Map::values).collect();
    while let Some(json) = pending.pop() {
        members.extend(json.as_object().cloned().unwrap_or_default());
        pending.extend(children(json));
    }
    Seeds { packs, members }
});

/// Gives a changed input or, for bytes that are none, one of our own packs.
pub fn mutate(bytes: &[u8], max_len: usize, seed: u32) -> Input {
    let rng = &mut Rng::with_seed(seed.into());
    let Some(mut input) = Input::read(bytes) else {
        assert!(max_len >= MIN_LEN, "a pack needs -max_len={MIN_LEN}");
        return Input {
            files: rng.choice(&SEEDS.packs).unwrap().clone(),
            calls: (0..120).map(|_| rng.u8(..)).collect(),
        };
    };
    if rng.u8(..4) == 0 {
        input.calls = mutated(input.calls);
        return input;
    }
    let mut pack = Json::Object(mem::take(&mut input.files));
    // A run compiles the whole pack, so it is worth several changes.
    for _ in 0..rng.u8(1..=4) {
        let place = rng.usize(..size(&pack));
        let (key, node) = nth(&mut pack, String::new(), place);
        match rng.u8(..6) {
            0 => repeat(node, rng),
            _ => change(&key, node, rng),
        }
    }
    if rng.u8(..4) == 0 {
        cross_refer(&mut pack, rng);
    }
    if let Json::Object(files) = pack {
        input.files = files;
    }
    input
}

fn change(key: &str, node: &mut Json, rng: &mut Rng) {
    let any = |rng: &mut Rng| rng.choice(&SEEDS.members).unwrap().clone();
    let alike = SEEDS.members.iter().filter(|(other, _)| other == key);
    let alike = rng.choice(Vec::from_iter(alike.map(|(_, json)| json)));
    match (rng.u8(..8), &mut *node) {
        (0, _) => *node = any(rng).1,
        (1, _) if let Some(alike) = alike => *node = alike.clone(),
        (2 | 3, Json::Object(members)) if !members.is_empty() => {
            let name = rng.choice(members.keys()).unwrap().clone();
            let value = members.shift_remove(&name).unwrap();
            match rng.u8(..4) {
                0 => members.insert(mutated_text(&name), value),
                1 => members.insert(number(rng).to_string(), value),
                _ => None,
            };
        }
        (_, Json::Object(members)) => {
            let fitting = alike.and_then(|json| rng.choice(json.as_object()?));
            let fitting = fitting.map(|(name, json)| (name.clone(), json.clone()));
            members.extend([fitting.unwrap_or_else(|| any(rng))]);
        }
        (choice, Json::Array(elements)) if !elements.is_empty() => {
            let index = rng.usize(..elements.len());
            match choice {
                2..5 => drop(elements.remove(index)),
                _ => elements.push(elements[index].clone()),
            }
        }
        (_, Json::Bool(flag)) => *flag = !*flag,
        (2..5, Json::String(text)) => *text = mutated_text(text),
        (2..6, _) => *node = json!(number(rng)),
        _ => {
            let old = node.as_str().map_or(node.to_string(), str::to_owned);
            let source = rng.choice(SOURCES).unwrap();
            let source = source.replace('#', &format!("{:?}", number(rng)));
            *node = source.replace('@', &old).into();
        }
    }
}

fn number(rng: &mut Rng) -> f32 {
    rng.choice(NUMBERS).unwrap()
}

fn mutated(mut bytes: Vec<u8>) -> Vec<u8> {
    let len = bytes.len();
    bytes.resize(len + 16, 0);
    let len = fuzzer_mutate(&mut bytes, len, len + 16);
    bytes.truncate(len);
    bytes
}

fn mutated_text(text: &str) -> String {
    String::from_utf8_lossy(&mutated(text.into())).into_owned()
}

fn children(json: &Json) -> impl Iterator<Item = &Json> {
    let members = json.as_object().into_iter().flat_map(Map::values);
    members.chain(json.as_array().into_iter().flatten())
}

fn size(json: &Json) -> usize {
    1 + children(json).map(size).sum::<usize>()
}

/// The node at `place` in reading order, with the key of the nearest member that holds it.
fn nth(json: &mut Json, key: String, place: usize) -> (String, &mut Json) {
    let Some(mut place) = place.checked_sub(1) else {
        return (key, json);
    };
    let children: Vec<(&String, &mut Json)> = match json {
        Json::Object(members) => members.iter_mut().collect(),
        Json::Array(elements) => elements.iter_mut().map(|it| (&key, it)).collect(),
        _ => Vec::new(),
    };
    for (key, child) in children {
        match place.checked_sub(size(child)) {
            Some(rest) => place = rest,
            None => return nth(child, key.clone(), place),
        }
    }
    unreachable!("the place is less than the size")
}
