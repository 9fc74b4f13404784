//! A pack's text on its way to a terminal.

/// The text with everything escaped that could steer a terminal, break a line or hide what follows.
///
/// [`Value`](crate::Value)s and [`Diagnostic`](crate::Diagnostic)s print this way by themselves.
/// Use it for other text from a pack, such as a file's name.
///
/// ```
/// assert_eq!(molang_jit::printable("é\n\u{1b}[2J\u{200f}"), r"é\n\u{1b}[2J\u{200f}");
/// ```
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match is_printable(character) {
            true => shown.push(character),
            false => shown.extend(character.escape_default()),
        }
    }
    shown
}

/// False for control characters, and for marks that reorder text, break lines or have no width.
pub(super) fn is_printable(character: char) -> bool {
    let is_mark = matches!(
        character,
        '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}'
    );
    !is_mark && !character.is_control()
}
