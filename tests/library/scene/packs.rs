//! Whole packs: our own, or Mojang's too if `MOLANG_VANILLA` names its folder.

use std::collections::BTreeSet;
use std::path::PathBuf;

use molang_jit::pack::Stack;
use molang_jit::play::{Entity, Library, Scene, View};
use molang_jit::{Backend, Options};

const PAGE: &str = include_str!("../../../docs/inputs.md");

fn library() -> Library {
    let own = ["examples/pack", "examples/client/pack"]
        .map(|it| PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(it));
    let paths = own
        .into_iter()
        .chain(std::env::var_os("MOLANG_VANILLA").map(PathBuf::from));
    let builder = Library::builder().options(Options::new().backend(Backend::Interpreter));
    builder.build(Stack::open(paths).unwrap()).unwrap()
}

/// The names of an entity's inputs that the page lacks.
fn unlisted(scene: &Scene, entity: Entity) -> Vec<String> {
    let short = |name: &str| {
        let (namespace, rest) = name.split_once('.').unwrap();
        let rest = match rest.strip_prefix("historical_frame_") {
            Some(numbered) => format!(
                "historical_frame_N{}",
                numbered.trim_start_matches(char::is_numeric)
            ),
            None => rest.to_owned(),
        };
        format!("`{}.{rest}", &namespace[..1])
    };
    let names = scene.inputs(entity).into_iter().map(|it| short(it.name()));
    names
        .filter(|name| {
            ["`", "("]
                .iter()
                .all(|end| !PAGE.contains(&format!("{name}{end}")))
        })
        .collect()
}

#[test]
fn every_input_that_is_left_has_a_row_in_the_manual() {
    let library = library();
    let (mut scene, mut missing, mut count) = (library.scene(), BTreeSet::new(), 0);
    for id in library.entities() {
        let entity = scene.spawn(id).unwrap();
        for item in library
            .attachables()
            .filter(|_| id.ends_with(":player") || id.ends_with(":knight"))
        {
            scene.equip(entity, "main_hand", item).unwrap();
            missing.extend(
                scene
                    .attachables(entity)
                    .flat_map(|(_, it)| unlisted(&scene, it)),
            );
        }
        missing.extend(unlisted(&scene, entity));
        count += scene.inputs(entity).len();
    }
    assert!(count >= 3 && missing.is_empty(), "{missing:?}");
}

#[test]
fn every_type_that_has_a_geometry_draws_something_as_it_spawns() {
    let library = library();
    let mut scene = library.scene();
    let entities = Vec::from_iter(library.entities().map(|id| scene.spawn(id).unwrap()));
    scene
        .step(0.25, &View::looking_at([0.0, 2.0, 5.0], [0.0; 3]), &mut ())
        .unwrap();
    let shown = scene.meshes().filter(|mesh| {
        let (draw, matrices) = (mesh.draw(), Vec::from_iter(mesh.matrices()));
        let mut bones = draw
            .geometry()
            .mesh()
            .vertices()
            .iter()
            .map(|it| it.bone as usize);
        bones.any(|bone| draw.is_visible(bone) && matrices[bone][0][..3] != [0.0; 3])
    });
    let shown = BTreeSet::from_iter(shown.map(|it| it.entity()));
    let has_geometry = |it: Entity| {
        scene
            .herd(it)
            .unwrap()
            .look(it)
            .unwrap()
            .geometry()
            .is_some()
    };
    let unseen = entities
        .iter()
        .filter(|&&it| has_geometry(it) && !shown.contains(&it));
    assert_eq!(
        Vec::from_iter(unseen.map(|&it| scene.herd(it).unwrap().id())),
        [""; 0]
    );
    assert!(shown.len() >= 2);
}
