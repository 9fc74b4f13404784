//! Temporaries that outlast their expression, as they do in the game's players.
//!
//! Only a name that some source may read before assigning it can tell. Those become slots, and all
//! others stay registers.

use std::collections::BTreeSet;

use super::Expression;
use crate::base::error::Error;
use crate::ir::{Inst, Place};
use crate::state::{Registry, Tree};

const NAMESPACE: &str = "temp.";

impl Expression {
    /// The temporaries that it may read before assigning them, by their roots, such as `temp.x`.
    pub fn inherited_temporaries(&self, slots: &Tree) -> BTreeSet<String> {
        let Some(names) = &self.0.temporaries else {
            return BTreeSet::new();
        };
        let places = self.0.assignments(slots).read_first.into_iter();
        let roots = places.filter_map(|place| match place {
            Place::Local(local) => Some(names.name(names.root(local))),
            Place::Slot(_) => None,
        });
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
            tokens: None,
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
            let found = expression.inherited_temporaries(&engine.registry.names().tree);
            assert_eq!(found, expected, "{source}");
        }
    }
}
