//! How particles move: under forces, or straight to where an expression puts them.

use std::array::from_fn;

use crate::components::Components;
use crate::launch::dot;
use crate::playback::json::Node;
use crate::playback::stage::Sources;
use crate::playback::table::{Column, Field, Table};
use crate::playback::{DELTA_TIME, Result};

/// The columns of x, y and z, from the emitter, and of the rotation in degrees as a fourth axis.
pub struct Body {
    pub position: [Column; 4],
    velocity: [Column; 4],
}

impl Body {
    pub fn new(table: &mut Table) -> Self {
        let [position, velocity] = from_fn(|_| from_fn(|_| table.column()));
        Self { position, velocity }
    }

    pub fn place(&self, table: &mut Table, row: usize, [position, velocity]: [[f32; 4]; 2]) {
        for axis in 0..4 {
            table[self.position[axis]][row] = position[axis];
            table[self.velocity[axis]][row] = velocity[axis];
        }
    }
}

pub struct Motion {
    axes: [Axis; 4],
    kill_plane: Option<[f32; 4]>,
}

#[derive(Clone, Copy)]
enum Axis {
    /// With no motion component, a particle stays where it was born.
    Still,
    Dynamic {
        acceleration: Field,
        drag: Field,
    },
    Parametric(Field),
}

impl Motion {
    pub fn read(components: &mut Components, sources: &mut Sources) -> Result<Self> {
        let mut axes: [Axis; 4] = [Axis::Still; 4];
        let dynamic: Node = components.take("particle_motion_dynamic")?;
        if dynamic.exists() {
            let linear: [Field; 3] = sources.vector(&dynamic.get("linear_acceleration")?, 0.0)?;
            let drag: Field = sources.field(&dynamic.get("linear_drag_coefficient")?, 0.0)?;
            axes[..3]
                .copy_from_slice(&linear.map(|acceleration| Axis::Dynamic { acceleration, drag }));
            axes[3] = Axis::Dynamic {
                acceleration: sources.field(&dynamic.get("rotation_acceleration")?, 0.0)?,
                drag: sources.field(&dynamic.get("rotation_drag_coefficient")?, 0.0)?,
            };
        }
        let parametric: Node = components.take("particle_motion_parametric")?;
        let position: Node = parametric.get("relative_position")?;
        if position.exists() {
            axes[..3].copy_from_slice(&sources.vector::<3>(&position, 0.0)?.map(Axis::Parametric));
        }
        if let Some(rotation) = sources.optional(&parametric.get("rotation")?)? {
            axes[3] = Axis::Parametric(rotation);
        }

        let plane: Node = components.take("particle_kill_plane")?;
        let kill_plane: Option<[f32; 4]> = match plane.exists() {
            true => match plane.each(|term| term.number(0.0))?[..] {
                [a, b, c, d] => Some([a, b, c, d]),
                _ => return Err(plane.error("expected 4 numbers")),
            },
            false => None,
        };
        Ok(Self { axes, kill_plane })
    }

    /// Advances every particle by a frame, once the frame's stage has run.
    pub fn apply(&self, table: &mut Table, body: &Body) {
        for (index, axis) in self.axes.into_iter().enumerate() {
            let columns = table
                .numbers
                .get_disjoint_mut([body.position[index].0, body.velocity[index].0]);
            let [positions, velocities] = columns.expect("a body's columns are distinct");
            let rows = positions.values.iter_mut().zip(&mut velocities.values);
            for (row, (position, velocity)) in rows.enumerate() {
                let get = |field: Field| table.outputs.get(field, row);
                match axis {
                    Axis::Still => *velocity = 0.0,
                    Axis::Dynamic { acceleration, drag } => {
                        // Strong drag stops a particle, and must not turn it back.
                        *velocity *= (1.0 - get(drag) * DELTA_TIME).max(0.0);
                        *velocity += get(acceleration) * DELTA_TIME;
                        *position += *velocity * DELTA_TIME;
                    }
                    Axis::Parametric(field) => {
                        *velocity = (get(field) - *position) / DELTA_TIME;
                        *position = get(field);
                    }
                }
            }
        }
    }

    /// Whether a particle's last move took it through the kill plane.
    pub fn has_crossed_plane(&self, table: &Table, body: &Body, row: usize) -> bool {
        self.kill_plane.is_some_and(|[a, b, c, d]| {
            let across =
                |columns: [Column; 4]| dot([a, b, c], from_fn(|axis| table[columns[axis]][row]));
            let now: f32 = across(body.position) + d;
            let before: f32 = now - across(body.velocity) * DELTA_TIME;
            (now < 0.0) != (before < 0.0)
        })
    }
}
