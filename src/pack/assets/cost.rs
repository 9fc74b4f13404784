//! What an entity type or an effect costs to build, worked out from its assets before any is compiled.
//!
//! A pack of a few kilobytes can play one clip in thousands of places, or list one large model in
//! thousands of types. So the players and the checker both ask a [`BuildBudget`] first.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::estimate::{self, GeometrySize};
use super::{Assets, Effect, Entity, Loaded, Name};
use crate::pack::{Kind, Problem, Problems};

/// The cost of one type or effect, or the limits on that. Each field has the name of its limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cost {
    /// About as many as the code has before it is optimised.
    pub instructions: usize,
    /// Animations and controllers, once for each place that plays them.
    pub animations: usize,
    pub controller_depth: usize,
    /// Over all geometries, each of which counts as at least 16 bones.
    pub bones: usize,
    pub faces: usize,
}

impl Cost {
    /// The default limits on one type or effect.
    pub const LIMITS: Self = Self {
        instructions: 1 << 20,
        animations: 4096,
        controller_depth: 16,
        bones: 4096,
        faces: 1 << 20,
    };

    fn check(&self, limits: &Self, id: &Name) -> Result<(), Problem> {
        type Measure = (&'static str, &'static str, fn(&Cost) -> usize);
        let measures: [Measure; 5] = [
            ("the nesting of controllers", "controller_depth", |it| {
                it.controller_depth
            }),
            ("the number of animations", "animations", |it| it.animations),
            ("the number of bones", "bones", |it| it.bones),
            ("the number of faces", "faces", |it| it.faces),
            ("the size of the code", "instructions", |it| it.instructions),
        ];
        match measures.into_iter().find(|it| it.2(self) > it.2(limits)) {
            Some((what, name, get)) => Err(id.place.exceeded(what, name, get(limits))),
            None => Ok(()),
        }
    }
}

/// The limits on the instructions of all types and effects together.
#[derive(Clone, Copy)]
pub(crate) struct LibraryLimits {
    pub library_instructions: usize,
    /// For each byte of the files that hold definitions, beyond what every library may have.
    pub instructions_per_byte: usize,
}

impl LibraryLimits {
    pub const DEFAULT: Self = Self {
        library_instructions: 1 << 23,
        instructions_per_byte: 8,
    };
}

/// Whether a refusal is for what the whole library has spent, and so holds for all that follows.
pub(crate) fn is_of_library(refusal: &Problem) -> bool {
    matches!(
        refusal.limit(),
        Some("library_instructions" | "instructions_per_byte")
    )
}

/// The limits on building, and what one library has spent of them. Each type and effect is paid for
/// once, when it is first asked about, and always gets the same answer.
pub(crate) struct BuildBudget {
    limits: Cost,
    library: LibraryLimits,
    /// The instructions that the size of the packs allows.
    in_proportion: usize,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    spent: usize,
    /// Both are by identifier in lower case.
    verdicts: HashMap<(Kind, Arc<str>), Result<Cost, Problem>>,
    geometries: HashMap<Arc<str>, GeometrySize>,
}

impl BuildBudget {
    /// `bytes` is the size of the files that hold definitions. However small they are, there is room
    /// for two of the largest types.
    pub fn new(limits: Cost, library: LibraryLimits, bytes: usize) -> Self {
        let least = limits
            .instructions
            .max(Cost::LIMITS.instructions)
            .saturating_mul(2);
        Self {
            limits,
            library,
            in_proportion: library
                .instructions_per_byte
                .saturating_mul(bytes)
                .saturating_add(least),
            ledger: Mutex::default(),
        }
    }

    /// The cost of an entity type or an attachable, or the limit that it passes. The first call also
    /// reports each controller that plays itself.
    pub fn entity(
        &self,
        assets: &impl Assets,
        entity: &Loaded<Entity>,
        problems: &Problems,
    ) -> Result<Cost, Problem> {
        let kind = match entity.is_attachable {
            true => Kind::Attachable,
            false => Kind::Entity,
        };
        self.admit(kind, &entity.id, || {
            let geometry = |id: &Name| self.geometry(assets, id);
            estimate::entity(assets, entity, &self.limits, geometry, problems)
        })
    }

    /// The cost of an effect without those that it starts, or the limit that it passes.
    pub fn effect(&self, effect: &Loaded<Effect>) -> Result<Cost, Problem> {
        self.admit(Kind::Particle, &effect.id, || estimate::effect(effect))
    }

    /// Starts on another pack, in which the same identifiers may stand for other things.
    pub fn forget_identifiers(&self) {
        let mut ledger = self.ledger();
        *ledger = Ledger {
            spent: ledger.spent,
            ..Ledger::default()
        };
    }

    /// Whether a limit on the whole library has been passed, so that all else will be refused.
    pub fn is_spent(&self) -> bool {
        self.ledger().spent > self.library.library_instructions.min(self.in_proportion)
    }

    fn admit(
        &self,
        kind: Kind,
        id: &Name,
        estimate: impl FnOnce() -> estimate::Estimate,
    ) -> Result<Cost, Problem> {
        let key = (kind, id.lower.clone());
        if let Some(verdict) = self.ledger().verdicts.get(&key) {
            return verdict.clone();
        }
        // The lock is not held meanwhile, since this is where the assets are first read.
        let estimate = (!self.is_spent()).then(estimate).unwrap_or_default();
        let verdict = estimate.cost.check(&self.limits, id);
        let Ledger {
            spent, verdicts, ..
        } = &mut *self.ledger();
        let pay = || {
            // What has too much code is not built, but finding that out took some work too. Past any
            // other limit, the part that is within it still plays.
            let price = match verdict.as_ref().map_err(Problem::limit) {
                Ok(()) => estimate.cost.instructions,
                Err(Some("instructions")) => estimate.work,
                Err(_) => {
                    (estimate.cost.instructions.min(self.limits.instructions)).max(estimate.work)
                }
            };
            *spent = spent.saturating_add(price);
            self.check_library(*spent, id)?;
            verdict.map(|()| estimate.cost)
        };
        verdicts.entry(key).or_insert_with(pay).clone()
    }

    /// A geometry is built once for the library, however many types have it.
    fn geometry(&self, assets: &impl Assets, id: &Name) -> Option<GeometrySize> {
        if let Some(size) = self.ledger().geometries.get(&id.lower) {
            return Some(*size);
        }
        if self.is_spent() {
            return None;
        }
        let size = GeometrySize::of(assets, &id.written, self.limits.bones)?;
        let mut ledger = self.ledger();
        if ledger.geometries.insert(id.lower.clone(), size).is_none() {
            ledger.spent = ledger.spent.saturating_add(size.instructions);
        }
        Some(size)
    }

    fn check_library(&self, spent: usize, id: &Name) -> Result<(), Problem> {
        let LibraryLimits {
            library_instructions,
            instructions_per_byte,
        } = self.library;
        if spent > library_instructions {
            let what = "the code of all types and effects";
            return Err(id
                .place
                .exceeded(what, "library_instructions", library_instructions));
        }
        if spent > self.in_proportion {
            let what = "for packs of this size, the code of all types and effects";
            return Err(id
                .place
                .exceeded(what, "instructions_per_byte", instructions_per_byte));
        }
        Ok(())
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
