//! A geometry with all that it inherits, and with its bones linked to their parents.

use std::sync::Arc;

use foldhash::HashMap;

use super::{BoneDefinition, Cube, Geometry, Locator, PolyMesh, TextureMesh, VisibleBounds};
use crate::base::diagnostic::quoted;
use crate::pack::assets::{Loaded, Name, Term};
use crate::pack::{Kind, Problems, Stack};

/// How many ancestors old geometry may have. Mojang's has up to three.
const MOST_ANCESTORS: usize = 32;

/// The width or height of a texture for which no geometry gives one.
const TEXTURE_SIDE: f32 = 64.0;

#[derive(Debug)]
pub(crate) struct MergedGeometry {
    pub id: Name,
    /// Both are above 0.
    pub texture_size: [f32; 2],
    pub visible_bounds: VisibleBounds,
    /// In the order in which the oldest geometry, and then each later one, first names them.
    pub bones: Vec<Bone>,
    /// The bones' indices, each after its parent's.
    pub order: Vec<usize>,
    /// The bones' indices, by their names in lower case.
    pub indices: HashMap<Arc<str>, usize>,
}

#[derive(Debug)]
pub(crate) struct Bone {
    pub name: Name,
    /// No bone is its own ancestor.
    pub parent: Option<usize>,
    pub pivot: [f32; 3],
    pub rotation: [f32; 3],
    /// It turns the bone's own cubes about its pivot, and neither its children nor its pose.
    pub bind_pose_rotation: [f32; 3],
    /// These two are for the cubes that have none of their own.
    pub inflate: f32,
    pub mirror: bool,
    pub never_render: bool,
    pub binding: Option<Term>,
    pub poly_mesh: Option<Arc<PolyMesh>>,
    /// All that is said about it, the oldest first.
    definitions: Vec<Arc<BoneDefinition>>,
}

/// A geometry and its ancestors, the oldest first. `find` gives a geometry by its identifier.
pub(crate) fn ancestry(
    geometry: Arc<Loaded<Geometry>>,
    find: impl Fn(&str) -> Option<Arc<Loaded<Geometry>>>,
    problems: &Problems,
) -> Vec<Arc<Loaded<Geometry>>> {
    let mut line = vec![geometry];
    while let Some(parent) = line.last().and_then(|last| last.parent.clone()) {
        let Some(found) = find(&parent.written) else {
            let message = format!("no pack holds the parent {}", quoted(&parent.written));
            problems.report(parent.place.error("missing", message));
            break;
        };
        if line.len() > MOST_ANCESTORS {
            let message = format!("this is its own ancestor, or has more than {MOST_ANCESTORS}");
            problems.report(line[0].id.place.error("cycle", message));
            line.truncate(1);
            break;
        }
        line.push(found);
    }
    line.reverse();
    line
}

impl MergedGeometry {
    /// The geometry that a stack has for an identifier. All its problems are reported, and those of
    /// its ancestors. Bones past `most_bones` are reported as past the `bones` limit, and left out.
    pub fn find(stack: &Stack, id: &str, most_bones: usize, problems: &Problems) -> Option<Self> {
        Self::find_in(&[stack], id, most_bones, problems)
    }

    /// As [`find`](Self::find), but from a lone file such as a skin's, whose geometries may inherit
    /// from the stack's. Without an identifier, it is the one that comes first in the file.
    pub fn from_bytes(
        stack: &Stack,
        bytes: &[u8],
        id: Option<&str>,
        most_bones: usize,
        problems: &Problems,
    ) -> Option<Self> {
        let mut lone = Stack::with_limits(stack.limits.clone());
        lone.add_bytes("geometry.json", bytes);
        problems.extend(lone.problems());
        let first = || {
            lone.all(Kind::Geometry)
                .min_by_key(|it| it.name.span().start)
        };
        let id = id.or_else(|| Some(first()?.id))?;
        Self::find_in(&[&lone, stack], id, most_bones, problems)
    }

    fn find_in(stacks: &[&Stack], id: &str, most: usize, problems: &Problems) -> Option<Self> {
        let find = |id: &str| stacks.iter().find_map(|stack| stack.asset(id));
        let ancestry = ancestry(find(id)?, find, problems);
        for geometry in &ancestry {
            problems.extend(&geometry.problems);
        }
        Self::merge(&ancestry, most, problems)
    }

