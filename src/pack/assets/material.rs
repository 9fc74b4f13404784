//! Materials, reduced to the few flags that a renderer needs.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::{Asset, Assets, Name};
use crate::pack::definitions::{Definition, Kind};
use crate::pack::field::{Field, Object};

/// How many ancestors are followed. The game's own materials have up to five.
const MOST_ANCESTORS: usize = 32;

const ALPHA_TEST: u16 = 1;
const EMISSIVE: u16 = 1 << 1;
const COLOR_MASK: u16 = 1 << 2;
const OVERLAY: u16 = 1 << 3;
const BLENDING: u16 = 1 << 4;
const TWO_SIDED: u16 = 1 << 5;
const NO_DEPTH_WRITE: u16 = 1 << 6;
/// Its `blendDst` is `One`, so blending keeps all that is behind it.
const ADDS: u16 = 1 << 7;
const LAYERED: u16 = 1 << 8;

const DEFINES: [(&str, u16); 6] = [
    ("ALPHA_TEST", ALPHA_TEST),
    ("USE_EMISSIVE", EMISSIVE),
    ("USE_COLOR_MASK", COLOR_MASK),
    ("USE_OVERLAY", OVERLAY),
    ("USE_MULTITEXTURE", LAYERED),
    ("MASKED_MULTITEXTURE", LAYERED),
];

const STATES: [(&str, u16); 3] = [
    ("Blending", BLENDING),
    ("DisableCulling", TWO_SIDED),
    ("DisableDepthWrite", NO_DEPTH_WRITE),
];

/// How to draw with one of a pack's materials, or one of the game's.
///
/// The default is for a material that nobody defines. It is that of most mobs: cut out and two-sided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Material(u16);

impl Material {
    /// Whether it is mixed with what is behind it, by its alpha unless it [is additive](Self::is_additive).
    pub fn is_blended(self) -> bool {
        self.has(BLENDING)
    }

    /// Whether it is blended by adding its colour to what is behind it.
    pub fn is_additive(self) -> bool {
        self.has(BLENDING | ADDS)
    }

    /// Whether transparent texels are not drawn. One that is neither this nor blended is opaque.
    pub fn is_cut_out(self) -> bool {
        self.has(ALPHA_TEST)
    }

    /// Whether a face is drawn from behind too.
    pub fn is_two_sided(self) -> bool {
        self.has(TWO_SIDED)
    }

    /// Whether it hides what is drawn behind it later.
    pub fn writes_depth(self) -> bool {
        !self.has(NO_DEPTH_WRITE)
    }

    /// Whether a texel glows as its alpha falls. If it is cut out too, only a texel that is 0 in all
    /// four channels is transparent.
    pub fn is_emissive(self) -> bool {
        self.has(EMISSIVE)
    }

    /// Whether a texel's alpha says how much of the entity's tint it takes, as a sheep's wool does.
    pub fn masks_tint(self) -> bool {
        self.has(COLOR_MASK)
    }

    /// Whether it takes the overlay colour, such as the red of a hurt mob.
    pub fn takes_overlay(self) -> bool {
        self.has(OVERLAY)
    }

    /// Whether a draw's later textures lie over its first, as a horse's markings do. Other materials take
    /// them as masks or as a glint.
    pub fn is_layered(self) -> bool {
        self.has(LAYERED)
    }

    fn has(self, flags: u16) -> bool {
        self.0 & flags == flags
    }

    /// A pack's material with all that it inherits, or else the game's. A name may end in a variant,
    /// as `entity.skinning` does.
    pub(in crate::pack) fn find(assets: &impl Assets, name: &str) -> Option<Self> {
        let without_variant = || Self::resolve(assets, name.rsplit_once('.')?.0, MOST_ANCESTORS);
        Self::resolve(assets, name, MOST_ANCESTORS).or_else(without_variant)
    }

    fn resolve(assets: &impl Assets, name: &str, ancestors: usize) -> Option<Self> {
        let own = assets.asset::<MaterialDefinition>(name);
        let Some(own) = own.filter(|_| ancestors > 0) else {
            return OF_THE_GAME.get(&*name.to_ascii_lowercase()).copied();
        };
        let inherited = own.parent.as_ref().map_or(Self(0), |parent| {
            Self::resolve(assets, &parent.written, ancestors - 1).unwrap_or_default()
        });
        Some(Self(inherited.0 & !own.cleared | own.set))
    }
}

impl Default for Material {
    fn default() -> Self {
        Self(ALPHA_TEST | TWO_SIDED | OVERLAY)
    }
}

static OF_THE_GAME: LazyLock<BTreeMap<&str, Material>> = LazyLock::new(|| {
    let (mut materials, mut flags) = (BTreeMap::new(), 0);
    let lines = include_str!("materials.txt").lines();
    for line in lines.filter(|line| !line.starts_with('#')) {
        match line
            .strip_prefix('[')
            .and_then(|line| line.strip_suffix(']'))
        {
            Some(heading) => flags = heading.split_whitespace().map(flag_named).sum(),
            None => line
                .split_whitespace()
                .for_each(|name| materials.entry(name).or_insert(Material(0)).0 |= flags),
        }
    }
    materials
});

fn flag_named(word: &str) -> u16 {
    match word {
        "opaque" => 0,
        "cut-out" => ALPHA_TEST,
        "blended" => BLENDING,
        "additive" => BLENDING | ADDS,
        "two-sided" => TWO_SIDED,
        "no-depth" => NO_DEPTH_WRITE,
        "emissive" => EMISSIVE,
        "tint-mask" => COLOR_MASK,
        "overlay" => OVERLAY,
        "layered" => LAYERED,
        _ => panic!("materials.txt has the unknown flag `{word}`"),
    }
}

/// One `"name:parent"` of a `.material` file, as the flags in which it differs from its parent.
#[derive(Debug)]
pub(in crate::pack) struct MaterialDefinition {
    parent: Option<Name>,
    cleared: u16,
    set: u16,
}

impl Asset for MaterialDefinition {
    const KIND: Kind = Kind::Material;

    fn read(field: Field<'_>, definition: Definition<'_>) -> Self {
        let material = field.object();
        // These two would look like misspellings of the keys below.
        material.allow(&["alphaSrc", "alphaDst"]);
        let mut own = Self {
            parent: definition
                .parent
                .map(|name| Name::new(name, definition.name.place())),
            cleared: 0,
            set: 0,
        };
        own.apply(&material, ["defines", "+defines", "-defines"], &DEFINES);
        own.apply(&material, ["states", "+states", "-states"], &STATES);
        material.get("blendSrc").text();
        if let Some(factor) = material.get("blendDst").text() {
            own.cleared |= ADDS;
            own.set |= if factor.eq_ignore_ascii_case("One") {
                ADDS
            } else {
                0
            };
        }
        own
    }
}

impl MaterialDefinition {
    /// The three keys replace the inherited list, add to it and take from it.
    fn apply(&mut self, material: &Object<'_>, keys: [&'static str; 3], known: &[(&str, u16)]) {
        let [whole, added, removed] = keys.map(|key| material.get(key));
        let flags = |list: Field| {
            let flag = |word: &str| known.iter().find(|it| it.0.eq_ignore_ascii_case(word));
            let flags = list.each().filter_map(Field::text).filter_map(flag);
            flags.fold(0, |flags, it| flags | it.1)
        };
        if whole.exists() {
            self.cleared |= known.iter().fold(0, |all, it| all | it.1);
        }
        let removed = flags(removed);
        self.cleared |= removed;
        self.set |= (flags(whole) | flags(added)) & !removed;
    }
}
