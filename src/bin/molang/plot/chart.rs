//! What a chart shows, whatever it is drawn on.

use super::axis::Axis;
use super::sweep::Sweep;
use molang_jit::printable;

/// The most characters of a label. A longer one loses its middle.
const LABEL_LENGTH: usize = 72;

/// How one curve is told from the others.
pub struct Pen {
    pub rgb: [u8; 3],
    /// The like of it among a terminal's 256 colours.
    pub ansi: u8,
    /// For a terminal without colours.
    pub mark: char,
}

pub const PENS: [Pen; 10] = [
    pen([0, 114, 178], 33, '*'),
    pen([230, 130, 0], 208, 'o'),
    pen([0, 158, 115], 35, '+'),
    pen([204, 40, 50], 160, 'x'),
    pen([140, 90, 190], 135, '#'),
    pen([70, 180, 230], 45, '@'),
    pen([225, 110, 180], 212, '%'),
    pen([135, 85, 50], 130, '='),
    pen([165, 165, 20], 142, '~'),
    pen([90, 90, 90], 244, '&'),
];

const fn pen(rgb: [u8; 3], ansi: u8, mark: char) -> Pen {
    Pen { rgb, ansi, mark }
}

pub struct Chart {
    pub input: String,
    pub x: Axis,
    pub y: Axis,
    pub curves: Vec<Curve>,
}

pub struct Curve {
    pub label: String,
    pub points: Vec<(f64, f64)>,
}

impl Chart {
    pub fn new(sweep: &Sweep, curves: Vec<Curve>) -> Self {
        let points = curves.iter().flat_map(|curve| &curve.points);
        let (low, high): (f64, f64) = points.fold((f64::MAX, f64::MIN), |(low, high), &(_, y)| {
            (low.min(y), high.max(y))
        });
        Self {
            input: label(&sweep.name),
            x: Axis::between(decimal(sweep.start), decimal(sweep.end)),
            y: Axis::around(low, high),
            curves,
        }
    }
}

impl Curve {
    pub fn new(source: &str, points: &[(f32, f32)]) -> Self {
        Self {
            label: label(source),
            points: points
                .iter()
                .map(|&(x, y)| (decimal(x), decimal(y)))
                .collect(),
        }
    }
}

/// The number as it prints, so that the f32 nearest to 0.7 lands on the tick for 0.7.
fn decimal(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(number.into())
}

/// One short line that is safe in a terminal and in XML.
fn label(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    let line: String = printable(&words.join(" ")).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    let mut characters: Vec<char> = line.chars().collect();
    if characters.len() > LABEL_LENGTH {
        let half: usize = LABEL_LENGTH / 2;
        characters.splice(half..=characters.len() - half, ['…']);
    }
    characters.into_iter().collect()
}
