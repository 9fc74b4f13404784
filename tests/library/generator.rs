//! Valid programs and awkward inputs, made from a string of bytes so that a fuzzer can drive it too.

use std::sync::LazyLock;

use molang_jit::Value;

/// Spends bytes on decisions. When they run out, every decision is the simplest.
pub struct Choices<'a>(pub &'a [u8]);

impl Choices<'_> {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0
            .split_off_first()
            .map_or(0, |&byte| usize::from(byte) % bound)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }
}

#[rustfmt::skip]
const NUMBERS: &[f32] = &[
    0.0, 1.0, -1.0, 0.5, 2.0, 3.0, -2.5, 0.1, 7.0, 90.0, -0.0, 360.5, 0.499_999_97, 1e-7, -1e-7, 1e-38, 1e-45,
    8_388_609.0, 1e10, 1.9e19, 3e38, -3e38, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN,
];

/// The names that inputs are given to.
#[rustfmt::skip]
pub const INPUTS: &[&str] = &[
    "v.a", "v.b", "q.x", "q.y", "v.c", "this", "q.at(1, 'k')", "c.other", "v.p.x", "v.p.y", "v.s.x", "v.p", "v.s", "array.list",
];

/// Every name of `math.`, but for the dice, that takes arguments, with their count. The easings are last.
pub fn math_functions() -> &'static [(&'static str, usize)] {
    static FUNCTIONS: LazyLock<Vec<(&str, usize)>> = LazyLock::new(|| {
        let with_arity = |name| {
            let call = |arity| format!("math.{name}({})", ["0"; 3][..arity].join(", "));
            let arity = (1..=3).find(|&arity| molang_jit::eval(&call(arity)).is_ok())?;
            Some((name, arity))
        };
        let names = molang_jit::math_names().filter(|name| !name.starts_with("die_roll"));
        let mut functions: Vec<_> = names.filter_map(with_arity).collect();
        functions.sort_by_key(|&(name, _)| (is_easing(name), name));
        functions
    });
    &FUNCTIONS
}

fn is_easing(name: &str) -> bool {
    name.starts_with("ease_")
}

pub fn awkward_numbers() -> &'static [f32] {
    NUMBERS
}

pub fn number(choices: &mut Choices) -> f32 {
    match choices.below(3) {
        0 => choices.pick(&NUMBERS[..11]),
        1 => choices.below(256) as f32 / 37.0 - 2.0,
        _ => choices.pick(NUMBERS),
    }
}

/// A value that fits a cell.
pub fn plain_value(choices: &mut Choices) -> Value {
    match choices.below(8) {
        4 => Value::Missing,
        5 => Value::from(choices.pick(&["", "a", "b", "only the host says this"])),
        6 => Value::resource(choices.pick(&["texture.a", "geometry.a"])),
        _ => Value::Number(number(choices)),
    }
}

pub fn any_value(choices: &mut Choices, depth: usize) -> Value {
    match choices.below(if depth == 0 { 4 } else { 8 }) {
        4 => Value::Entity(choices.below(4) as u64),
        5 => Value::array(
            (0..choices.below(4))
                .map(|_| any_value(choices, depth - 1))
                .collect::<Vec<_>>(),
        ),
        6 => Value::structure(
            ["x", "y", "unslotted"].map(|name| (name, any_value(choices, depth - 1))),
        ),
        7 if choices.one_in(3) => Value::from("too long to intern ".repeat(20)),
        _ => plain_value(choices),
    }
}

pub struct Generator<'c, 'b> {
    pub choices: &'c mut Choices<'b>,
    /// Whether to use what batches cannot vectorise: whole structs, arrays, entities and closures.
    pub is_rich: bool,
}

impl Generator<'_, '_> {
    pub fn source(&mut self) -> String {
        match self.choices.below(3) {
            0 => self.expr(4),
            _ => format!("{} return {};", self.statements(3), self.expr(2)),
        }
    }

    fn statements(&mut self, depth: usize) -> String {
        (0..=self.choices.below(3))
            .map(|_| self.statement(depth) + "; ")
            .collect()
    }

    fn block(&mut self, depth: usize) -> String {
        format!("{{ {} }}", self.statements(depth))
    }

    fn statement(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        match self.choices.below(if depth == 0 { 3 } else { 10 }) {
            3 => format!("{} ? {}", self.expr(inner), self.block(inner)),
            4 => format!(
                "{} ? {} : {}",
                self.expr(inner),
                self.block(inner),
                self.block(inner)
            ),
            5 => format!("loop({}, {})", self.count(), self.block(inner)),
            6 => format!("{} ? {}", self.expr(inner), self.jump(inner)),
            7 if self.is_rich => format!(
                "for_each({}, {}, {})",
                self.variable(),
                self.list(inner),
                self.block(inner)
            ),
            8 => self.expr(depth),
            _ => format!("{} = {}", self.variable(), self.expr(depth)),
        }
    }

