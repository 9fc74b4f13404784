//! Whole values in the columns of an engine that has a heap.
//!
//! A struct's members are in their own columns, where they have them. Anything else that fits no cell
//! is in a box, whose cell a vectorised run would take for a resource.

use super::columns::Borrowed;
use crate::compile::Plan;
use crate::runtime::context::Context;
use crate::state::Tree;
use crate::value::Value;
use crate::value::cell::Cell;

/// Puts a row's slots in a context that has none of them set. A struct comes before its members.
pub(super) fn load(plan: &Plan, columns: Borrowed, row: usize, context: &mut Context) {
    for &(slot, column) in &plan.slot_columns {
        let (cell, is_member) = (columns.get(column, row), plan.uses[column].is_member);
        let cell = if plan.bindings[column].column().numbers {
            Cell::from(cell.float())
        } else {
            cell
        };
        if context.registry.texts.is_box(cell) {
            // What is past the limits of one context reads as missing.
            _ = context.set_value(context.registry.slot(slot), context.registry.value(cell));
        } else if !is_member
            && context
                .cells
                .get(slot as usize)
                .is_some_and(|old| old.is_plain())
        {
            context.cells[slot as usize] = cell;
        } else if cell != Cell::UNSET {
            context.write_cell(slot, cell);
        }
    }
}

/// A slot's value, less the members that are kept in columns of their own.
pub(super) fn without_columns(plan: &Plan, context: &Context, slot: u32) -> Value {
    fn rest(plan: &Plan, tree: &Tree, slot: u32, value: &Value) -> Value {
        let Value::Struct(members) = value else {
            return value.clone();
        };
        let has_column = |slot: u32| {
            plan.slot_columns
                .binary_search_by_key(&slot, |it| it.0)
                .is_ok()
        };
        let parts = members
            .iter()
            .map(|(name, part)| match tree.find(Some(slot), name) {
                Some(member) if has_column(member) => (name, Value::Missing),
                Some(member) => (name, rest(plan, tree, member, part)),
                None => (name, part.clone()),
            });
        let parts = Vec::from_iter(parts.filter(|(_, part)| *part != Value::Missing));
        if parts.is_empty() {
            Value::Missing
        } else {
            Value::structure(parts)
        }
    }
    let value = context.read(slot);
    rest(plan, &context.registry.names().tree, slot, &value)
}
