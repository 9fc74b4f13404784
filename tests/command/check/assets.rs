//! What reading and linking definitions finds, besides faulty Molang.

use serde_json::{Value, json};

use super::Folder;

fn manifest() -> (&'static str, Value) {
    (
        "manifest.json",
        json!({"header": {"min_engine_version": [1, 21, 0]}}),
    )
}

fn entity(mut description: Value) -> (&'static str, Value) {
    description["identifier"] = "a:moth".into();
    (
        "entity.json",
        json!({"minecraft:client_entity": {"description": description}}),
    )
}

fn found(test: &str, files: &[(&str, Value)]) -> Vec<String> {
    let report =
        Folder::of_json(&format!("assets-{test}"), files).check("", &["--allow", "no-molang"]);
    report.list(&["severity", "code", "message"])
}

#[test]
fn a_wrong_type_is_an_error_and_a_key_that_looks_like_a_known_one_a_warning() {
    let bones = json!({"a": {"Rotation": [0, 0, 0], "comment": 1, "position": [1, 2]}});
    let files = [
        (
            "a.json",
            json!({"animations": {"a": {"animation_length": "long", "bones": bones, "loop": null}}}),
        ),
        (
            "b.json",
            json!({"animation_controllers": {"b": {"states": {"c": {"tranistions": []}}}}}),
        ),
        entity(json!({"scripts": {"Pre_Animation": "v.a = 1;"}, "hide_armor": "true"})),
    ];
    let expected = [
        "error shape expected a number",
        "warning unknown-key the key `Rotation` is unknown, and is ignored; did you mean `rotation`?",
        "error shape expected one value or three",
        "warning unknown-key the key `tranistions` is unknown, and is ignored; did you mean `transitions`?",
    ];
    assert_eq!(found("types", &files), expected);
}

#[test]
fn a_file_of_the_games_that_defines_nothing_says_why() {
    let file = json!({
        "format_version": "1.10.0", "animation": {}, "minecraft:attachable": {"Description": {}},
        "minecraft:client_biome": {}, "render_controllers": [],
    });
    let expected = [
        "warning unknown-key the key `animation` is unknown, and is ignored; did you mean `animations`?",
        "error shape expected an object with `description`",
        "error shape expected an object",
    ];
    assert_eq!(
        found(
            "top",
            &[("a.json", file), ("b.json", json!({"animations": []}))]
        ),
        expected
    );
}

#[test]
fn a_whole_pack_must_define_what_the_game_does_not() {
    let files = [
        entity(json!({
            "animations": {"a": "animation.moth.flp", "b": "animation.common.look_at_target"},
            "geometry": {"default": "geometry.moth"},
            "particle_effects": {"a": "minecraft:basic_flame_particle"},
            "render_controllers": ["controller.render.default"],
        })),
        ("a.json", json!({"animations": {"animation.moth.flap": {}}})),
        manifest(),
    ];
    let expected = [
        "warning undeclared-name this pack does not define `animation.moth.flp`; did you mean `animation.moth.flap`?",
        "warning undeclared-name this pack does not define `geometry.moth`; if another pack defines it, name that one with `--base`",
    ];
    assert_eq!(found("links", &files), expected);
    assert_eq!(
        found("links", &files[..2]),
        expected[..1],
        "it may be a part of a pack"
    );
    let other = [
        ("b/manifest.json", json!({})),
        ("b/a.json", json!({"geometry.moth": {}})),
    ];
    assert_eq!(
        found("links", &[&files[..], &other].concat()),
        expected[..1]
    );
}

#[test]
fn a_controller_may_not_play_itself_and_its_effects_need_short_names() {
    let state = json!({"animations": ["inner"], "sound_effects": [{"effect": "buz"}]});
    let controllers =
        json!({"a": {"states": {"a": state}}, "b": {"states": {"a": {"animations": ["outer"]}}}});
    let files = [
        entity(json!({
            "animations": {"outer": "a", "inner": "b"}, "sound_effects": {"buzz": "mob.moth"},
            "scripts": {"animate": ["outer", "inner"]},
        })),
        ("a.json", json!({"animation_controllers": controllers})),
    ];
    let expected = [
        "warning undeclared-name `a:moth` declares no sound effect `buz`; did you mean `buzz`?",
        "error cycle this makes `a` play itself",
    ];
    assert_eq!(found("cycle", &files), expected);
}

#[test]
fn bones_are_linked_in_the_merged_geometry() {
    let bone = |name: &str, parent: &str| json!({"bones": [{"name": name, "parent": parent}]});
    let geometries = json!({
        "geometry.a": bone("body", ""),
        "geometry.b:geometry.a": bone("wing", "Body"),
        "geometry.c:geometry.b": bone("body", "wing"),
        "geometry.d:geometry.a": bone("wing", "bod"),
        "geometry.e:geometry.humanoid": bone("wing", "waist"),
        "geometry.f:geometry.f": {},
        "geometry.g:geometry.absent": {},
    });
    let found = found("geometry", &[("a.json", geometries), manifest()]);
    let starts = [
        "error cycle this makes the bone its own ancestor",
        "warning undeclared-name there is no bone `bod` to be the parent; did you mean `body`?",
        "error cycle this is its own ancestor",
        "warning undeclared-name this pack does not define `geometry.absent`",
    ];
    assert_eq!(found.len(), starts.len(), "{found:#?}");
    assert!(
        found
            .iter()
            .zip(starts)
            .all(|(found, start)| found.starts_with(start)),
        "{found:#?}"
    );
}

#[test]
fn an_entity_that_is_newer_than_its_pack_is_a_warning_that_can_be_allowed() {
    let files = [
        entity(json!({"min_engine_version": "1.22.0", "scripts": {"scale": "1"}})),
        manifest(),
    ];
    let folder = Folder::of_json("too-new", &files);
    assert_eq!(folder.check("", &[]).files(), ["entity.json unsupported"]);
    assert!(
        folder
            .check("", &["--allow", "unsupported"])
            .files()
            .is_empty()
    );
}
