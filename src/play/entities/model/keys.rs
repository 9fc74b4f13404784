//! A channel's values and keyframes, as Mojang and GeckoLib write them.

use super::clip::Property;
use super::source::{Source, Traits};
use super::{Reader, members};
use crate::base::diagnostic::quoted;
use crate::pack::Json;

pub(in crate::play::entities) enum Channel {
    Fixed(Vector),
    /// At least one, in the order of their times.
    Keyed(Vec<Key>),
}

pub(in crate::play::entities) enum Vector {
    /// One value for all three axes.
    Same(Term),
    Apart([Term; 3]),
}

pub(in crate::play::entities) enum Term {
    Constant(f32),
    Computed(Box<Source>),
}

pub(in crate::play::entities) struct Key {
    pub time: f32,
    /// The value that it is approached by, if that is not `post`.
    pre: Option<Vector>,
    pub post: Vector,
    pub is_smooth: bool,
    /// Whether its value stays until the next key.
    pub holds: bool,
    /// Of the span that ends here.
    pub easing: Option<(Easing, f32)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::play::entities) enum Easing {
    Steps,
    In(Curve),
    Out(Curve),
    InOut(Curve),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::play::entities) enum Curve {
    Power(u8),
    Sine,
    Expo,
    Circ,
    Back,
    Elastic,
    Bounce,
}

impl Key {
    pub fn pre(&self) -> &Vector {
        self.pre.as_ref().unwrap_or(&self.post)
    }
}

impl Vector {
    pub fn term(&self, axis: usize) -> &Term {
        match self {
            Self::Same(term) => term,
            Self::Apart(terms) => &terms[axis],
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        (0..3).filter_map(|axis| match self.term(axis) {
            Term::Computed(source) => Some(&**source),
            Term::Constant(_) => None,
        })
    }
}

impl Channel {
    fn vectors(&self) -> Vec<&Vector> {
        match self {
            Self::Fixed(vector) => vec![vector],
            Self::Keyed(keys) => keys.iter().flat_map(|key| [key.pre(), &key.post]).collect(),
        }
    }

    /// For each axis, whether it ever differs from `neutral`.
    pub fn moves(&self, neutral: f32) -> [bool; 3] {
        let is_still = |term: &Term| matches!(term, Term::Constant(value) if *value == neutral);
        let vectors = self.vectors();
        [0, 1, 2].map(|axis| !vectors.iter().all(|vector| is_still(vector.term(axis))))
    }

    pub fn traits(&self) -> Traits {
        let sources = Traits::of(self.vectors().into_iter().flat_map(Vector::sources));
        match self {
            Self::Fixed(_) => sources + Traits::sized(6),
            // A key may serve four spans.
            Self::Keyed(keys) => sources + sources + Traits::sized(60 + 4 * keys.len()),
        }
    }
}

impl Reader<'_> {
    pub(super) fn time(key: &str) -> Option<f32> {
        key.trim()
            .parse()
            .ok()
            .filter(|time: &f32| time.is_finite())
    }

