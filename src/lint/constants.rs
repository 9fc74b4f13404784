//! The values of expressions that are constant as written.

use foldhash::HashMap;

use crate::base::dialect::Rules;
use crate::math::Function;
use crate::syntax::tree::{Binary, Expr, Kind, Name, Span, Unary};

/// Covers literals, and arithmetic and math on them. Each is computed once, so that asking about
/// every level of a deep tree stays linear.
pub(super) struct Constants {
    rules: Rules,
    /// No two expressions have the same span.
    values: HashMap<Span, f32>,
}

impl Constants {
    /// `exprs` lists each expression before those inside it.
    pub fn new(exprs: &[&Expr<'_>], rules: Rules) -> Self {
        let mut constants: Self = Self {
            rules,
            values: HashMap::default(),
        };
        for expr in exprs.iter().rev() {
            if let Some(value) = constants.compute(expr) {
                constants.values.insert(expr.span.clone(), value);
            }
        }
        constants
    }

    pub fn value(&self, expr: &Expr<'_>) -> Option<f32> {
        match expr.without_parentheses() {
            Expr {
                kind: Kind::Number(value),
                ..
            } => Some(*value),
            Expr { span, .. } => self.values.get(span).copied(),
        }
    }

    /// Whether a division by `divisor` gives 0.
    pub fn divides_as_zero(&self, divisor: f32) -> bool {
        divisor == 0.0 || (self.rules.tiny_divisor_is_zero && divisor.abs() < f32::EPSILON)
    }

    fn compute(&self, expr: &Expr<'_>) -> Option<f32> {
        match &expr.kind {
            Kind::Unary(Unary::Negate, operand) => Some(0.0 - self.value(operand)?),
            Kind::Unary(Unary::Not, operand) => Some(f32::from(self.value(operand)? == 0.0)),
            Kind::Chain(first, rest) => rest
                .iter()
                .try_fold(self.value(first)?, |left, (binary, right)| {
                    self.arithmetic(left, *binary, self.value(right)?)
                }),
            Kind::Name(name) => self.math(name, &[]),
            Kind::Call(name, arguments) => self.math(name, arguments),
            _ => None,
        }
    }

    fn arithmetic(&self, left: f32, binary: Binary, right: f32) -> Option<f32> {
        Some(binary.arithmetic(&self.rules)?.apply([left, right, left]))
    }

    fn math(&self, name: &Name, arguments: &[Expr<'_>]) -> Option<f32> {
        let function: Function = Function::find(name.text.strip_prefix("math.")?)?;
        let values: Vec<f32> = arguments
            .iter()
            .map(|argument| self.value(argument))
            .collect::<Option<_>>()?;
        function.constant(&values, &self.rules)
    }
}
