//! Error recovery: takes a faulty statement out of a script, so that the rest can be checked.

use std::ops::Range;

/// Puts `0` in the place of the statement around `fault`, and spaces so that nothing moves. Gives
/// what it replaced, unless there was nothing to take out.
///
/// The target of an assignment stays, so that later statements may read it.
pub(super) fn blank_statement(source: &mut String, fault: usize) -> Option<Range<usize>> {
    let Range { mut start, end } = statement(source, fault);
    let is_in_name =
        |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.') || c.is_whitespace();
    let rest = source[start..end].trim_start_matches(is_in_name);
    let value = end - rest.len() + "=".len();
    if rest.starts_with('=') && !rest.starts_with("==") && value <= fault && value < end {
        start = value;
    }
    let blank = "0".to_owned() + &" ".repeat((end - start).checked_sub(1)?);
    if source[start..end] == blank {
        return None;
    }
    source.replace_range(start..end, &blank);
    Some(start..end)
}

/// The innermost statement that holds `fault`, with any blocks in it.
fn statement(source: &str, fault: usize) -> Range<usize> {
    let mut marks = marks(source).peekable();
    // Where the statement starts in each open block.
    let (mut start, mut outer) = (0, Vec::new());
    while let Some((at, mark)) = marks.next_if(|&(at, _)| at < fault) {
        match mark {
            b'{' => outer.push(std::mem::replace(&mut start, at + 1)),
            b'}' => start = outer.pop().unwrap_or(at + 1),
            _ => start = at + 1,
        }
    }
    let mut open = Vec::new();
    for (at, mark) in marks {
        match mark {
            b'{' => open.push(at),
            b'}' if open.pop().is_some() => {}
            // A brace that closes nothing goes too.
            b'}' => return start..at + usize::from(outer.is_empty()),
            _ if open.is_empty() => return start..at,
            _ => {}
        }
    }
    // Of a block that is never closed, only the brace and what leads to it go, with its first statement.
    let after_brace = open
        .first()
        .and_then(|&brace| Some(brace + source[brace..].find(';')?));
    start..after_brace.unwrap_or(source.len())
}

/// Each `;`, `{` and `}` that is not in a string. A quote that its line never closes starts none.
fn marks(source: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut string_end = 0;
    source.bytes().enumerate().filter(move |&(at, byte)| {
        if byte == b'\'' && at >= string_end {
            let rest = &source[at + 1..];
            let end = rest
                .find(['\'', '\n'])
                .filter(|&end| rest[end..].starts_with('\''));
            string_end = end.map_or(0, |end| at + end + 2);
        }
        at >= string_end && matches!(byte, b';' | b'{' | b'}')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_statement_at_the_fault_goes() {
        for (source, fault, recovered) in [
            ("1; v.a = 1 +; 2;", ";", "1; v.a =0   ; 2;"),
            ("1; q.a = 1; 2;", "q", "1;0       ; 2;"),
            ("1 ? { é %; 2; }; 3;", "%", "1 ? {0    ; 2; }; 3;"),
            ("1 % { 1; } ';'; 3;", "%", "0             ; 3;"),
            ("1 ? { 1; } %; 3;", "%", "0           ; 3;"),
            ("1; }; 3;", "}", "1;0 ; 3;"),
            ("1 ? { 2; 3;", "{", "0      ; 3;"),
            ("1 'a;\n'b';", "'", "0   ;\n'b';"),
        ] {
            let mut text = source.to_owned();
            blank_statement(&mut text, 2 + source[2..].find(fault).unwrap());
            assert_eq!(text, recovered);
        }
    }
}
