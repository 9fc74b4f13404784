//! Holds the numerical functions to their stated accuracy, against the standard library in f64.

use super::easing::{
    Back, Bounce, Circ, Cubic, Elastic, Expo, Quad, Quart, Quint, Shape, Sine, ease_in,
    ease_in_out, ease_out,
};
use super::exponential::{exp, ln};
use super::inverse_trig::{acos, asin, atan, atan2};
use super::ops::Op;
use super::power::{branch_free_pow, logarithm, pow};
use super::remainder::{
    lerprotate, min_angle, modulo, quick_lerprotate, quick_min_angle, quick_modulo,
};
use super::trig::{cos, sin};

const SAMPLES: usize = 50_000;

/// Sizes at which some function changes its method, or a format its behaviour.
const EDGES: [f32; 20] = [
    0.0,
    1e-45,
    1e-40,
    f32::MIN_POSITIVE,
    1e-20,
    0.1,
    0.5,
    0.99999994,
    1.0,
    1.0000001,
    2.0,
    3.0,
    180.0,
    360.0,
    8_388_607.0,
    8_388_609.0,
    16_777_215.0,
    67_108_864.0,
    1e30,
    f32::MAX,
];

fn edges() -> impl Iterator<Item = f32> {
    EDGES.into_iter().flat_map(|size| [size, -size])
}

/// A linear congruential generator, so that every run sees the same inputs.
struct Inputs(u64);

impl Inputs {
    fn bits(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1);
        (self.0 >> 32) as u32
    }

    fn between(&mut self, low: f64, high: f64) -> f32 {
        (low + (high - low) * f64::from(self.bits()) / f64::from(u32::MAX)) as f32
    }

    /// Any finite number, with every exponent as likely as any other.
    fn finite(&mut self) -> f32 {
        sanitise(f32::from_bits(self.bits()))
    }
}

/// The edges, numbers of every size, and numbers within ±`usual`.
fn numbers(usual: f64) -> impl Iterator<Item = f32> {
    let mut inputs = Inputs(1);
    edges().chain((0..SAMPLES).flat_map(move |_| [inputs.finite(), inputs.between(-usual, usual)]))
}

/// As `numbers`, in pairs.
fn pairs(usual: f64) -> impl Iterator<Item = (f32, f32)> {
    let mut inputs = Inputs(2);
    let random = (0..SAMPLES).flat_map(move |_| {
        [
            (inputs.finite(), inputs.finite()),
            (inputs.between(-usual, usual), inputs.between(-usual, usual)),
        ]
    });
    edges()
        .flat_map(|a| edges().map(move |b| (a, b)))
        .chain(random)
}

/// What callers do with every result.
fn sanitise(x: f32) -> f32 {
    if x.is_finite() { x + 0.0 } else { 0.0 }
}

/// The spacing of f32 values around `truth`.
fn ulp(truth: f64) -> f64 {
    let power = f64::from_bits(truth.to_bits() & f64::INFINITY.to_bits());
    power.max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON)
}

fn within_one_ulp(result: f32, truth: f64) -> bool {
    if (truth as f32).is_finite() {
        (f64::from(sanitise(result)) - truth).abs() < ulp(truth)
    } else {
        sanitise(result) == 0.0
    }
}

/// Whether some f32 within 2 ulp of `radians` converts to `degrees`.
fn converts_from(degrees: f32, radians: f64) -> bool {
    std::iter::successors(Some((radians as f32).next_down().next_down()), |x| {
        Some(x.next_up())
    })
    .take(5)
    .filter(|&near| (f64::from(near) - radians).abs() <= 2.0 * ulp(radians))
    .any(|near| near * 57.295776 == sanitise(degrees))
}

#[test]
fn sin_and_cos_are_within_2e_7_up_to_1e7_degrees() {
    for degrees in numbers(720.0)
        .chain(numbers(1e7))
        .filter(|x| x.abs() <= 1e7)
    {
        let radians = f64::from(degrees * 0.017453292);
        assert!(
            (f64::from(sin(degrees)) - radians.sin()).abs() <= 2e-7,
            "sin({degrees})"
        );
        assert!(
            (f64::from(cos(degrees)) - radians.cos()).abs() <= 2e-7,
            "cos({degrees})"
        );
    }
}

#[test]
fn sin_and_cos_are_exact_at_zero_and_at_their_peaks() {
    assert_eq!([0.0, 90.0, -90.0, 270.0].map(sin), [0.0, 1.0, -1.0, -1.0]);
    assert_eq!([0.0, 180.0, -180.0, 360.0].map(cos), [1.0, -1.0, -1.0, 1.0]);
}

