//! Mobs whose every bone turns through twelve keys at times of its own. One bone in four moves too.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::time::Instant;

use serde_json::{Map, Value as Json, json};

use super::{FRAME, library, print};
use crate::entities::chance;
use crate::gcc::{Arithmetic, SharedLibrary};
use crate::race::{Agreement, Contestant, Outcome, Times, race};

const KEYS: usize = 12;

/// Keys lie on a grid of this many frames, in a clip of this many seconds.
const GRID: usize = 48;
const LENGTH: f32 = 2.0;

/// A time and three values.
type Key = [f32; 4];

#[repr(C)]
struct Track {
    keys: *const Key,
    count: usize,
}

#[repr(C)]
struct Bone {
    parent: i32,
    pivot: [f32; 3],
    tracks: [Track; 2],
}

type New = unsafe extern "C" fn(*const Bone, i32, *const f32, i32) -> *mut c_void;
type Step = unsafe extern "C" fn(*mut c_void, f32) -> *const f32;

pub fn run() -> Outcome {
    let rival = SharedLibrary::build("frames/mobs", 512, Arithmetic::Exact)?;
    let rigs = [("10 bones", 10), ("30 bones", 30), ("80 bones", 80)];
    print(
        "Keyframed mobs",
        &rigs,
        &[1, 5, 50, 5000],
        |bones, count| measure(&rival, bones, count),
    )
}

/// Limbs of four bones hang from the first four.
fn parent(bone: usize) -> Option<usize> {
    let trunk = (chance([bone, 0, 0]) * 4.0) as usize;
    bone.checked_sub(1).map(|before| {
        if bone.is_multiple_of(4) {
            trunk
        } else {
            before
        }
    })
}

fn pivot(bone: usize) -> [f32; 3] {
    [1, 2, 3].map(|axis| chance([bone, axis, 0]) * 16.0 - 8.0)
}

/// A bone's turns and its moves. Each ends as it begins.
fn tracks(bone: usize) -> [Vec<Key>; 2] {
    let track = |seed: usize, reach: f32| {
        let mut frames = Vec::from_iter(1..GRID);
        frames.sort_by_key(|&frame| chance([seed, frame, 1]).to_bits());
        frames.splice(KEYS - 2.., [0, GRID]);
        frames.sort_unstable();
        let key = |&frame: &usize| {
            let [x, y, z] =
                [2, 3, 4].map(|axis| (chance([seed, frame % GRID, axis]) * 2.0 - 1.0) * reach);
            [frame as f32 * LENGTH / GRID as f32, x, y, z]
        };
        frames.iter().map(key).collect()
    };
    let moves = bone.is_multiple_of(4).then(|| track(2 * bone + 1, 2.0));
    [track(2 * bone, 30.0), moves.unwrap_or_default()]
}

fn files(bones: usize) -> [Json; 3] {
    let name = |bone: usize| format!("bone{bone}");
    let rest = |bone: usize| match parent(bone) {
        Some(parent) => json!({ "name": name(bone), "pivot": pivot(bone), "parent": name(parent) }),
        None => json!({ "name": name(bone), "pivot": pivot(bone) }),
    };
    let channels = |bone: usize| {
        let named = ["rotation", "position"].into_iter().zip(tracks(bone));
        let keyed = named
            .filter(|(_, keys)| !keys.is_empty())
            .map(|(property, keys)| {
                (
                    property,
                    Json::from_iter(
                        keys.iter()
                            .map(|[time, value @ ..]| (time.to_string(), json!(value))),
                    ),
                )
            });
        (name(bone), Json::from_iter(keyed))
    };
    [
        json!({ "geometry.mob": { "bones": Vec::from_iter((0..bones).map(rest)) } }),
        json!({ "animations": { "animation.mob": {
            "loop": true,
            "anim_time_update": "q.anim_time + q.delta_time * v.rate",
            "bones": Map::from_iter((0..bones).map(channels)),
        } } }),
        json!({ "minecraft:client_entity": { "description": {
            "identifier": "bench:mob",
            "geometry": { "default": "geometry.mob" },
            "animations": { "clip": "animation.mob" },
            "scripts": { "animate": ["clip"] },
        } } }),
    ]
}

/// The results that are compared are the first mob's matrices.
fn measure(rival: &SharedLibrary, bones: usize, count: usize) -> Outcome<Times> {
    // A small herd's run is a whole loop of the clip, so that it crosses every key.
    let frames = if count <= 50 {
        (LENGTH / FRAME) as usize
    } else {
        1
    };
    let phases = Vec::from_iter((0..count).map(|mob| chance([mob, 0, 5]) * LENGTH));

    let mut herd = library(&files(bones)).herd("bench:mob")?;
    let (mobs, rate) = (
        Vec::from_iter((0..count).map(|_| herd.spawn())),
        herd.input("v.rate")?,
    );
    herd.fill(rate, &phases)?;
    herd.step(1.0)?;
    herd.fill(rate, &vec![1.0; count])?;
    let ours = Contestant::self_timed("ours", Agreement::SameBits, |results| {
        let start = Instant::now();
        (0..frames).try_for_each(|_| herd.step(FRAME))?;
        let time = start.elapsed();
        results.copy_from_slice(herd.matrices(mobs[0]).as_flattened().as_flattened());
        Ok(time)
    });

    let keys = Vec::from_iter((0..bones).map(tracks));
    let rig = Vec::from_iter(keys.iter().enumerate().map(|(bone, tracks)| Bone {
        parent: parent(bone).map_or(-1, |it| it as i32),
        pivot: pivot(bone),
        tracks: tracks.each_ref().map(|keys| Track {
            keys: keys.as_ptr(),
            count: keys.len(),
        }),
    }));
    // SAFETY: `mobs.c` defines both so. The rig is within its limits, and it copies what it is given.
    let (theirs, step) = unsafe {
        let new: New = rival.function("herd_new")?;
        (
            new(rig.as_ptr(), bones as i32, phases.as_ptr(), count as i32),
            rival.function::<Step>("herd_step")?,
        )
    };
    let by_hand = Contestant::self_timed("C", Agreement::Within(2e-3), |results| {
        let (start, mut matrices) = (Instant::now(), std::ptr::null());
        // SAFETY: the herd is C's own, and there is at least one step.
        (0..frames).for_each(|_| matrices = unsafe { step(theirs, FRAME) });
        let time = start.elapsed();
        // SAFETY: each mob has twelve numbers for each bone.
        results.copy_from_slice(unsafe { std::slice::from_raw_parts(matrices, 12 * bones) });
        Ok(time)
    });
    let times = race(vec![ours, by_hand], 1, 12 * bones)?;
    Ok(times
        .into_iter()
        .map(|(name, time)| (name, time / (frames * count) as f64))
        .collect())
}
