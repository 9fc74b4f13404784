//! Runs a particle's fields as one group, over the host's own columns.

use molang_jit::{Batch, Engine, Error, Group, Options, Slot};

const PARTICLES: usize = 100_000;

fn main() -> Result<(), Error> {
    let engine: Engine = Engine::new();
    let fields: Group = engine.compile_group(
        [
            "v.particle_age = v.particle_age + q.delta_time; return v.particle_age > 1;",
            "math.lerp(0.5, 0.1, v.particle_age) * math.random(0.9, 1.1)",
        ],
        &Options::new(),
    )?;
    let age: Slot = engine.slot("variable.particle_age")?;
    let delta_time: Slot = engine.slot("query.delta_time")?;

    let mut ages: Vec<f32> = (0..PARTICLES)
        .map(|n| n as f32 / PARTICLES as f32)
        .collect();
    let mut expired: Vec<f32> = vec![0.0; PARTICLES];
    let mut sizes: Vec<f32> = vec![0.0; PARTICLES];

    // Keep the batch: it plans on its first run.
    let mut batch: Batch = fields.batch();
    for frame in 1..=3 {
        batch
            .rows(PARTICLES)
            .column_mut(age, &mut ages)
            .uniform(delta_time, 0.25)
            .output(0, &mut expired)
            .output(1, &mut sizes)
            .run()?;
        let expired: f32 = expired.iter().sum();
        println!(
            "frame {frame}: {expired} have expired, and the youngest has size {:.2}",
            sizes[0]
        );
    }
    Ok(())
}
