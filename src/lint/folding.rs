//! How the game simplifies arithmetic, followed far enough to see where that goes wrong.
//!
//! The game folds constant factors and constant terms into the operation under them, as a scale
//! and an offset, and merges the terms of a sum that it takes to be the same. The facts are those
//! that the bedrock-crustaceans/molangx project has published.

use std::hash::{BuildHasher, Hash};
use std::mem::discriminant;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::constants::Constants;
use super::subject::root;
use crate::syntax::children;
use crate::syntax::tree::{Binary, Expr, Kind, Span, Unary};

/// A longer sum is not followed, which keeps the work linear.
const MOST_TERMS: usize = 32;

#[derive(Clone, Copy)]
pub(super) enum Mistake {
    /// `(v.x == 1) + (v.x == 2)` becomes twice its first term.
    MergesUnlikeTerms,
    /// `(v.x + 1) - v.x` loses its 1 along with its `v.x`.
    DropsCancelledOffset,
    /// The constant that is left of a sum whose variables all cancel may be added twice.
    RepeatsOffset,
    /// `math.sign(v.x) + 1` becomes `math.sign(v.x) * 2`.
    ScalesSignsOffset,
    /// `a && ((b && c) - 1)` becomes `a && b && c`.
    DropsLogicsOffset,
}

#[derive(Default)]
pub(super) struct Folding<'a> {
    pub mistakes: Vec<(Span, Mistake)>,
    /// Maps each expression that only scales or offsets another to that other expression.
    pub cores: HashMap<Span, &'a Expr<'a>>,
    /// The elements of arrays that are given a scale or an offset.
    pub adjusted_elements: Vec<&'a Expr<'a>>,
}

/// Two hashes of an expression. It has none if it holds a query, a draw or an assignment, since
/// the game merges no such terms.
#[derive(Clone, Copy)]
struct Likeness {
    /// Of what the game compares, which leaves out some constant operands.
    seen: u64,
    exact: u64,
}

/// `core * scale + offset`
#[derive(Clone, Copy)]
struct Term<'a> {
    core: &'a Expr<'a>,
    likeness: Option<Likeness>,
    scale: f32,
    offset: f32,
}

/// With no terms it is a constant. With one, that term holds the offset.
#[derive(Default)]
struct Sum<'a> {
    terms: Vec<Term<'a>>,
    offset: f32,
}

impl<'a> Folding<'a> {
    /// `exprs` lists each expression before those inside it.
    pub fn new(exprs: &[&'a Expr<'a>], constants: &Constants) -> Self {
        let mut folding = Self::default();
        // In reverse, each expression finds its operands on top of the stack, with the first uppermost.
        let mut stack: Vec<Sum<'a>> = Vec::new();
        for &expr in exprs.iter().rev() {
            let first = stack.len() - children(expr).len();
            let operands = stack.drain(first..).rev().collect();
            let sum = match constants.value(expr) {
                Some(offset) => Sum::constant(offset),
                None => folding.fold(expr, operands),
            };
            if let [only] = sum.terms[..]
                && only.core.span != expr.span
            {
                folding.cores.insert(expr.span.clone(), only.core);
            }
            stack.push(sum);
        }
        stack.iter().for_each(|sum| folding.settle(sum));
        folding
    }

