//! A particle's colour: fixed, or along a gradient.

use crate::playback::Result;
use crate::playback::json::Node;
use crate::playback::spline::{Span, lerp};
use crate::playback::stage::Sources;
use crate::playback::table::Field;

/// A plain colour is a gradient with one stop.
pub struct Tint {
    interpolant: Field,
    stops: Vec<f32>,
    colours: Vec<[Field; 4]>,
}

impl Tint {
    pub fn read(node: &Node, sources: &mut Sources) -> Result<Self> {
        let mut interpolant: Field = Field::Number(0.0);
        let mut stops: Vec<(f32, Node)> = vec![(0.0, node.clone())];
        if node.value.is_object() {
            interpolant = sources.field(&node.get("interpolant")?, 0.0)?;
            let gradient: Node = node.require("gradient")?;
            stops = match gradient.elements() {
                Ok(colours) if !colours.is_empty() => {
                    let gaps: f32 = (colours.len() - 1).max(1) as f32;
                    (0..)
                        .map(|index| index as f32 / gaps)
                        .zip(colours)
                        .collect()
                }
                Ok(_) => return Err(gradient.error("expected at least one colour")),
                Err(_) => gradient.timeline()?,
            };
        }
        Ok(Self {
            interpolant,
            colours: stops
                .iter()
                .map(|(_, node)| colour(node, sources))
                .collect::<Result<_>>()?,
            stops: stops.iter().map(|&(stop, _)| stop).collect(),
        })
    }

    /// Red, green, blue and alpha.
    pub fn sample(&self, get: impl Fn(Field) -> f32) -> [f32; 4] {
        let span: Span = Span::find(&self.stops, get(self.interpolant));
        let (from, to) = (&self.colours[span.from], &self.colours[span.to]);
        std::array::from_fn(|part| lerp(get(from[part]), get(to[part]), span.fraction))
    }
}

fn colour(node: &Node, sources: &mut Sources) -> Result<[Field; 4]> {
    if let Some(text) = node.value.as_str() {
        let digits: &str = text.strip_prefix('#').unwrap_or_default();
        let [alpha, red, green, blue]: [u8; 4] =
            match (digits.len(), u32::from_str_radix(digits, 16)) {
                (6, Ok(bits)) => (0xFF00_0000 | bits).to_be_bytes(),
                (8, Ok(bits)) => bits.to_be_bytes(),
                _ => return Err(node.error("expected #RRGGBB or #AARRGGBB")),
            };
        return Ok([red, green, blue, alpha].map(|part| Field::Number(f32::from(part) / 255.0)));
    }
    if node.value.as_array().is_some_and(|parts| parts.len() == 3) {
        let [red, green, blue]: [Field; 3] = sources.vector(node, 1.0)?;
        return Ok([red, green, blue, Field::Number(1.0)]);
    }
    sources.vector(node, 1.0)
}
