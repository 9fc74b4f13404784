use super::*;
use crate::pack::assets::{Animation, Geometry, MergedGeometry, RenderController};

fn stack(files: &[(&str, &str)]) -> Stack {
    let mut stack = Stack::new();
    stack.add_files(files.iter().copied());
    assert_eq!(stack.problems().len(), 0);
    stack
}

fn entity(needs: &str) -> String {
    let description = format!(r#"{{"identifier": "a:Moth", "min_engine_version": "{needs}"}}"#);
    format!(r#"{{"minecraft:client_entity": {{"description": {description}}}}}"#)
}

#[test]
fn the_closest_entity_that_the_top_pack_allows_wins_and_then_the_later() {
    let manifest = r#"{"header": {"min_engine_version": [1, 20, 0]}}"#;
    let mut stack = stack(&[
        ("manifest.json", manifest),
        ("a.json", &entity("1.20.0")),
        ("b.json", &entity("1.8.0")),
        ("c.json", &entity("1.21.0")),
    ]);
    let winner = |stack: &Stack| {
        let entity = stack.asset::<Entity>("A:moth").unwrap();
        (entity.id.place.text.name.clone(), entity.problems.len())
    };
    assert_eq!(winner(&stack), ("a.json".into(), 0));
    stack.add_bytes("d.json", entity("1.8.0"));
    assert_eq!(winner(&stack).0, "a.json");
    stack.add_bytes("manifest.json", manifest.replace("20", "12"));
    assert_eq!(winner(&stack), ("d.json".into(), 0));
    stack.add_bytes("e.json", entity("1.7.0"));
    stack.add_bytes("manifest.json", manifest.replace("20", "2"));
    assert_eq!(
        winner(&stack),
        ("e.json".into(), 1),
        "the oldest, with a warning"
    );
    stack.add_bytes("f.json", entity("").replace("min_engine_version", "note"));
    assert_eq!(winner(&stack).0, "f.json");
}

#[test]
fn geometry_is_found_in_both_formats_and_a_behaviour_pack_defines_nothing_that_plays() {
    let stack = stack(&[
        (
            "new.json",
            r#"{"minecraft:geometry": [{"description": {"identifier": "geometry.a"}}]}"#,
        ),
        (
            "old.json",
            r#"{"geometry.b:geometry.a": {}, "animations": {"c": {}}}"#,
        ),
        ("server/manifest.json", r#"{"modules": [{"type": "data"}]}"#),
        ("server/a.json", r#"{"animations": {"d": {}}}"#),
        (
            "scripts/manifest.json",
            r#"{"modules": [{"type": "script"}]}"#,
        ),
        ("scripts/a.json", r#"{"animations": {"e": {}}}"#),
    ]);
    assert_eq!(
        Vec::from_iter(stack.ids(Kind::Geometry)),
        ["geometry.a", "geometry.b"]
    );
    assert_eq!(Vec::from_iter(stack.ids(Kind::Animation)), ["c"]);
    let parent = stack
        .asset::<Geometry>("geometry.b")
        .unwrap()
        .parent
        .clone();
    assert_eq!(&*parent.unwrap().written, "geometry.a");
}

#[test]
fn a_skins_geometry_may_inherit_from_the_packs() {
    let stack = stack(&[("a.json", r#"{"geometry.a": {"bones": [{"name": "body"}]}}"#)]);
    let skin = br#"{"geometry.z:geometry.a": {"bones": [{"name": "hat", "parent": "Body"}]}, "geometry.b": {}}"#;
    let problems = Problems::default();
    let parents = |id| {
        let merged = MergedGeometry::from_bytes(&stack, skin, id, 9, &problems)?;
        Some(Vec::from_iter(merged.bones.iter().map(|bone| bone.parent)))
    };
    assert_eq!(parents(None), Some(vec![None, Some(0)]));
    assert_eq!(parents(Some("geometry.b")), Some(vec![]));
    assert_eq!(parents(Some("geometry.c")), None);
    assert_eq!(problems.take().len(), 0);
}

#[test]
fn the_client_sees_the_defaults_of_the_properties_that_are_synchronised() {
    let server = r#"{"minecraft:entity": {"description": {"identifier": "a:moth", "properties": {
        "a:Size": {"type": "int", "range": [1, 4], "default": "2", "client_sync": true},
        "a:lit": {"type": "bool", "default": true, "client_sync": true},
        "a:mood": {"type": "enum", "values": ["calm", "true"], "default": "true", "client_sync": true},
        "a:age": {"type": "int", "range": [3, 9], "default": "math.random(3, 9)", "client_sync": true},
        "a:secret": {"type": "int", "default": 1}
    }}}}"#;
    let stack = stack(&[
        ("manifest.json", r#"{"modules": [{"type": "data"}]}"#),
        ("a.json", server),
    ]);
    let expected: [(Arc<str>, Value); 4] = [
        ("a:size".into(), 2.0.into()),
        ("a:lit".into(), 1.0.into()),
        ("a:mood".into(), "true".into()),
        ("a:age".into(), 3.0.into()),
    ];
    assert_eq!(
        stack.property_defaults("a:moth", &Problems::default()),
        expected
    );
}

#[test]
fn pack_settings_start_at_the_last_manifests_defaults() {
    let first = r#"{"settings": [
        {"type": "label", "text": "Moths"},
        {"type": "slider", "name": "a:size", "default": 1},
        {"type": "toggle", "name": "a:glow", "default": true},
        {"type": "dropdown", "name": "a:detail", "options": ["1", "2"], "default": "2"}
    ]}"#;
    let second = r#"{"settings": [{"type": "slider", "name": "a:Size", "default": 2}]}"#;
    let stack = stack(&[("a/manifest.json", first), ("b/manifest.json", second)]);
    let expected = [
        ("a:detail", &"2".into()),
        ("a:glow", &1.0.into()),
        ("a:size", &2.0.into()),
    ];
    assert_eq!(Vec::from_iter(stack.pack_settings()), expected);
}

#[test]
fn the_iron_golem_has_a_render_controller_unless_a_pack_gives_it_one() {
    let id = "controller.render.iron_golem";
    let textures = |stack: Stack| stack.asset::<RenderController>(id).unwrap().textures.len();
    assert_eq!(textures(Stack::new()), 1);
    assert_eq!(
        textures(stack(&[(
            "a.json",
            &format!(r#"{{"render_controllers": {{"{id}": {{}}}}}}"#)
        )])),
        0
    );
}

#[test]
fn a_query_may_be_written_in_the_global_namespace() {
    let written = "Global.anim_time*global.life_time + v.global.anim_time + global.own + ('global.anim_time' == 'é')";
    let stack = stack(&[(
        "a.json",
        &format!(r#"{{"animations": {{"a": {{"blend_weight": "{written}"}}}}}}"#),
    )]);
    let read = " query.anim_time* query.life_time + v.global.anim_time + global.own + ('global.anim_time' == 'é')";
    assert_eq!(
        stack.asset::<Animation>("a").unwrap().sources[0]
            .molang
            .text(),
        read
    );
}

#[test]
fn definitions_count_towards_the_limit_on_memory() {
    let lines = vec![r#""1;""#; 1000].join(",");
    let mut stack = Stack::with_limits(crate::pack::Limits::new().memory_bytes(100_000));
    stack.add_bytes(
        "a.json",
        format!(r#"{{"animations": {{"a": {{"timeline": {{"0": [{lines}]}}}}}}}}"#),
    );
    let animation = stack.asset::<Animation>("a").unwrap();
    assert_eq!(animation.problems[0].limit(), Some("memory_bytes"));
    assert!((300..400).contains(&animation.events.len()));
}
