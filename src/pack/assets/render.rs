//! A render controller: one drawing of an entity.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Asset, Name, Purpose, Term};
use crate::base::error::Error;
use crate::base::limits::Limits;
use crate::ir::Arrays;
use crate::ir::options::Options;
use crate::pack::definitions::{Definition, Kind};
use crate::pack::field::Field;
use crate::pack::{Molang, Problem};
use crate::syntax::parse;

/// Red, green, blue and alpha. One that is absent keeps the value that it would have had.
pub(crate) type Color = [Option<Term>; 4];

#[derive(Debug)]
pub(crate) struct RenderController {
    pub arrays: Vec<Array>,
    /// Those of the arrays that are sound, ready to compile with.
    defined: Arc<Arrays>,
    /// How many elements its arrays have once those inside them are spelled out.
    pub(super) flat_elements: usize,
    pub geometry: Option<Term>,
    pub textures: Vec<Term>,
    /// In these two, the last rule that matches a bone wins.
    pub materials: Vec<BoneRule>,
    pub part_visibility: Vec<BoneRule>,
    pub color: Color,
    pub overlay_color: Color,
    pub is_hurt_color: Color,
    pub on_fire_color: Color,
    pub uv_offset: [Option<Term>; 2],
    pub uv_scale: [Option<Term>; 2],
    pub light_color_multiplier: Option<Term>,
    pub ignore_lighting: bool,
}

#[derive(Debug)]
pub(crate) struct Array {
    pub name: Name,
    pub elements: Vec<Arc<Molang>>,
}

#[derive(Debug)]
pub(crate) struct BoneRule {
    /// The name of a bone, in which `*` stands for any text.
    pub pattern: Name,
    pub value: Term,
}

impl Asset for RenderController {
    const KIND: Kind = Kind::RenderController;

    fn read(field: Field<'_>, _: Definition<'_>) -> Self {
        let controller = field.object();
        let (arrays, defined) = read_arrays(controller.get("arrays"));
        let color = |key| {
            let color = controller.get(key).object();
            ["r", "g", "b", "a"].map(|channel| color.get(channel).term())
        };
        let uv = controller.get("uv_anim").object();
        let texture = |field: Field| field.term_for(Purpose::Resource("texture"));
        // Neither changes anything here, but each must be a flag.
        controller.get("filter_lighting").is_set();
        controller.get("rebuild_animation_matrices").is_set();
        Self {
            flat_elements: flat_elements(&arrays),
            arrays,
            defined: Arc::new(defined),
            geometry: controller
                .get("geometry")
                .term_for(Purpose::Resource("geometry")),
            textures: controller
                .get("textures")
                .each()
                .filter_map(texture)
                .collect(),
            materials: BoneRule::list(controller.get("materials"), Purpose::Resource("material")),
            part_visibility: BoneRule::list(controller.get("part_visibility"), Purpose::Value),
            color: color("color"),
            overlay_color: color("overlay_color"),
            is_hurt_color: color("is_hurt_color"),
            on_fire_color: color("on_fire_color"),
            uv_offset: uv.get("offset").terms(),
            uv_scale: uv.get("scale").terms(),
            light_color_multiplier: controller.get("light_color_multiplier").term(),
            ignore_lighting: controller.get("ignore_lighting").is_set(),
        }
    }
}

impl RenderController {
    /// What it takes to match its rules against one bone, where a rule without a wildcard takes 1.
    pub fn matching_effort(&self) -> usize {
        let rules = self.materials.iter().chain(&self.part_visibility);
        rules
            .map(|rule| rule.pattern.lower.split('*').count())
            .sum()
    }

    /// How to compile one of its sources: as [`Molang::options`], with its arrays.
    pub fn options(&self, source: &Molang) -> Options {
        Options {
            arrays: Some(self.defined.clone()),
            ..source.options()
        }
    }
}

/// Arrays are grouped under `geometries`, `materials` and `textures`, which makes no difference.
fn read_arrays(groups: Field<'_>) -> (Vec<Array>, Arrays) {
    let (mut arrays, mut defined) = (Vec::new(), Arrays::default());
    for (name, list) in groups.members().flat_map(|(_, group)| group.named()) {
        let elements = list.each().filter_map(|it| it.molang(Purpose::Value));
        let elements: Vec<Arc<Molang>> = elements.collect();
        if let Err(error) = defined.define(&name.written, elements.iter().map(|it| it.text())) {
            groups
                .problems()
                .report(array_problem(&name, &elements, &error));
        }
        arrays.push(Array { name, elements });
    }
    (arrays, defined)
}

/// Why an array could not be defined: its name, or its first element that is no constant.
fn array_problem(name: &Name, elements: &[Arc<Molang>], error: &Error) -> Problem {
    let is_sound = |texts: &[&str]| {
        Arrays::default()
            .define(&name.written, texts.iter())
            .is_ok()
    };
    let element = elements.iter().find(|it| !is_sound(&[it.text()]));
    let Some(element) = element.filter(|_| is_sound(&[])) else {
        return name.place.error("shape", error.diagnostic().message());
    };
    let message = "only an array of resources, literals and other arrays can be played";
    match parse(
        element.text(),
        &element.options().rules(),
        Limits::new().nesting,
    ) {
        Ok(_) => element.place().warning("unsupported", message),
        Err(error) => element.problem(error.diagnostic()),
    }
}

/// At most as many as the compiler would spell out. It takes a few passes, since an array may name a
/// later one.
fn flat_elements(arrays: &[Array]) -> usize {
    let Limits {
        stored_values,
        struct_depth,
        ..
    } = Limits::new();
    let key = |text: &str| text.trim().to_ascii_lowercase();
    let mut sizes: HashMap<String, usize> =
        arrays.iter().map(|it| (key(&it.name.lower), 1)).collect();
    let mut total = 0;
    for _ in 0..struct_depth {
        let before = std::mem::take(&mut total);
        for array in arrays {
            let elements = array
                .elements
                .iter()
                .map(|it| sizes.get(&key(it.text())).unwrap_or(&1));
            let size = elements.sum::<usize>().min(stored_values);
            sizes.insert(key(&array.name.lower), size);
            total = stored_values.min(total + size);
        }
        if total == before {
            break;
        }
    }
    total
}

impl BoneRule {
    fn list(list: Field<'_>, purpose: Purpose) -> Vec<Self> {
        let rule = |(pattern, field): (Name, Field)| {
            let value = field.term_for(purpose)?;
            Some(Self { pattern, value })
        };
        list.each()
            .flat_map(Field::named)
            .filter_map(rule)
            .collect()
    }

    /// Whether it applies to a bone, whose name is given in lower case.
    pub fn matches(&self, bone: &str) -> bool {
        let mut pieces = self.pattern.lower.split('*');
        let Some(mut rest) = bone.strip_prefix(pieces.next().unwrap_or_default()) else {
            return false;
        };
        let Some(last) = pieces.next_back() else {
            return rest.is_empty();
        };
        for piece in pieces {
            match rest.split_once(piece) {
                Some((_, after)) => rest = after,
                None => return false,
            }
        }
        rest.ends_with(last)
    }
}
