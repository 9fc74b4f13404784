//! One step of a whole herd.

use std::ops::Range;

use super::frame::Frame;
use super::server::{Server, Turn};
use super::state::State;
use crate::play::entities::program::{Program, Unit};
use crate::play::entities::store::TILE;
use crate::value::cell::Cell;

#[inline]
pub(in crate::play::entities) fn step(
    program: &Program,
    unit: &mut Unit,
    server: &mut Server,
    state: &mut State,
    seconds: f32,
) {
    let (count, mut first) = (state.handles.entities.len(), 0);
    state.store.fill_chunks(
        program.common.delta_time_column,
        count.min(TILE),
        Cell::from(seconds),
    );
    state.poses.begin_step();
    while first < count {
        let rows = first..count.min(first + TILE);
        first = rows.end;
        step_tile(program, unit, server, state, rows, seconds);
    }
}

/// Takes a tile through the type's own code, the server's animations, and the skeletons.
// Inlined in the loop, it would have a lone mob pay for all that is hoisted out of that.
#[inline(never)]
fn step_tile(
    program: &Program,
    unit: &mut Unit,
    server: &mut Server,
    state: &mut State,
    rows: Range<usize>,
    seconds: f32,
) {
    state.collect_if_due();
    if unit.code.has_scripts
        || server.is_used()
        || state.has_boxes
        || state.meter.is_too_much(unit.code.work)
    {
        state.meter.renew(rows.len());
    }
    state.poses.clear(rows.clone());
    let mut serve = |state: &mut State, row: usize, machine, weight: f32| {
        server.serve(
            &mut Turn {
                program,
                state,
                row,
                seconds,
            },
            Some(machine),
            weight,
        );
    };
    Frame::new(program, unit, state, rows.clone()).play(&mut serve);
    if server.is_used() {
        server.serve_all(program, state, rows.clone(), seconds);
    }
    state
        .bodies
        .pose(program, &state.store, &mut state.poses, rows);
}
