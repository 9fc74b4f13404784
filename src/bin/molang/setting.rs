//! The `NAME=VALUE` of `--set`.

use std::str::FromStr;

use molang_jit::{Context, Value};

use crate::failure::Failure;

/// As deep as a context takes arrays.
const DEEPEST: usize = 32;

#[derive(Clone)]
pub struct Setting {
    pub name: String,
    pub value: Value,
}

impl Setting {
    pub fn apply(&self, context: &mut Context) -> Result<(), Failure> {
        context
            .set_value(&self.name, self.value.clone())
            .map_err(|error| Failure::unsettable(&self.name, &error))
    }
}

impl FromStr for Setting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, mut rest) = split(text).ok_or("expected NAME=VALUE")?;
        let value: Value = value(&mut rest, DEEPEST)?;
        match rest.trim() {
            "" => Ok(Self {
                name: name.trim().to_owned(),
                value,
            }),
            extra => Err(format!("unexpected {extra:?} after the value")),
        }
    }
}

/// What stands before and after the `=`. A name's arguments may hold one in quotes.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let mut is_quoted = false;
    text.split_once(|character: char| {
        is_quoted ^= character == '\'';
        character == '=' && !is_quoted
    })
}

/// Takes `token` off the front of `rest`, if it is there.
fn take(rest: &mut &str, token: char) -> bool {
    rest.trim_start()
        .strip_prefix(token)
        .map(|after| *rest = after)
        .is_some()
}

fn value(rest: &mut &str, depth: usize) -> Result<Value, String> {
    if take(rest, '[') {
        return array(
            rest,
            depth
                .checked_sub(1)
                .ok_or(format!("arrays nest at most {DEEPEST} deep"))?,
        );
    }
    if let Some(quote) = ['\'', '"'].into_iter().find(|&quote| take(rest, quote)) {
        let text: &str;
        (text, *rest) = rest
            .split_once(quote)
            .ok_or("the string has no closing quote")?;
        return Ok(Value::from(text));
    }
    let word: &str;
    (word, *rest) = rest.split_at(rest.find([',', ']']).unwrap_or(rest.len()));
    let word: String = word.trim().to_ascii_lowercase();
    let number: Option<f32> = word
        .parse()
        .or_else(|_| word.strip_suffix('f').unwrap_or(&word).parse())
        .ok();
    match (word.split_once('.'), word.parse::<bool>(), number) {
        (Some(("geometry" | "material" | "texture", name)), ..) if name.split('.').all(is_word) => {
            Ok(Value::resource(&word))
        }
        (_, Ok(truth), _) => Ok(Value::from(truth)),
        (.., Some(number)) => Ok(Value::from(number)),
        _ => Err(format!(
            "expected a number, a 'quoted string', a resource or an [array], found {word:?}"
        )),
    }
}

fn is_word(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn array(rest: &mut &str, depth: usize) -> Result<Value, String> {
    let mut elements: Vec<Value> = Vec::new();
    while !take(rest, ']') {
        if !elements.is_empty() && !take(rest, ',') {
            return Err("expected `,` or `]` in the array".to_owned());
        }
        elements.push(value(rest, depth)?);
    }
    Ok(Value::array(elements))
}
