use molang_jit::Engine;

use crate::effect::Effect;
use crate::playback::comparison::{Comparison, Scene};
use crate::playback::json::File;
use crate::playback::table::{Column, Route};
use crate::{GALAXY, film};

const ONE: &str = r#""minecraft:emitter_rate_instant": {"num_particles": 1},"#;

fn file(curves: &str, components: &str) -> File {
    let text = format!(
        r#"{{"particle_effect": {{"curves": {{{curves}}}, "components": {{{components}}}}}}}"#
    );
    File::parse("test.json", &text).unwrap()
}

/// Plays some frames of 0.02 s, checking each against the interpreter. Births begin on the first.
fn play_on(emitters: usize, file: &File, frames: usize) -> Effect {
    let engine = Engine::new();
    let [mut batch, mut interpreter] = [Route::Batch, Route::Interpreter].map(|route| {
        let mut effect = Effect::load(file, &engine, route, emitters).unwrap();
        effect.emitters.spread(emitters, 0);
        effect
    });
    Comparison::run(&mut batch, &mut interpreter, 0, frames).unwrap();
    batch
}

fn play(components: &str, frames: usize) -> Effect {
    play_on(1, &file("", components), frames)
}

fn rows<const N: usize>(effect: &Effect, columns: [Column; N]) -> Vec<[f32; N]> {
    let table = &effect.particles.table;
    (0..table.rows)
        .map(|row| columns.map(|column| table[column][row]))
        .collect()
}

fn positions(effect: &Effect) -> Vec<[f32; 4]> {
    rows(effect, effect.particles.body.position)
}

fn sizes(effect: &Effect) -> Vec<[f32; 2]> {
    rows(effect, effect.particles.size)
}

#[track_caller]
fn assert_near<const N: usize>(got: [f32; N], wanted: [f32; N]) {
    let is_near = got.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-3);
    assert!(is_near, "{got:?} is not {wanted:?}");
}

#[track_caller]
fn assert_curve(kind: &str, nodes: &str, input: f32, wanted: f32) {
    let curve = format!(
        r#""Variable.C": {{"type": "{kind}", "nodes": {nodes}, "input": {input}, "horizontal_range": 2}}"#
    );
    let size = r#""minecraft:particle_appearance_billboard": {"size": ["v.c", 0]}"#;
    assert_near(sizes(&play_on(1, &file(&curve, size), 1))[0], [wanted, 0.0]);
}

#[test]
fn curves_follow_their_splines() {
    for (kind, nodes, input, wanted) in [
        ("linear", "[0, 10, 4]", 1.5, 7.0),
        ("linear", "[0, 10, 4]", 9.0, 4.0),
        ("linear", "[3]", 1.0, 3.0),
        // (27 * 1 + 27 * 2 + 9 * 6 + 1 * 9) / 64
        ("bezier", r#"[1, "1 + 1", 6, 9]"#, 0.5, 2.25),
        ("catmull_rom", "[5, 1, 3, 2, 7]", 1.0, 3.0),
        // (-1 + 9 * 3 + 9 * 2 - 7) / 16
        ("catmull_rom", "[5, 1, 3, 2, 7]", 1.5, 2.3125),
    ] {
        assert_curve(kind, nodes, input, wanted);
    }
}

#[test]
fn a_bezier_chain_follows_the_values_and_slopes_on_each_side_of_its_nodes() {
    let nodes = r#"{"0.75": {"left_value": 4, "right_value": 10, "left_slope": "-8"},
        "0.25": {"value": "1 + 1", "left_value": -1, "slope": 16},
        "1": {"value": 20, "right_value": 30}}"#;
    // Halfway, a segment is at its ends' mean, plus its width * (first slope - second slope) / 8.
    for (input, wanted) in [
        (0.0, -1.0),
        (0.25, 2.0),
        (0.5, 4.5),
        (0.75, 10.0),
        (0.875, 15.0),
        (2.0, 30.0),
    ] {
        assert_curve("bezier_chain", nodes, input, wanted);
    }
}

#[test]
fn this_is_0_whatever_ran_before() {
    let size = r#""minecraft:particle_appearance_billboard": {"size": ["this + 1", "this + 2"]}"#;
    assert_eq!(sizes(&play(size, 3)), [[1.0, 2.0]]);
}

#[test]
fn an_input_is_1_in_spite_of_its_default() {
    let size = r#""minecraft:particle_appearance_billboard": {"size": ["v.given ?? 5", 0]}"#;
    assert_eq!(sizes(&play(size, 1)), [[1.0, 0.0]]);
}

