//! Curves, tints, quads and layers.

use molang_jit::play::{Blending, Instance, World};

use super::*;

/// A curve's values at these inputs.
fn curve<const N: usize>(mut curve: Json, inputs: [f32; N]) -> [f32; N] {
    curve["input"] = "v.input".into();
    let (mut stage, emitter) =
        Stage::playing(showing("v.k", "1", json!({ "curves": { "V.K": curve } })));
    stage.step(1);
    inputs.map(|input| {
        stage.all(|scene| scene.set_value(emitter, "v.input", input).unwrap());
        stage.one().size[0]
    })
}

#[test]
fn curves_hold_beyond_their_ends_and_take_molang_in_their_nodes() {
    let linear =
        json!({ "type": "linear", "nodes": [1, "v.entity_scale * 3", 2], "horizontal_range": 4 });
    assert_near(curve(linear, [-1.0, 1.0, 3.0, 9.0]), [1.0, 2.0, 2.5, 2.0]);
    let spline = json!({ "type": "catmull_rom", "nodes": [0, 1, "v.entity_scale * 3", 2, 0] });
    assert_near(
        curve(spline, [-1.0, 0.25, 0.5, 7.0]),
        [1.0, 2.125, 3.0, 2.0],
    );
    let chain = json!({ "type": "bezier_chain", "horizontal_range": 9, "nodes": {
        "4": { "value": "3", "slope": 0 }, "2": { "left_value": 7, "right_value": 1, "slope": 4 },
    }});
    assert_near(curve(chain, [0.0, 2.0, 3.0, 5.0]), [7.0, 1.0, 2.5, 3.0]);
    let flat = json!({ "type": "linear", "nodes": [5, 6], "horizontal_range": 0 });
    assert_near(curve(flat, [1.0]), [5.0]);
}

#[test]
fn curves_work_in_an_emitters_fields_and_at_birth() {
    let (mut stage, _) = Stage::playing(json!({
        "curves": {
            "variable.burst": { "type": "linear", "input": 0.5, "nodes": [0, 2] },
            "variable.speed": { "type": "linear", "input": "v.particle_lifetime / 4", "nodes": [0, 100] },
        },
        "emitter_rate_instant": { "num_particles": "v.burst" },
        "particle_lifetime_expression": { "max_lifetime": 2 },
        "particle_initial_speed": ["v.speed", 0, 0], "particle_motion_dynamic": {},
    }));
    assert_near(stage.step(1).one().instance.position, [1.0, 0.0, 0.0]);
}

#[test]
fn every_form_of_colour_is_read_and_clamped() {
    let many: Vec<Json> = (0..11)
        .map(|stop| json!([stop as f32 / 10.0, "v.entity_scale", stop % 2]))
        .collect();
    for (color, expected) in [
        (json!("#FF0033"), [1.0, 0.0, 0.2, 1.0]),
        (json!("#33FF0000"), [1.0, 0.0, 0.0, 0.2]),
        (json!([2, -1, "0.25 * 2"]), [1.0, 0.0, 0.5, 1.0]),
        (
            json!({ "interpolant": 0.75, "gradient": ["#000000", "#FF0000", [0, 1, 0, 0]] }),
            [0.5, 0.5, 0.0, 0.5],
        ),
        (
            json!({ "interpolant": 1, "gradient": { "9": "#FFFFFF", "2": "#0000FF" } }),
            [0.0, 0.0, 1.0, 1.0],
        ),
        (
            json!({ "interpolant": "v.entity_scale * 0.425", "gradient": many }),
            [0.425, 1.0, 0.25, 1.0],
        ),
    ] {
        let (mut stage, _) =
            Stage::playing(json!({ "particle_appearance_tinting": { "color": color } }));
        assert_near(stage.step(1).one().instance.color, expected);
    }
}

#[test]
fn whole_effects_run_as_vector_loops() {
    let files = [
        include_str!("../../../examples/particles/galaxy.json"),
        include_str!("../../../examples/pack/particles/sparks.particle.json"),
        include_str!("../../../examples/pack/particles/dust.particle.json"),
    ];
    let files: Vec<_> = (0..)
        .zip(files)
        .map(|(n, file)| (format!("{n}.json"), file.to_owned()))
        .collect();
    let mut stage = Stage::new(&files);
    for id in ["example:galaxy", "example:sparks", "example:dust"] {
        stage.start(id, [0.0; 3]);
    }
    assert_eq!(stage.step(5).particles().len(), 100 + 16 + 6);
    assert!(stage.all(|scene| scene.is_vectorised()));

    let (mut looping, _) = Stage::playing(showing(
        "loop(v.particle_age, { t.a = 1; }); return t.a;",
        "1",
        json!({}),
    ));
    assert_eq!(looping.step(1).one().size, [1.0, 1.0]);
    assert!(!looping.all(|scene| scene.is_vectorised()));
}

#[test]
fn a_particle_of_negative_size_is_listed_but_has_no_quad() {
    let particle = Stage::playing(showing("-0.5", "1", json!({})))
        .0
        .step(1)
        .one();
    assert_eq!(particle.size, [-0.5, 1.0]);
    assert_eq!(
        [particle.instance.right, particle.instance.up],
        [[0.0; 3]; 2]
    );
}

