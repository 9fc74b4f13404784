//! Temporaries that outlast their expression, as they do in the game's players.
//!
//! Only a name that some source may read before assigning it can tell. Those become slots, and all
//! others stay registers.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::Expression;
use crate::base::error::Error;
use crate::ir::{Function, Inst, Place};
use crate::state::{Registry, Tree};

const NAMESPACE: &str = "temp.";

/// An assignment to a local, or to one of its members.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Assignment {
    Whole(u32),
    Member(u32),
}

/// The assignments that are made on every path to the instruction at hand.
#[derive(Default)]
struct Certain {
    set: HashSet<Assignment>,
    in_order: Vec<Assignment>,
}

impl Certain {
    fn add(&mut self, assignment: Assignment) {
        if self.set.insert(assignment) {
            self.in_order.push(assignment);
        }
    }

    /// Forgets all but the first `count`, and gives those that it forgot.
    fn truncate(&mut self, count: usize) -> HashSet<Assignment> {
        let forgotten = self.in_order.drain(count.min(self.in_order.len())..);
        forgotten.filter(|it| self.set.remove(it)).collect()
    }

    fn covers(&self, local: u32, names: &Tree) -> bool {
        let mut wholes = names.ancestors(local).chain([local]);
        self.set.contains(&Assignment::Member(local))
            || wholes.any(|whole| self.set.contains(&Assignment::Whole(whole)))
    }
}

/// An open conditional, loop or block.
struct Scope {
    opener: usize,
    /// How many assignments were certain at its start.
    start: usize,
    /// Of a conditional: what its first arm assigned.
    first_arm: HashSet<Assignment>,
    /// Of a block: how many assignments are certain at each of its exits.
    at_exits: usize,
}

/// The locals that a generic function may read before it has assigned them.
fn read_unassigned(function: &Function, names: &Tree) -> Vec<u32> {
    let (mut found, mut certain) = (Vec::new(), Certain::default());
    let mut scopes: Vec<Scope> = Vec::new();
    for (index, &inst) in function.insts.iter().enumerate() {
        let count = certain.in_order.len();
        match inst {
            Inst::Store(Place::Local(local), _) => certain.add(Assignment::Whole(local)),
            Inst::Enclose(Place::Local(local)) => certain.add(Assignment::Member(local)),
            Inst::Load(Place::Local(local)) | Inst::ReadNumber(Place::Local(local)) => {
                found.extend((!certain.covers(local, names)).then_some(local));
            }
            Inst::If { .. } | Inst::Loop { .. } | Inst::Block { .. } => scopes.push(Scope {
                opener: index,
                start: count,
                first_arm: HashSet::default(),
                at_exits: usize::MAX,
            }),
            Inst::Exit { block } => {
                let at = scopes.partition_point(|scope| scope.opener < block.index());
                let outside_inner = scopes.get(at + 1).map_or(count, |inner| inner.start);
                scopes[at].at_exits = scopes[at].at_exits.min(outside_inner);
            }
            Inst::Else { .. } if let Some(scope) = scopes.last_mut() => {
                scope.first_arm = certain.truncate(scope.start);
            }
            Inst::EndBlock if let Some(scope) = scopes.pop() => {
                certain.truncate(scope.at_exits);
            }
            Inst::EndIf { .. } | Inst::EndLoop { .. } if let Some(scope) = scopes.pop() => {
                let last_arm = certain.truncate(scope.start);
                for &assignment in last_arm.intersection(&scope.first_arm) {
                    certain.add(assignment);
                }
            }
            _ => {}
        }
    }
    found
}

impl Expression {
    /// The temporaries that it may read before assigning them, by their roots, such as `temp.x`.
    pub fn inherited_temporaries(&self) -> BTreeSet<String> {
        let Some(names) = &self.0.temporaries else {
            return BTreeSet::new();
        };
        let locals = read_unassigned(&self.0, names).into_iter();
        let roots = locals.map(|local| names.name(names.root(local)));
        let temporaries = roots.filter(|root| root.starts_with(NAMESPACE));
        temporaries.map(str::to_owned).collect()
    }

    /// Turns the temporaries with these roots into slots of the same names.
    ///
    /// # Errors
    ///
    /// If the engine is at its limit of names.
    pub fn keep_temporaries(
        &mut self,
        roots: &BTreeSet<String>,
        registry: &Registry,
    ) -> Result<(), Error> {
        let (Some(names), false) = (&self.0.temporaries, roots.is_empty()) else {
            return Ok(());
        };
        let mut slots: Vec<Option<u32>> = Vec::with_capacity(names.len());
        for local in 0..names.len() as u32 {
            let parent = names.parent(local).and_then(|it| slots[it as usize]);
            let is_kept = roots.contains(names.name(names.root(local)));
            let slot = is_kept.then(|| registry.add_name(parent, names.name(local)));
            slots.push(slot.transpose()?);
        }
        for place in self.0.insts.iter_mut().filter_map(Inst::place_mut) {
            if let Place::Local(local) = *place
                && let Some(slot) = slots[local as usize]
            {
                *place = Place::Slot(slot);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compile::Compiler;
    use crate::ir::Shape;
    use crate::{Engine, Options};

    #[test]
    fn a_temporary_is_inherited_unless_every_path_assigns_it_first() {
        let engine = Engine::new();
        let compiler = Compiler {
            registry: &engine.registry,
            definitions: &engine.definitions,
            options: &Options::new(),
        };
        for (source, is_inherited) in [
            ("t.a", true),
            ("t.a = t.a + 1;", true),
            ("t.a = 1; return t.a;", false),
            ("v.x ? { t.a = 1; v.y = t.a; };", false),
            ("v.x ? { t.a = 1; }; return t.a;", true),
            ("v.x ? { t.a = 1; } : { t.a = 2; }; return t.a;", false),
            ("v.x ? { return 1; }; t.a = 1; return t.a;", false),
            ("loop(v.x, { t.a = 1; }); return t.a;", true),
            ("loop(2, { v.x ? continue; t.a = 1; v.y = t.a; });", false),
            ("t.a.x = 1; return t.a.x;", false),
            ("t.a.x = 1; return t.a.y;", true),
            ("t.a = v.x; return t.a.y;", false),
        ] {
            let expression = Expression::new(compiler.generic(&[source], Shape::Program).unwrap());
            let expected = BTreeSet::from_iter(is_inherited.then(|| "temp.a".to_owned()));
            assert_eq!(expression.inherited_temporaries(), expected, "{source}");
        }
    }
}