#[test]
fn an_emitter_reads_curves_too() {
    let curve = r#""v.count": {"type": "linear", "nodes": [2, 10], "input": 0.5}"#;
    let rate = r#""minecraft:emitter_rate_instant": {"num_particles": "v.count"}"#;
    assert_eq!(play_on(1, &file(curve, rate), 1).particles.table.rows, 6);
}

#[test]
fn dynamic_motion_sums_acceleration_and_drag() {
    let effect = play(
        r#""minecraft:emitter_shape_point": {"offset": [1, 0, 0], "direction": [3, 0, 4]},
        "minecraft:particle_initial_speed": "2 + 3",
        "minecraft:particle_initial_spin": {"rotation": 10, "rotation_rate": 100},
        "minecraft:particle_motion_dynamic": {"linear_acceleration": [0, "-10", 0], "rotation_drag_coefficient": 25}"#,
        50,
    );
    // y is -10 * 0.02² * (1 + ... + 50). The spin halves each frame: 10 + 2 * (1/2 + 1/4 + ...).
    assert_near(positions(&effect)[0], [4.0, -5.1, 4.0, 12.0]);
}

#[test]
fn a_field_sees_what_scripts_and_earlier_fields_assign() {
    let effect = play(
        r#""minecraft:emitter_initialization": {"creation_expression": "v.reach = 2; v.kind = 'ring';"},
        "minecraft:particle_initialization": {"per_update_expression": "v.frames = (v.frames ?? 100) + 1;"},
        "minecraft:particle_motion_parametric": {"rotation": "v.kind == 'ring'", "relative_position":
            ["v.turn = v.particle_age * 60; return math.cos(v.turn) * v.reach;", "v.turn", "v.frames"]}"#,
        51,
    );
    assert_near(positions(&effect)[0], [1.0, 60.0, 151.0, 1.0]);
}

#[test]
fn particles_of_one_batch_each_see_their_own_emitter() {
    let components = r#""minecraft:emitter_rate_instant": {"num_particles": 2},
        "minecraft:emitter_lifetime_once": {"active_time": 7},
        "minecraft:particle_appearance_billboard": {"size":
            ["v.emitter_random_3", "v.emitter_age + v.emitter_lifetime + v.entity_scale"]}"#;
    let sizes = sizes(&play_on(2, &file("", components), 26));
    assert_eq!((sizes.len(), sizes[0], sizes[2]), (4, sizes[1], sizes[3]));
    assert_ne!(sizes[0][0], sizes[2][0]);
    assert_near([sizes[0][1]], [8.5]);
}

