//! A channel's values and keyframes, as Mojang, GeckoLib and the Player Animation Library write them.

use std::sync::Arc;

use super::Term;
use crate::pack::field::{Field, Object};
use crate::pack::{Json, Molang};

#[derive(Debug)]
pub(crate) enum Channel {
    Fixed(Vector),
    /// At least one, in the order of their times.
    Keyed(Box<[Key]>),
}

/// A value for each axis. One that is faulty or blank is the channel's neutral value.
#[derive(Clone, Debug)]
pub(crate) enum Vector {
    Constant([f32; 3]),
    /// One expression, which is evaluated once for all three axes.
    Same(Arc<Molang>),
    /// At least one of them is an expression.
    Apart(Box<[Term; 3]>),
}

/// Packs have millions, so what few of them need is boxed.
#[derive(Debug)]
pub(crate) struct Key {
    pub time: f32,
    /// The value that it is approached by, if that is not `post`.
    pub pre: Option<Box<Vector>>,
    pub post: Vector,
    /// Whether the spans on both sides are Catmull-Rom.
    pub is_smooth: bool,
    /// Whether its value stays until the next key.
    pub holds: bool,
    /// For each axis, the easing of the span that ends here.
    pub easings: Option<Box<[Option<Easing>; 3]>>,
}

const _: () = assert!(size_of::<Key>() <= 40);

#[derive(Clone, Debug)]
pub(crate) struct Easing {
    pub function: Ease,
    /// The first of `easingArgs`, or else the function's default.
    pub argument: Term,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ease {
    Steps,
    In(EaseCurve),
    Out(EaseCurve),
    InOut(EaseCurve),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EaseCurve {
    Power(u8),
    Sine,
    Expo,
    Circ,
    Back,
    Elastic,
    Bounce,
}

impl Channel {
    pub fn keys(&self) -> &[Key] {
        match self {
            Self::Fixed(_) => &[],
            Self::Keyed(keys) => keys,
        }
    }

    /// One channel, or one for each step of a list such as `[{"y": 180}, {"x": 20}]`.
    pub(super) fn read(field: Field<'_>, neutral: f32) -> Vec<Self> {
        let is_step = |step: Json| ["x", "y", "z"].iter().any(|axis| step.get(axis).is_some());
        if field.json.is_some_and(|json| json.elements().any(is_step)) {
            let steps = field.each().flat_map(Field::members);
            let steps = steps.filter_map(|(axis, value)| Vector::step(axis, value, neutral));
            return steps.map(Self::Fixed).collect();
        }
        let is_one_value = |key: &&str| field.has(key);
        if !field.is_object()
            || ["vector", "expression", "post", "pre"]
                .iter()
                .any(is_one_value)
        {
            return Vec::from_iter(field.map(|it| Self::Fixed(Key::read(0.0, it, neutral).post)));
        }
        let keys = field.keyed().into_iter();
        let keys: Box<[Key]> = keys.map(|(at, key)| Key::read(at, key, neutral)).collect();
        Vec::from_iter((!keys.is_empty()).then_some(Self::Keyed(keys)))
    }
}

impl Vector {
    pub fn term(&self, axis: usize) -> Term {
        match self {
            Self::Constant(numbers) => Term::Constant(numbers[axis]),
            Self::Same(molang) => Term::Molang(molang.clone()),
            Self::Apart(terms) => terms[axis].clone(),
        }
    }

    fn new(terms: [Term; 3]) -> Self {
        match terms {
            [Term::Constant(x), Term::Constant(y), Term::Constant(z)] => Self::Constant([x, y, z]),
            terms => Self::Apart(Box::new(terms)),
        }
    }

    fn read(field: Field<'_>, neutral: f32) -> Self {
        let term = |field: Field| field.term().unwrap_or(Term::Constant(neutral));
        let mut values = field.each();
        match [(); 4].map(|()| values.next()) {
            [Some(all), None, ..] => match term(all) {
                Term::Constant(number) => Self::Constant([number; 3]),
                Term::Molang(molang) => Self::Same(molang),
            },
            [Some(x), Some(y), Some(z), None] => Self::new([x, y, z].map(term)),
            _ => {
                field.expected("one value or three");
                Self::Constant([neutral; 3])
            }
        }
    }

    fn step(axis: Field<'_>, value: Field<'_>, neutral: f32) -> Option<Self> {
        let axis = axis.word(&[("x", 0), ("y", 1), ("z", 2)])?;
        let mut terms = [neutral; 3].map(Term::Constant);
        terms[axis] = value.term().unwrap_or(Term::Constant(neutral));
        Some(Self::new(terms))
    }

    fn is_same_constant(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Constant(a), Self::Constant(b))
            if a.map(f32::to_bits) == b.map(f32::to_bits))
    }
}

