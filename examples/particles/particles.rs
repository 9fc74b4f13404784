//! The particles of all emitters, in one table, so that one batch spans them.

use std::array::from_fn;

use crate::components::Components;
use crate::curves::Curves;
use crate::emitters::Emitters;
use crate::launch::Launch;
use crate::motion::{Body, Motion};
use crate::playback::json::Node;
use crate::playback::random::Random;
use crate::playback::stage::{Sources, Stage};
use crate::playback::table::{Column, Field, Table};
use crate::playback::{DELTA_TIME, Result};
use crate::tint::Tint;

pub struct Particles {
    pub table: Table,
    pub body: Body,
    /// Half of the width and of the height.
    pub size: [Column; 2],
    pub colour: [Column; 4],
    age: Column,
    lifetime: Column,
    random: Vec<Column>,
    /// Each row's emitter.
    emitter: Vec<u32>,
    inherited: Vec<Inherited>,
    max_lifetime: (Field, Stage),
    launch: (Launch, Stage),
    curves: Curves,
    frame: Frame,
    /// Scratch: the rows that are born this frame, and those that end with it.
    newborn: Vec<u32>,
    expired: Vec<usize>,
}

/// A variable that particles take from their emitter.
struct Inherited {
    ours: usize,
    theirs: usize,
    /// Whether it follows the emitter's after birth.
    is_live: bool,
}

/// A particle's per-frame fields, which are one group.
struct Frame {
    stage: Stage,
    has_expired: Field,
    motion: Motion,
    size: [Field; 2],
    tint: Tint,
}

impl Particles {
    pub fn compile(
        components: &mut Components,
        curves: &Node,
        mut table: Table,
        emitters: &mut Table,
    ) -> Result<Self> {
        let age: Column = table.named("v.particle_age")?;
        let lifetime: Column = table.named("v.particle_lifetime")?;
        let random = (1..=4).map(|n| table.named(&format!("v.particle_random_{n}")));
        let random: Vec<Column> = random.collect::<Result<_>>()?;

        // The lifetime has a stage to itself, since the other fields may read it.
        let life: Node = components.take("particle_lifetime_expression")?;
        let mut sources: Sources = Sources::default();
        let max_lifetime: (Field, Stage) = (
            sources.field(&life.get("max_lifetime")?, f32::MAX)?,
            sources.compile(&mut table)?,
        );
        let launch: (Launch, Stage) = (
            Launch::read(components, &mut sources)?,
            sources.compile(&mut table)?,
        );

        let scripts: Node = components.take("particle_initialization")?;
        sources.optional(&scripts.get("per_update_expression")?)?;
        sources.optional(&scripts.get("per_render_expression")?)?;
        let billboard: Node = components.take("particle_appearance_billboard")?;
        let tinting: Node = components.take("particle_appearance_tinting")?;
        let frame: Frame = Frame {
            has_expired: sources.field(&life.get("expiration_expression")?, 0.0)?,
            motion: Motion::read(components, &mut sources)?,
            size: sources.vector(&billboard.get("size")?, 0.0)?,
            tint: Tint::read(&tinting.get("color")?, &mut sources)?,
            stage: sources.compile(&mut table)?,
        };
        Ok(Self {
            curves: Curves::compile(curves, &mut table)?,
            inherited: inherit(&table, emitters),
            body: Body::new(&mut table),
            size: from_fn(|_| table.column()),
            colour: from_fn(|_| table.column()),
            table,
            age,
            lifetime,
            random,
            emitter: Vec::new(),
            max_lifetime,
            launch,
            frame,
            newborn: Vec::new(),
            expired: Vec::new(),
        })
    }

    pub fn step(&mut self, emitters: &mut Emitters, random: &mut Random) -> Result<()> {
        self.table[self.age]
            .iter_mut()
            .for_each(|age| *age += DELTA_TIME);
        self.add_rows(emitters, random);

        let (max_lifetime, stage) = &mut self.max_lifetime;
        stage.run(&mut self.table, Some(&self.newborn))?;
        for row in self.newborn.iter().map(|&row| row as usize) {
            self.table[self.lifetime][row] = self.table.outputs.get(*max_lifetime, row);
        }
        self.curves.run(&mut self.table)?;

        let (launch, stage) = &mut self.launch;
        stage.run(&mut self.table, Some(&self.newborn))?;
        for row in self.newborn.iter().map(|&row| row as usize) {
            let start = launch.sample(|field| self.table.outputs.get(field, row), random);
            self.body.place(&mut self.table, row, start);
        }

        self.frame.stage.run(&mut self.table, None)?;
        self.apply_frame();
        self.remove_expired(emitters);
        Ok(())
    }

    fn add_rows(&mut self, emitters: &Emitters, random: &mut Random) {
        let first: usize = self.table.rows;
        self.emitter.extend(&emitters.births);
        self.table.resize(self.emitter.len());
        self.newborn.clear();
        self.newborn.extend(first as u32..self.table.rows as u32);
        for &column in &self.random {
            self.table[column][first..].fill_with(|| random.unit());
        }
        for variable in &self.inherited {
            let start: usize = if variable.is_live { 0 } else { first };
            let ours = &mut self.table.variables[variable.ours].cells[start..];
            let theirs = &emitters.table.variables[variable.theirs].cells;
            for (cell, &emitter) in ours.iter_mut().zip(&self.emitter[start..]) {
                *cell = theirs[emitter as usize];
            }
        }
    }

    /// Moves, sizes and tints the particles by their fields, and lists those that have expired.
    fn apply_frame(&mut self) {
        let (table, frame): (&mut Table, &Frame) = (&mut self.table, &self.frame);
        frame.motion.apply(table, &self.body);
        self.expired.clear();
        for row in 0..table.rows {
            let get = |field: Field| table.outputs.get(field, row);
            if table[self.age][row] >= table[self.lifetime][row]
                || get(frame.has_expired) != 0.0
                || frame.motion.has_crossed_plane(table, &self.body, row)
            {
                self.expired.push(row);
            }
            let (size, colour): ([f32; 2], [f32; 4]) =
                (frame.size.map(get), frame.tint.sample(get));
            (0..2).for_each(|axis| table[self.size[axis]][row] = size[axis]);
            (0..4).for_each(|part| table[self.colour[part]][row] = colour[part]);
        }
    }

    /// Fills each gap with the last row, so the table stays dense.
    fn remove_expired(&mut self, emitters: &mut Emitters) {
        for &row in self.expired.iter().rev() {
            emitters.each[self.emitter.swap_remove(row) as usize].alive -= 1;
            for column in &mut self.table.numbers {
                column.values.swap_remove(row);
            }
            for variable in &mut self.table.variables {
                variable.cells.swap_remove(row);
            }
        }
        self.table.resize(self.emitter.len());
    }
}

/// What particles only read is their emitter's. What they assign starts as their emitter's.
fn inherit(particles: &Table, emitters: &mut Table) -> Vec<Inherited> {
    let mut inherited: Vec<Inherited> = Vec::new();
    for (ours, variable) in particles.variables.iter().enumerate() {
        if !variable.is_assigned || emitters.find_variable(variable.slot).is_some() {
            let theirs: usize = emitters.variable(variable.slot, false);
            let is_live: bool = !variable.is_assigned && emitters.variables[theirs].is_assigned;
            inherited.push(Inherited {
                ours,
                theirs,
                is_live,
            });
        }
    }
    inherited
}
