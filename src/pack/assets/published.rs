//! What the game has and Mojang's published pack, bedrock-samples, lacks.
//!
//! Release 1.21.90 took `bind_pose_rotation` out of nine geometries and put nothing in its place, though
//! the game still draws them rightly. Without it, a cat stands on end.

use super::geometry::BoneDefinition;
use super::{Entity, Entry, Loaded, Name};

/// The one render controller that is missing, and a file that defines it.
pub(in crate::pack) const IRON_GOLEM_ID: &str = "controller.render.iron_golem";
pub(in crate::pack) const IRON_GOLEM: &str = r#"{"render_controllers": {"controller.render.iron_golem": {
    "geometry": "geometry.default", "textures": ["texture.default"], "materials": [{"*": "material.default"}]
}}}"#;

/// The types that have a geometry and no render controller, since the game draws them by its own code.
const DRAWN_BY_THE_GAME: [&str; 3] = [
    "minecraft:bed",
    "minecraft:skull",
    "minecraft:thrown_trident",
];

/// Has those drawn as plainly as the iron golem is.
pub(in crate::pack) fn supply_render_controller(entity: &mut Loaded<Entity>) {
    if entity.render_controllers.is_empty() && DRAWN_BY_THE_GAME.contains(&&*entity.id.lower) {
        let name = Name::new(IRON_GOLEM_ID, entity.id.place.clone());
        entity
            .asset
            .render_controllers
            .push(Entry { name, weight: None });
    }
}

struct BindPose {
    geometry: &'static str,
    /// In lower case.
    bone: &'static str,
    /// The [`fingerprint`] of the bone as it is published.
    fingerprint: u32,
    rotation: [f32; 3],
}

const fn row(
    geometry: &'static str,
    bone: &'static str,
    fingerprint: u32,
    rotation: [f32; 3],
) -> BindPose {
    BindPose {
        geometry,
        bone,
        fingerprint,
        rotation,
    }
}

#[rustfmt::skip]
const BIND_POSES: &[BindPose] = &[
    row("geometry.cat", "body", 0xE73A_6FB2, [90.0, 0.0, 0.0]),
    row("geometry.cat", "tail1", 0xE040_C765, [90.0, 0.0, 0.0]),
    row("geometry.cat", "tail2", 0xF861_8B65, [90.0, 0.0, 0.0]),
    row("geometry.ocelot.v1.8", "body", 0xE73A_6FB2, [90.0, 0.0, 0.0]),
    row("geometry.ocelot.v1.8", "tail1", 0xE040_C765, [90.0, 0.0, 0.0]),
    row("geometry.ocelot.v1.8", "tail2", 0xF861_8B65, [90.0, 0.0, 0.0]),
    row("geometry.polarbear", "body", 0x27E6_2355, [90.0, 0.0, 0.0]),
    row("geometry.llama.v1.8", "body", 0xF86A_39CA, [90.0, 0.0, 0.0]),
    row("geometry.fox", "body", 0xBF7E_ACB5, [90.0, 0.0, 0.0]),
    row("geometry.fox", "tail", 0x5BEF_B18D, [80.0, 0.0, 0.0]),
    row("geometry.parrot", "body", 0xD982_DF05, [28.287, 0.0, 0.0]),
    row("geometry.parrot", "feather", 0x90BF_5513, [-12.685, 0.0, 0.0]),
    row("geometry.rabbit.v1.8", "body", 0xAA08_B2A5, [-20.0, 0.0, 0.0]),
    row("geometry.rabbit.v1.8", "tail", 0xF041_B158, [-20.0, 0.0, 0.0]),
    row("geometry.rabbit.v1.8", "haunchleft", 0x4A89_8D95, [-20.0, 0.0, 0.0]),
    row("geometry.rabbit.v1.8", "haunchright", 0x825F_A615, [-20.0, 0.0, 0.0]),
    row("geometry.rabbit.v1.8", "frontlegleft", 0xADDC_E0F8, [-10.0, 0.0, 0.0]),
    row("geometry.rabbit.v1.8", "frontlegright", 0x492B_B478, [-10.0, 0.0, 0.0]),
    row("geometry.rabbit.v1.8", "earright", 0x9AC5_A245, [0.0, -15.0, 0.0]),
    row("geometry.rabbit.v1.8", "earleft", 0x79F5_2EE8, [0.0, 15.0, 0.0]),
    row("geometry.snowgolem.v1.8", "arm1", 0x2490_A302, [0.0, 0.0, 57.3]),
    row("geometry.snowgolem.v1.8", "arm2", 0x2490_A302, [0.0, 180.0, -57.3]),
    row("geometry.villager_v2", "brim", 0xC307_46CB, [-90.0, 0.0, 0.0]),
];

/// Gives a bone back its `bind_pose_rotation`, unless a pack has made it its own in any way.
pub(super) fn restore_bind_pose(geometry: &str, bone: &mut BoneDefinition) {
    restore_from(BIND_POSES, geometry, bone);
}

fn restore_from(table: &[BindPose], geometry: &str, bone: &mut BoneDefinition) {
    let is_listed = |row: &&BindPose| {
        row.geometry.eq_ignore_ascii_case(geometry) && row.bone == &*bone.name.lower
    };
    let row = table
        .iter()
        .find(is_listed)
        .filter(|row| row.fingerprint == fingerprint(bone));
    bone.bind_pose_rotation = bone.bind_pose_rotation.or(row.map(|row| row.rotation));
}

/// FNV-1a over the bits of the bone's pivot and rotation, and of each cube's origin, size and rotation.
fn fingerprint(bone: &BoneDefinition) -> u32 {
    let own = [bone.pivot, bone.rotation].map(Option::unwrap_or_default);
    let cubes = bone
        .cubes
        .iter()
        .flat_map(|cube| [cube.origin, cube.size, cube.rotation]);
    // Adding 0 turns -0 into 0.
    let bytes = own
        .into_iter()
        .chain(cubes)
        .flatten()
        .flat_map(|it| (it + 0.0).to_le_bytes());
    bytes.fold(0x811C_9DC5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::pack::Stack;
    use crate::pack::assets::Geometry;

    fn bone(fields: &str) -> BoneDefinition {
        let mut stack = Stack::new();
        stack.add_bytes(
            "a.json",
            format!(r#"{{"geometry.a": {{"bones": [{{"name": "Body", {fields}}}]}}}}"#),
        );
        let bone = stack.asset::<Geometry>("geometry.a").unwrap().bones[0].clone();
        drop(stack);
        Arc::into_inner(bone).unwrap()
    }

    #[test]
    fn only_a_bone_that_is_as_published_gets_its_bind_pose_back() {
        let published = r#""cubes": [{"size": [1, 2, 3]}]"#;
        let table = [row(
            "geometry.a",
            "body",
            fingerprint(&bone(published)),
            [90.0, 0.0, 0.0],
        )];
        let restored = |geometry, fields: &str| {
            let mut bone = bone(fields);
            restore_from(&table, geometry, &mut bone);
            bone.bind_pose_rotation
        };
        assert_eq!(restored("geometry.a", published), Some([90.0, 0.0, 0.0]));
        assert_eq!(restored("geometry.b", published), None);
        assert_eq!(restored("geometry.a", &published.replace('3', "4")), None);
        assert_eq!(
            restored(
                "geometry.a",
                &format!(r#""rotation": [90, 0, 0], {published}"#)
            ),
            None
        );
        let own = format!(r#""bind_pose_rotation": [0, 5, 0], {published}"#);
        assert_eq!(restored("geometry.a", &own), Some([0.0, 5.0, 0.0]));
    }
}
