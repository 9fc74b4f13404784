//! An effect's curves.

use super::Terms;
use crate::pack::assets::controller::variable_name;
use crate::pack::assets::{Keyed, Name, Term};
use crate::pack::field::Field;

#[derive(Debug)]
pub(crate) struct Curve {
    /// In full and in lower case, such as `variable.size`. It has no members.
    pub name: String,
    pub input: Option<Term>,
    /// A chain ignores it.
    pub horizontal_range: Option<Term>,
    /// With the wrong number of nodes, it is a linear curve of one absent node.
    pub shape: CurveShape,
}

#[derive(Debug)]
pub(crate) enum CurveShape {
    /// At least one node.
    Linear(Vec<Option<Term>>),
    Bezier(Terms<4>),
    /// At least four nodes.
    CatmullRom(Vec<Option<Term>>),
    /// At least one node.
    BezierChain(Vec<Keyed<ChainNode>>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ChainNode {
    pub left: Tangent,
    pub right: Tangent,
}

/// One side of a chain's node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tangent {
    pub value: f32,
    pub slope: f32,
}

#[derive(Clone, Copy)]
enum Type {
    Linear,
    Bezier,
    CatmullRom,
    BezierChain,
}

const TYPES: [(&str, Type); 4] = [
    ("linear", Type::Linear),
    ("bezier", Type::Bezier),
    ("catmull_rom", Type::CatmullRom),
    ("bezier_chain", Type::BezierChain),
];

impl Curve {
    /// All that it evaluates.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let nodes: &[Option<Term>] = match &self.shape {
            CurveShape::Linear(nodes) | CurveShape::CatmullRom(nodes) => nodes,
            CurveShape::Bezier(nodes) => nodes,
            CurveShape::BezierChain(_) => &[],
        };
        [&self.input, &self.horizontal_range]
            .into_iter()
            .chain(nodes)
            .flatten()
    }

    pub(super) fn read((name, field): (Name, Field<'_>)) -> Option<Self> {
        let curve = field.object();
        let kind = curve.get("type").word(&TYPES).unwrap_or(Type::Linear);
        let nodes = curve.get("nodes");
        let shape = CurveShape::read(kind, nodes).unwrap_or_else(|wanted| {
            nodes.or(curve.field).expected(wanted);
            CurveShape::Linear(vec![None])
        });
        let full = variable_name(&name.written);
        if full.is_none() {
            let message = "expected a name such as `variable.size`";
            field.problems().report(name.place.error("shape", message));
        }
        Some(Self {
            input: curve.get("input").term(),
            horizontal_range: curve.get("horizontal_range").term(),
            shape,
            name: full?,
        })
    }
}

impl CurveShape {
    pub fn node_count(&self) -> usize {
        match self {
            Self::Linear(nodes) | Self::CatmullRom(nodes) => nodes.len(),
            Self::Bezier(nodes) => nodes.len(),
            Self::BezierChain(nodes) => nodes.len(),
        }
    }

    /// The error says how many nodes it takes.
    fn read(kind: Type, nodes: Field<'_>) -> Result<Self, &'static str> {
        let values = || nodes.each().map(Field::term).collect::<Vec<_>>();
        match kind {
            Type::Linear => {
                let values = Some(values()).filter(|values| !values.is_empty());
                values.map(Self::Linear).ok_or("at least 1 node")
            }
            Type::Bezier => values().try_into().map(Self::Bezier).or(Err("4 nodes")),
            Type::CatmullRom => {
                let values = Some(values()).filter(|values| values.len() >= 4);
                values.map(Self::CatmullRom).ok_or("at least 4 nodes")
            }
            Type::BezierChain => {
                let chain = Keyed::list(nodes, |node| Some(ChainNode::read(node)));
                let chain = Some(chain).filter(|chain| !chain.is_empty());
                chain.map(Self::BezierChain).ok_or("at least 1 node")
            }
        }
    }
}

impl ChainNode {
    fn read(field: Field<'_>) -> Self {
        let node = field.object();
        let number = |key| node.get(key).number();
        let (value, slope) = (number("value"), number("slope"));
        let side = |own_value, own_slope| Tangent {
            value: number(own_value).or(value).unwrap_or(0.0),
            slope: number(own_slope).or(slope).unwrap_or(0.0),
        };
        Self {
            left: side("left_value", "left_slope"),
            right: side("right_value", "right_slope"),
        }
    }
}
