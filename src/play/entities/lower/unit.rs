//! The three kinds of code that a herd has: its type's, a server's clip, and a stop expression.

use std::sync::Arc;

use foldhash::HashSet;

use super::assemble::assemble;
use super::builder::Builder;
use super::clip::Routine;
use super::clock::PLAYED;
use super::columns::Columns;
use super::machines::Machines;
use super::pose::Pose;
use super::render::Renderer;
use super::rig_values;
use super::schedule::Schedule;
use super::scope::Scope;
use super::scripts::Scripts;
use super::tree::Tree;
use crate::base::error::Error;
use crate::base::limits::exceeded;
use crate::ir::compose::{Composer, Expression};
use crate::pack::assets::{Animation, Entity, Loaded};
use crate::play::build::BuildContext;
use crate::play::entities::definition::Definition;
use crate::play::entities::model::{
    self, ClipLinker, Entry, Resolver, Summary, link_layers, link_rigs,
};
use crate::play::entities::program::{
    Action, CommonSlots, Layout, Outputs, Rigs, ServedClip, Unit,
};
use crate::play::entities::store::Store;
use crate::value::Value;

/// The random numbers of the server's code start here, apart from those of the type's own.
const SERVED_STREAMS: u32 = 1 << 21;

/// What a type's code is ready for. All of it costs time, so a herd asks only once it has the need.
#[derive(Clone, Default)]
pub(in crate::play::entities) struct Options {
    /// Whether it has the channels of bones that only a skin can have.
    pub has_foreign_channels: bool,
    /// The identifiers of the controllers that the server may take over, in lower case.
    pub hooked: HashSet<Arc<str>>,
}

pub(in crate::play::entities) struct TypeCode {
    pub unit: Unit,
    pub rigs: Rigs,
    pub outputs: Outputs,
    /// The joints whose channels it lacks, since none of its geometries has their bones.
    pub left_out: HashSet<u32>,
}

/// The herd that code is compiled for. It gains columns, and its other code stays valid.
pub(in crate::play::entities) struct Target<'a> {
    pub cx: &'a BuildContext<'a>,
    pub store: &'a mut Store,
    pub layout: &'a mut Layout,
    pub common: CommonSlots,
}

impl<'a> Target<'a> {
    pub fn lower_type(self, definition: &Definition, options: &Options) -> Result<TypeCode, Error> {
        let (cx, entity, resolver) = (self.cx, &*definition.entity, Resolver::new(self.cx));
        let (rigs, names) = link_rigs(
            cx,
            entity,
            definition.bare_geometry(),
            &mut self.layout.joints,
        );
        let mut linker = ClipLinker {
            resolver: &resolver,
            entity,
            joints: &mut self.layout.joints,
            own_joints: rigs.joint_count,
            compiles_foreign: options.has_foreign_channels,
            left_out: Vec::new(),
        };
        let (tree, layers) = match definition.is_too_large {
            true => Default::default(),
            false => (
                model::Tree::link(&mut linker),
                link_layers(&resolver, entity, definition.stack()),
            ),
        };
        let left_out = linker.left_out.into_iter().collect();
        let named =
            |(name, rig): (String, usize)| Ok((cx.engine.cell(Value::resource(&name))?, rig));
        let names = names.into_iter().map(named).collect::<Result<_, Error>>()?;

        let composer = Composer::default();
        let mut b = self.builder(&resolver, &composer, "");
        let scripts = Scripts::link(&b, entity, &rigs);
        b.columns.add_defaults();
        let has_queries = rig_values::add_queries(&mut b, &rigs, entity.is_attachable);
        let (bindings, scale) = (scripts.bindings(&mut b), scripts.lower(&mut b));

        // Drawing needs nothing from the pose, while `this` needs the geometry that is drawn.
        let animate: Summary = tree.animate.iter().map(Entry::summary).sum();
        let renderer = Renderer {
            layers: &layers,
            rigs: &rigs,
            names,
            is_choice_read: has_queries || animate.reads_this || options.has_foreign_channels,
        };
        let can_draw_first = !animate.assigns && !renderer.summary().assigns;
        let drawn = can_draw_first.then(|| renderer.lower(&mut b));
        if !can_draw_first {
            renderer.foresee(&mut b);
        }
        let pose = Pose::of_type(&mut b, &rigs, &tree.clips, !options.hooked.is_empty());
        let (clips, machines) =
            Tree::lower(&mut b, pose, Machines::new(&options.hooked), &tree.animate);
        let drawn = drawn.unwrap_or_else(|| renderer.lower(&mut b));

        let outputs = Outputs {
            rig: b.columns.operand(drawn.own_rig),
            scale,
            drawings: drawn.drawings,
            skeletons: drawn.skeletons,
            bindings,
        };
        let mut unit = assemble(b, &entity.id.place, true)?;
        unit.code.fades_apart = machines.fades_apart;
        (unit.code.routines, unit.code.machines) = (clips.into_routines(), machines.list);
        let tables = tree.clips.iter().flat_map(|clip| &clip.keyframes);
        unit.code.samples = tables.map(|it| !it.tables.scales.keys.is_empty()).max();
        Ok(TypeCode {
            unit,
            rigs,
            outputs,
            left_out,
        })
    }

