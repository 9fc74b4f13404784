//! An animation and a particle effect, of the size and kind that packs have.

use crate::formulas::{AGE, DISTANCE, LIFETIME, RANDOM, SPEED};
use crate::rows::Input;

pub const ANIMATION_INPUTS: [Input; 6] = [
    DISTANCE,
    SPEED,
    Input::new("query.life_time", 0.0, 60.0),
    Input::new("query.target_x_rotation", -60.0, 60.0),
    Input::new("query.target_y_rotation", -90.0, 90.0),
    Input::new("variable.attack_time", -1.0, 1.0),
];

/// A winged beast on the move. Constant channels are left out, as a host need not evaluate them.
pub const ANIMATION: [&str; 30] = [
    // Body
    "math.abs(math.sin(q.modified_distance_moved * 41)) * 1.5 * q.modified_move_speed - this",
    "math.sin(q.life_time * 75) * 1.2 - this",
    "math.cos(q.modified_distance_moved * 41) * 3 * q.modified_move_speed",
    // Neck, head and jaw
    "q.target_x_rotation * 0.4 + math.sin(q.life_time * 75) * 2",
    "q.target_y_rotation * 0.4",
    "q.target_x_rotation * 0.6 - this",
    "math.clamp(q.target_y_rotation * 0.6, -40, 40) - this",
    "v.attack_time > 0 ? math.sin(v.attack_time * 180) * 35 : 0",
    // Ears
    "12 + math.sin(q.life_time * 140) * 4",
    "-12 - math.sin(q.life_time * 140) * 4",
    // Legs
    "math.cos(q.modified_distance_moved * 41) * 55 * q.modified_move_speed",
    "math.cos(q.modified_distance_moved * 41) * -55 * q.modified_move_speed",
    "math.cos(q.modified_distance_moved * 41 + 160) * 48 * q.modified_move_speed",
    "math.cos(q.modified_distance_moved * 41 + 160) * -48 * q.modified_move_speed",
    // Shins
    "math.max(0, math.sin(q.modified_distance_moved * 41)) * 40 * q.modified_move_speed",
    "math.max(0, -math.sin(q.modified_distance_moved * 41)) * 40 * q.modified_move_speed",
    "math.max(0, math.sin(q.modified_distance_moved * 41 + 160)) * 30 * q.modified_move_speed",
    "math.max(0, -math.sin(q.modified_distance_moved * 41 + 160)) * 30 * q.modified_move_speed",
    // Wings
    "math.lerp(15, 50, q.modified_move_speed) + math.cos(q.life_time * 210) * 18",
    "-math.lerp(15, 50, q.modified_move_speed) - math.cos(q.life_time * 210) * 18",
    "math.cos(q.life_time * 210 - 50) * 26 - this",
    "math.cos(q.life_time * 210 - 50) * -26 - this",
    // Tail
    "25 - q.modified_move_speed * 30 - this",
    "math.sin(q.life_time * 140) * 9",
    "math.sin(q.life_time * 140 - 40) * 13",
    "math.sin(q.life_time * 140 - 80) * 17",
    // Chest and horn
    "1 + math.sin(q.life_time * 75) * 0.03",
    "this * (1 + math.sin(q.life_time * 75) * 0.02)",
    "v.attack_time > 0 ? -math.sin(v.attack_time * 180) * 2.5 : this",
    "-4.5 - this",
];

pub const PARTICLE_INPUTS: [Input; 5] = [
    AGE,
    LIFETIME,
    RANDOM,
    Input::new("variable.particle_random_2", 0.0, 1.0),
    Input::new("variable.particle_random_3", 0.0, 1.0),
];

/// An ember that spirals up and fades.
pub const PARTICLE: [&str; 12] = [
    "v.spent = v.particle_age / v.particle_lifetime; return v.spent;",
    // Position
    "math.cos(v.particle_random_1 * 360 + v.particle_age * 220) * (0.3 + v.spent)",
    "v.particle_age * (1.2 + v.particle_random_2) - v.particle_age * v.particle_age * 0.4",
    "math.sin(v.particle_random_1 * 360 + v.particle_age * 220) * (0.3 + v.spent)",
    // Size and spin
    "(0.08 + v.particle_random_3 * 0.06) * math.pow(1 - v.spent, 1.5)",
    "(0.08 + v.particle_random_3 * 0.06) * math.pow(1 - v.spent, 1.5) * 1.4",
    "(v.particle_random_2 - 0.5) * 300 * v.particle_age",
    // Colour
    "math.clamp(1.3 - v.spent, 0, 1)",
    "math.lerp(0.85, 0.15, math.sqrt(v.spent))",
    "0.4 * math.exp(-6 * v.spent)",
    "v.spent < 0.1 ? v.spent * 10 : 1 - math.hermite_blend((v.spent - 0.1) / 0.9)",
    // Flipbook
    "math.mod(math.floor(v.particle_age * 14), 8) * 8",
];
