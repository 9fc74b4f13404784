//! Which slots need a column. A variable that every pass assigns before reading it needs none.

use std::collections::BTreeSet;

use super::functions::Functions;
use crate::base::error::Error;
use crate::ir::{Function, Inst, Place, Trust};
use crate::play::build::{BuildContext, SlotUse, members};
use crate::play::particles::rules::{Phase, Rules, Sharing, Variables, time_at};
use crate::play::runtime::{Column, Table};
use crate::state::{Registry, Tree};

type SlotSet = BTreeSet<u32>;

pub struct Layout {
    pub emitters: Table,
    pub particles: Table,
    pub variables: Variables,
}

/// What each of an effect's functions does with its slots.
struct Uses<'a> {
    rules: &'a Rules,
    tree: &'a Tree,
    curves: &'a [u32],
    emitter: Vec<SlotUse>,
    /// For each [`Phase`].
    particle: [SlotUse; 3],
    /// For each phase, what the expressions of its events do together.
    events: [SlotUse; 3],
}

fn union<'a>(sets: impl IntoIterator<Item = &'a SlotSet>) -> SlotSet {
    sets.into_iter().flatten().copied().collect()
}

impl Layout {
    pub fn of(functions: &Functions, rules: &Rules, cx: &BuildContext) -> Result<Self, Error> {
        let of_particles = functions.particle.scripted().map(|it| &it.general);
        let all = || functions.emitter.iter().chain(of_particles);
        all()
            .rev()
            .try_for_each(|it| name_copied_members(it, &cx.engine.registry))?;
        let handed = cx.temporaries.iter().filter(|_| !rules.children.is_empty());
        let mut handed = handed
            .map(|it| cx.slot(it))
            .collect::<Result<Vec<_>, _>>()?;

        let tree = &cx.engine.registry.names().tree;
        handed.extend(Vec::from_iter(
            handed.iter().flat_map(|&it| members(tree, it)),
        ));
        let usage = |function| SlotUse::of(function, tree);
        let scripts: Vec<SlotUse> = functions.emitter.scripts.iter().map(usage).collect();
        let uses = Uses {
            rules,
            tree,
            curves: &functions.curves,
            emitter: functions.emitter.iter().map(usage).collect(),
            particle: of_particles.map(usage),
            events: Phase::ALL.map(|phase| {
                let scripts = || rules.scripts_of(phase).into_iter().map(|it| &scripts[it]);
                SlotUse {
                    inputs: union(scripts().map(|it| &it.inputs)),
                    assigned: union(scripts().map(|it| &it.assigned)),
                    ..SlotUse::default()
                }
            }),
        };
        // Only the value of a number shows, unless a variable or its struct is taken whole.
        let loads = all()
            .flat_map(|it| &it.insts)
            .filter(|it| matches!(it, Inst::Load(_)));
        let loaded = loads
            .filter_map(|inst| inst.slot())
            .chain(handed.iter().copied());
        let wholes: SlotSet = loaded.map(|slot| tree.root(slot)).collect();

        let observed = uses.observed(&handed);
        let mut variables = uses.variables(&observed, handed);
        let (slots, advance) = (&rules.slots, usage(&functions.emitter.advance));
        let timing = [&functions.emitter.start, &functions.emitter.advance];
        let mut others = all().filter(|it| !timing.iter().any(|own| std::ptr::eq(*it, *own)));
        variables.is_clock_watched = others
            .any(|it| it.reads().any(|it| it == slots.emitter_clock.time))
            || (variables.sharing.iter()).any(|it| it.stores.contains(&slots.emitter_clock.time))
            || advance.assigned.iter().any(|&slot| !slots.holds(slot));

        // Another file's script may read whatever creation has assigned.
        let created = functions
            .emitter
            .create
            .as_ref()
            .map(|it| usage(it).assigned);
        let mut kept = &observed | &created.unwrap_or_default();
        if !variables.is_clock_watched && !advance.assigned.contains(&slots.signal) {
            let clock = slots.emitter_clock;
            kept.retain(|&it| {
                it != clock.time && it != clock.remainder && Some(it) != clock.second_remainder
            });
        }
        let emitters = uses.emitter_table(kept);
        let mut particles = uses.particle_table(&mut variables, &wholes, functions.assigns_randoms);
        for slot in functions.particle.restore.general.reads() {
            particles.add(Column {
                lasts: false,
                ..Column::numbers(slot, 0.0)
            });
        }
        Ok(Self {
            emitters,
            particles,
            variables,
        })
    }
}

