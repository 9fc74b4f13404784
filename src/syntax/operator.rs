//! How operators are spelled and how tightly they bind.

use super::tree::{Binary, Unary};
use crate::base::dialect::Rules;

/// A precedence level. A higher one binds tighter.
pub(super) type Level = u8;

/// What follows `return` or `?` runs on as far as it can.
pub(super) const OPEN_ENDED: Level = 0;
pub(super) const ASSIGNMENT: Level = 1;
pub(super) const CONDITIONAL: Level = 3;
pub(super) const ARROW: Level = 17;

impl Unary {
    pub(crate) fn symbol(self) -> &'static str {
        match self {
            Self::Negate => "-",
            Self::Not => "!",
        }
    }

    pub(super) fn level(rules: &Rules) -> Level {
        if rules.unary_binds_tighter {
            ARROW + 1
        } else {
            ARROW - 1
        }
    }
}

impl Binary {
    const ALL: [Self; 13] = [
        Self::Multiply,
        Self::Divide,
        Self::Add,
        Self::Subtract,
        Self::Less,
        Self::LessOrEqual,
        Self::Greater,
        Self::GreaterOrEqual,
        Self::Equal,
        Self::NotEqual,
        Self::And,
        Self::Or,
        Self::Coalesce,
    ];

    pub(super) fn from_symbol(symbol: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|operator| operator.symbol() == symbol)
    }

    pub(crate) fn symbol(self) -> &'static str {
        match self {
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::And => "&&",
            Self::Or => "||",
            Self::Coalesce => "??",
        }
    }

    pub(super) fn level(self, rules: &Rules) -> Level {
        let (level, old_level): (Level, Level) = match self {
            Self::Divide if rules.division_binds_tighter => return 15,
            Self::Multiply | Self::Divide => return 14,
            Self::Add | Self::Subtract => return 13,
            Self::Less => (8, 12),
            Self::Equal => (7, 11),
            Self::GreaterOrEqual => (8, 10),
            Self::Greater => (8, 9),
            Self::LessOrEqual => (8, 8),
            Self::NotEqual => (7, 7),
            Self::And => (6, 5),
            Self::Or => (5, 6),
            Self::Coalesce if rules.coalesce_binds_tighter => return CONDITIONAL + 1,
            Self::Coalesce => return CONDITIONAL - 1,
        };
        if rules.logic_has_old_levels {
            old_level
        } else {
            level
        }
    }
}
