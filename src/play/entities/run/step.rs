//! One step of a whole herd.

use super::frame::Frame;
use super::server::{Server, Turn};
use super::state::State;
use crate::play::entities::program::{Program, Unit};
use crate::play::entities::store::TILE;

/// Takes each tile through the type's own code, the server's animations, and the skeletons.
#[inline]
pub(in crate::play::entities) fn step(
    program: &Program,
    unit: &mut Unit,
    server: &mut Server,
    state: &mut State,
    seconds: f32,
) {
    let count = state.handles.entities.len();
    let is_metered =
        unit.code.has_scripts || server.is_used() || state.meter.is_too_much(unit.code.work);
    state.workspace.context.set(
        program.engine.registry.slot(program.common.delta_time),
        seconds,
    );
    state.poses.begin_step();
    let mut rows = 0..count.min(TILE);
    while !rows.is_empty() {
        if is_metered {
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
            for row in rows.clone() {
                if !server.layers(row).is_empty() {
                    server.serve(
                        &mut Turn {
                            program,
                            state,
                            row,
                            seconds,
                        },
                        None,
                        1.0,
                    );
                }
            }
        }
        state
            .bodies
            .pose(program, &state.store, &mut state.poses, rows.clone());
        rows = rows.end..count.min(rows.end + TILE);
    }
}
