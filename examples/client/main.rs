//! A client's whole frame loop, a million blocks out: mobs that come and go, and a player with a skin,
//! armour and an emote. The `match` stands in for the server's packets, and the counts for a renderer.

use std::collections::VecDeque;

use molang_jit::play::{Animation, Floor, Library, Motion, View};

const PACKS: [&str; 2] = ["examples/pack", "examples/client/pack"];
const X: f64 = 1_000_000.0;

fn main() -> Result<(), molang_jit::Error> {
    let library = Library::open(PACKS)?;
    let (mut scene, mut drakes) = (library.scene(), VecDeque::new());
    let player = scene.spawn("example:knight")?;
    let skin = library.read_skin(include_bytes!("broad.geo.json"), None, "skins/broad")?;
    scene.set_skin(player, &skin)?;
    scene.equip(player, "head", "example:helmet")?;
    scene.equip(player, "main_hand", "example:sword")?;
    let wave = Animation::new("animation.knight.wave").blend_out(0.2);

    let (mut bones, mut particles, mut sounds) = (0, 0, 0);
    for frame in 0..600 {
        let x = X + f64::from(frame) / 20.0;
        match frame % 120 {
            0 => drakes.push_back(scene.spawn("example:drake")?),
            20 => scene.set_value(drakes[0], "q.is_roaring", 1.0)?,
            40 => scene.play(player, wave)?,
            60 => _ = scene.emit("example:dust", [x, 65.0, 0.0])?,
            80 if drakes.len() > 2 => _ = scene.set_dead(drakes[0], true),
            100 if drakes.len() > 2 => _ = drakes.pop_front().map(|it| scene.remove(it)),
            _ => {}
        }
        scene.move_to(player, Motion::at([x, 64.0, 0.0]).yaw(-90.0));
        for (&drake, z) in drakes.iter().zip([-2.0, -4.0, -6.0]) {
            scene.move_to(drake, Motion::at([x, 64.0, z]).yaw(-90.0).over(0.15));
        }

        let view = View::looking_at([x, 66.0, 6.0], [x, 65.0, 0.0]).perspective(70.0, 1.8, 128.0);
        scene.step(1.0 / 60.0, &view, &mut Floor(64.0))?;
        for mesh in scene.meshes() {
            // Draw `mesh.draw().geometry().mesh()` with these, by `mesh.material(bone)`.
            bones += mesh.matrices().len();
        }
        for layer in scene.layers() {
            particles += layer.instances().len();
        }
        sounds += scene.events().count();
        for problem in scene.take_problems() {
            eprintln!("{problem}");
        }
    }
    println!("drew {bones} bones and {particles} particles, and played {sounds} sounds");
    assert!(bones > 0 && particles > 0 && sounds > 0);
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