impl Key {
    pub fn pre(&self) -> &Vector {
        self.pre.as_deref().unwrap_or(&self.post)
    }

    pub fn easing(&self, axis: usize) -> Option<&Easing> {
        self.easings.as_ref()?[axis].as_ref()
    }

    fn read(time: f32, field: Field<'_>, neutral: f32) -> Self {
        let plain = |post| Self {
            time,
            pre: None,
            post,
            is_smooth: false,
            holds: false,
            easings: None,
        };
        if !field.is_object() || field.has("expression") {
            return plain(Vector::read(field, neutral));
        }
        let object = field.object();
        let (pre, post) = (object.get("pre"), object.get("post"));
        // GeckoLib wraps each side as it does a whole key: `{"vector": …, "easing": …}`.
        let wrappers = [pre, post].map(|side| side.has("vector").then(|| side.object()));
        let [pre, post] = [(pre, &wrappers[0]), (post, &wrappers[1])]
            .map(|(side, wrapper)| wrapper.as_ref().map_or(side, |it| it.get("vector")));
        let value = post.or(pre).or(object.get("vector"));
        if !value.exists() {
            field.expected("a keyframe with `post`, `pre` or `vector`");
        }
        let mut key = plain(Vector::read(value, neutral));
        if post.exists() {
            let pre = pre.map(|pre| Vector::read(pre, neutral));
            key.pre = pre
                .filter(|it| !it.is_same_constant(&key.post))
                .map(Box::new);
        }
        key.read_interpolation(&object, wrappers.iter().flatten());
        key
    }

    fn read_interpolation<'a: 'o, 'o>(
        &mut self,
        key: &Object<'a>,
        sides: impl Iterator<Item = &'o Object<'a>>,
    ) {
        let (mut name, mut arguments) = (key.get("easing"), key.get("easingArgs"));
        for side in sides {
            name = name.or(side.get("easing"));
            arguments = arguments.or(side.get("easingArgs"));
        }
        let mode = key.get("lerp_mode");
        let is = |field: Field, word| field.text().is_some_and(|it| it.eq_ignore_ascii_case(word));
        self.is_smooth = is(mode, "catmullrom") || is(name, "catmullrom");
        self.holds = is(mode, "step");
        let argument = |list: Field| list.each().next().and_then(Field::term);
        let shared_argument = argument(arguments);
        let shared = Ease::read(if self.holds { name } else { name.or(mode) });
        let easings = [
            ("easingX", "easingArgsX"),
            ("easingY", "easingArgsY"),
            ("easingZ", "easingArgsZ"),
        ]
        .map(|(name, arguments)| {
            let argument = argument(key.get(arguments)).or(shared_argument.clone());
            let function = key.get(name).map(Ease::read).unwrap_or(shared)?;
            let argument = argument.unwrap_or(Term::Constant(function.default_argument()));
            Some(Easing { function, argument })
        });
        self.easings = easings.iter().any(Option::is_some).then(|| easings.into());
    }
}

impl Ease {
    pub fn default_argument(self) -> f32 {
        match self {
            Self::Steps => 2.0,
            Self::In(curve) | Self::Out(curve) | Self::InOut(curve) => match curve {
                EaseCurve::Bounce => 0.5,
                _ => 1.0,
            },
        }
    }

    fn read(field: Field<'_>) -> Option<Self> {
        let name = field.text()?.to_ascii_lowercase().replace('_', "");
        let function = Self::named(&name);
        if function.is_none() && !matches!(&*name, "linear" | "none" | "catmullrom") {
            let message = "this easing is unknown, so the span is linear";
            field.report(|place| place.warning("unsupported", message));
        }
        function
    }

    fn named(name: &str) -> Option<Self> {
        let curve = |prefix| EaseCurve::named(name.strip_prefix(prefix)?);
        (name == "step")
            .then_some(Self::Steps)
            .or_else(|| curve("easeinout").map(Self::InOut))
            .or_else(|| curve("easein").map(Self::In))
            .or_else(|| curve("easeout").map(Self::Out))
    }
}

impl EaseCurve {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "quad" => Self::Power(2),
            "cubic" => Self::Power(3),
            "quart" => Self::Power(4),
            "quint" => Self::Power(5),
            "sine" => Self::Sine,
            "expo" => Self::Expo,
            "circ" => Self::Circ,
            "back" => Self::Back,
            "elastic" => Self::Elastic,
            "bounce" => Self::Bounce,
            _ => return None,
        })
    }
}
