//! Dialects and engine versions, and the rules that follow from them.

use std::fmt;
use std::str::FromStr;

use crate::base::diagnostic::quoted;
use crate::base::error::{Error, ErrorKind};

/// Which reading of Molang to follow where its implementations disagree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// The documents where they agree, and the game where they do not.
    #[default]
    Standard,
    /// What the game was measured to do, even against its own documents: `/` binds tighter than
    /// `*`, a divisor smaller than 2<sup>-23</sup> counts as 0, and `math.sign(0)` is 1.
    Bedrock,
    /// For content written for the mochafloats library: `??` binds tighter than `? :`, `-` and `!`
    /// tighter than `->`, `'a' == 0` holds, and statements are worth the last one's value.
    Mochafloats,
}

impl Dialect {
    const ALL: [Self; 3] = [Self::Standard, Self::Bedrock, Self::Mochafloats];

    fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::Bedrock => "bedrock",
            Self::Mochafloats => "mochafloats",
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Dialect {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::ALL
            .into_iter()
            .find(|dialect| dialect.name().eq_ignore_ascii_case(text))
            .ok_or_else(|| {
                Error::new(ErrorKind::Usage, format!("{} is no dialect", quoted(text)))
                    .help("the dialects are `standard`, `bedrock` and `mochafloats`")
            })
    }
}

/// A pack's `min_engine_version`, which keeps the game's old rules alive for old packs.
///
/// | Before | Rule |
/// |---|---|
/// | 1.18.10 | Conditionals group from the left |
/// | 1.18.20 | Each comparison has a precedence of its own, and `&&` binds loosest |
/// | 1.19.60 | A divisor that is not constant loses its sign |
///
/// It is written `1.20.50`, `1.20` or `newest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EngineVersion {
    major: u32,
    minor: u32,
    patch: u32,
}

impl EngineVersion {
    /// Later than every release. This is the default.
    pub const NEWEST: Self = Self::new(u32::MAX, u32::MAX, u32::MAX);

    /// The version that a manifest writes as `[major, minor, patch]`.
    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self {
            major,
            minor,
            patch,
        }
    }
}

impl Default for EngineVersion {
    fn default() -> Self {
        Self::NEWEST
    }
}

impl fmt::Display for EngineVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::NEWEST {
            return f.pad("newest");
        }
        f.pad(&format!("{}.{}.{}", self.major, self.minor, self.patch))
    }
}

impl FromStr for EngineVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.eq_ignore_ascii_case("newest") {
            return Ok(Self::NEWEST);
        }
        let parts: Option<Vec<u32>> = text.split('.').map(|part| part.parse().ok()).collect();
        match parts.as_deref() {
            Some(&[major, minor]) => Ok(Self::new(major, minor, 0)),
            Some(&[major, minor, patch]) => Ok(Self::new(major, minor, patch)),
            _ => {
                let message = format!("{} is no engine version", quoted(text));
                Err(Error::new(ErrorKind::Usage, message)
                    .help("write it as `1.20.50`, `1.20` or `newest`"))
            }
        }
    }
}

/// All that a dialect and an engine version decide. No later stage asks which they were.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rules {
    /// `a * b / c` is `a * (b / c)`.
    pub division_binds_tighter: bool,
    /// `a ?? b ? c : d` is `(a ?? b) ? c : d`.
    pub coalesce_binds_tighter: bool,
    /// `-a->b` is `(-a)->b`.
    pub unary_binds_tighter: bool,
    /// `a ? b : c ? d : e` is `(a ? b : c) ? d : e`.
    pub conditionals_group_left: bool,
    /// Each comparison has a level of its own, and `||` binds tighter than `&&`.
    pub logic_has_old_levels: bool,
    /// A division gives 0 when the divisor's magnitude is below 2^-23.
    pub tiny_divisor_is_zero: bool,
    /// `math.sign(0)` is 1.
    pub sign_of_zero_is_one: bool,
    /// `'a' == 0` holds.
    pub kinds_compare_as_numbers: bool,
    /// Statements with no `return` are worth the last one's value.
    pub last_statement_is_result: bool,
    /// A divisor loses its sign unless it is constant as written.
    pub divisor_loses_sign: bool,
}

impl Rules {
    pub fn new(dialect: Dialect, version: EngineVersion) -> Self {
        let bedrock = dialect == Dialect::Bedrock;
        let mochafloats = dialect == Dialect::Mochafloats;
        Self {
            division_binds_tighter: bedrock,
            coalesce_binds_tighter: mochafloats,
            unary_binds_tighter: mochafloats,
            conditionals_group_left: version < EngineVersion::new(1, 18, 10),
            logic_has_old_levels: version < EngineVersion::new(1, 18, 20),
            tiny_divisor_is_zero: bedrock,
            sign_of_zero_is_one: bedrock,
            kinds_compare_as_numbers: mochafloats,
            last_statement_is_result: mochafloats,
            divisor_loses_sign: version < EngineVersion::new(1, 19, 60),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dialects_and_versions_read_back_as_they_print() {
        for dialect in Dialect::ALL {
            assert_eq!(dialect.to_string().parse::<Dialect>().unwrap(), dialect);
        }
        for text in ["1.20.50", "newest"] {
            assert_eq!(text.parse::<EngineVersion>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_version_has_two_or_three_numbers() {
        assert_eq!("1.20".parse().ok(), Some(EngineVersion::new(1, 20, 0)));
        for text in ["", "1", "1.", "1.2.3.4", "1.x", "-1.2"] {
            let error = text.parse::<EngineVersion>().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Usage);
        }
    }
}
