//! A fuzzer's bytes as a host's choices.

use molang_jit::Value;

pub(crate) const NUMBERS: [f32; 16] = [
    0.0, 1.0, -1.0, 0.5, 2.0, 3.0, 0.05, 90.0, 360.0, -720.5, 65536.0, 5e9, 2e19, 3e38, -3e38,
    1e-40,
];
const SECONDS: [f32; 8] = [0.05, 0.016, 0.1, 0.25, 1.0, 0.0, 7.3, 3e38];

/// Past its end, every choice is the first.
pub struct Calls<'a>(pub &'a [u8]);

impl Calls<'_> {
    /// Which call to make, as long as there are bytes.
    pub fn next_call(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn byte(&mut self) -> u8 {
        self.next_call().unwrap_or(0)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        let index = usize::from(self.byte()).checked_rem(choices.len())?;
        Some(choices[index].clone())
    }

    pub fn number(&mut self) -> f32 {
        match self.byte() {
            255 => f32::NAN,
            254 => f32::INFINITY,
            byte => NUMBERS[usize::from(byte) % NUMBERS.len()],
        }
    }

    pub fn vector(&mut self) -> [f32; 3] {
        [(); 3].map(|()| self.number())
    }

    pub fn seconds(&mut self) -> f32 {
        SECONDS[usize::from(self.byte()) % SECONDS.len()]
    }

    pub fn value(&mut self) -> Value {
        match self.byte() % 12 {
            0 => Value::Missing,
            1 => "main_hand".into(),
            2 => Value::resource("texture.default"),
            3 => Value::structure([("x", self.number()), ("r", self.number())]),
            _ => self.number().into(),
        }
    }
}