#[test]
fn direction_y_has_its_x_level_and_keeps_its_direction_at_rest() {
    let (mut stage, emitter) = Stage::playing(json!({
        "particle_initial_speed": [4, 3, 0],
        "particle_motion_dynamic": { "linear_drag_coefficient": "v.speed ? 0 : 1e38" },
        "particle_appearance_billboard": { "size": [1, 1], "facing_camera_mode": "direction_y" },
    }));
    for speed in [1.0, 0.0] {
        stage.all(|scene| scene.set_value(emitter, "v.speed", speed).unwrap());
        let camera = stage.camera;
        let quad = stage
            .step(1)
            .all(|scene| scene.draw(&camera, &mut ())[0].instances()[0]);
        assert_near(quad.up, [0.8, 0.6, 0.0]);
        assert_near(quad.right, [0.0, 0.0, 1.0]);
    }
}

#[test]
fn a_quad_right_below_the_camera_still_has_two_axes() {
    for mode in [
        "lookat_xyz",
        "lookat_y",
        "rotate_y",
        "lookat_direction",
        "direction_z",
    ] {
        let direction = json!({ "mode": "custom", "custom_direction": [0, 1, 0] });
        let billboard =
            json!({ "size": [1, 1], "facing_camera_mode": mode, "direction": direction });
        let (mut stage, _) = Stage::playing(json!({ "particle_appearance_billboard": billboard }));
        stage.camera = Camera::looking_at([0.0, 5.0, 0.0], [0.0; 3]);
        let Instance { right, up, .. } = stage.step(1).one().instance;
        let dot = |a: [f32; 3], b: [f32; 3]| (0..3).map(|axis| a[axis] * b[axis]).sum();
        assert_near(
            [dot(right, right), dot(up, up), dot(right, up)],
            [1.0, 1.0, 0.0],
        );
    }
}

#[test]
fn a_listing_shows_the_next_drawing_and_changes_nothing() {
    let (mut stage, _) = Stage::playing(showing(
        "v.frames",
        "math.random(1, 2)",
        json!({
            "particle_initialization": { "per_render_expression": "v.frames = v.frames + 1;" },
        }),
    ));
    let (listed, camera) = (stage.step(3).one(), stage.camera);
    assert_eq!(listed, stage.one());
    let drawn = stage.all(|scene| scene.draw(&camera, &mut ())[0].instances().to_vec());
    assert_eq!(drawn, [listed.instance]);
    assert_eq!([listed.size[0], stage.one().size[0]], [1.0, 2.0]);
}

#[test]
fn a_large_layer_is_sorted_exactly_on_both_sides_of_the_camera() {
    for radius in [0.001, 1.0, 500.0] {
        let (mut stage, _) = Stage::playing(showing(
            "math.random(1, 2)",
            "1",
            json!({
                "emitter_rate_instant": { "num_particles": 3000 }, "emitter_shape_sphere": { "radius": radius },
            }),
        ));
        let camera = Camera::looking_at([0.0, 0.0, 8.0], [0.0; 3]);
        stage.camera = camera;
        let mut expected = Vec::from_iter(stage.step(1).particles().iter().map(|it| it.instance));
        let mut widths = Vec::from_iter(expected.iter().map(|it| it.right[0].to_bits()));
        expected.sort_by(|a, b| (a.position[2] - 8.0).total_cmp(&(b.position[2] - 8.0)));
        assert!(
            stage.all(|scene| scene.draw(&camera.sorted(), &mut ())[0]
                .instances()
                .to_vec())
                == expected
        );
        // Each tile of particles has random numbers of its own.
        widths.sort_unstable();
        widths.dedup();
        assert!(widths.len() > 2990);
    }
}

#[test]
fn effects_share_a_layer_which_can_be_lit_and_sorted() {
    struct Dusk;
    impl World for Dusk {
        fn light(&mut self, instances: &mut [Instance]) {
            (instances.iter_mut()).for_each(|instance| instance.color[0] *= 0.5);
        }
    }
    let mut stage = Stage::new(&[
        effect("t:lit", json!({ "particle_appearance_lighting": {} })),
        effect("t:plain", json!({})),
        effect("t:glow", json!({ "material": "particles_add" })),
    ]);
    for (id, z) in [
        ("t:lit", 1.0),
        ("t:lit", -3.0),
        ("t:plain", 12.0),
        ("t:plain", -1.0),
        ("t:glow", 0.0),
    ] {
        stage.start(id, [0.0, 0.0, z]);
    }
    let camera = Camera::looking_at([0.0, 0.0, 10.0], [0.0; 3]).sorted();
    let layers: Vec<(Blending, Vec<[f32; 2]>)> = stage.step(1).all(|scene| {
        let seen = |instance: &Instance| [instance.position[2], instance.color[0]];
        let layers = scene.draw(&camera, &mut Dusk).iter();
        (layers.map(|layer| {
            (
                layer.blending(),
                layer.instances().iter().map(seen).collect(),
            )
        }))
        .collect()
    });
    let blended = vec![[-3.0, 0.5], [-1.0, 1.0], [1.0, 0.5], [12.0, 1.0]];
    assert_eq!(
        layers,
        [
            (Blending::Blend, blended),
            (Blending::Add, vec![[0.0, 1.0]])
        ]
    );
}
