//! The inputs that a scene works out in every step: from motion, the clock and the camera.

use super::actor::Actor;
use super::clock::{Clock, TICKS_A_SECOND};
use super::motion::{offset, wrapped};
use super::view::{View, angles};
use crate::play::InputName;
use crate::play::vector::Vec3;
use crate::value::Value;

/// `q.head_y_rotation` takes the number of a head, or from this on the greatest angle.
const HEADS: f32 = 3.0;

/// What is the same for all entities in one step.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub view: View,
    pub clock: Clock,
    alpha: f32,
    camera_angles: [f32; 2],
}

impl Moment {
    pub fn new(view: &View, clock: Clock) -> Self {
        Self {
            view: *view,
            clock,
            alpha: clock.alpha(),
            camera_angles: view.angles(),
        }
    }

    fn way_to_camera(&self, actor: &Actor) -> Vec3 {
        offset(actor.travel.now.position, self.view.position)
    }
}

/// Gives an input from an entity, the moment and the numbers in the input's brackets.
type Formula = fn(&Actor, &Moment, &[f32]) -> f32;

pub(super) struct Measure {
    formula: Formula,
    arguments: Box<[f32]>,
}

impl Measure {
    pub fn find(name: &InputName) -> Option<Self> {
        let arguments: Box<[f32]> = name.arguments().iter().map(Value::number).collect();
        Some(Self {
            formula: formula(name.name(), &arguments)?,
            arguments,
        })
    }

    #[inline]
    pub fn of(&self, actor: &Actor, moment: &Moment) -> f32 {
        (self.formula)(actor, moment, &self.arguments)
    }
}

fn formula(name: &str, arguments: &[f32]) -> Option<Formula> {
    if name == "variable.attack_time" {
        return Some(|it, _, _| it.attack_time());
    }
    Some(match (name.strip_prefix("query.")?, arguments) {
        ("modified_distance_moved", []) => |it, now, _| it.travel.walk_phase(now.alpha),
        ("modified_move_speed", []) => |it, now, _| it.travel.walk_speed(now.alpha),
        ("walk_distance", []) => |it, now, _| it.travel.walked(now.alpha),
        ("ground_speed", []) => |it, _, _| it.travel.level_move() * TICKS_A_SECOND,
        ("vertical_speed", []) => |it, _, _| it.travel.moved.0[1] * TICKS_A_SECOND,
        ("is_moving", []) => |it, _, _| f32::from(it.travel.moved.0 != [0.0; 3]),
        ("position", [_]) => |it, _, axis| part(it.travel.now.position, axis) as f32,
        ("position_delta", [_]) => |it, _, axis| part(it.travel.moved.0, axis),
        ("movement_direction", [_]) => {
            |it, _, axis| part(it.travel.moved.normalised().unwrap_or_default().0, axis)
        }

        ("body_y_rotation", []) => |it, _, _| it.travel.now.yaw,
        ("yaw_speed", []) => |it, _, _| it.travel.turned,
        ("head_x_rotation", _) | ("target_x_rotation", []) => |it, _, _| it.travel.now.pitch,
        ("head_y_rotation", &[.., most]) if most >= HEADS => |it, _, arguments| {
            let most = arguments[arguments.len() - 1];
            head_turn(it).clamp(-most, most)
        },
        ("head_y_rotation", _) | ("target_y_rotation", []) => |it, _, _| head_turn(it),

        ("frame_alpha", []) => |_, now, _| now.alpha,
        ("time_stamp", []) => |_, now, _| now.clock.ticks as f32,

        ("distance_from_camera", []) => |it, now, _| now.way_to_camera(it).length(),
        ("camera_distance_range_lerp", [_, _]) => |it, now, range| {
            let (near, far) = (range[0].min(range[1]), range[0].max(range[1]));
            ((now.way_to_camera(it).length() - near) / (far - near)).clamp(0.0, 1.0)
        },
        ("lod_index", _) => |it, now, distances| {
            let distance = now.way_to_camera(it).length();
            distances.iter().take_while(|&&it| distance >= it).count() as f32
        },
        ("camera_rotation", [_]) => |_, now, axis| part(now.camera_angles, axis),
        ("rotation_to_camera", [_]) => |it, now, axis| part(angles(now.way_to_camera(it)), axis),

        ("hurt_time", []) => |it, _, _| it.hurt_time(),
        ("death_ticks", []) => |it, _, _| it.death_ticks(),
        ("is_alive", []) => |it, _, _| f32::from(it.death.is_none()),
        _ => return None,
    })
}

/// The part that a query's one argument numbers, or 0 if there is none.
#[inline]
fn part<T: Copy + Default, const N: usize>(parts: [T; N], arguments: &[f32]) -> T {
    let part = parts
        .get(arguments[0] as usize)
        .filter(|_| arguments[0] >= 0.0);
    part.copied().unwrap_or_default()
}

#[inline]
fn head_turn(actor: &Actor) -> f32 {
    wrapped(actor.travel.now.head_yaw - actor.travel.now.yaw)
}
