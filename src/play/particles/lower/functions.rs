//! The set of an effect's passes.

use super::code::{Code, Resolver};
use super::hoist::Hoisted;
use crate::base::error::Error;
use crate::ir::Function;
use crate::ir::compose::Composer;
use crate::pack::assets::Term;
use crate::pack::assets::effect::Rate;
use crate::play::build::BuildContext;
use crate::play::particles::rules::{Phase, Rules};

/// One `T` for each pass over emitters.
pub struct EmitterPasses<T> {
    /// The three parts of a loop's beginning: its clock, the `creation_expression`, and its rate.
    pub start: T,
    pub create: Option<T>,
    pub begin: T,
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
    /// Turns those that have met a surface away from it.
    pub rebound: Option<T>,
    /// Computes anew what has been moved to birth, after a reload.
    pub restore: T,
}

/// A pass's function. Until an emitter turns, particles need no axes or scale of their own.
pub struct Variants {
    pub general: Function,
    /// For emitters with the world's axes and no scale, if that differs.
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
        let optional = [&self.create, &self.cap, &self.update];
        let always = [&self.start, &self.begin, &self.advance].into_iter();
        always
            .chain(optional.into_iter().flatten())
            .chain(&self.scripts)
    }

    /// Those that run for many rows at once.
    pub fn often(&mut self) -> impl Iterator<Item = &mut T> {
        let optional = [&mut self.create, &mut self.update];
        let always = [&mut self.start, &mut self.begin, &mut self.advance].into_iter();
        always.chain(optional.into_iter().flatten())
    }

    /// `change` is also told whether the pass runs for many rows at once.
    pub fn map<U>(self, mut change: impl FnMut(T, bool) -> U) -> EmitterPasses<U> {
        EmitterPasses {
            start: change(self.start, true),
            create: self.create.map(|it| change(it, true)),
            begin: change(self.begin, true),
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
        always
            .into_iter()
            .chain(&mut self.carry)
            .chain(&mut self.rebound)
    }

    #[inline]
    pub fn of(&mut self, phase: Phase) -> &mut T {
        match phase {
            Phase::Birth => &mut self.birth,
            Phase::Update => &mut self.update,
            Phase::Render => &mut self.render,
        }
    }

    /// Those with Molang in them, in the order of a particle's life.
    pub fn scripted(&self) -> [&T; 3] {
        [&self.birth, &self.update, &self.render]
    }

    /// `change` is also told whether the pass runs often.
    pub fn map<U>(self, mut change: impl FnMut(T, bool) -> U) -> ParticlePasses<U> {
        ParticlePasses {
            birth: change(self.birth, true),
            update: change(self.update, true),
            render: change(self.render, true),
            carry: self.carry.map(|it| change(it, true)),
            rebound: self.rebound.map(|it| change(it, true)),
            restore: change(self.restore, false),
        }
    }
}

pub struct Functions {
    pub emitter: EmitterPasses<Function>,
    pub particle: ParticlePasses<Variants>,
    /// The slot of each curve.
    pub curves: Vec<u32>,
    /// Whether any Molang assigns a particle's random numbers.
    pub assigns_randoms: bool,
}

impl Functions {
    /// Molang that does not compile is reported to the context. Only a limit fails the whole effect.
    pub fn lower(cx: &BuildContext, rules: &Rules) -> Result<Self, Error> {
        let (composer, resolver) = (Composer::default(), Resolver::new(cx, &rules.asset)?);
        let code = Code::new(&composer, &resolver, rules);
        let emitter = &rules.asset.emitter;
        let script = |script| code.function(|code| code.script(Some(script)));
        let create = |script| code.function(|code| _ = code.molang(script));
        let cap_varies = matches!(
            &emitter.rate,
            Rate::Manual {
                max_particles: Some(Term::Molang(_))
            }
        );
        let emitter_passes = EmitterPasses {
            start: code.function(Code::start)?,
            create: emitter
                .creation_expression
                .as_ref()
                .map(create)
                .transpose()?,
            begin: code.function(Code::begin)?,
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
            let axes = rules.slots.frame();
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
        let collision = rules.asset.particle.collision.as_ref();
        let rebound = collision.map(|it| code.function(|code| code.rebound(it)));
        Ok(Self {
            curves: resolver.curves.clone(),
            assigns_randoms: resolver.assigns_any(&rules.slots.randoms),
            emitter: emitter_passes,
            particle: ParticlePasses {
                birth: birth.into(),
                update,
                render,
                carry: carry.transpose()?.map(Variants::from),
                rebound: rebound.transpose()?.map(Variants::from),
                restore: code.function(|code| hoisted.compose(code))?.into(),
            },
        })
    }
}
