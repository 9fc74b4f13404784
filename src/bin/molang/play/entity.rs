//! Playing an entity or an attachable.

use molang_jit::pack::Problem;
use molang_jit::play::{Entity, EntityEventKind, Herd};
use molang_jit::{Error, Value};

use super::entity_picture::add_quads;
use super::entity_report::Report;
use super::particle::Effects;
use super::{Cast, Event, Player, refusal};
use crate::draw::{Quad, Textures};
use crate::failure::Failure;

/// A herd, and a herd for each thing that its entities hold. Nobody is removed, so rows match.
pub struct Entities {
    herd: Herd,
    held: Vec<Herd>,
    first: Entity,
    /// What they set off, which is not measured.
    effects: Option<Effects>,
}

impl Entities {
    fn herds(&mut self) -> impl Iterator<Item = &mut Herd> {
        std::iter::once(&mut self.herd).chain(&mut self.held)
    }

    fn advance(&mut self, seconds: f32) -> Result<(), Error> {
        self.herd.step(seconds)?;
        for items in &mut self.held {
            for row in 0..items.entities().len() {
                let (item, holder) = (items.entities()[row], self.herd.entities()[row]);
                items.hold(item, &mut self.herd, holder)?;
            }
            items.step(seconds)?;
        }
        if let Some(effects) = &mut self.effects {
            for herd in std::iter::once(&self.herd).chain(&self.held) {
                effects.follow(herd);
            }
            effects.step(seconds);
        }
        Ok(())
    }
}

fn populate(mut herd: Herd, cast: &Cast) -> Herd {
    for row in 0..cast.count as u64 {
        let entity = herd.spawn();
        herd.seed(entity, cast.seed.wrapping_add(row << 32));
    }
    herd
}

fn set_all(herd: &mut Herd, name: &str, value: &Value) -> Result<(), Error> {
    let count = herd.entities().len();
    match value {
        &Value::Number(number) => {
            let input = herd.input(name)?;
            herd.fill(input, &vec![number; count])
        }
        _ => {
            (0..count).try_for_each(|row| herd.set_value(herd.entities()[row], name, value.clone()))
        }
    }
}

impl Player for Entities {
    type Report = Report;
    const REPORTS_AS_PICTURED: bool = true;

    fn start(cast: &Cast) -> Result<Self, Failure> {
        // An entity plays the same alone, and the picture is of the first.
        let count = if cast.is_pictured { 1 } else { cast.count };
        let cast = &Cast { count, ..*cast };
        let herd = populate(cast.library.herd(cast.id).map_err(refusal)?, cast);
        let hold = |id: &String| {
            let mut items = populate(cast.library.attachable(id)?, cast);
            set_all(&mut items, "context.item_slot", &Value::from("main_hand"))?;
            Ok(items)
        };
        let held: Result<Vec<Herd>, Error> = cast.held.iter().map(hold).collect();
        Ok(Self {
            first: herd.entities()[0],
            held: held.map_err(refusal)?,
            herd,
            effects: cast.is_pictured.then(|| Effects::new(cast)),
        })
    }

    fn inputs(&self) -> Vec<String> {
        let own = self.herd.inputs().iter();
        let of_items = (self.held.iter().flat_map(Herd::inputs)).filter(|input| {
            let is_given = ["context.item_slot", "query.get_root_locator_offset"];
            !is_given.contains(&input.name()) && !input.name().contains("->variable.")
        });
        let unset = |name: &String| {
            self.herd
                .value(self.first, name)
                .is_ok_and(|it| it == Value::Missing)
        };
        let mut names: Vec<String> = own
            .chain(of_items)
            .map(|it| it.to_string())
            .filter(unset)
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<(), Error> {
        self.herds().try_for_each(|herd| set_all(herd, name, value))
    }

    fn step(&mut self, seconds: f32) {
        if let Err(error) = self.advance(seconds) {
            super::note(error.diagnostic().message());
        }
    }

    fn draw(&mut self) {
        self.effects.iter_mut().for_each(Effects::draw);
    }

    fn report(&mut self) -> Report {
        let mut report = Report::of(&self.herd, self.first);
        report.particles = self.effects.as_mut().map_or(Vec::new(), Effects::report);
        report
    }

    fn alive(&self) -> usize {
        self.herd.entities().len()
    }

    fn events(&mut self, time: f32, events: &mut Vec<Event>) {
        for herd in self.herds() {
            for event in herd.events().filter(|it| it.entity() == herd.entities()[0]) {
                let kind = match event.kind() {
                    EntityEventKind::Sound => "sound",
                    EntityEventKind::Particle => "particle",
                    EntityEventKind::Command => "command",
                    _ => continue,
                };
                let name = event.name().to_owned();
                events.push(Event { time, kind, name });
            }
        }
    }

    fn problems(&mut self) -> Vec<Problem> {
        let mut problems: Vec<Problem> = self.herds().flat_map(Herd::take_problems).collect();
        problems.extend(self.effects.iter_mut().flat_map(Effects::problems));
        problems
    }

    fn quads(&mut self, textures: &mut Textures, quads: &mut Vec<Quad>) {
        let scale = self
            .herd
            .look(self.first)
            .map_or([1.0; 3], |look| look.scale());
        for look in self
            .herds()
            .filter_map(|herd| herd.look(herd.entities()[0]))
        {
            look.draws()
                .for_each(|draw| add_quads(draw, scale, textures, quads));
        }
        if let Some(effects) = &self.effects {
            effects.quads(textures, quads);
        }
    }
}
