//! What the host tells a scene about one entity, and reads back.

use std::ffi::c_char;

use super::animation::molang_animation;
use super::herd::molang_entity_id;
use super::input::molang_input_name;
use super::scene::{SceneState, molang_scene};
use super::skin::molang_skin;
use crate::capi::error::{molang_error, molang_status};
use crate::capi::pointer::{answer, give, give_list, handle, one, optional, text};
use crate::capi::tree::molang_tree;
use crate::capi::value::molang_value;
use crate::play::{Entity, Motion, Scene};

/// Where an entity is and how it is turned, as a server's packet has it. Angles are in degrees. A yaw
/// of 0 faces +z and one of 90 faces -x, and a positive pitch looks down.
#[repr(C)]
pub struct molang_motion {
    /// Of its feet.
    pub position: [f64; 3],
    /// Of its body.
    pub yaw: f32,
    /// It is the world's too, so give `yaw` again for a head that looks ahead.
    pub head_yaw: f32,
    pub pitch: f32,
    /// How long it takes to glide there. With 0 it is there in the next step.
    pub seconds: f32,
    /// Whether it gets there without a walk or a speed, as it does with its first motion.
    pub is_teleport: bool,
}

/// The attachable that draws one of an entity's items.
#[repr(C)]
pub struct molang_attachable {
    /// Such as `main_hand`.
    pub slot: *const c_char,
    pub id: *const c_char,
    /// It is good for the functions that set and read values, and for `molang_scene_locator`.
    pub entity: molang_entity_id,
}

impl molang_motion {
    fn read(&self) -> Motion {
        let motion = Motion::at(self.position)
            .yaw(self.yaw)
            .head(self.head_yaw, self.pitch)
            .over(self.seconds);
        if self.is_teleport {
            motion.teleport()
        } else {
            motion
        }
    }
}

/// Says where an entity is and how it is turned. Its walk and its speeds follow from how that changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_move_to(
    scene: *mut molang_scene,
    entity: molang_entity_id,
    motion: *const molang_motion,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let motion = one(motion, "`motion`")?.read();
            handle(scene)?.tell(entity, |scene, it| scene.move_to(it, motion))
        })
    }
}

/// Gives an entity the scale that the server sends. Until then one of Mojang's types has the scale that
/// Mojang's server gives it, which is less for a baby, and any other type has 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_set_scale(
    scene: *mut molang_scene,
    entity: molang_entity_id,
    scale: f32,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(scene)?.tell(entity, |scene, it| scene.set_scale(it, scale))
        })
    }
}

/// Gives an entity's box in blocks, which some effects fill. Until then it is 0.6 by 1.8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_set_size(
    scene: *mut molang_scene,
    entity: molang_entity_id,
    width: f32,
    height: f32,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(scene)?.tell(entity, |scene, it| scene.set_size(it, width, height))
        })
    }
}

/// Swings an entity's arm: `v.attack_time` goes from 0 to 1 in 0.3 s.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_swing(
    scene: *mut molang_scene,
    entity: molang_entity_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { answer(error, || handle(scene)?.tell(entity, Scene::swing)) }
}

/// Hurts an entity: it is red for half a second, while `q.hurt_time` counts down from 10.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_hurt(
    scene: *mut molang_scene,
    entity: molang_entity_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { answer(error, || handle(scene)?.tell(entity, Scene::hurt)) }
}

/// Has an entity die, or live again. A dead one is red and falls on its side.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_set_dead(
    scene: *mut molang_scene,
    entity: molang_entity_id,
    is_dead: bool,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(scene)?.tell(entity, |scene, it| scene.set_dead(it, is_dead))
        })
    }
}

/// Starts the random numbers of an entity and its attachables afresh.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_seed(
    scene: *mut molang_scene,
    entity: molang_entity_id,
    seed: u64,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(scene)?.tell(entity, |scene, it| scene.seed(it, seed))
        })
    }
}