#[test]
fn sin_and_cos_stay_within_one_for_every_angle() {
    // Only the coefficients keep a peak from overshooting, so this tries every angle near one.
    let every = std::iter::successors(Some(89.9_f32), |x| Some(x.next_up()));
    let every = every.take_while(|&x| x < 90.1);
    let near_peaks = numbers(0.05).flat_map(|x| [x, x + 90.0]).chain(every);
    for degrees in numbers(1e10).chain(near_peaks) {
        assert!(sin(degrees).abs() <= 1.0, "sin({degrees})");
        assert!(cos(degrees).abs() <= 1.0, "cos({degrees})");
    }
}

#[test]
fn asin_and_acos_are_within_two_ulp_in_radians() {
    let near_one = (0..1000).map(|step| 1.0 - step as f32 * f32::EPSILON / 2.0);
    for x in numbers(1.0).chain(near_one).filter(|x| x.abs() <= 1.0) {
        assert!(converts_from(asin(x), f64::from(x).asin()), "asin({x})");
        assert!(converts_from(acos(x), f64::from(x).acos()), "acos({x})");
    }
}

#[test]
fn asin_and_acos_clamp_up_to_1_0005_and_are_zero_beyond() {
    for sign in [1.0, -1.0] {
        let (last, beyond) = (sign * 1.0005, sign * 1.0005_f32.next_up());
        assert_eq!((asin(last), acos(last)), (asin(sign), acos(sign)));
        assert_eq!((sanitise(asin(beyond)), sanitise(acos(beyond))), (0.0, 0.0));
    }
}

#[test]
fn atan_and_atan2_are_within_two_ulp_in_radians() {
    for x in numbers(4.0) {
        assert!(converts_from(atan(x), f64::from(x).atan()), "atan({x})");
    }
    for (y, x) in pairs(4.0) {
        let radians = f64::from(y + 0.0).atan2(f64::from(x + 0.0));
        assert!(converts_from(atan2(y, x), radians), "atan2({y}, {x})");
    }
}

#[test]
fn exp_is_within_one_ulp() {
    assert_eq!(exp(0.0), 1.0);
    for x in numbers(110.0).chain([88.72283, 88.72284, -103.97208]) {
        assert!(within_one_ulp(exp(x), f64::from(x).exp()), "exp({x})");
    }
}

#[test]
fn ln_is_within_one_ulp() {
    for x in numbers(1.0).flat_map(|x| [x, 1.0 + x / 1000.0]) {
        assert!(within_one_ulp(ln(x), f64::from(x).ln()), "ln({x})");
    }
}

#[test]
fn pow_is_within_one_ulp() {
    for (a, b) in pairs(10.0).flat_map(|(a, b)| [(a, b), (a, b.round())]) {
        assert!(
            within_one_ulp(pow(a, b), f64::from(a).powf(b.into())),
            "pow({a}, {b})"
        );
    }
}

#[test]
fn pow_is_within_one_ulp_where_the_exponent_magnifies_the_logarithms_error() {
    let mut inputs = Inputs(3);
    for _ in 0..SAMPLES {
        for a in [
            inputs.between(0.5, 2.0),
            inputs.between(0.9999, 1.0001),
            inputs.finite().abs(),
        ] {
            let b = sanitise(inputs.between(-152.0, 130.0) / a.log2());
            assert!(
                within_one_ulp(pow(a, b), f64::from(a).powf(b.into())),
                "pow({a}, {b})"
            );
        }
    }
}

#[test]
fn pow_is_exact_for_whole_powers_and_perfect_roots() {
    for base in (2..=4096).map(|base| base as f32) {
        for n in 1..=24 {
            let power = (0..n).fold(1.0, |product, _| product * f64::from(base));
            if power != f64::from(power as f32) {
                break;
            }
            let (power, exponent) = (power as f32, n as f32);
            assert_eq!(pow(base, exponent), power);
            assert_eq!(
                pow(-base, exponent),
                if n % 2 == 0 { power } else { -power }
            );
            if u32::is_power_of_two(n) {
                assert_eq!(pow(power, 1.0 / exponent), base);
                assert_eq!(pow(power, 2.0 / exponent), base * base);
            }
        }
    }
}

#[test]
fn pow_is_exact_for_denormal_inputs_and_results() {
    let two_to = |n: i32| f64::from_bits(((n + 1023) as u64) << 52) as f32;
    for n in -149..=127 {
        assert_eq!(pow(2.0, n as f32), two_to(n));
        assert_eq!(pow(0.5, -n as f32), two_to(n));
    }
    assert_eq!(pow(9.0 * two_to(-148), 0.5), 3.0 * two_to(-74));
    assert_eq!(pow(-3.0 * two_to(-49), 3.0), -27.0 * two_to(-147));
}