#[test]
fn rates_and_lifetimes_set_the_count() {
    let steady = |most: u32| {
        format!(
            r#""minecraft:emitter_rate_steady": {{"spawn_rate": 25, "max_particles": {most}}},"#
        )
    };
    let life = r#""minecraft:particle_lifetime_expression": "#;
    let emitter = r#""minecraft:emitter_lifetime_"#;
    for (components, wanted) in [
        (steady(99), 50),
        (steady(8), 8),
        (steady(99) + life + r#"{"max_lifetime": 0.39}"#, 10),
        (
            steady(99) + life + r#"{"expiration_expression": "v.particle_age > 0.19"}"#,
            5,
        ),
        (steady(99) + emitter + r#"once": {"active_time": 0.79}"#, 20),
        (
            steady(99) + emitter + r#"looping": {"active_time": 0.39, "sleep_time": 0.6}"#,
            20,
        ),
        (
            steady(99)
                + emitter
                + r#"expression": {"activation_expression": "v.emitter_age > 1.59"}"#,
            10,
        ),
        (
            steady(99)
                + emitter
                + r#"expression": {"expiration_expression": "v.emitter_age > 0.17"}"#,
            5,
        ),
        (
            ONE.to_owned() + emitter + r#"looping": {"active_time": 0.49}"#,
            4,
        ),
        (ONE.replace('1', "1e30"), 20_000),
        (ONE.replace('1', "-5"), 0),
    ] {
        let frames = if wanted == 20_000 { 2 } else { 100 };
        assert_eq!(
            play(&components, frames).particles.table.rows,
            wanted,
            "{components}"
        );
    }
}

#[test]
fn a_particle_ends_at_the_kill_plane() {
    let components = r#""minecraft:particle_initial_speed": [0, -1, 0],
        "minecraft:particle_motion_dynamic": {}, "minecraft:particle_kill_plane": [0, 1, 0, 0.21]"#;
    assert_eq!(
        [10, 11].map(|frames| play(components, frames).particles.table.rows),
        [1, 0]
    );
}

#[test]
fn particles_start_on_their_shape() {
    let start = |shape: &str| {
        let rest =
            r#""minecraft:particle_initial_speed": 50, "minecraft:particle_motion_dynamic": {}"#;
        let count = ONE.replace('1', "50");
        let points = positions(&play(
            &format!(r#"{count} {rest}, "minecraft:emitter_shape_{shape}"#),
            1,
        ));
        assert_eq!(points.len(), 50);
        points
    };
    // Each has moved by 1 in its first frame.
    for [x, y, z, _] in
        start(r#"sphere": {"radius": 3, "surface_only": true, "direction": "inwards"}"#)
    {
        assert_near([x * x + y * y + z * z], [4.0]);
    }
    for [x, y, z, _] in start(r#"disc": {"radius": 3, "surface_only": true, "plane_normal": "x"}"#)
    {
        assert_near([x, y * y + z * z], [0.0, 16.0]);
    }
    for [x, y, z, _] in start(
        r#"box": {"half_dimensions": [1, 2, 4], "surface_only": true, "direction": [0, 0, 0]}"#,
    ) {
        assert_near([x.abs().max(y.abs() / 2.0).max(z.abs() / 4.0)], [1.0]);
    }
}

#[test]
fn tints_are_colours_or_gradients() {
    for (colour, wanted) in [
        (r##""#33FF0066""##, [1.0, 0.0, 0.4, 0.2]),
        (r#"[0.1, "1 / 2", 0.3]"#, [0.1, 0.5, 0.3, 1.0]),
        (
            r##"{"interpolant": 0.75, "gradient": ["#000000", "#FF0000", [0, 1, 0, 0]]}"##,
            [0.5, 0.5, 0.0, 0.5],
        ),
        (
            r##"{"interpolant": "2 + 1", "gradient": {"6": [1, 1, "5"], "2": [0, 0, 1]}}"##,
            [0.25, 0.25, 2.0, 1.0],
        ),
    ] {
        let effect = play(
            &format!(r#""minecraft:particle_appearance_tinting": {{"color": {colour}}}"#),
            1,
        );
        assert_near(rows(&effect, effect.particles.colour)[0], wanted);
    }
}

#[test]
fn emitters_are_added_until_enough_particles_live() {
    let four = file("", &ONE.replace('1', "4"));
    assert_eq!(Effect::emitters_for(1000, &four, 5).unwrap(), 250);
    let none = file("", &ONE.replace('1', "0"));
    assert_eq!(Effect::emitters_for(1000, &none, 5).unwrap(), 1);
}

#[test]
fn a_warm_frame_allocates_nothing_in_molang() {
    let (file, engine) = (File::parse("galaxy", GALAXY).unwrap(), Engine::new());
    let allocations = |warm_up: usize| {
        let load = |route| Effect::load(&file, &engine, route, 1).unwrap();
        let comparison = Comparison::run(
            &mut load(Route::Batch),
            &mut load(Route::Interpreter),
            warm_up,
            20,
        );
        comparison.unwrap().batch.allocations
    };
    assert!(allocations(0) > 0, "the first frame plans its batches");
    assert_eq!(allocations(1), 0);
}

#[test]
fn what_needs_a_world_is_listed() {
    let mut effect = play(r#""minecraft:particle_motion_collision": {}"#, 1);
    assert_eq!(effect.skipped, ["particle_motion_collision", "textures"]);
    assert!(effect.step().is_ok());
}

#[test]
fn an_error_names_its_place() {
    for (size, wanted) in [
        (r#"[1, "1 +"]"#, "size/1: error[syntax]"),
        ("[1, 2, 3]", "size: expected 2 values, not 3"),
        ("[[], 1]", "size/0: expected a number or Molang"),
    ] {
        let file = file(
            "",
            &format!(r#""minecraft:particle_appearance_billboard": {{"size": {size}}}"#),
        );
        let error = Effect::load(&file, &Engine::new(), Route::Batch, 1)
            .err()
            .unwrap();
        let place =
            "test.json: /particle_effect/components/minecraft:particle_appearance_billboard";
        assert!(
            error.to_string().starts_with(&format!("{place}/{wanted}")),
            "{error}"
        );
    }
}

#[test]
fn the_gif_shows_a_particle_in_its_colour() {
    let components = r##""minecraft:particle_appearance_billboard": {"size": [0.1, 0.1]},
        "minecraft:particle_appearance_tinting": {"color": "#00FF00"}"##;
    let mut bytes = Vec::new();
    film::record(&file("", components), 2, &mut bytes).unwrap();
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut decoder = options.read_info(&bytes[..]).unwrap();
    let frame = decoder.read_next_frame().unwrap().unwrap();
    let (width, height) = (usize::from(frame.width), usize::from(frame.height));
    let pixel = |index: usize| &frame.buffer[index * 4..][..3];
    assert_eq!(pixel(0), [0, 0, 0]);
    assert!(matches!(
        pixel(height / 2 * width + width / 2),
        [0, 200..=255, 0]
    ));
}
