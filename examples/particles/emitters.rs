//! Emitters: when they run, and how many particles each one asks for.

use molang_jit::Cell;

use crate::components::Components;
use crate::curves::Curves;
use crate::playback::json::Node;
use crate::playback::random::Random;
use crate::playback::stage::{Sources, Stage};
use crate::playback::table::{Field, Table};
use crate::playback::{DELTA_TIME, Result};

/// The most particles that one emitter keeps alive, whatever its file asks for.
const MOST_ALIVE: f32 = 20_000.0;

pub struct Emitters {
    pub table: Table,
    pub each: Vec<Emitter>,
    /// For each particle to be born this frame, its emitter.
    pub births: Vec<u32>,
    /// Indices of the variables that the host sets.
    age: usize,
    lifetime: usize,
    random: Vec<usize>,
    creation: Stage,
    cycle: Cycle,
    update: Update,
    curves: Curves,
    is_looping: bool,
    is_steady: bool,
    /// Scratch: the rows that are created this frame, and those that begin a cycle.
    created: Vec<u32>,
    cycling: Vec<u32>,
}

#[derive(Clone, Default)]
pub struct Emitter {
    pub alive: u32,
    /// Frames until it is first created.
    delay: usize,
    is_running: bool,
    /// Frames since its cycle began.
    frames: u32,
    active_time: f32,
    sleep_time: f32,
    /// How many particles a burst has, or a steady emitter keeps alive at most.
    count: f32,
    /// The particles that are due, with the fraction left over from earlier frames.
    due: f32,
}

/// What is evaluated at the start of each cycle.
struct Cycle {
    stage: Stage,
    active_time: Field,
    sleep_time: Field,
    count: Field,
}

/// What is evaluated every frame.
struct Update {
    stage: Stage,
    is_active: Field,
    has_expired: Field,
    spawn_rate: Field,
}

impl Emitters {
    pub fn compile(components: &mut Components, curves: &Node, mut table: Table) -> Result<Self> {
        let mut variable = |name: &str| -> Result<usize> {
            Ok(table.variable(table.engine.slot(&format!("v.emitter_{name}"))?, true))
        };
        let (age, lifetime): (usize, usize) = (variable("age")?, variable("lifetime")?);
        let random = (1..=4).map(|n| variable(&format!("random_{n}")));
        let random: Vec<usize> = random.collect::<Result<_>>()?;

        let scripts: Node = components.take("emitter_initialization")?;
        let once: Node = components.take("emitter_lifetime_once")?;
        let looping: Node = components.take("emitter_lifetime_looping")?;
        let switched: Node = components.take("emitter_lifetime_expression")?;
        let instant: Node = components.take("emitter_rate_instant")?;
        let steady: Node = components.take("emitter_rate_steady")?;
        // The game asks a manual emitter for each particle. Here it gives one, as a burst.
        components.take("emitter_rate_manual")?;

        let mut sources: Sources = Sources::default();
        sources.optional(&scripts.get("creation_expression")?)?;
        let creation: Stage = sources.compile(&mut table)?;

        let cycle: Cycle = Cycle {
            active_time: match [&looping, &once].into_iter().find(|node| node.exists()) {
                Some(timed) => sources.field(&timed.get("active_time")?, 10.0)?,
                None => Field::Number(f32::MAX),
            },
            sleep_time: sources.field(&looping.get("sleep_time")?, 0.0)?,
            count: match (steady.exists(), instant.exists()) {
                (true, _) => sources.field(&steady.get("max_particles")?, 50.0)?,
                (_, true) => sources.field(&instant.get("num_particles")?, 10.0)?,
                _ => Field::Number(1.0),
            },
            stage: sources.compile(&mut table)?,
        };

        sources.optional(&scripts.get("per_update_expression")?)?;
        let update: Update = Update {
            is_active: sources.field(&switched.get("activation_expression")?, 1.0)?,
            has_expired: sources.field(&switched.get("expiration_expression")?, 0.0)?,
            spawn_rate: sources.field(&steady.get("spawn_rate")?, 1.0)?,
            stage: sources.compile(&mut table)?,
        };
        Ok(Self {
            curves: Curves::compile(curves, &mut table)?,
            table,
            each: Vec::new(),
            births: Vec::new(),
            age,
            lifetime,
            random,
            creation,
            cycle,
            update,
            is_looping: looping.exists(),
            is_steady: steady.exists(),
            created: Vec::new(),
            cycling: Vec::new(),
        })
    }

