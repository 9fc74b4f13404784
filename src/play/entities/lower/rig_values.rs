//! The columns for what depends on an entity's geometry.

use std::sync::Arc;

use super::builder::Builder;
use crate::play::entities::program::Rigs;
use crate::play::entities::rig::{RigQuery, RigValue};
use crate::play::input_name::InputName;
use crate::play::runtime::Column;
use crate::play::skeleton::blending::PoseChannel;
use crate::value::Value;

/// Gives a column to each query about bones and locators that the engine has met, and gives whether
/// there are any.
pub(super) fn add_queries(b: &mut Builder, rigs: &Rigs, is_attachable: bool) -> bool {
    let names = b.cx.engine.registry.names();
    let is_about_rig = |name: &str| {
        name.starts_with("query.") && (name.contains("bone_") || name.contains("locator_"))
    };
    let slots = (0..names.tree.len() as u32).filter(|&slot| is_about_rig(names.tree.name(slot)));
    let queries: Vec<(u32, InputName)> = slots
        .map(|slot| (slot, InputName::of(names.tree.name(slot))))
        .collect();
    drop(names);
    for &(slot, ref name) in &queries {
        let text = name.arguments().first().and_then(Value::text);
        let subject: Arc<str> = text.unwrap_or_default().to_ascii_lowercase().into();
        let axis = name.arguments().get(1).map_or(0.0, Value::number) as usize;
        let value = |query, axis| RigValue::Query {
            query,
            subject: subject.clone(),
            axis,
        };
        let vectors: &[(Option<&str>, RigQuery)] = match name.name() {
            "query.bone_origin" => &[(None, RigQuery::Origin)],
            "query.bone_rotation" => &[(None, RigQuery::Rotation)],
            "query.bone_aabb" => &[
                (Some("min"), RigQuery::Least),
                (Some("max"), RigQuery::Greatest),
            ],
            "query.bone_orientation_trs" => &[
                (Some("t"), RigQuery::Pivot),
                (Some("r"), RigQuery::Rotation),
                (Some("s"), RigQuery::Scale),
            ],
            // An attachable's root is its holder.
            "query.get_root_locator_offset" if is_attachable => continue,
            "query.get_default_bone_pivot" => {
                add(b, rigs, slot, value(RigQuery::Pivot, axis));
                continue;
            }
            "query.get_locator_offset" | "query.get_root_locator_offset" => {
                add(b, rigs, slot, value(RigQuery::LocatorOffset, axis));
                continue;
            }
            _ => continue,
        };
        for &(member, query) in vectors {
            let parent = member.map_or(slot, |member| b.columns.member(Some(slot), member));
            for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
                let slot = b.columns.member(Some(parent), name);
                add(b, rigs, slot, value(query, axis));
            }
        }
    }
    !queries.is_empty()
}

/// The slot for the bind pose's share of a channel's `this`.
pub(super) fn at_rest(b: &mut Builder, rigs: &Rigs, channel: PoseChannel) -> u32 {
    let slot = b
        .columns
        .slot(&format!("<rest {} {}>", channel.joint, channel.index));
    let value = RigValue::rest(channel, &rigs.list, &b.layout.joints);
    add(b, rigs, slot, value)
}

/// The slot that says whether an entity's geometry has a joint's bone.
pub(super) fn has_joint(b: &mut Builder, rigs: &Rigs, joint: u32) -> u32 {
    let slot = b.columns.slot(&format!("<has {joint}>"));
    add(b, rigs, slot, RigValue::Has(joint))
}

/// The column starts with the value for the default geometry.
fn add(b: &mut Builder, rigs: &Rigs, slot: u32, value: RigValue) -> u32 {
    b.columns.note_kept(slot);
    if b.columns.store.table.index(slot).is_none() {
        let rig = rigs
            .queryable
            .filter(|_| value.is_query())
            .unwrap_or(rigs.default);
        let column = Column {
            // The host can name a query, and set it to anything.
            is_numbers: !value.is_query(),
            ..Column::numbers(slot, value.of(rigs.list.get(rig), &b.layout.joints))
        };
        let index = b.columns.store.add(column, false);
        b.layout.rig_values.push((index, value));
    }
    slot
}