    /// The members of an object whose keys are numbers, in the order of those.
    pub(super) fn timed<'j>(&self, json: Option<Json<'j>>) -> Vec<(f32, Json<'j>)> {
        let mut timed = Vec::new();
        for (key, value) in members(json) {
            match Self::time(key) {
                Some(time) => timed.push((time + 0.0, value)),
                None => {
                    let message = format!("the key {} is no number", quoted(key));
                    self.cx.report(value.key_place().error("shape", message));
                }
            }
        }
        timed.sort_by(|a, b| a.0.total_cmp(&b.0));
        timed
    }

    pub(super) fn channel(&self, json: Json, property: Property) -> Option<Channel> {
        let is_one_value = ["vector", "expression", "post", "pre"].map(|key| json.get(key));
        if !json.is_object() || is_one_value.iter().any(Option::is_some) {
            return Some(Channel::Fixed(self.key(0.0, json, property).post));
        }
        let keys = self.timed(Some(json)).into_iter();
        let keys: Vec<Key> = keys.map(|(at, key)| self.key(at, key, property)).collect();
        (!keys.is_empty()).then_some(Channel::Keyed(keys))
    }

    /// The steps of a list such as `[{"y": 180}, {"x": 20}]`. Any other value has none.
    pub(super) fn turns(&self, json: Json, property: Property) -> Vec<Vector> {
        let turn = |(name, value): (&str, Json)| {
            let turned = ["x", "y", "z"].iter().position(|&axis| axis == name)?;
            Some(Vector::Apart([0, 1, 2].map(|axis| match axis == turned {
                true => self.term(value, property),
                false => Term::Constant(property.neutral()),
            })))
        };
        let steps = json.elements().flat_map(Json::members);
        steps.filter_map(turn).collect()
    }

    fn key(&self, time: f32, json: Json, property: Property) -> Key {
        let (pre, post) = (json.get("pre"), json.get("post"));
        let mode = json.get("lerp_mode").and_then(Json::as_str);
        let eased = [Some(json), pre, post].into_iter().flatten();
        let eased = eased.filter_map(|it| Some((it.get("easing")?, it.get("easingArgs"))));
        let (name, arguments) = eased.take(1).last().unzip();
        let is_smooth = [mode, name.and_then(Json::as_str)].contains(&Some("catmullrom"));
        Key {
            time,
            pre: post.and(pre).map(|pre| self.vector(pre, property)),
            post: self.vector(post.or(pre).unwrap_or(json), property),
            is_smooth,
            holds: mode == Some("step"),
            easing: name.and_then(|name| self.easing(name, arguments.flatten())),
        }
    }

    fn vector(&self, json: Json, property: Property) -> Vector {
        let json = json.get("vector").unwrap_or(json);
        match json.one_or_many().take(4).collect::<Vec<_>>()[..] {
            [all] => Vector::Same(self.term(all, property)),
            [x, y, z] => Vector::Apart([x, y, z].map(|axis| self.term(axis, property))),
            _ => {
                (self.cx).report(json.error("shape", "expected one value or three"));
                Vector::Same(Term::Constant(property.neutral()))
            }
        }
    }

    fn term(&self, json: Json, property: Property) -> Term {
        if let Some(number) = json.as_f32() {
            return Term::Constant(number);
        }
        match self.source(Some(json)) {
            Some(source) => Term::Computed(Box::new(source)),
            None => Term::Constant(property.neutral()),
        }
    }

    fn easing(&self, json: Json, arguments: Option<Json>) -> Option<(Easing, f32)> {
        let name = self.text(json)?.to_ascii_lowercase().replace('_', "");
        if matches!(&*name, "linear" | "none" | "catmullrom") {
            return None;
        }
        let Some((easing, default)) = Easing::named(&name) else {
            let message = "this easing is unknown, so the span is linear";
            self.cx.report(json.warning("unsupported", message));
            return None;
        };
        let argument = arguments.and_then(|list| list.one_or_many().next()?.as_f32());
        Some((easing, argument.unwrap_or(default)))
    }
}

impl Easing {
    /// With the default of its argument.
    fn named(name: &str) -> Option<(Self, f32)> {
        if name == "step" {
            return Some((Self::Steps, 2.0));
        }
        type Form = fn(Curve) -> Easing;
        let forms: [(&str, Form); 3] = [
            ("easeinout", Self::InOut),
            ("easein", Self::In),
            ("easeout", Self::Out),
        ];
        let split = |&(prefix, form)| Some((form, name.strip_prefix::<&str>(prefix)?));
        let (form, curve): (Form, &str) = forms.iter().find_map(split)?;
        let curve = match curve {
            "quad" => Curve::Power(2),
            "cubic" => Curve::Power(3),
            "quart" => Curve::Power(4),
            "quint" => Curve::Power(5),
            "sine" => Curve::Sine,
            "expo" => Curve::Expo,
            "circ" => Curve::Circ,
            "back" => Curve::Back,
            "elastic" => Curve::Elastic,
            "bounce" => Curve::Bounce,
            _ => return None,
        };
        Some((form(curve), if curve == Curve::Bounce { 0.5 } else { 1.0 }))
    }
}
