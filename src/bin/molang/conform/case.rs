//! Reading case files.

use std::collections::BTreeMap;
use std::path::Path;

use molang_jit::{Dialect, EngineVersion, Error, Value};
use serde::Deserialize;

use crate::failure::Failure;
use crate::text;

/// One line of a case file.
#[derive(Deserialize)]
struct Line {
    expr: String,
    #[serde(default)]
    inputs: BTreeMap<String, serde_json::Value>,
    value: Option<f64>,
    tol: Option<f64>,
    error: Option<bool>,
    dialects: Option<Vec<String>>,
    engine: Option<String>,
}

pub struct Case {
    pub place: String,
    pub expr: String,
    pub inputs: Vec<(String, Value)>,
    /// The value and its tolerance, or `None` if compiling must fail.
    pub expected: Option<(f32, f64)>,
    pub dialects: Vec<Dialect>,
    pub version: EngineVersion,
}

pub fn read(path: &Path) -> Result<Vec<Case>, Failure> {
    let text: String = text::read(path)?.replace("\r\n", "\n").replace('\r', "\n");
    let case = |(line, number): (&str, usize)| -> Result<Case, Failure> {
        let place: String = format!("{}:{number}", path.display());
        Case::parse(line, &place)
            .map_err(|cause| Failure::Usage(format!("{place} is not a case: {cause}")))
    };
    let cases: Vec<Case> = text
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty())
        .map(case)
        .collect::<Result<_, _>>()?;
    match cases.is_empty() {
        true => Err(Failure::Usage(format!("{} has no cases", path.display()))),
        false => Ok(cases),
    }
}

pub fn message(error: Error) -> String {
    error.diagnostic().message().to_owned()
}

impl Case {
    fn parse(line: &str, place: &str) -> Result<Self, String> {
        let line: Line = serde_json::from_str(line)
            .map_err(|error| error.to_string().replace(" at line 1 ", " at "))?;
        let input = |(name, value): (String, serde_json::Value)| match value {
            serde_json::Value::String(text) => Ok((name, Value::from(text))),
            serde_json::Value::Bool(truth) => Ok((name, Value::from(truth))),
            _ if let Some(number) = value.as_f64() => Ok((name, Value::from(number as f32))),
            _ => Err(format!(
                "the input `{name}` is neither a number nor a string"
            )),
        };
        Ok(Self {
            place: place.to_owned(),
            expr: line.expr,
            inputs: line
                .inputs
                .into_iter()
                .map(input)
                .collect::<Result<_, _>>()?,
            expected: match (line.value, line.error) {
                _ if line.tol.is_some_and(|tol| tol < 0.0) => {
                    return Err("`tol` is negative".to_owned());
                }
                (Some(value), None | Some(false)) => Some((value as f32, line.tol.unwrap_or(0.0))),
                (None, Some(true)) => None,
                _ => return Err("it needs either `value` or `\"error\": true`".to_owned()),
            },
            dialects: match line.dialects {
                Some(names) if names.is_empty() => return Err("`dialects` is empty".to_owned()),
                Some(names) => names
                    .iter()
                    .map(|name| name.parse().map_err(message))
                    .collect::<Result<_, _>>()?,
                None => vec![Dialect::Standard, Dialect::Bedrock, Dialect::Mochafloats],
            },
            version: line.engine.map_or(Ok(EngineVersion::NEWEST), |version| {
                version.parse().map_err(message)
            })?,
        })
    }
}
