//! What playing entities allocates.

use molang_jit::pack::Stack;
use molang_jit::play::{Herd, Library};
use molang_jit::{Backend, Options};

use super::{ALLOCATIONS, BYTES, turn};

fn drakes(backend: Backend) -> Herd {
    let stack = Stack::open([concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pack")]).unwrap();
    let library = Library::builder()
        .options(Options::new().backend(backend))
        .build(stack)
        .unwrap();
    library.herd("example:drake").unwrap()
}

#[test]
fn a_warm_step_allocates_nothing_even_in_a_state_that_is_new() {
    let _turn = turn();
    for backend in [Backend::Jit, Backend::Interpreter] {
        let mut herd = drakes(backend);
        let entities: Vec<_> = (0..300).map(|_| herd.spawn()).collect();
        let names = ["q.modified_move_speed", "q.is_roaring", "q.is_on_ground"];
        let [speed, roaring, on_ground] = names.map(|name| herd.input(name).unwrap());
        // All stamp at once, which gives the list of events its room.
        herd.fill(speed, &[1.0; 300]).unwrap();
        let distance = herd.input("q.modified_distance_moved").unwrap();
        herd.fill(distance, &[8.0; 300]).unwrap();
        herd.step(0.1).unwrap();

        let (before, mut events, mut draws) = (ALLOCATIONS.get(), 0, 0);
        for (frame, few) in entities.chunks(10).enumerate() {
            for &entity in few {
                herd.set(
                    entity,
                    [roaring, on_ground][frame % 2],
                    f32::from(frame % 2 == 0),
                );
            }
            herd.step(0.1).unwrap();
            events += herd.events().count();
            draws += herd
                .look(few[0])
                .unwrap()
                .draws()
                .flat_map(|it| it.textures())
                .count();
        }
        assert_eq!(ALLOCATIONS.get() - before, 0);
        assert!(events >= 300 && draws == 30);
    }
}

#[test]
fn ten_times_the_entities_take_at_most_thirteen_times_the_memory() {
    let _turn = turn();
    let bytes = |count: usize| {
        let mut herd = drakes(Backend::Jit);
        let before = BYTES.get();
        (0..count).for_each(|_| _ = herd.spawn());
        BYTES.get() - before
    };
    for count in [20, 300, 500, 1000, 2000] {
        let (few, many) = (bytes(count), bytes(10 * count));
        assert!(many <= 13 * few, "{count}: {few} and {many}");
    }
}