    /// Compiles any clip of the packs, for all the bones that it names.
    pub fn lower_clip(
        self,
        entity: &Entity,
        rigs: &Rigs,
        asset: Arc<Loaded<Animation>>,
    ) -> Result<ServedClip, Error> {
        let (resolver, composer, id) = (
            Resolver::new(self.cx),
            Composer::default(),
            asset.id.clone(),
        );
        let mut linker = ClipLinker {
            resolver: &resolver,
            entity,
            joints: &mut self.layout.joints,
            own_joints: rigs.joint_count,
            compiles_foreign: true,
            left_out: Vec::new(),
        };
        let clip = linker.link(asset);
        let limit = self.cx.library.limits().instructions;
        if (clip.timing + clip.posing).size > limit {
            return Err(exceeded(
                "the size of the compiled clip",
                "instructions",
                limit,
            ));
        }
        let mut b = self.builder(&resolver, &composer, "served ");
        b.columns.add_defaults();
        rig_values::add_queries(&mut b, rigs, entity.is_attachable);
        b.streams = SERVED_STREAMS;
        let (mut pose, slots) = Pose::of_served(&mut b, rigs, &clip);
        let routine = Routine::new(&mut b, &mut pose, &clip);
        let channels = slots
            .into_iter()
            .map(|(it, slot)| (it, b.columns.column(slot)))
            .collect();
        let mut unit = assemble(b, &id.place, true)?;
        (unit.code.steps, unit.code.work) = (routine.steps, routine.work.most);
        Ok(ServedClip {
            id,
            unit,
            played: routine.clock.iter().position(|value| value.name == PLAYED),
            clock: routine.clock,
            constants: [routine.visit, routine.salt],
            channels,
        })
    }

    /// The code's only action is the expression, which leaves 1 or 0 in the parameter for a weight.
    pub fn lower_stop(
        self,
        entity: &Loaded<Entity>,
        rigs: &Rigs,
        expression: Expression,
    ) -> Result<Unit, Error> {
        let (resolver, composer) = (Resolver::new(self.cx), Composer::default());
        let formula = resolver.formula(expression, entity.id.place.clone());
        let mut b = self.builder(&resolver, &composer, "stop ");
        b.columns.add_defaults();
        rig_values::add_queries(&mut b, rigs, entity.is_attachable);
        b.streams = SERVED_STREAMS;
        let (c, parameters) = (b.c, b.common.parameters);
        c.when(c.get(parameters.script_gate).gt(0.0), || {
            let holds = b
                .evaluate(&formula, &Scope::of_parameters(parameters.arguments))
                .is_true();
            c.set(parameters.weight, holds.number());
        });
        b.actions.push(Action::Script(b.schedule.close()));
        assemble(b, &entity.id.place, false)
    }

    fn builder<'b>(
        self,
        resolver: &'b Resolver<'b>,
        c: &'b Composer,
        prefix: &'static str,
    ) -> Builder<'b>
    where
        'a: 'b,
    {
        Builder {
            cx: self.cx,
            resolver,
            c,
            common: self.common,
            columns: Columns::new(self.cx, self.store, prefix),
            schedule: Schedule::new(c, &self.cx.engine.registry.limits),
            layout: self.layout,
            actions: Vec::new(),
            streams: 0,
            draws: false,
        }
    }
}
