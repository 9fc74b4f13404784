//! Plays an input on two back ends, which must show the host the same.

use libfuzzer_sys::Corpus;
use molang_jit::pack::Problem;
use molang_jit::play::{Library, Limits};
use molang_jit::{Backend, Options, Value};

use crate::memory::within_bounds;
use crate::{Calls, Input};

const MAX_CALLS: usize = 256;

/// All that a host has seen.
#[derive(Default)]
pub struct Record {
    numbers: Vec<u32>,
    texts: Vec<String>,
    /// Back ends may differ in the work that they count, and so in where a limit stops them.
    pub is_limited: bool,
}

impl Record {
    #[track_caller]
    pub fn numbers(&mut self, numbers: &[f32]) {
        assert!(numbers.iter().all(|it| it.is_finite()), "{numbers:?}");
        self.numbers.extend(numbers.iter().map(|it| it.to_bits()));
    }

    pub fn text(&mut self, text: impl Into<String>) {
        self.texts.push(text.into());
    }

    pub fn problems(&mut self, problems: Vec<Problem>) {
        for problem in problems {
            assert!(problem.line() > 0 && !problem.render(false).contains('\u{1b}'));
            self.is_limited |= matches!(problem.diagnostic().code(), "limit" | "budget");
        }
    }

    #[track_caller]
    pub fn assert_same(&self, other: &Self) {
        let texts = self.texts.iter().zip(&other.texts);
        texts.for_each(|(a, b)| assert_eq!(a, b));
        for (index, (&a, &b)) in self.numbers.iter().zip(&other.numbers).enumerate() {
            let [x, y] = [a, b].map(f32::from_bits);
            assert!(a == b, "number {index} is {x:?} or {y:?}");
        }
        let lengths = |it: &Self| (it.numbers.len(), it.texts.len());
        assert_eq!(lengths(self), lengths(other));
    }
}

/// `play` gets the input's library, and another with a file fewer.
pub fn play_twice(bytes: &[u8], play: fn(&[Library; 2], Calls<'_>) -> Record) -> Corpus {
    let Some(input) = Input::read(bytes).filter(|it| it.calls.len() <= MAX_CALLS) else {
        return Corpus::Reject;
    };
    let mut calls = Calls(&input.calls);
    let mut changed = input.clone();
    if let Some(path) = calls.pick(&Vec::from_iter(input.files.keys())) {
        changed.files.shift_remove(path);
    }
    let stacks = [input.stack(), changed.stack()];

    let kernels = Options::new().backend(Backend::Interpreter);
    let usual = molang_jit::Limits::new().work(20_000);
    // Loops of 128 bits are left to `back_ends`, since Cranelift would take most of the time here.
    let other = match calls.byte() % 4 {
        0 => (kernels.optimise(false), usual.clone()),
        1 => (kernels, usual.clone().native_instructions(0)),
        _ => (kernels, usual.clone()),
    };
    // Small enough that no input takes long.
    let limits = (Limits::new().instructions(30_000).entity_work(500))
        .emitters(100)
        .particles(500)
        .particle_work(1 << 20);
    let [first, second] = [(Options::new(), usual), other].map(|(options, molang_limits)| {
        let builder = (Library::builder().options(options))
            .limits(limits.clone())
            .molang_limits(molang_limits)
            .function("query.echo", |_, arguments: &[Value]| {
                arguments.first().cloned().unwrap_or(Value::Missing)
            });
        let build = |stack| builder.clone().build(stack).unwrap();
        within_bounds(|| play(&stacks.clone().map(build), Calls(calls.0)))
    });
    if !first.is_limited && !second.is_limited {
        first.assert_same(&second);
    }
    Corpus::Keep
}
