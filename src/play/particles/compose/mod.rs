//! From an effect's JSON to the functions of its stages, and the plain facts beside them.

mod birth;
mod code;
mod curves;
mod emitter;
mod events;
mod hoist;
mod look;
mod motion;
mod rules;
mod source;

use std::cell::Cell;

use super::slots::Slots;
use crate::base::error::Error;
use crate::ir::Function;
use crate::ir::compose::{Composer, Expression};
use crate::pack::{Definition, Json};
use crate::play::build::BuildContext;
use code::Code;
use hoist::Hoisted;
use source::{Field, Source};

pub(super) use events::{ChildKind, Node};
pub(super) use rules::{Collision, Life, Rules};
pub(super) use source::suggest;

/// One `T` for each stage of an emitter.
pub(super) struct EmitterStages<T> {
    pub create: T,
    pub begin: T,
    pub begin_again: Option<T>,
    /// Evaluates a manual emitter's `max_particles`, if that is Molang.
    pub cap: Option<T>,
    pub script: Option<T>,
    pub advance: T,
    /// The events' expressions, and then other files' scripts for a new emitter.
    pub others: Vec<T>,
}

/// One `T` for each stage of a particle.
pub(super) struct ParticleStages<T> {
    pub birth: T,
    pub update: T,
    pub look: T,
}

impl<T> EmitterStages<T> {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        let optional = [&self.begin_again, &self.cap, &self.script];
        [&self.create, &self.begin, &self.advance]
            .into_iter()
            .chain(optional.into_iter().flatten())
            .chain(&self.others)
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> EmitterStages<U> {
        EmitterStages {
            create: change(self.create),
            begin: change(self.begin),
            begin_again: self.begin_again.map(&mut change),
            cap: self.cap.map(&mut change),
            script: self.script.map(&mut change),
            advance: change(self.advance),
            others: self.others.into_iter().map(change).collect(),
        }
    }
}

impl<T> ParticleStages<T> {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        [&self.birth, &self.update, &self.look].into_iter()
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> ParticleStages<U> {
        ParticleStages {
            birth: change(self.birth),
            update: change(self.update),
            look: change(self.look),
        }
    }
}

pub(super) struct Composed {
    pub rules: Rules,
    pub emitter: EmitterStages<Function>,
    pub particle: ParticleStages<Function>,
}

/// Faulty fields are reported to the context. Only a limit fails the whole effect.
pub(super) fn effect(cx: &BuildContext, definition: Definition) -> Result<Composed, Error> {
    let slots = Slots::new(cx)?;
    let source = Source::new(cx, definition.json);
    let (rules, event_scripts) = Rules::read(&source, definition, slots);
    let code = Code {
        c: &Composer::default(),
        source: &source,
        slots: &rules.slots,
        curves: &source.curves(),
        reads_curves: false,
        spent: &Cell::new(0),
    };
    let script = |field: Field| code.stage(|code| code.script(field));
    let update_script = source.emitter_script("per_update_expression");
    let cap = source.rate().1.get("max_particles").0;
    let cap_varies = rules.is_manual && cap.is_some_and(|cap| Json::as_f32(cap).is_none());
    let loops = source.lifetime().0 == "looping";
    let emitter = EmitterStages {
        create: code.stage(Code::create)?,
        begin: code.stage(Code::begin)?,
        begin_again: loops.then(|| code.stage(Code::begin_again)).transpose()?,
        cap: (cap_varies.then(|| code.stage(Code::set_max_particles))).transpose()?,
        script: (update_script.exists().then(|| script(update_script))).transpose()?,
        advance: code.stage(|code| code.advance(!rules.emitter.timeline.is_empty()))?,
        others: (event_scripts.into_iter().map(script)).collect::<Result<_, _>>()?,
    };
    let mut update = code.stage(|code| code.update(!rules.particle.timeline.is_empty()))?;
    let mut look = code.stage(Code::look)?;
    let hoisted = Hoisted::from([&mut update, &mut look], &rules.slots, cx)?;
    let birth = code.stage(|code| {
        code.birth();
        hoisted.compose(code);
    })?;
    let particle = ParticleStages {
        birth,
        update,
        look,
    };
    Ok(Composed {
        rules,
        emitter,
        particle,
    })
}

/// A script by itself.
pub(super) fn script(cx: &BuildContext, script: &Expression) -> Function {
    let composer = Composer::default();
    composer.evaluate(script);
    composer.finish(&cx.engine.registry.limits)
}
