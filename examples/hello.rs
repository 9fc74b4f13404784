//! Compiles an expression once, and evaluates it every frame.

use molang_jit::{Context, Engine, Error, Program, Slot};

fn main() -> Result<(), Error> {
    let engine: Engine = Engine::new();
    let swing: Program = engine.compile("math.cos(q.anim_time * 180) * 40")?;
    let time: Slot = engine.slot("query.anim_time")?;

    let mut cow: Context = engine.context();
    for frame in 0..=4 {
        cow.set(time, frame as f32 / 4.0);
        println!(
            "frame {frame}: the leg is at {:.1} degrees",
            swing.eval(&mut cow)
        );
    }

    if let Err(error) = engine.compile("q.anim_time % 2") {
        println!("\nA faulty source gets this:\n\n{error}");
    }
    Ok(())
}
