//! A stand-in for the game: it answers the queries, and picks who plays which animation.

use molang_jit::Cell;

use crate::playback::random::Random;
use crate::playback::table::{Column, Table};
use crate::playback::{DELTA_TIME, Result};

/// Every entity goes through all of its states in this many seconds.
const ROUND: f32 = 8.0;

pub struct Game {
    life_time: Column,
    speed: Column,
    distance: Column,
    target: [Column; 2],
    /// For each animation and entity, where in the round it starts.
    phases: Vec<Vec<f32>>,
    /// The part of the round that has passed.
    clock: f32,
}

impl Game {
    /// Names the queries that change. This comes before compiling.
    pub fn new(table: &mut Table) -> Result<Self> {
        Ok(Self {
            life_time: table.named("query.life_time")?,
            speed: table.named("query.modified_move_speed")?,
            distance: table.named("query.modified_distance_moved")?,
            target: [
                table.named("query.target_x_rotation")?,
                table.named("query.target_y_rotation")?,
            ],
            phases: Vec::new(),
            clock: 0.0,
        })
    }

    /// Makes the entities differ, also in whatever else the compiled animations read.
    pub fn populate(&mut self, table: &mut Table, animations: usize) {
        let mut random: Random = Random::default();
        table[self.life_time].fill_with(|| random.unit() * 60.0);
        table[self.speed].fill_with(|| random.unit());
        for column in self.target {
            table[column].fill_with(|| random.signed() * 40.0);
        }
        for input in table.variables.iter_mut().filter(|it| !it.is_assigned) {
            let name: String = table.engine.name(input.slot).unwrap_or_default();
            let is_flag: bool = name.contains(".is_") || name.contains(".has_");
            input.cells.fill_with(|| match is_flag {
                true => Cell::from(random.unit().round()),
                false => Cell::from(random.unit()),
            });
        }
        self.phases.resize_with(animations, || {
            (0..table.rows).map(|_| random.unit()).collect()
        });
    }

    pub fn step(&mut self, table: &mut Table) {
        self.clock = (self.clock + DELTA_TIME / ROUND).fract();
        for row in 0..table.rows {
            table[self.life_time][row] += DELTA_TIME;
            table[self.distance][row] += table[self.speed][row] * 20.0 * DELTA_TIME;
        }
    }

    /// In place of animation controllers: all play the first animation, and each of the others for
    /// half of the time, or for less if that would make more than four of them at once.
    pub fn wants(&self, animation: usize) -> impl Fn(usize) -> bool {
        let share: f32 = (4.0 / (self.phases.len() - 1) as f32).min(0.5);
        let phases: &[f32] = &self.phases[animation];
        move |row| {
            let phase: f32 = phases[row] + self.clock;
            animation == 0 || phase - f32::from(phase >= 1.0) < share
        }
    }
}
