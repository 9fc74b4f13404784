//! Reading packs.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use molang_jit::EngineVersion;
use molang_jit::pack::{Json, Limits, Stack};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        let options = SimpleFileOptions::default();
        archive.start_file(name, options).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn one_file(text: &str) -> Stack {
    let mut stack = Stack::new();
    stack.add_bytes("a.json", text);
    stack
}

fn root(stack: &Stack) -> Json<'_> {
    stack.files().last().unwrap().json().unwrap()
}

#[test]
fn json_may_have_comments_trailing_commas_raw_newlines_and_repeated_keys() {
    let stack = one_file(
        "\u{feff}{\"a\": 1, /* b */ \"b\": [true, \"x\r\ny\",],\r\"\\u0061\": null,} // c",
    );
    let shown = format!("{:?}", root(&stack));
    assert_eq!(shown, r#"{"b": [true, "x\ny"], "a": null}"#);
}

#[test]
fn faulty_json_is_a_problem_with_its_place() {
    for (text, place, cause) in [
        ("", (1, 1), "holds no value"),
        ("[\"é\" 2]", (1, 5), "expected comma"),
        ("{\n  a: 1}", (2, 3), "a key in double quotes"),
        ("{\"a\" 1}", (1, 6), "a colon"),
        ("[[1],\n[2,", (2, 1), "never closed"),
        ("[1}", (1, 3), "the end of the array"),
        ("[1,,]", (1, 4), "a value"),
        ("1 2", (1, 3), "the end of the file"),
        ("['a']", (1, 2), "single-quoted"),
    ] {
        let stack = one_file(text);
        let problem = &stack.problems()[0];
        assert_eq!((problem.line(), problem.column()), place, "{problem}");
        assert!(problem.to_string().contains(cause), "{problem}");
    }
}

#[test]
fn a_place_far_into_a_file_counts_characters() {
    let stack = one_file(&format!("{}\"{}\" ?", "\n".repeat(999), "漢".repeat(997)));
    let problem = &stack.problems()[0];
    assert_eq!((problem.line(), problem.column()), (1000, 1001));
}

#[test]
fn a_slot_is_a_number_a_boolean_a_string_or_a_versioned_expression() {
    let stack =
        one_file(r#"[-1.5, true, "v.a", {"expression": "v.b", "version": 6}, null, [], {}]"#);
    let slots: Vec<_> = root(&stack).elements().filter_map(Json::molang).collect();
    let seen: Vec<_> = slots
        .iter()
        .map(|slot| (slot.text(), slot.constant()))
        .collect();
    let expected = [
        ("-1.5", Some(-1.5)),
        ("true", Some(1.0)),
        ("v.a", None),
        ("v.b", None),
    ];
    assert_eq!(seen, expected);
    assert_eq!(slots[2].engine_version(), EngineVersion::NEWEST);
    assert_eq!(slots[3].engine_version(), EngineVersion::new(1, 18, 20));
}

#[test]
fn the_lines_of_a_script_are_one_source_that_knows_its_places() {
    let text = r#"["v.a = '\u00e9\ud83d\ude00\"';\tv.b", "= q.c;"]"#;
    let stack = one_file(text);
    let script = root(&stack).script().unwrap();
    assert_eq!(script.text(), "v.a = 'é😀\"';\tv.b\n= q.c;");
    for name in ["v.a", "v.b", "q.c"] {
        let start = script.text().find(name).unwrap();
        assert_eq!(&text[script.locate(start..start + 3)], name);
    }
}

#[test]
fn a_controllers_format_version_counts_where_it_is_newer_than_the_manifests() {
    let file =
        |key: &str, version: &str| format!(r#"{{"format_version": "{version}", "{key}": {{}}}}"#);
    let mut stack = Stack::new();
    stack.add_files([
        ("a.json", file("animation_controllers", "1.21.0")),
        ("b.json", file("animation_controllers", "1.10.0")),
        ("c.json", file("animations", "1.21.0")),
        (
            "manifest.json",
            r#"{"header": {"min_engine_version": "1.17.0-beta"}}"#.into(),
        ),
    ]);
    let versions: Vec<_> = stack
        .files()
        .map(|file| file.engine_version().to_string())
        .collect();
    assert_eq!(versions, ["1.17.0", "1.21.0", "1.17.0", "1.17.0"]);
}

#[test]
fn a_texture_comes_from_the_last_pack_that_has_it() {
    let inner = zip(&[("RP/manifest.json", b"{}"), ("RP/Textures/a.png", b"top")]);
    let mut stack = Stack::new();
    stack.add_files([
        ("textures/a.tga", "under"),
        ("textures/b.png", ""),
        ("textures/b.tga", "only"),
    ]);
    stack.add_bytes("a.mcaddon", zip(&[("rp.mcpack", &inner)]));
    let read = |name| stack.read(stack.texture(name)?)?.ok();
    assert_eq!(read("textures/A").unwrap(), b"top");
    assert_eq!(read("textures/b").unwrap(), b"only");
    assert_eq!(read("textures/c"), None);
}

#[test]
fn a_part_of_a_pack_keeps_its_paths() {
    let pack = Path::new(env!("CARGO_TARGET_TMPDIR")).join("part-of-a-pack");
    fs::create_dir_all(pack.join("a/b")).unwrap();
    fs::write(pack.join("manifest.json"), "{}").unwrap();
    fs::write(pack.join("a/b/c.json"), "{}").unwrap();
    for part in ["", "a", "a/b/c.json"] {
        let stack = Stack::open([pack.join(part)]).unwrap();
        let paths: Vec<_> = stack
            .files()
            .map(|file| (file.path(), file.pack()))
            .collect();
        assert_eq!(
            paths,
            [("manifest.json", paths[0].1), ("a/b/c.json", paths[0].1)]
        );
    }
    assert!(Stack::open([pack.join("absent")]).is_err());
}

#[test]
fn a_value_takes_ten_bytes_beside_its_text_and_a_full_stack_says_so_once() {
    let zeros = format!("[{}]", "0,".repeat(10_000));
    let mut stack = Stack::with_limits(Limits::new().memory_bytes(120_000));
    stack.add_files(["a.json", "b.json", "c.json"].map(|name| (name, zeros.clone())));
    assert_eq!(stack.files().count(), 1);
    let problems: Vec<_> = stack
        .problems()
        .iter()
        .map(|p| (p.file(), p.limit()))
        .collect();
    assert_eq!(problems, [("b.json", Some("memory_bytes"))]);
}

#[test]
fn an_inner_archive_is_charged_for_its_directory() {
    let names: Vec<String> = (0..100).map(|n| format!("{n}.png")).collect();
    let inner = zip(&names
        .iter()
        .map(|name| (&**name, &[][..]))
        .collect::<Vec<_>>());
    let mut stack = Stack::with_limits(Limits::new().memory_bytes(2 * inner.len() as u64));
    stack.add_bytes("a.zip", zip(&[("b.zip", &inner)]));
    let problems: Vec<_> = stack
        .problems()
        .iter()
        .map(|p| (p.file(), p.limit()))
        .collect();
    assert_eq!(problems, [("a.zip/b.zip", Some("memory_bytes"))]);
}

fn as_value(json: Json<'_>) -> Value {
    match (json.as_str(), json.as_f32()) {
        (Some(string), _) => string.into(),
        (_, Some(number)) => (number as i64).into(),
        _ if json.is_array() => json.elements().map(as_value).collect(),
        _ if json.is_object() => json
            .members()
            .map(|(key, value)| (key, as_value(value)))
            .collect(),
        _ => json.as_bool().into(),
    }
}

fn any_value() -> impl Strategy<Value = Value> {
    let text = "[a\"\\\\\n\u{1}é😀]{0,3}";
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        any::<i16>().prop_map(Value::from),
        text.prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 32, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec((text, inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn json_reads_back_as_it_was_written(value in any_value()) {
        prop_assert_eq!(as_value(root(&one_file(&value.to_string()))), value);
    }
}

fn of_files(subpack: Option<&str>, files: &[(&str, &str)]) -> Stack {
    let mut stack = Stack::new();
    stack.set_subpack(subpack);
    stack.add_files(files.iter().copied());
    stack
}

fn texture(stack: &Stack, name: &str) -> Option<String> {
    String::from_utf8(stack.read(stack.texture(name)?)?.ok()?).ok()
}

#[test]
fn one_subpack_overrides_its_pack_and_the_others_are_not_read() {
    let manifest = r#"{"subpacks": [
        {"folder_name": "High", "name": "Fancy wings", "memory_tier": 2},
        {"folder_name": "low", "name": "Plain wings", "memory_tier": 0}
    ]}"#;
    let files = [
        ("manifest.json", manifest),
        ("textures/moth.tga", "root"),
        ("textures/lamp.png", "root"),
        ("ui/a.json", "0"),
        ("subpacks/high/textures/moth.png", "high"),
        ("subpacks/high/ui/a.json", "2"),
        ("subpacks/low/textures/moth.png", "low"),
        ("subpacks/low/ui/a.json", "1"),
        ("subpacks/unlisted/a.json", "{"),
    ];
    for (wanted, moth, json, warnings) in [
        (None, "high", 2.0, 0),
        (Some("LOW"), "low", 1.0, 0),
        (Some("plain wings"), "low", 1.0, 0),
        (Some("medium"), "high", 2.0, 1),
    ] {
        let stack = of_files(wanted, &files);
        assert_eq!(texture(&stack, "textures/moth").unwrap(), moth);
        assert_eq!(texture(&stack, "textures/lamp").unwrap(), "root");
        let paths = Vec::from_iter(stack.files().map(|file| file.path()));
        assert_eq!(paths, ["manifest.json", "ui/a.json", "ui/a.json"]);
        assert_eq!(
            (root(&stack).as_f32(), stack.problems().len()),
            (Some(json), warnings)
        );
    }
}

#[test]
fn a_texture_set_names_the_colour_texture_and_a_path_may_be_spelled_loosely() {
    let mut stack = of_files(
        None,
        &[
            (
                "textures/moth.texture_set.json",
                r#"{"minecraft:texture_set": {"color": "wing"}}"#,
            ),
            (
                "textures/lamp.texture_set.json",
                r##"{"minecraft:texture_set": {"color": "#ff0000"}}"##,
            ),
            ("textures/moth.png", "moth"),
            ("textures/wing.png", "wing"),
            ("textures/lamp.png", "lamp"),
        ],
    );
    for name in [
        "textures/moth",
        r"Textures\Moth",
        "/textures/moth",
        "./textures//moth",
    ] {
        assert_eq!(texture(&stack, name).unwrap(), "wing", "{name}");
    }
    assert_eq!(texture(&stack, "textures/lamp").unwrap(), "lamp");
    stack.add_bytes("textures/moth.png", "later");
    assert_eq!(texture(&stack, "textures/moth").unwrap(), "later");
}

#[test]
fn a_material_has_the_flags_that_it_inherits_and_changes() {
    let materials = r#"{"materials": {"version": "1.0.0",
        "ghost:entity_alphablend": {},
        "glow:particles_add": {},
        "halo:ghost": {"blendSrc": "One", "blendDst": "One", "+states": ["DisableDepthWrite"], "-defines": ["USE_OVERLAY"]},
        "dim:halo": {"blendDst": "OneMinusSrcAlpha"},
        "bare:spider": {"defines": ["USE_COLOR_MASK"], "states": []},
        "zombie:zombie": {"-states": ["DisableCulling"]},
        "orphan:absent": {"+defines": ["USE_EMISSIVE"]}
    }}"#;
    let stack = of_files(None, &[("materials/entity.material", materials)]);
    let flags = |name| {
        let it = stack.material(name)?;
        let flags = [
            (it.is_blended(), "blended"),
            (it.is_additive(), "additive"),
            (it.is_cut_out(), "cut-out"),
            (it.is_two_sided(), "two-sided"),
            (it.writes_depth(), "depth"),
            (it.is_emissive(), "emissive"),
            (it.masks_tint(), "mask"),
            (it.is_layered(), "layers"),
            (it.takes_overlay(), "overlay"),
        ];
        Some(Vec::from_iter(flags.iter().filter(|it| it.0).map(|it| it.1)).join(" "))
    };
    for (name, expected) in [
        ("entity.skinning", "depth overlay"),
        (
            "charged_creeper",
            "blended additive cut-out two-sided depth",
        ),
        ("llama", "depth layers overlay"),
        ("Ghost", "blended depth overlay"),
        ("glow", "blended additive two-sided"),
        ("halo", "blended additive"),
        ("dim", "blended"),
        ("bare", "depth mask"),
        ("zombie", "cut-out depth overlay"),
        ("orphan", "cut-out two-sided depth emissive overlay"),
    ] {
        assert_eq!(flags(name).unwrap(), expected, "{name}");
    }
    assert_eq!(flags("version"), None);
    assert_eq!(
        stack.read("materials/entity.material").unwrap().unwrap(),
        materials.as_bytes()
    );
}

#[test]
fn a_byte_that_is_not_utf_8_is_harmless_only_in_a_comment() {
    let mut stack = Stack::new();
    stack.add_bytes("a.json", *b"// Fl\xfcgel\n[1] /* \xff */");
    stack.add_bytes("b.json", *b"[\"Fl\xfcgel\"]");
    assert_eq!(format!("{:?}", root(&stack)), "[1]");
    assert_eq!(
        Vec::from_iter(stack.problems().iter().map(|it| it.file())),
        ["b.json"]
    );
}
