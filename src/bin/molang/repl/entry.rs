//! Where one entry ends.

/// The text typed so far, and its open brackets.
#[derive(Default)]
pub struct Entry {
    pub text: String,
    depth: usize,
    is_quoted: bool,
}

impl Entry {
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        for character in text.chars() {
            match character {
                '\'' => self.is_quoted = !self.is_quoted,
                _ if self.is_quoted => {}
                '(' | '[' | '{' => self.depth += 1,
                ')' | ']' | '}' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
        }
    }

    /// Whether it goes on in the next line. An open string is far more often a slip than a long
    /// text, so that ends it, with an error.
    pub fn is_open(&self) -> bool {
        self.depth > 0 && !self.is_quoted
    }
}
