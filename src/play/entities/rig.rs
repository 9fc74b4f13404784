//! How a geometry's bones join an entity type's pose, and what its expressions read of them.

use std::sync::Arc;

use foldhash::HashMap;

use crate::pack::assets::animation::Property;
use crate::pack::assets::entity::BoneLocator;
use crate::play::skeleton::blending::{PoseChannel, STILL_JOINT};
use crate::play::skeleton::local_to_model::JointMap;
use crate::play::skeleton::{Geometry, Locator};

/// What a bone without a parent measures its position from.
pub(super) const ROOT_PIVOT: [f32; 3] = [0.0, 24.0, 0.0];

/// A number for each bone that a type's geometries or clips name. Numbers are never taken back.
pub(super) struct Joints {
    /// In lower case.
    names: Vec<Arc<str>>,
    by_name: HashMap<Arc<str>, u32>,
}

impl Default for Joints {
    fn default() -> Self {
        Self {
            // This one is `STILL_JOINT`, which no bone's name finds.
            names: vec![Arc::from("<still>")],
            by_name: HashMap::default(),
        }
    }
}

impl Joints {
    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn add(&mut self, name: &Arc<str>) -> u32 {
        *self.by_name.entry(name.clone()).or_insert_with(|| {
            self.names.push(name.clone());
            self.names.len() as u32 - 1
        })
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        self.by_name.get(name).copied()
    }

    pub fn name(&self, joint: u32) -> &str {
        &self.names[joint as usize]
    }
}

/// A geometry, as one type plays it.
pub(super) struct Rig {
    pub geometry: Arc<Geometry>,
    pub joints: JointMap,
    /// One more than its highest joint.
    pub joint_count: usize,
    /// Those that the entity's description adds to the geometry's.
    locators: HashMap<Arc<str>, Locator>,
}

impl Rig {
    pub fn new(geometry: Arc<Geometry>, joints: &Joints, locators: &[BoneLocator]) -> Self {
        let bones = geometry.asset.bones.iter();
        let numbers = bones.map(|bone| joints.find(&bone.name.lower).unwrap_or(STILL_JOINT));
        let locator = |it: &BoneLocator| {
            let bone = geometry.bone(&it.bone.lower)?;
            Some((
                it.locator.name.lower.clone(),
                Locator::new(bone, &it.locator),
            ))
        };
        Self {
            joint_count: numbers.clone().max().unwrap_or(STILL_JOINT) as usize + 1,
            joints: JointMap::new(numbers),
            locators: locators.iter().filter_map(locator).collect(),
            geometry,
        }
    }

    /// A locator, by its name in lower case.
    pub fn locator(&self, name: &str) -> Option<Locator> {
        self.geometry
            .locator(name)
            .or_else(|| self.locators.get(name).copied())
    }

    /// The bind pose's share of `this`, if it has the channel's bone.
    fn at_rest(&self, channel: PoseChannel, joints: &Joints) -> Option<f32> {
        let (bones, axis) = (self.geometry.bones(), usize::from(channel.index % 3));
        let bone = &bones[self.geometry.bone(joints.name(channel.joint))?];
        let origin = bone
            .parent()
            .map_or(ROOT_PIVOT, |parent| bones[parent].pivot());
        Some(match channel.property()? {
            Property::Position => bone.pivot()[axis] - origin[axis],
            Property::Rotation => bone.rotation()[axis],
            Property::Scale => 0.0,
        })
    }
}

/// A number that depends on nothing but an entity's geometry. Each has a column, since a render
/// controller or a skin may give any entity another geometry.
#[derive(Clone)]
pub(super) enum RigValue {
    /// The bind pose's share of `this`, with what to take if the geometry lacks the bone.
    Rest {
        channel: PoseChannel,
        elsewhere: f32,
    },
    /// 1 if the geometry has a joint's bone.
    Has(u32),
    /// One axis of what a query gives for the bone or the locator with a name in lower case.
    Query {
        query: RigQuery,
        subject: Arc<str>,
        axis: usize,
    },
}

#[derive(Clone, Copy)]
pub(super) enum RigQuery {
    Pivot,
    /// The pivot as `q.bone_origin` has it, with y counted down from 24.
    Origin,
    Rotation,
    Scale,
    /// The corners of a bone's box, once that is centred on 0.
    Least,
    Greatest,
    LocatorOffset,
}

impl RigValue {
    /// A bone that an entity's own geometry lacks may be in one that is drawn over it.
    pub fn rest(channel: PoseChannel, rigs: &[Rig], joints: &Joints) -> Self {
        let elsewhere = rigs.iter().find_map(|rig| rig.at_rest(channel, joints));
        Self::Rest {
            channel,
            elsewhere: elsewhere.unwrap_or(0.0),
        }
    }

    pub fn is_query(&self) -> bool {
        matches!(self, Self::Query { .. })
    }

    pub fn of(&self, rig: Option<&Rig>, joints: &Joints) -> f32 {
        match *self {
            Self::Rest { channel, elsewhere } => rig
                .and_then(|rig| rig.at_rest(channel, joints))
                .unwrap_or(elsewhere),
            Self::Has(joint) => f32::from(
                rig.and_then(|it| it.geometry.bone(joints.name(joint)))
                    .is_some(),
            ),
            Self::Query {
                query,
                ref subject,
                axis,
            } => {
                let vector = rig.and_then(|rig| query.ask(rig, subject));
                vector.and_then(|it| it.get(axis).copied()).unwrap_or(0.0)
            }
        }
    }
}

impl RigQuery {
    fn ask(self, rig: &Rig, subject: &str) -> Option<[f32; 3]> {
        let index = rig.geometry.bone(subject);
        let bone = index.map(|index| &rig.geometry.bones()[index]);
        Some(match self {
            Self::Pivot => bone?.pivot(),
            Self::Origin => {
                let [x, y, z] = bone?.pivot();
                [x, ROOT_PIVOT[1] - y, z]
            }
            Self::Rotation => bone?.rotation(),
            Self::Scale => bone.map(|_| [1.0; 3])?,
            Self::Least => rig.geometry.extent(index?).map(|side| -side / 2.0),
            Self::Greatest => rig.geometry.extent(index?).map(|side| side / 2.0),
            Self::LocatorOffset => rig.locator(subject)?.offset,
        })
    }
}
