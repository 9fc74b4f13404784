//! The bones of all entities: a column for each axis of each property that is animated.

use std::collections::BTreeMap;

use crate::playback::json::printable;
use crate::playback::table::{Column, Table};

#[derive(Clone, Copy, PartialEq)]
pub enum Property {
    Rotation,
    Position,
    Scale,
}

impl Property {
    pub const ALL: [(Self, &str); 3] = [
        (Self::Rotation, "rotation"),
        (Self::Position, "position"),
        (Self::Scale, "scale"),
    ];

    /// Its value in the bind pose, and so the value that changes nothing.
    pub fn rest(self) -> f32 {
        f32::from(self == Self::Scale)
    }

    /// Rotations and positions add up, and scales multiply.
    pub fn blend(self, so_far: f32, value: f32, weight: f32) -> f32 {
        match self {
            Self::Scale => so_far * (1.0 + (value - 1.0) * weight),
            _ => so_far + value * weight,
        }
    }
}

/// Bones by their names in lower case.
#[derive(Default)]
pub struct Pose(pub BTreeMap<String, Bone>);

#[derive(Default)]
pub struct Bone(pub [Option<[Column; 3]>; 3]);

impl Bone {
    /// Finds or adds a property's columns.
    pub fn columns(&mut self, property: Property, table: &mut Table) -> [Column; 3] {
        *self.0[property as usize].get_or_insert_with(|| std::array::from_fn(|_| table.column()))
    }

    /// Each of its columns, with its value in the bind pose.
    pub fn axes(&self) -> impl Iterator<Item = (Column, f32)> {
        let properties = Property::ALL.into_iter().zip(self.0);
        properties.flat_map(|((property, _), columns)| {
            columns
                .into_iter()
                .flatten()
                .map(move |column| (column, property.rest()))
        })
    }
}

impl Pose {
    pub fn reset(&self, table: &mut Table) {
        for (column, rest) in self.0.values().flat_map(Bone::axes) {
            table[column].fill(rest);
        }
    }

    pub fn print(&self, table: &Table, row: usize) {
        for (name, bone) in &self.0 {
            for ((_, property), columns) in Property::ALL.into_iter().zip(bone.0) {
                if let Some([x, y, z]) = columns.map(|axes| axes.map(|axis| table[axis][row])) {
                    println!(
                        "  {:<22}{property:<9}{x:>10.3}{y:>10.3}{z:>10.3}",
                        printable(name)
                    );
                }
            }
        }
    }
}
