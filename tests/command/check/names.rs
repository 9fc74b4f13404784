//! Names against their declarations.

use serde_json::{Value, json};

use super::Folder;

fn folder(test: &str, files: &[(&str, Value)]) -> Folder {
    Folder::of_json(&format!("names-{test}"), files)
}

fn messages(test: &str, files: &[(&str, Value)]) -> Vec<String> {
    folder(test, files).check("", &[]).list(&["message"])
}

fn entity(mut description: Value) -> Value {
    description["identifier"] = "a:moth".into();
    json!({"minecraft:client_entity": {"description": description}})
}

fn clip(id: &str, weight: &str) -> Value {
    json!({"animations": {id: {"blend_weight": weight}}})
}

#[test]
fn a_variable_must_be_assigned_guarded_or_the_games() {
    let script = [
        "v.a = v.from_clip + v.from_state + v.from_attachable + v.attack_time + (v.guarded ?? 1);",
        "v.speed.x = c.other->v.foreign + v.sped.x;",
    ];
    let state = json!({"variables": {"from_state": {"input": "1"}}});
    let files = [
        (
            "a.json",
            entity(
                json!({"scripts": {"pre_animation": script}, "animations": {"a": "A.Clip", "b": "a.controller"}}),
            ),
        ),
        (
            "b.json",
            json!({"animations": {"a.clip": {"timeline": {"0": "v.from_clip = v.never_played;"}}}}),
        ),
        (
            "c.json",
            json!({"animation_controllers": {"a.controller": {"states": {"a": state}}}}),
        ),
        (
            "d.json",
            json!({"minecraft:attachable": {"description": {"scripts": {"parent_setup": "v.from_attachable = 1;"}}}}),
        ),
    ];
    let expected = "nothing in `a:moth` assigns `variable.sped`; did you mean `variable.speed`?";
    assert_eq!(messages("variables", &files), [expected]);
}

#[test]
fn what_cannot_be_seen_gets_no_warning_until_a_base_supplies_it() {
    let description = json!({"animations": {"walk": "mojang.walk"}, "scripts": {"animate": ["walk"], "scale": "v.size + v.from_base"}});
    let folder = folder(
        "base",
        &[
            ("pack/a.json", entity(description)),
            (
                "base/a.json",
                clip("mojang.walk", "v.from_base = v.stride; return q.is_babby;"),
            ),
            ("other/a.json", clip("mojang.run", "1")),
        ],
    );
    let with_base = |base: &str| {
        let base = folder.0.join(base);
        let report = folder.check("pack", &["--base", base.to_str().unwrap()]);
        assert_eq!(report.json["files"], 1);
        let messages = report.list(&["file", "message"]).into_iter();
        Vec::from_iter(messages.map(|message| message.split(';').next().unwrap().to_owned()))
    };
    assert!(folder.check("pack", &[]).files().is_empty());
    let expected = [
        "pack/a.json nothing in `a:moth` assigns `variable.size`",
        "pack/a.json nothing in `a:moth` assigns `variable.stride`, which `mojang.walk` uses",
    ];
    assert_eq!(with_base("base"), expected);
    assert_eq!(
        with_base("other"),
        ["pack/a.json neither this pack nor its base defines `mojang.walk`"]
    );
}

#[test]
fn a_faulty_source_may_have_assigned_anything() {
    let description = json!({"animations": {"a": "a"}, "scripts": {"scale": "v.size"}});
    let folder = folder(
        "faulty",
        &[("a.json", entity(description)), ("b.json", clip("a", "%"))],
    );
    assert_eq!(folder.check("", &[]).files(), ["b.json syntax"]);
}

#[test]
fn an_effect_has_its_curves_and_what_starts_it_and_alone_only_misspellings() {
    let speed = "v.fade + v.given + v.particle_age + v.particle_agee + v.from_a_script";
    let effect = json!({"curves": {"V.Fade": {"nodes": [1]}}, "components": {"minecraft:particle_initial_speed": speed}});
    let start =
        json!({"particle_effects": {"0": {"effect": "a", "pre_effect_script": "v.given = 1;"}}});
    let folder = folder(
        "effect",
        &[
            ("a.json", json!({"particle_effect": effect})),
            ("b.json", json!({"animations": {"a": start}})),
        ],
    );
    let unset = |part: &str, flags: &[&str]| {
        let messages = folder.check(part, flags).list(&["message"]).into_iter();
        Vec::from_iter(messages.map(|message| message.split('`').nth(1).unwrap().to_owned()))
    };
    assert_eq!(
        unset("", &[]),
        ["variable.from_a_script", "variable.particle_agee"]
    );
    assert_eq!(
        unset("", &["--declare", "v.from_*"]),
        ["variable.particle_agee"]
    );
    assert_eq!(unset("a.json", &[]), ["variable.particle_agee"]);
}