    fn fold(&mut self, expr: &'a Expr<'a>, mut operands: Vec<Sum<'a>>) -> Sum<'a> {
        match &expr.kind {
            Kind::Parentheses(_) => operands.remove(0),
            Kind::Unary(Unary::Negate, _) => operands.remove(0).times(-1.0),
            Kind::Chain(_, rest) if rest[0].0.is_arithmetic() => {
                let first = operands.remove(0);
                let steps = rest.iter().zip(operands);
                steps.fold(first, |left, ((binary, operand), right)| {
                    let span = expr.span.start..operand.span.end;
                    match (binary, left.terms.len(), right.terms.len()) {
                        (Binary::Multiply, 0, _) => right.times(left.offset),
                        (Binary::Multiply, _, 0) => left.times(right.offset),
                        (Binary::Divide, _, 0) => left.times(right.offset.recip()),
                        (Binary::Add, ..MOST_TERMS, _) => self.add(left, right, span),
                        (Binary::Subtract, ..MOST_TERMS, _) => {
                            self.add(left, right.times(-1.0), span)
                        }
                        _ => self.operation(expr, *binary as u8, &[left, right]),
                    }
                })
            }
            Kind::Chain(_, rest) => {
                let operators: Vec<u8> = rest.iter().map(|(binary, _)| *binary as u8).collect();
                for operand in &operands {
                    self.check_nested_logic(expr, rest[0].0, operand);
                }
                self.operation(expr, operators, &operands)
            }
            Kind::Name(name) | Kind::Call(name, _) => self.operation(expr, &name.text, &operands),
            Kind::Member(_, members) => self.operation(expr, members, &operands),
            Kind::String(text) => self.operation(expr, text, &operands),
            _ => self.operation(expr, (), &operands),
        }
    }

    fn add(&mut self, mut left: Sum<'a>, right: Sum<'a>, span: Span) -> Sum<'a> {
        left.offset += right.offset;
        if let ([first], [second]) = (&mut left.terms[..], &right.terms[..])
            && let (Some(one), Some(other)) = (first.likeness, second.likeness)
            && (one.seen, first.scale, first.offset) == (other.seen, second.scale, second.offset)
            && first.scale != 0.0
        {
            if one.exact != other.exact {
                self.mistakes.push((span, Mistake::MergesUnlikeTerms));
            }
            return left.times(2.0);
        }
        let had_terms = !left.terms.is_empty();
        for term in right.terms {
            let is_same = |other: &Term<'_>| {
                other.variable().is_some() && other.variable() == term.variable()
            };
            let Some(index) = left.terms.iter().take(MOST_TERMS).position(is_same) else {
                left.terms.push(term);
                continue;
            };
            left.terms[index].scale += term.scale;
            left.terms[index].offset += term.offset;
            if left.terms[index].scale == 0.0 && left.terms.remove(index).offset != 0.0 {
                self.mistakes
                    .push((span.clone(), Mistake::DropsCancelledOffset));
            }
        }
        match &mut left.terms[..] {
            [] if had_terms && left.offset != 0.0 => {
                self.mistakes.push((span, Mistake::RepeatsOffset))
            }
            [only] => only.offset += std::mem::take(&mut left.offset),
            _ => {}
        }
        left
    }

    /// An operation that no scale or offset passes through. `label` tells it from others of its kind.
    fn operation(&mut self, expr: &'a Expr<'a>, label: impl Hash, operands: &[Sum<'a>]) -> Sum<'a> {
        operands.iter().for_each(|operand| self.settle(operand));
        let own = hash((discriminant(&expr.kind), label));
        let mut likeness = can_merge(expr).then_some(Likeness {
            seen: own,
            exact: own,
        });
        // Constants are hashed apart from the other operands, so that `1 == v.x` is like `v.x == 1`.
        let mut hidden = 0_u64;
        for (index, operand) in operands.iter().enumerate() {
            match operand.likeness() {
                Some(one) if operand.is_literal() && hides_constant(expr, index) => {
                    hidden = hash((hidden, one.exact));
                }
                one => likeness = likeness.zip(one).map(|(all, one)| all.and(one, ())),
            }
        }
        if let Some(likeness) = &mut likeness {
            likeness.exact ^= hidden;
        }
        let term = Term {
            core: expr,
            likeness,
            scale: 1.0,
            offset: 0.0,
        };
        Sum {
            terms: vec![term],
            offset: 0.0,
        }
    }

    /// Looks for the game's faults in terms whose scales and offsets are final.
    fn settle(&mut self, sum: &Sum<'a>) {
        for term in &sum.terms {
            match &term.core.kind {
                Kind::Call(name, _) if name.text == "math.sign" && term.offset != 0.0 => {
                    let span = term.core.span.clone();
                    self.mistakes.push((span, Mistake::ScalesSignsOffset));
                }
                Kind::Index(..) if (term.scale, term.offset) != (1.0, 0.0) => {
                    self.adjusted_elements.push(term.core);
                }
                _ => {}
            }
        }
    }

    fn check_nested_logic(&mut self, outer: &Expr<'_>, binary: Binary, operand: &Sum<'a>) {
        if let (Binary::And | Binary::Or, [term]) = (binary, &operand.terms[..])
            && matches!(&term.core.kind, Kind::Chain(_, rest) if rest[0].0 == binary)
            && term.offset != 0.0
        {
            self.mistakes
                .push((outer.span.clone(), Mistake::DropsLogicsOffset));
        }
    }
}

impl Likeness {
    fn and(self, other: Self, label: impl Hash) -> Self {
        Self {
            seen: hash((self.seen, other.seen, &label)),
            exact: hash((self.exact, other.exact, &label)),
        }
    }
}

impl Sum<'_> {
    fn constant(offset: f32) -> Self {
        let terms = Vec::new();
        Self { terms, offset }
    }

    fn times(mut self, factor: f32) -> Self {
        // A division by 0 gives 0.
        let factor = if factor.is_finite() { factor } else { 0.0 };
        self.offset *= factor;
        for term in &mut self.terms {
            term.scale *= factor;
            term.offset *= factor;
        }
        self
    }

    fn is_literal(&self) -> bool {
        match self.terms[..] {
            [only] => matches!(only.core.kind, Kind::String(_)),
            _ => self.terms.is_empty(),
        }
    }

    fn likeness(&self) -> Option<Likeness> {
        // Adding 0 turns -0 into 0.
        let bits = |number: f32| (number + 0.0).to_bits();
        let own = hash(bits(self.offset));
        let start = Likeness {
            seen: own,
            exact: own,
        };
        self.terms.iter().try_fold(start, |all, term| {
            Some(all.and(term.likeness?, (bits(term.scale), bits(term.offset))))
        })
    }
}

impl Term<'_> {
    /// Only plain `variable.` names merge wherever they stand in a sum.
    fn variable(&self) -> Option<&str> {
        match &self.core.kind {
            Kind::Name(name) if name.namespace() == Some("variable") && root(name) == name.text => {
                Some(&name.text)
            }
            _ => None,
        }
    }
}

fn can_merge(expr: &Expr<'_>) -> bool {
    match &expr.kind {
        Kind::Name(name) | Kind::Call(name, _) => {
            name.namespace() != Some("query") && !name.text.starts_with("math.random")
        }
        kind => !matches!(kind, Kind::Assign(..)),
    }
}

/// Whether a constant operand at `index` is left out when the game compares two terms.
fn hides_constant(expr: &Expr<'_>, index: usize) -> bool {
    match &expr.kind {
        Kind::Chain(_, rest) => match rest[0].0 {
            Binary::Equal | Binary::NotEqual => true,
            Binary::Less | Binary::LessOrEqual | Binary::Greater | Binary::GreaterOrEqual => {
                index > 0
            }
            _ => false,
        },
        Kind::Call(name, _) => match name.text.as_str() {
            "math.min" | "math.max" => true,
            "math.pow" | "math.mod" => index > 0,
            _ => false,
        },
        _ => false,
    }
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
