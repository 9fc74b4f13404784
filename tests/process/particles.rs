//! Particles and the allocator.

use molang_jit::play::{Camera, Floor, Library};

use super::{ALLOCATIONS, turn};

#[test]
fn a_warm_frame_of_particles_allocates_nothing() {
    let _turn = turn();
    let pack = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pack/particles");
    let mut scene = Library::open([pack]).unwrap().particles();
    let camera = Camera::looking_at([0.0, 2.0, 9.0], [0.0; 3]).sorted();
    let fountain = scene.start("example:sparks", [0.0; 3]).unwrap();
    // Births, deaths, bounces, events, loops, new emitters and a sort.
    let mut play = |frames: usize| {
        let mut events = 0;
        for frame in 0..frames {
            scene.emit("example:dust", [1.0, 0.0, 0.0]).unwrap();
            scene.place(fountain, [frame as f32, 0.0, 0.0]);
            scene.step(0.1, &mut Floor(0.0)).unwrap();
            scene.draw(&camera, &mut ());
            events += scene.events().len();
        }
        events
    };
    play(80);
    let before = ALLOCATIONS.get();
    assert!(play(40) > 0);
    assert_eq!(ALLOCATIONS.get(), before);
}
