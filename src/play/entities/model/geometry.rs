//! An entity type's geometries.

use std::sync::Arc;

use foldhash::HashMap;

use crate::pack::assets::Entity;
use crate::play::build::BuildContext;
use crate::play::entities::program::Rigs;
use crate::play::entities::rig::{Joints, Rig};
use crate::play::skeleton::Geometry;

/// What a geometry counts as at least, since much is worked out for each.
const FEWEST_BONES: usize = 16;

/// The short name of the geometry that a skin stands in for.
const DEFAULT: &str = "default";

/// Gives the rigs, and the index of the one under each short name as a resource: `geometry.default`.
/// `bare` is the default geometry of a type that has no file.
pub(in crate::play::entities) fn link_rigs(
    cx: &BuildContext,
    entity: &Entity,
    bare: Option<&Arc<Geometry>>,
    joints: &mut Joints,
) -> (Rigs, Vec<(String, usize)>) {
    let (mut geometries, mut names) = (Vec::new(), Vec::new());
    if let Some(geometry) = bare {
        geometries.push(geometry.clone());
        names.push((format!("geometry.{DEFAULT}"), 0));
    }
    let (limits, mut bones, mut faces) = (cx.library.limits(), 0, 0);
    // The default has a rig to itself, so that a skin changes no other short name.
    let mut known: HashMap<(&str, bool), usize> = HashMap::default();
    for line in &entity.geometry.list {
        let key = (&*line.target.lower, &*line.name.lower == DEFAULT);
        if !known.contains_key(&key) {
            let Some(geometry) = cx.library.geometry(&line.target.lower, &cx.problems) else {
                cx.report_missing(&line.target, "geometry");
                continue;
            };
            if !known.contains_key(&(key.0, !key.1)) {
                bones += geometry.bones().len().max(FEWEST_BONES);
                faces += geometry.face_count;
            }
            let place = &line.target.place;
            if !geometries.is_empty() && bones > limits.bones {
                cx.report_limit(place, "the number of bones", "bones", limits.bones);
                break;
            } else if faces > limits.faces {
                cx.report_limit(place, "the number of faces", "faces", limits.faces);
                break;
            }
            known.insert(key, geometries.len());
            geometries.push(geometry);
        }
        names.push((format!("geometry.{}", line.name.lower), known[&key]));
    }
    for bone in geometries.iter().flat_map(|geometry| &geometry.asset.bones) {
        joints.add(&bone.name.lower);
    }
    let named = |name: &str| names.iter().find(|it| it.0 == name).map(|&(_, rig)| rig);
    let queryable = entity.queryable_geometry.as_ref().and_then(|name| {
        let by_id = || {
            geometries
                .iter()
                .position(|it| it.asset.id.lower == name.lower)
        };
        let found = by_id()
            .or(named(&name.lower))
            .or(named(&format!("geometry.{}", name.lower)));
        if found.is_none() {
            cx.report(
                name.place
                    .warning("missing", "this is none of the entity's geometries"),
            );
        }
        found
    });
    let skeletons = geometries
        .iter()
        .map(|it| first_alike(&geometries, it))
        .collect();
    let list: Vec<Rig> = geometries
        .into_iter()
        .map(|it| Rig::new(it, joints, &entity.locators))
        .collect();
    let rigs = Rigs {
        default: named("geometry.default").unwrap_or(0),
        queryable,
        skeletons,
        joint_count: list.iter().map(|rig| rig.joint_count).max().unwrap_or(1),
        list,
    };
    (rigs, names)
}

/// The first geometry whose bones get the same matrices as this one's.
fn first_alike(geometries: &[Arc<Geometry>], geometry: &Geometry) -> usize {
    let are_bound =
        |it: &Geometry| Vec::from_iter(it.asset.bones.iter().map(|bone| bone.binding.is_some()));
    let is_alike =
        |it: &Arc<Geometry>| it.bones() == geometry.bones() && are_bound(it) == are_bound(geometry);
    geometries.iter().position(is_alike).unwrap_or(0)
}
