//! The five workloads, in Molang and as one would write them in Rust.

use std::hint::black_box;

use crate::race::{Agreement, Contestant};
use crate::rows::{Input, Rows};

pub const BY_HAND: &str = "Hand-written Rust";

pub const AGE: Input = Input::new("variable.particle_age", 0.0, 1.0);
pub const LIFETIME: Input = Input::new("variable.particle_lifetime", 1.0, 2.0);
pub const RANDOM: Input = Input::new("variable.particle_random_1", 0.0, 1.0);
pub const DISTANCE: Input = Input::new("query.modified_distance_moved", 0.0, 100.0);
pub const SPEED: Input = Input::new("query.modified_move_speed", 0.0, 1.0);

pub struct Formula<const N: usize> {
    pub name: &'static str,
    pub source: &'static str,
    pub inputs: [Input; N],
    /// Room for other math libraries and for f64, as [`Agreement::Within`] takes it.
    pub tolerance: f32,
    /// Reads the inputs from memory, as it would the fields of a host's struct.
    by_hand: fn(&[f32; N]) -> f32,
}

pub const W1: Formula<1> = Formula {
    name: "W1",
    source: "0.1 - v.particle_age * 0.1",
    inputs: [AGE],
    tolerance: 1e-7,
    by_hand: |&[age]| 0.1 - age * 0.1,
};

pub const W2: Formula<3> = Formula {
    name: "W2",
    source: "v.particle_age < 0.5 \
        ? math.lerp(0.2, 1, v.particle_age / v.particle_lifetime) \
        : math.clamp(1 - v.particle_age / v.particle_lifetime, 0, 1) * v.particle_random_1",
    inputs: [AGE, LIFETIME, RANDOM],
    tolerance: 1e-6,
    by_hand: |&[age, lifetime, random]| {
        if age < 0.5 {
            0.2 + (1.0 - 0.2) * (age / lifetime)
        } else {
            (1.0 - age / lifetime).clamp(0.0, 1.0) * random
        }
    },
};

pub const W3: Formula<2> = Formula {
    name: "W3",
    source: "math.cos(q.modified_distance_moved * 38.17) * 80 * q.modified_move_speed",
    inputs: [DISTANCE, SPEED],
    // An f32 holds an angle of ten turns to about 1e-5 radians, and the result is 80 times that.
    tolerance: 1e-3,
    by_hand: |&[distance, speed]| (distance * 38.17).to_radians().cos() * 80.0 * speed,
};

pub const W4: Formula<3> = Formula {
    name: "W4",
    source: "math.sin(v.particle_age * 360 + v.particle_random_1 * 360) \
        * math.pow(1 - v.particle_age / v.particle_lifetime, 2.5) \
        + math.cos(v.particle_age * 90) * math.exp(-v.particle_age)",
    inputs: [AGE, LIFETIME, RANDOM],
    tolerance: 1e-5,
    by_hand: |&[age, lifetime, random]| {
        (age * 360.0 + random * 360.0).to_radians().sin() * (1.0 - age / lifetime).powf(2.5)
            + (age * 90.0).to_radians().cos() * (-age).exp()
    },
};

pub const W5: Formula<1> = Formula {
    name: "W5",
    source: "t.a = 0; t.b = 1; \
        loop(20, { t.c = t.a + t.b * v.particle_random_1; t.a = t.b; t.b = t.c; }); \
        return t.b;",
    inputs: [RANDOM],
    tolerance: 1e-5,
    by_hand: |&[random]| recurrence(random),
};

#[inline(always)]
pub fn recurrence(random: f32) -> f32 {
    let (mut a, mut b): (f32, f32) = (0.0, 1.0);
    for _ in 0..20 {
        (a, b) = (b, a + b * random);
    }
    b
}

impl<const N: usize> Formula<N> {
    /// The Rust version, called through a pointer as generated code must be.
    pub fn by_hand<'a>(&self, rows: &'a Rows<N>) -> Contestant<'a> {
        let function: fn(&[f32; N]) -> f32 = black_box(self.by_hand);
        Contestant::new(BY_HAND, Agreement::Within(self.tolerance), move |results| {
            let columns: [&[f32]; N] = rows.columns(results.len());
            for (row, result) in results.iter_mut().enumerate() {
                *result = function(&columns.map(|column| column[row]));
            }
            Ok(())
        })
    }
}