/// Puts an item such as `minecraft:bow` in a slot, or empties the slot with NULL. The slots are
/// `main_hand`, `off_hand`, `head`, `chest`, `legs`, `feet` and `body`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_equip(
    scene: *mut molang_scene,
    entity: molang_entity_id,
    slot: *const c_char,
    item: *const c_char,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let item = (!item.is_null())
                .then(|| text(item, "the item"))
                .transpose()?;
            handle(scene)?.enter()?.scene.equip(
                Entity::from_id(entity),
                text(slot, "the slot")?,
                item,
            )
        })
    }
}

/// Puts an entity on a mount, or takes it off with 0. You still say where the rider is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_ride(
    scene: *mut molang_scene,
    rider: molang_entity_id,
    mount: molang_entity_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let mount = (mount != 0).then(|| Entity::from_id(mount));
            handle(scene)?
                .enter()?
                .scene
                .ride(Entity::from_id(rider), mount)
        })
    }
}

/// Gives an entity a skin, or takes it off with NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_set_skin(
    scene: *mut molang_scene,
    entity: molang_entity_id,
    skin: *const molang_skin,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let skin = optional(skin)?.map(|it| &it.skin);
            handle(scene)?
                .enter()?
                .scene
                .set_skin(Entity::from_id(entity), skin)
        })
    }
}

/// Starts an animation on an entity, as `molang_herd_play` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_play(
    scene: *mut molang_scene,
    entity: molang_entity_id,
    animation: *const molang_animation,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let animation = molang_animation::read(animation)?;
            handle(scene)?
                .enter()?
                .scene
                .play(Entity::from_id(entity), animation)
        })
    }
}

/// Sets an input or a variable of an entity or an attachable. It wins over what the scene works out, until
/// a missing value gives it back. A name is parsed once, so setting a number is quick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_set_value(
    scene: *mut molang_scene,
    entity: molang_entity_id,
    name: *const c_char,
    value: molang_value,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let (name, value) = (text(name, "the name")?, value.read()?);
            handle(scene)?
                .enter()?
                .scene
                .set_value(Entity::from_id(entity), name, value)
        })
    }
}

/// Reads an input or a variable of an entity or an attachable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_get_tree(
    scene: *mut molang_scene,
    entity: molang_entity_id,
    name: *const c_char,
    tree: *mut *const molang_tree,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(tree, error, || {
            let SceneState { scene, buffers } = &mut *handle(scene)?.enter()?;
            let entity = Entity::from_id(entity);
            let value = scene
                .herd(entity)
                .ok_or_else(Scene::absent)?
                .value(entity, text(name, "the name")?)?;
            Ok(molang_tree::lend(&value, buffers.value.reset()))
        })
    }
}

/// Lists the inputs of an entity or an attachable that the scene does not work out. Some have defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_inputs(
    scene: *mut molang_scene,
    entity: molang_entity_id,
    inputs: *mut *const molang_input_name,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(inputs, count, error, || {
            let SceneState { scene, buffers } = &mut *handle(scene)?.enter()?;
            let entity = Entity::from_id(entity);
            scene.herd(entity).ok_or_else(Scene::absent)?;
            Ok(molang_input_name::lend(
                &scene.inputs(entity),
                buffers.inputs.reset(),
            ))
        })
    }
}

/// Lists the attachables that draw an entity's items, in the order of their slots.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_attachables(
    scene: *mut molang_scene,
    entity: molang_entity_id,
    attachables: *mut *const molang_attachable,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(attachables, count, error, || {
            let SceneState { scene, buffers } = &mut *handle(scene)?.enter()?;
            let entity = Entity::from_id(entity);
            scene.herd(entity).ok_or_else(Scene::absent)?;
            Ok(buffers
                .attachables
                .reset()
                .list(scene.attachables(entity), |arena, (slot, it)| {
                    molang_attachable {
                        slot: arena.text(slot),
                        id: arena.text(scene.herd(it).map_or("", |it| it.id())),
                        entity: it.id(),
                    }
                }))
        })
    }
}