impl Uses<'_> {
    /// Whether it is the emitter's, and so the same variable for all its particles.
    fn is_shared(&self, slot: u32) -> bool {
        let (slots, root) = (&self.rules.slots, self.tree.root(slot));
        match slots.holds(slot) {
            true => slots.is_emitter_variable(slot),
            false => !self.curves.contains(&root) && !self.tree.name(root).starts_with('<'),
        }
    }

    fn shared(&self, slots: &SlotSet) -> SlotSet {
        slots
            .iter()
            .copied()
            .filter(|&it| self.is_shared(it))
            .collect()
    }

    /// The slots of an emitter whose values outlast a pass.
    fn observed(&self, handed: &[u32]) -> SlotSet {
        let mut observed = union(self.emitter.iter().map(|it| &it.inputs));
        observed.extend(self.particle.iter().flat_map(|it| self.shared(&it.inputs)));
        observed.extend(handed);
        observed.retain(|&slot| !self.rules.slots.is_uniform(slot));
        observed
    }

    fn variables(&self, observed: &SlotSet, handed: Vec<u32>) -> Variables {
        let slots = &self.rules.slots;
        let sharing = Phase::ALL.map(|phase| {
            let (pass, events) = (&self.particle[phase as usize], &self.events[phase as usize]);
            let stores = self.shared(&(&pass.assigned & observed));
            let reads = &self.shared(&pass.inputs) - &stores;
            let is_carried =
                |it: &u32| pass.inputs.contains(it) || !pass.surely_assigned.contains(it);
            Sharing {
                is_sequential: !events.assigned.is_disjoint(&(&reads | &stores)),
                carried: stores.iter().copied().filter(is_carried).collect(),
                reads: reads.into_iter().collect(),
                stores: stores.into_iter().collect(),
                exposed: slots
                    .particle_variables()
                    .filter(|it| events.inputs.contains(it))
                    .collect(),
            }
        });
        let assigned = union(
            self.emitter
                .iter()
                .chain(&self.particle)
                .map(|it| &it.assigned),
        );
        let is_input = |&slot: &u32| {
            let is_temporary = self.tree.name(self.tree.root(slot)).starts_with("temp.");
            let is_struct = self.tree.members(slot).len() > 0;
            !(slots.holds(slot) || assigned.contains(&slot) || is_struct || is_temporary)
        };
        let [_, update, render] = &sharing;
        let has_scripts = !self.events[Phase::Update as usize].assigned.is_empty();
        Variables {
            keeps_order: has_scripts || !update.stores.is_empty() || !render.stores.is_empty(),
            inputs: observed.iter().copied().filter(is_input).collect(),
            sharing,
            handed,
            ..Variables::default()
        }
    }

    fn emitter_table(&self, mut columns: SlotSet) -> Table {
        let slots = &self.rules.slots;
        let assigned = union(self.emitter.iter().map(|it| &it.assigned));
        let results = [slots.signal, slots.count, slots.max_particles, slots.period];
        columns.extend(results.into_iter().filter(|it| assigned.contains(it)));
        let first_time = time_at(&self.rules.asset.emitter.events.timeline, 0);
        Table::new(columns.into_iter().map(|slot| match slots.holds(slot) {
            true if slot == slots.entity_scale => Column::numbers(slot, 1.0),
            true if slot == slots.next_time => Column::numbers(slot, first_time),
            true => Column::numbers(slot, 0.0),
            false => Column::cells(slot),
        }))
    }

    /// Also notes which of its columns are filled at birth, and which are copies of the emitter's.
    fn particle_table(
        &self,
        variables: &mut Variables,
        wholes: &SlotSet,
        has_assigned_randoms: bool,
    ) -> Table {
        let (rules, slots, [birth, update, render]) =
            (self.rules, &self.rules.slots, &self.particle);
        let own = |pass: &SlotUse| &pass.inputs - &self.shared(&pass.inputs);
        let [at_birth, in_update, in_render] = &variables.sharing;
        let watched: SlotSet = in_update
            .reads
            .iter()
            .chain(&in_render.reads)
            .copied()
            .collect();
        let mut lasting = union([
            &own(update),
            &own(render),
            &watched,
            &read_by_the_player(rules),
        ]);
        lasting.extend(&in_update.exposed);

        let mut filled = &(&lasting - &birth.surely_assigned) | &own(birth);
        filled.extend(at_birth.reads.iter().chain(&watched));
        let mut all = &lasting | &filled;
        all.extend(variables.sharing.iter().flat_map(|it| &it.stores));
        all.extend(at_birth.exposed.iter().chain([&slots.signal]));
        all.extend(scratch(rules));
        all.retain(|&slot| !slots.is_uniform(slot));
        variables.filled = (&filled & &all).into_iter().collect();
        variables.copied = self.shared(&filled).into_iter().collect();
        variables.watched = watched.into_iter().collect();

        let turns_later = !rules.asset.emitter.local_space.rotation;
        let is_small = |slot: u32| {
            let is_random = slots.randoms.contains(&slot) && !has_assigned_randoms;
            slot == slots.signal || slots.axes.as_flattened().contains(&slot) || is_random
        };
        Table::new(all.into_iter().map(|slot| Column {
            lasts: lasting.contains(&slot) && !(turns_later && slots.frame().contains(&slot)),
            is_numbers: !wholes.contains(&self.tree.root(slot))
                && self.tree.members(slot).len() == 0
                || slots.holds(slot),
            trust: if is_small(slot) {
                Trust::Small
            } else {
                Trust::Private
            },
            ..Column::numbers(slot, 0.0)
        }))
    }
}