    /// Merges what [`ancestry`] gives, and reports only what merging finds.
    pub fn merge(
        ancestry: &[Arc<Loaded<Geometry>>],
        most_bones: usize,
        problems: &Problems,
    ) -> Option<Self> {
        let newest = || ancestry.iter().rev();
        let side = |axis: usize| {
            let side = newest().find_map(|it| it.texture_size[axis]);
            side.filter(|&side| side > 0.0).unwrap_or(TEXTURE_SIDE)
        };
        let mut merged = Self {
            id: ancestry.last()?.id.clone(),
            texture_size: [side(0), side(1)],
            visible_bounds: VisibleBounds {
                width: newest().find_map(|it| it.visible_bounds.width),
                height: newest().find_map(|it| it.visible_bounds.height),
                offset: newest().find_map(|it| it.visible_bounds.offset),
            },
            bones: Vec::new(),
            order: Vec::new(),
            indices: HashMap::default(),
        };
        for definition in ancestry.iter().flat_map(|geometry| &geometry.bones) {
            let Name { lower, place, .. } = &definition.name;
            if !merged.indices.contains_key(lower) {
                if merged.bones.len() == most_bones {
                    problems.report_limit(place, "the number of bones", "bones", most_bones);
                    break;
                }
                merged.indices.insert(lower.clone(), merged.bones.len());
                merged.bones.push(Bone::new(definition.name.clone()));
            }
            merged.bones[merged.indices[lower]].apply(definition);
        }
        merged.link_parents(problems);
        merged.sort(problems);
        Some(merged)
    }

    fn link_parents(&mut self, problems: &Problems) {
        for bone in &mut self.bones {
            let Some(name) = bone.parent_name() else {
                continue;
            };
            let parent = self.indices.get(&name.lower).copied();
            if parent.is_none() {
                let message = format!(
                    "there is no bone {} to be the parent",
                    quoted(&name.written)
                );
                let known = self.indices.keys().map(|name| &**name);
                problems.report_unknown(name.place.warning("missing", message), &name.lower, known);
            }
            bone.parent = parent;
        }
    }

    /// Orders the bones, and takes the parent from one bone of each cycle.
    fn sort(&mut self, problems: &Problems) {
        // For each bone, the one whose line of ancestors first reached it.
        let mut reached_from = vec![None; self.bones.len()];
        for start in 0..self.bones.len() {
            let (before, mut next) = (self.order.len(), Some(start));
            while let Some(bone) = next.filter(|&bone| reached_from[bone].is_none()) {
                reached_from[bone] = Some(start);
                self.order.push(bone);
                next = self.bones[bone].parent;
                if next.is_some_and(|parent| reached_from[parent] == Some(start))
                    && let Some(name) = self.bones[bone].parent_name()
                {
                    let message = "this makes the bone its own ancestor";
                    problems.report(name.place.error("cycle", message));
                    self.bones[bone].parent = None;
                }
            }
            self.order[before..].reverse();
        }
    }
}

impl Bone {
    pub fn cubes(&self) -> impl Iterator<Item = &Cube> {
        self.since_reset().iter().flat_map(|it| &it.cubes)
    }

    pub fn texture_meshes(&self) -> impl Iterator<Item = &TextureMesh> {
        self.since_reset().iter().flat_map(|it| &it.texture_meshes)
    }

    /// Of two with one name, in this bone or in another, the later wins.
    pub fn locators(&self) -> impl Iterator<Item = &Locator> {
        self.definitions.iter().flat_map(|it| &it.locators)
    }

    fn new(name: Name) -> Self {
        Self {
            name,
            parent: None,
            pivot: [0.0; 3],
            rotation: [0.0; 3],
            bind_pose_rotation: [0.0; 3],
            inflate: 0.0,
            mirror: false,
            never_render: false,
            binding: None,
            poly_mesh: None,
            definitions: Vec::new(),
        }
    }

    fn apply(&mut self, newer: &Arc<BoneDefinition>) {
        self.pivot = newer.pivot.unwrap_or(self.pivot);
        self.rotation = newer.rotation.unwrap_or(self.rotation);
        self.bind_pose_rotation = newer.bind_pose_rotation.unwrap_or(self.bind_pose_rotation);
        self.inflate = newer.inflate.unwrap_or(self.inflate);
        self.mirror = newer.mirror.unwrap_or(self.mirror);
        self.never_render = newer.never_render.unwrap_or(self.never_render);
        self.binding = newer.binding.clone().or(self.binding.take());
        self.poly_mesh = newer.poly_mesh.clone().or(self.poly_mesh.take());
        self.definitions.push(newer.clone());
    }

    fn parent_name(&self) -> Option<&Name> {
        let newest = self
            .definitions
            .iter()
            .rev()
            .find_map(|it| it.parent.as_ref());
        // Mojang's pufferfish has a root that names itself.
        newest.filter(|name| !name.written.is_empty() && name.lower != self.name.lower)
    }

    fn since_reset(&self) -> &[Arc<BoneDefinition>] {
        let reset = self.definitions.iter().rposition(|it| it.reset);
        &self.definitions[reset.unwrap_or(0)..]
    }
}