    fn jump(&mut self, depth: usize) -> String {
        match self.choices.below(3) {
            0 => "break".to_owned(),
            1 => "continue".to_owned(),
            _ => format!("return {}", self.expr(depth)),
        }
    }

    fn count(&mut self) -> String {
        match self.choices.below(6) {
            5 => format!("math.min({}, 5)", self.expr(1)),
            4 if self.is_rich => "70".to_owned(),
            _ => self
                .choices
                .pick(&["2", "0", "1", "3", "2.5", "-1"])
                .to_owned(),
        }
    }

    fn variable(&mut self) -> String {
        let names = [
            "v.a", "t.a", "v.b", "t.b", "v.c", "v.p.x", "v.p.y", "t.p.x", "v.s.x", "v.p", "v.s",
            "t.p", "v.p.x.y",
        ];
        self.choices
            .pick(&names[..if self.is_rich { names.len() } else { 9 }])
            .to_owned()
    }

    fn list(&mut self, depth: usize) -> String {
        match self.choices.below(4) {
            0 => "array.list".to_owned(),
            1 => "array.skins".to_owned(),
            2 => format!("q.combine_entities({}, {})", self.expr(depth), self.leaf()),
            _ => self.variable(),
        }
    }

    fn leaf(&mut self) -> String {
        match self.choices.below(8) {
            0 | 1 => Value::from(number(self.choices)).to_string(),
            2 | 3 => self.choices.pick(&INPUTS[..11]).to_owned(),
            4 => self
                .choices
                .pick(&[
                    "''",
                    "'a'",
                    "'b'",
                    "texture.a",
                    "geometry.a",
                    "nothing",
                    "math.pi",
                    "q.baked",
                ])
                .to_owned(),
            _ => self.variable(),
        }
    }

    fn arguments(&mut self, count: usize, depth: usize) -> String {
        (0..count)
            .map(|_| self.expr(depth))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn expr(&mut self, depth: usize) -> String {
        let Some(inner) = depth.checked_sub(1) else {
            return self.leaf();
        };
        match self.choices.below(if self.is_rich { 22 } else { 17 }) {
            0 | 1 => self.leaf(),
            2..=5 => {
                let mut operator = || self.choices.pick(&["+", "-", "*", "*", "/"]);
                let (first, second) = (operator(), operator());
                format!(
                    "({} {first} {} {second} {})",
                    self.expr(inner),
                    self.leaf(),
                    self.expr(inner / 2)
                )
            }
            6 | 7 => {
                let operator = self.choices.pick(&[
                    "<", "<=", ">", ">=", "==", "==", "!=", "&&", "||", "??", "??",
                ]);
                format!("({} {operator} {})", self.expr(inner), self.expr(inner))
            }
            8 => format!("({}{})", self.choices.pick(&["-", "!"]), self.expr(inner)),
            9 => format!(
                "({} ? {} : {})",
                self.expr(inner),
                self.expr(inner),
                self.expr(inner)
            ),
            10..=12 => {
                let functions = math_functions();
                let bound = if self.choices.one_in(6) {
                    functions.len()
                } else {
                    functions.partition_point(|(name, _)| !is_easing(name))
                };
                let (name, arity) = self.choices.pick(&functions[..bound]);
                format!("math.{name}({})", self.arguments(arity, inner))
            }
            13 => format!("({} = {})", self.variable(), self.expr(inner)),
            14 => format!("({})", self.statement(inner)),
            15 => format!(
                "q.{}({})",
                self.choices
                    .pick(&["all", "any", "in_range", "approx_eq", "count"]),
                self.arguments(3, inner / 2)
            ),
            16 => match self.choices.below(2) {
                0 => format!("array.skins[{}]", self.expr(inner)),
                _ => format!(
                    "math.die_roll{}({}, {})",
                    self.choices.pick(&["", "_integer"]),
                    self.count(),
                    self.arguments(2, inner)
                ),
            },
            17 | 18 => {
                let (name, member) = (
                    self.choices
                        .pick(&["q.echo", "q.make", "q.log", "math.twice"]),
                    self.choices.pick(&["", "", ".x"]),
                );
                let count = 1 + self.choices.below(2);
                format!("{name}({}){member}", self.arguments(count, inner))
            }
            19 => format!(
                "{}[{}]{}",
                self.list(inner),
                self.expr(inner),
                self.choices.pick(&["", "", ".x"])
            ),
            20 => format!(
                "({}->{})",
                self.choices.pick(&["c.other", "v.a", "q.make(2)"]),
                self.choices.pick(&["v.a", "v.p.x", "q.x", "q.at(t.a)"])
            ),
            _ => self.block(inner),
        }
    }
}