    /// Sets the number of emitters, whose starts are spread over some frames.
    pub fn spread(&mut self, count: usize, frames: usize) {
        self.table.resize(count);
        let emitter = |row: usize| Emitter {
            delay: row * frames / count,
            ..Emitter::default()
        };
        self.each = (0..count).map(emitter).collect();
    }

    pub fn step(&mut self, random: &mut Random) -> Result<()> {
        self.advance(random);
        self.creation.run(&mut self.table, Some(&self.created))?;
        self.curves.run(&mut self.table)?;
        self.begin_cycles()?;
        self.emit()
    }

    /// Ages the emitters. One that has ended is played anew once its particles are gone.
    fn advance(&mut self, random: &mut Random) {
        self.created.clear();
        self.cycling.clear();
        for (row, emitter) in self.each.iter_mut().enumerate() {
            if emitter.delay > 0 {
                emitter.delay -= 1;
                continue;
            }
            emitter.frames += 1;
            let is_created: bool = !emitter.is_running && emitter.alive == 0;
            if is_created {
                self.created.push(row as u32);
                for variable in &mut self.table.variables {
                    // With no game to supply the inputs, each is 1.
                    variable.cells[row] = if variable.is_assigned {
                        Cell::UNSET
                    } else {
                        Cell::from(1.0)
                    };
                }
            }
            let loops: bool =
                self.is_looping && emitter.age() >= emitter.active_time + emitter.sleep_time;
            if is_created || loops {
                self.cycling.push(row as u32);
                (emitter.is_running, emitter.frames) = (true, 0);
                for &index in &self.random {
                    self.table.variables[index].cells[row] = Cell::from(random.unit());
                }
            }
            self.table.variables[self.age].cells[row] = Cell::from(emitter.age());
        }
    }

    fn begin_cycles(&mut self) -> Result<()> {
        self.cycle.stage.run(&mut self.table, Some(&self.cycling))?;
        for row in self.cycling.iter().map(|&row| row as usize) {
            let get = |field: Field| self.table.outputs.get(field, row);
            let emitter: &mut Emitter = &mut self.each[row];
            emitter.active_time = get(self.cycle.active_time);
            emitter.sleep_time = get(self.cycle.sleep_time);
            emitter.count = get(self.cycle.count).round();
            emitter.due = if self.is_steady { 0.0 } else { emitter.count };
            self.table.variables[self.lifetime].cells[row] = Cell::from(emitter.active_time);
        }
        Ok(())
    }

    fn emit(&mut self) -> Result<()> {
        self.update.stage.run(&mut self.table, None)?;
        self.births.clear();
        for (row, emitter) in self.each.iter_mut().enumerate() {
            let get = |field: Field| self.table.outputs.get(field, row);
            let is_awake: bool = emitter.frames == 0 || emitter.age() < emitter.active_time;
            let emits: bool = emitter.is_running && is_awake && get(self.update.is_active) != 0.0;
            if emits {
                let mut most: f32 = MOST_ALIVE;
                if self.is_steady {
                    emitter.due += get(self.update.spawn_rate).max(0.0) * DELTA_TIME;
                    most = most.min(emitter.count);
                }
                let born: u32 = emitter.due.min(most - emitter.alive as f32) as u32;
                self.births
                    .extend(std::iter::repeat_n(row as u32, born as usize));
                emitter.alive += born;
                emitter.due = emitter.due.fract();
            }
            let is_spent: bool = !is_awake || (emits && !self.is_steady);
            if get(self.update.has_expired) != 0.0 || (is_spent && !self.is_looping) {
                emitter.is_running = false;
            }
        }
        Ok(())
    }
}

impl Emitter {
    fn age(&self) -> f32 {
        self.frames as f32 * DELTA_TIME
    }
}
