//! What a scene allocates.

use molang_jit::pack::Stack;
use molang_jit::play::{Entity, Floor, Library, Motion, Scene, View};
use molang_jit::{Backend, Options};

use super::{ALLOCATIONS, BYTES, turn};

fn library(backend: Backend) -> Library {
    let packs =
        ["pack", "client/pack"].map(|it| format!("{}/examples/{it}", env!("CARGO_MANIFEST_DIR")));
    let builder = Library::builder().options(Options::new().backend(backend));
    builder.build(Stack::open(packs).unwrap()).unwrap()
}

/// A knight with two items, on a drake.
fn pair(scene: &mut Scene) -> [Entity; 2] {
    let [knight, drake] = ["example:knight", "example:drake"].map(|id| scene.spawn(id).unwrap());
    scene.equip(knight, "head", "example:helmet").unwrap();
    scene.equip(knight, "main_hand", "example:sword").unwrap();
    scene.ride(knight, drake).unwrap();
    [knight, drake]
}

#[test]
fn a_warm_step_allocates_nothing_as_entities_walk_and_leave_the_view() {
    let _turn = turn();
    for backend in [Backend::Jit, Backend::Interpreter] {
        let mut scene = library(backend).scene();
        let entities = Vec::from_iter((0..20).flat_map(|_| pair(&mut scene)));
        let mut play = |frames: std::ops::Range<u32>, forward: [f32; 3]| {
            let (mut meshes, mut particles) = (0, 0);
            for frame in frames {
                let x = f64::from(frame) * 0.4;
                for (&entity, z) in entities.iter().zip(5..) {
                    scene.move_to(entity, Motion::at([x, 0.0, f64::from(z)]).yaw(frame as f32));
                    scene.set_value(entity, "q.is_on_ground", 1.0).unwrap();
                    scene.swing(entity);
                }
                let view =
                    View::new([x, 1.0, 0.0], forward, [0.0, 1.0, 0.0]).perspective(70.0, 1.0, 99.0);
                scene.step(0.05, &view.sorted(), &mut Floor(0.0)).unwrap();
                meshes += scene
                    .meshes()
                    .filter(|it| it.material(0).is_cut_out())
                    .count()
                    + scene.events().count();
                particles += scene
                    .layers()
                    .iter()
                    .map(|it| it.instances().len())
                    .sum::<usize>();
            }
            (meshes, particles)
        };
        play(0..150, [0.0, 0.0, 1.0]);
        let before = ALLOCATIONS.get();
        let [(behind, _), (ahead, particles)] = [
            play(150..170, [0.0, 0.0, -1.0]),
            play(170..190, [0.0, 0.0, 1.0]),
        ];
        assert_eq!(ALLOCATIONS.get() - before, 0);
        assert!(
            behind <= 20 * 20 && ahead == 20 * 80 && particles > 0,
            "{behind} {ahead}"
        );
    }
}

#[test]
fn entities_items_and_models_that_come_and_go_leave_nothing_behind() {
    let _turn = turn();
    let library = library(Backend::Interpreter);
    let (mut scene, view) = (library.scene(), View::looking_at([0.0; 3], [1.0; 3]));
    let mut churn = |rounds: std::ops::Range<u32>| {
        for round in rounds {
            let [knight, drake] = pair(&mut scene);
            scene
                .equip(knight, "off_hand", &*format!("example:stick_{round:04}"))
                .unwrap();
            let model = library
                .skin("geometry.knight", &format!("{round:04}"))
                .unwrap();
            let model = scene.spawn_model(&model).unwrap();
            scene.step(0.05, &view, &mut ()).unwrap();
            assert!(
                [drake, knight, model]
                    .into_iter()
                    .all(|it| scene.remove(it))
            );
        }
        BYTES.get()
    };
    let warm = churn(0..20);
    let grown = churn(20..220) - warm;
    assert!(grown < 200, "{grown}");
}
