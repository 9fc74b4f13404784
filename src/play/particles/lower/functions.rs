//! The set of an effect's passes.

use super::code::{Code, Resolver};
use super::hoist::Hoisted;
use crate::base::error::Error;
use crate::ir::Function;
use crate::ir::compose::Composer;
use crate::pack::assets::Term;
use crate::pack::assets::effect::{Lifetime, Rate};
use crate::play::build::BuildContext;
use crate::play::particles::rules::Rules;

/// One `T` for each pass over emitters.
pub struct EmitterPasses<T> {
    pub create: T,
    pub begin: T,
    pub begin_again: Option<T>,
    /// Evaluates a manual emitter's `max_particles`, if that is Molang.
    pub cap: Option<T>,
    /// The `per_update_expression`.
    pub update: Option<T>,
    pub advance: T,
    /// The events' expressions, and then other files' scripts for a new emitter.
    pub scripts: Vec<T>,
}

/// One `T` for each pass over particles.
pub struct ParticlePasses<T> {
    pub birth: T,
    pub update: T,
    pub render: T,
    /// Takes particles in local space along with their emitters.
    pub carry: Option<T>,
}

/// A pass's function. Until an emitter turns, particles need no axes of their own.
pub struct Variants {
    pub general: Function,
    /// For emitters with the world's axes, if that differs.
    pub unturned: Option<Function>,
}

impl From<Function> for Variants {
    fn from(general: Function) -> Self {
        let unturned = None;
        Self { general, unturned }
    }
}

impl<T> EmitterPasses<T> {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        let optional = [&self.begin_again, &self.cap, &self.update];
        let always = [&self.create, &self.begin, &self.advance].into_iter();
        always
            .chain(optional.into_iter().flatten())
            .chain(&self.scripts)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        let optional = [&mut self.begin_again, &mut self.cap, &mut self.update];
        let always = [&mut self.create, &mut self.begin, &mut self.advance].into_iter();
        always
            .chain(optional.into_iter().flatten())
            .chain(&mut self.scripts)
    }

    /// `change` is also told whether the pass runs for many rows at once.
    pub fn map<U>(self, mut change: impl FnMut(T, bool) -> U) -> EmitterPasses<U> {
        EmitterPasses {
            create: change(self.create, true),
            begin: change(self.begin, true),
            begin_again: self.begin_again.map(|it| change(it, true)),
            cap: self.cap.map(|it| change(it, false)),
            update: self.update.map(|it| change(it, true)),
            advance: change(self.advance, true),
            scripts: Vec::from_iter(self.scripts.into_iter().map(|it| change(it, false))),
        }
    }
}

impl<T> ParticlePasses<T> {
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        let always = [&mut self.birth, &mut self.update, &mut self.render];
        always.into_iter().chain(&mut self.carry)
    }

    /// Those with Molang in them, in the order of a particle's life.
    pub fn scripted(&self) -> [&T; 3] {
        [&self.birth, &self.update, &self.render]
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> ParticlePasses<U> {
        ParticlePasses {
            birth: change(self.birth),
            update: change(self.update),
            render: change(self.render),
            carry: self.carry.map(change),
        }
    }
}

pub struct Functions {
    pub emitter: EmitterPasses<Function>,
    pub particle: ParticlePasses<Variants>,
}

impl Functions {
    /// Molang that does not compile is reported to the context. Only a limit fails the whole effect.
    pub fn lower(cx: &BuildContext, rules: &Rules) -> Result<Self, Error> {
        let (composer, resolver) = (Composer::default(), Resolver::new(cx, &rules.asset)?);
        let code = Code::new(&composer, &resolver, rules);
        let emitter = &rules.asset.emitter;
        let script = |script| code.function(|code| code.script(Some(script)));
        let loops = matches!(emitter.lifetime, Lifetime::Looping { .. });
        let cap_varies = matches!(
            &emitter.rate,
            Rate::Manual {
                max_particles: Some(Term::Molang(_))
            }
        );
        let emitter_passes = EmitterPasses {
            create: code.function(Code::create)?,
            begin: code.function(Code::begin)?,
            begin_again: loops
                .then(|| code.function(Code::begin_again))
                .transpose()?,
            cap: cap_varies
                .then(|| code.function(Code::set_max_particles))
                .transpose()?,
            update: emitter
                .per_update_expression
                .as_ref()
                .map(script)
                .transpose()?,
            advance: code.function(Code::advance)?,
            scripts: rules.scripts.iter().map(script).collect::<Result<_, _>>()?,
        };

        let variants = |compose: &dyn Fn(Code)| -> Result<Variants, Error> {
            let general = code.function(compose)?;
            let axes = rules.slots.axes.as_flattened();
            let differs =
                !emitter.local_space.rotation && general.reads().any(|it| axes.contains(&it));
            let unturned = differs
                .then(|| code.unturned().function(compose))
                .transpose()?;
            Ok(Variants { general, unturned })
        };
        let mut update = variants(&|code| code.update())?;
        let mut render = variants(&|code| code.render())?;
        let later = [&mut update, &mut render].into_iter();
        let later = later.flat_map(|it| [&mut it.general].into_iter().chain(&mut it.unturned));
        let hoisted = Hoisted::out_of(later.collect(), &rules.slots, cx)?;
        let birth = code.function(|code| {
            code.birth();
            hoisted.compose(code);
        })?;
        let carry = emitter
            .local_space
            .position
            .then(|| code.function(Code::carry));
        Ok(Self {
            emitter: emitter_passes,
            particle: ParticlePasses {
                birth: birth.into(),
                update,
                render,
                carry: carry.transpose()?.map(Variants::from),
            },
        })
    }
}