#[test]
fn pow_with_exponent_0_1_or_2_is_plain_multiplication() {
    for a in numbers(100.0) {
        assert_eq!([0.0, 1.0, 2.0].map(|b| pow(a, b)), [1.0, a, a * a]);
    }
}

#[test]
fn pow_is_within_one_ulp_where_it_multiplies_out() {
    for (a, b) in numbers(4.0).flat_map(|a| [0.5, 1.5, 2.5, 3.0, 4.0, 5.0].map(|b| (a, b))) {
        assert!(
            within_one_ulp(pow(a, b), f64::from(a).powf(b.into())),
            "pow({a}, {b})"
        );
    }
    assert_eq!([0.5, 1.5, 2.5].map(|b| pow(9.0, b)), [3.0, 27.0, 243.0]);
}

#[test]
fn every_short_cut_for_pow_gives_its_bits() {
    let mut constant_bases = 0;
    for (a, b) in pairs(6.0)
        .step_by(7)
        .flat_map(|(a, b)| [(a, b), (a, (2.0 * b).round() / 2.0)])
    {
        let (b, expected) = (sanitise(b), sanitise(pow(a, sanitise(b))));
        let by_exponent = match b {
            2.0 => Op::Multiply.apply([a; 3]),
            _ => Op::power(b).unwrap_or(Op::PowByLogarithm).apply([a, b, a]),
        };
        let by_base = logarithm(a).map(|it| Op::PowFromLogarithm.apply([b, it.high, it.low]));
        constant_bases += usize::from(by_base.is_some());
        for found in [branch_free_pow(a, b), by_exponent]
            .into_iter()
            .chain(by_base)
        {
            assert_eq!(sanitise(found), expected, "pow({a}, {b})");
        }
    }
    assert!(constant_bases > SAMPLES / 10);
}

#[test]
fn modulo_is_exact() {
    let mut inputs = Inputs(4);
    for (a, b) in pairs(100.0) {
        // Next to a multiple, the rounded quotient can be one too many.
        let multiple = b * (inputs.bits() >> (inputs.bits() % 32)) as f32;
        for a in [a, multiple, multiple.next_down(), multiple.next_up()].map(sanitise) {
            assert_eq!(modulo(a, b), sanitise(a % b), "mod({a}, {b})");
        }
    }
}

#[test]
fn min_angle_and_lerprotate_follow_their_formulas_exactly() {
    let wrap = |x: f32| (x + 180.0).rem_euclid(360.0) - 180.0;
    let seams = (-2000..2000)
        .map(|n| n as f32 * 180.0)
        .flat_map(|x| [x.next_down(), x, x.next_up()]);
    for x in numbers(1000.0).chain(numbers(1e8)).chain(seams) {
        assert_eq!(min_angle(x), wrap(x), "min_angle({x})");
    }
    for (a, b) in pairs(1000.0) {
        assert_eq!(
            sanitise(lerprotate(a, b, 0.3)),
            sanitise(wrap(b - a) * 0.3 + a),
            "from {a} to {b}"
        );
    }
}

#[test]
fn quick_forms_give_the_full_forms_bits_unless_the_quotient_is_huge() {
    let agree = |quick: f32, full: f32, huge: bool| {
        if quick.is_nan() {
            huge
        } else {
            quick.to_bits() == full.to_bits()
        }
    };
    for (a, b) in pairs(1000.0) {
        let huge = b != 0.0 && (a / b).abs() > 8e6;
        assert!(
            agree(quick_modulo(a, b), modulo(a, b), huge),
            "mod({a}, {b})"
        );
        assert!(
            agree(quick_min_angle(a), min_angle(a), a.abs() > 6e7),
            "min_angle({a})"
        );
        let (quick, full) = (quick_lerprotate(a, b, 0.3), lerprotate(a, b, 0.3));
        assert!(agree(quick, full, (b - a).abs() > 6e7), "from {a} to {b}");
    }
}

#[test]
fn no_function_panics_on_nan_or_infinity() {
    let inputs = || edges().chain([f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY]);
    for (a, b) in inputs().flat_map(|a| inputs().map(move |b| (a, b))) {
        std::hint::black_box((
            [sin, cos, asin, acos, atan, exp, ln, min_angle].map(|function| function(a)),
            [atan2, pow, modulo].map(|function| function(a, b)),
            [lerprotate, ease_in::<Sine, _>, ease_in_out::<Elastic, _>]
                .map(|function| function(a, b, b)),
        ));
    }
}