/// What the player itself needs of a living particle.
fn read_by_the_player(rules: &Rules) -> SlotSet {
    let (slots, local_space) = (&rules.slots, rules.asset.emitter.local_space);
    let mut read = SlotSet::from(slots.position);
    read.extend(rules.has_max_lifetime.then_some(slots.lifetime));
    if rules.asset.particle.collision.is_some() {
        read.extend(slots.velocity);
    }
    if local_space.position {
        read.extend(slots.origin);
    }
    if local_space.rotation {
        read.extend(slots.frame());
    }
    read
}

/// What the player hands to a pass, or takes from one, within a step.
fn scratch(rules: &Rules) -> Vec<u32> {
    let (slots, local_space, mut all) = (&rules.slots, rules.asset.emitter.local_space, Vec::new());
    if let Some(collision) = &rules.asset.particle.collision {
        all.extend(slots.last_position.into_iter().chain(slots.normal));
        all.extend(collision.enabled.as_ref().map(|_| slots.collides));
        all.extend(collision.events.first().map(|_| slots.impact_speed));
    }
    if local_space.position {
        all.extend(slots.next_origin);
    }
    if local_space.rotation {
        all.extend(slots.next_frame);
    }
    all
}

/// A column holds no struct, so one that is copied whole needs a column for each member that is
/// read from the copy. This gives those members to whatever the function may be copying.
fn name_copied_members(function: &Function, registry: &Registry) -> Result<(), Error> {
    let names = registry.names();
    let mut paths: BTreeSet<Vec<String>> = BTreeSet::new();
    let (mut loaded, mut stored) = (SlotSet::new(), foldhash::HashSet::default());
    for &inst in &function.insts {
        let (tree, whole) = match (inst, &function.temporaries) {
            (Inst::Load(Place::Slot(slot)), _) => {
                loaded.insert(slot);
                continue;
            }
            (Inst::Store(place, _), _) if !stored.insert(place) => continue,
            (Inst::Store(Place::Slot(slot), _), _) => (&names.tree, slot),
            (Inst::Store(Place::Local(local), _), Some(tree)) => (&**tree, local),
            _ => continue,
        };
        paths.extend(members(tree, whole).into_iter().map(|member| {
            let path = [member].into_iter().chain(tree.ancestors(member));
            let path = path.take_while(|&part| part != whole);
            path.map(|part| tree.name(part).to_owned()).collect()
        }));
    }
    drop(names);
    for slot in loaded {
        for path in &paths {
            (path.iter().rev())
                .try_fold(slot, |parent, name| registry.add_name(Some(parent), name))?;
        }
    }
    Ok(())
}