#[test]
fn resources_short_names_and_states_must_be_declared() {
    let description = json!({
        "textures": {"Pale": ""}, "geometry": {"default": ""}, "materials": {"default": ""},
        "animations": {"main": "a.controller"}, "scripts": {"animate": [{"main": "1"}, "idle"]},
        "render_controllers": [{"a.render": "1"}],
    });
    let state = json!({"animations": ["flap"], "transitions": [{"rest": "1"}, {"resst": "1"}]});
    let render = json!({
        "arrays": {"textures": {"Array.Skins": ["texture.pale", "texture.dark"]}},
        "geometry": "q.is_baby ? array.skins[0] : geometry.default", "textures": ["array.skin[0]"],
        "materials": [{"*": "material.default"}],
    });
    let files = [
        ("a.json", entity(description)),
        (
            "b.json",
            json!({"animation_controllers": {"a.controller": {"initial_state": "start", "states": {"rest": state}}}}),
        ),
        (
            "c.json",
            json!({"render_controllers": {"a.render": render}}),
        ),
    ];
    let expected = [
        "this controller has no state `start`",
        "this controller has no state `resst`; did you mean `rest`?",
        "`array.skins` gives a texture, and this field takes a geometry",
        "this render controller declares no array `array.skin`; did you mean `array.skins`?",
        "`a:moth` declares no animation `idle`",
        "`a:moth` declares no animation `flap`",
        "`a:moth` declares no `texture.dark`",
    ];
    assert_eq!(messages("declarations", &files), expected);
}

#[test]
fn properties_and_block_states_must_be_declared() {
    let server = json!({"description": {"identifier": "a:moth", "properties": {"a:mood": {}}},
        "events": {"a": {"sequence": [{"set_property": {"a:mood": 1, "a:age": 1}}]}}});
    let condition = "q.block_state('a:lit') + q.block_state('a:lid') + q.block_state('minecraft:facing') + q.has_block_state('a:b')";
    let block = json!({"description": {"states": {"a:lit": []}}, "permutations": [{"condition": condition}]});
    let folder = folder(
        "properties",
        &[
            (
                "rp/a.json",
                entity(
                    json!({"scripts": {"scale": "q.property('a:mood') + q.property('a:moot')"}}),
                ),
            ),
            ("bp/a.json", json!({"minecraft:entity": server})),
            ("bp/b.json", json!({"minecraft:block": block})),
        ],
    );
    let expected = [
        "bp/b.json this block declares no state `a:lid`; did you mean `a:lit`?",
        "bp/a.json `a:moth` declares no property `a:age`",
        "rp/a.json `a:moth` declares no property `a:moot`; did you mean `a:mood`?",
    ];
    assert_eq!(folder.check("", &[]).list(&["file", "message"]), expected);
    assert!(folder.check("rp", &[]).files().is_empty());
}

#[test]
fn some_queries_exist_only_in_their_own_fields() {
    let both = "q.noise(0, 0) + q.any_tag('a')";
    let files = [
        ("a.json", json!({"minecraft:scatter_feature": {"x": both}})),
        ("b.json", json!({"minecraft:item": {"a": {"tags": both}}})),
        (
            "c.json",
            json!({"minecraft:entity": {"minecraft:heartbeat": {"interval": "q.is_on_screen"}}}),
        ),
        ("d.json", clip("a", "q.is_on_screen")),
    ];
    let expected = [
        "the game refuses `query.any_tag` outside a `tags` filter",
        "the game refuses `query.noise` outside world generation",
        "the game refuses `query.is_on_screen` outside a resource pack",
    ];
    assert_eq!(messages("queries", &files), expected);
}

#[test]
fn a_temp_lasts_into_a_later_source_of_the_same_effect() {
    let events =
        json!({"a": {"expression": "t.spot = 4;"}, "b": {"expression": "v.a = t.spot + t.other;"}});
    let messages = messages(
        "temps",
        &[("a.json", json!({"particle_effect": {"events": events}}))],
    );
    assert!(matches!(&messages[..], [only] if only.contains("temp.other") && !only.contains('0')));
}

#[test]
fn names_that_outgrow_their_memory_are_left_unjudged_with_a_warning() {
    let folder = folder(
        "memory",
        &[("a.json", entity(json!({"scripts": {"scale": "v.size"}})))],
    );
    assert_eq!(folder.check("", &[]).files(), ["a.json unset-variable"]);
    let report = folder.check("", &["--max-memory-bytes", "100"]);
    assert_eq!(report.list(&["severity", "code"]), ["warning limit"]);
}