/// Compares a shape's in, out and in-out forms with formulas for their progress, also beyond [0, 1].
fn assert_forms<S: Shape>(formulas: [&dyn Fn(f64) -> f64; 3]) {
    let forms = [ease_in::<S, _>, ease_out::<S, _>, ease_in_out::<S, _>];
    for (index, (form, formula)) in forms.into_iter().zip(formulas).enumerate() {
        // These times are exact in f32 also when doubled or taken from 1.
        for t in (-512..=1536).map(|step| step as f32 / 1024.0) {
            let progress = formula(t.into());
            let expected = sanitise((-2.0 + 8.0 * progress) as f32);
            let error = f64::from(sanitise(form(-2.0, 6.0, t)) - expected).abs() / 8.0;
            assert!(
                error <= 1e-6 * progress.abs().max(1.0),
                "form {index} at {t} is off by {error}"
            );
        }
    }
}

fn in_then_out(curve: impl Fn(f64) -> f64, t: f64) -> f64 {
    if t < 0.5 {
        curve(2.0 * t) / 2.0
    } else {
        1.0 - curve(2.0 - 2.0 * t) / 2.0
    }
}

fn assert_symmetric_forms<S: Shape>(curve: fn(f64) -> f64) {
    assert_forms::<S>([&curve, &|t| 1.0 - curve(1.0 - t), &|t| {
        in_then_out(curve, t)
    }]);
}

/// The step is chosen in f32, as the rule says; only its sine is taken in f64.
fn stepped(radians: f32, offset: f32) -> f64 {
    let index = (radians * 10430.378 + offset) as i64 & 65535;
    f64::from(index as f32 / 10430.378).sin()
}

#[test]
fn power_expo_and_circ_easings_follow_their_formulas() {
    assert_symmetric_forms::<Quad>(|t| t.powi(2));
    assert_symmetric_forms::<Cubic>(|t| t.powi(3));
    assert_symmetric_forms::<Quart>(|t| t.powi(4));
    assert_symmetric_forms::<Quint>(|t| t.powi(5));
    assert_symmetric_forms::<Expo>(|t| (10.0 * t - 10.0).exp2());
    assert_symmetric_forms::<Circ>(|t| 1.0 - (1.0 - t * t).sqrt());
}

#[test]
fn back_easings_pull_harder_in_the_in_out_form() {
    let back = |s: f64, t: f64| t * t * ((s + 1.0) * t - s);
    let (ease_in, harder) = (|t| back(1.70158, t), |t| back(1.70158 * 1.525, t));
    assert_forms::<Back>([&ease_in, &|t| 1.0 - ease_in(1.0 - t), &|t| {
        in_then_out(harder, t)
    }]);
}

#[test]
fn bounce_easings_follow_four_parabolas() {
    assert_symmetric_forms::<Bounce>(|t| {
        let x = 1.0 - t;
        let (m, k) = match 2.75 * x {
            ..1.0 => (0.0, 0.0),
            ..2.0 => (1.5, 0.75),
            ..2.5 => (2.25, 0.9375),
            _ => (2.625, 0.984375),
        };
        1.0 - (7.5625 * (x - m / 2.75).powi(2) + k)
    });
}

#[test]
fn sine_easings_use_the_stepped_angle() {
    let half_turns = |t: f64| t as f32 * std::f32::consts::PI;
    let ease_out_sine = |t| stepped(half_turns(t) / 2.0, 0.0);
    assert_forms::<Sine>([
        &|t| 1.0 - stepped(half_turns(t) / 2.0, 16384.0),
        &ease_out_sine,
        &|t| (1.0 - stepped(half_turns(t), 16384.0)) / 2.0,
    ]);
    for t in numbers(1000.0).filter(|t| t.abs() < 1e14) {
        let error = f64::from(ease_out::<Sine, _>(0.0, 1.0, t)) - ease_out_sine(t.into());
        assert!(error.abs() <= 2e-7, "at {t}");
    }
}

#[test]
fn elastic_easings_use_the_stepped_angle_between_exact_ends() {
    let wave = |x: f64| stepped((x as f32 - 0.075) * std::f32::consts::TAU / 0.3, 0.0);
    let growing = |x: f64| -(10.0 * x).exp2() * wave(x);
    let fading = |x: f64| (-10.0 * x).exp2() * wave(x);
    let pinned = |t: f64, progress: f64| if t == 0.0 || t == 1.0 { t } else { progress };
    assert_forms::<Elastic>([
        &|t| pinned(t, growing(t - 1.0)),
        &|t| pinned(t, fading(t) + 1.0),
        &|t| match 2.0 * t - 1.0 {
            w @ ..0.0 => pinned(t, growing(w) / 2.0),
            w => pinned(t, fading(w) / 2.0 + 1.0),
        },
    ]);
    for form in [
        ease_in::<Elastic, _>,
        ease_out::<Elastic, _>,
        ease_in_out::<Elastic, _>,
    ] {
        assert_eq!(
            [form(0.7, 0.1, 0.0), form(0.7, 0.1, 1.0)],
            [0.7, 0.7 + (0.1 - 0.7)]
        );
    }
}
