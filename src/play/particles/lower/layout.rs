//! Which slots need a column. A variable that every pass assigns before reading it needs none.

use std::collections::BTreeSet;

use super::functions::Functions;
use crate::base::error::Error;
use crate::ir::{Function, Inst, Place};
use crate::play::build::{SlotUse, members};
use crate::play::particles::rules::Rules;
use crate::play::runtime::{Column, Table};
use crate::state::Registry;

type SlotSet = BTreeSet<u32>;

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

pub struct Layout {
    pub emitters: Table,
    pub particles: Table,
    /// The particles' columns that must be filled before their birth pass.
    pub filled: Vec<u32>,
    /// The emitter's variables that particles go on reading, and never assign.
    pub watched: Vec<u32>,
    /// The pack's names that some pass reads and none assigns.
    pub inputs: Vec<u32>,
    /// Whether another pass reads an emitter's age, or its clock assigns any of the pack's names.
    pub is_clock_watched: bool,
}

impl Layout {
    pub fn of(composed: &Functions, rules: &Rules, registry: &Registry) -> Result<Self, Error> {
        let (slots, local_space) = (&rules.slots, rules.asset.emitter.local_space);
        let collides = rules.asset.particle.collision.is_some();
        let of_particles = composed.particle.scripted().map(|it| &it.general);
        let functions = || composed.emitter.iter().chain(of_particles);
        for function in functions().rev() {
            name_copied_members(function, registry)?;
        }
        let names = registry.names();
        let usage = |function| SlotUse::of(function, &names.tree);
        let emitter: Vec<SlotUse> = composed.emitter.iter().map(usage).collect();
        let particle: Vec<SlotUse> = of_particles.map(usage).into();
        let (birth, later) = (&particle[0], &particle[1..]);
        let inputs = |usages: &[SlotUse]| -> SlotSet {
            let inputs = usages.iter().flat_map(|usage| &usage.inputs).copied();
            inputs.filter(|&slot| !slots.is_uniform(slot)).collect()
        };
        let assigned = |usages: &[SlotUse]| -> SlotSet {
            let assigned = usages.iter().flat_map(|usage| &usage.assigned);
            assigned.copied().collect()
        };
        let (emitter_assigns, particle_assigns) = (assigned(&emitter), assigned(&particle));

        let mut lasting = &inputs(later) | &read_by_the_player(rules);
        let mut passing = inputs(&particle[..1]);
        if particle_assigns.contains(&slots.signal) {
            passing.insert(slots.signal);
        } else if collides || !rules.block_tests.is_empty() {
            lasting.insert(slots.signal);
        }
        if collides {
            passing.extend(slots.last_position.into_iter().chain([slots.collides]));
        }
        let all = &lasting | &passing;
        let is_filled =
            |slot: &u32| birth.inputs.contains(slot) || !birth.surely_assigned.contains(slot);
        let filled: Vec<u32> = all.iter().copied().filter(is_filled).collect();
        let mut all = all;
        if local_space.position {
            all.extend(slots.next_origin);
        }
        if local_space.rotation {
            all.extend(slots.next_axes.as_flattened());
        }
        let inherited = filled
            .iter()
            .copied()
            .filter(|&slot| slots.is_inherited(slot));
        let is_watched = |slot: &u32| lasting.contains(slot) && !particle_assigns.contains(slot);

        let mut of_emitters = inputs(&emitter);
        of_emitters.extend(inherited.clone());
        let results = [slots.signal, slots.count, slots.max_particles, slots.period];
        of_emitters.extend(
            results
                .into_iter()
                .filter(|slot| emitter_assigns.contains(slot)),
        );
        let is_input = |slot: &u32| {
            let is_assigned = emitter_assigns.contains(slot) || particle_assigns.contains(slot);
            !slots.holds(*slot) && !is_assigned && names.tree.members(*slot).len() == 0
        };
        let clock = usage(&composed.emitter.advance);
        let readers = emitter.iter().chain(&particle);
        let readers = readers.filter(|usage| usage.inputs.contains(&slots.emitter_age));
        let is_clock_watched =
            readers.count() > 1 || clock.assigned.iter().any(|&slot| !slots.holds(slot));
        // Only the value of a number shows, unless a pass takes the variable or its struct whole.
        let loads = of_particles.iter().flat_map(|function| &function.insts);
        let loads = loads.filter(|inst| matches!(inst, Inst::Load(_)));
        let wholes: SlotSet = loads
            .filter_map(|inst| Some(names.tree.root(inst.slot()?)))
            .collect();
        let is_axis = |slot| slots.axes.as_flattened().contains(&slot);
        let of_particle = |&slot: &u32| Column {
            lasts: lasting.contains(&slot) && (local_space.rotation || !is_axis(slot)),
            is_numbers: !wholes.contains(&names.tree.root(slot))
                && names.tree.members(slot).len() == 0,
            ..Column::cells(slot)
        };
        let of_emitter = |&slot: &u32| match slots.holds(slot) {
            true => Column::numbers(slot, 0.0),
            false => Column::cells(slot),
        };
        Ok(Self {
            emitters: Table::new(of_emitters.iter().map(of_emitter)),
            particles: Table::new(all.iter().map(of_particle)),
            watched: inherited.filter(is_watched).collect(),
            inputs: of_emitters.iter().copied().filter(is_input).collect(),
            filled,
            is_clock_watched,
        })
    }
}

/// What the player itself needs of a living particle.
fn read_by_the_player(rules: &Rules) -> SlotSet {
    let slots = &rules.slots;
    let mut read = SlotSet::from(slots.position);
    if rules.asset.particle.collision.is_some() {
        read.extend(slots.velocity);
    }
    if rules.asset.emitter.local_space.position {
        read.extend(slots.origin);
    }
    if rules.asset.emitter.local_space.rotation {
        read.extend(slots.axes.as_flattened());
    }
    read
}
