//! The work budget: what each instruction costs, and whether a function must count at all.

use super::{Function, Inst, Reg};
use crate::math::Op;
use crate::value::size::text_size;

/// Roughly the instruction's time, in cheap instructions.
fn weight(function: &Function, inst: Inst) -> u32 {
    match inst {
        Inst::Apply(op, _) => operation_weight(op),
        Inst::Call(site) => {
            // The host is handed the name and may parse it, and each member is looked up.
            let site = &function.sites[site as usize];
            let members = site.members.iter().map(|member| 8 + text_size(member));
            let fixed = 32 + 4 * site.arguments.len() + site.name.len() / 4;
            u32::try_from(fixed + members.sum::<usize>()).unwrap_or(u32::MAX)
        }
        Inst::Member(..) | Inst::Index(..) => 8,
        Inst::Lookup(..) => 2,
        _ => 1,
    }
}

/// Some CPUs take many times longer over a product, a quotient or a root of a denormal, and a source
/// chooses its operands. So each is weighed at its worst.
fn operation_weight(op: Op) -> u32 {
    use Op::*;
    match op {
        Add | Subtract | RawAdd | RawSubtract | Negate | Sanitise | Less | LessOrEqual | Equal
        | And | Or | Not | Select | NonZero | ZeroOrOne | AsNumber | Truthy | Present
        | ZeroIfMissing | SameCell | CellsEqual | CellsLooselyEqual | Canonicalise
        | CanonicaliseNumber | SignOrOne | Passes | Dice | Mix | Increment | Unit | Abs | Ceil
        | Clamp | CopySign | Floor | Max | Min | Round | Sign | Trunc => 1,
        Multiply | RawMultiply | Divide | RawDivide | DivideUnlessTiny | ApproximatelyEqual
        | Sqrt | ToDegrees | ToRadians | Lerp | InverseLerp | HermiteBlend => 4,
        Between | IntegerBetween => 8,
        _ => 12,
    }
}

/// The function's body or a loop's.
struct Body {
    /// The index of its first instruction, which is a `Charge` until the function is metered.
    start: usize,
    /// The work of one pass, without nested loops.
    own: u32,
    /// The work of one pass, with nested loops at their worst.
    worst: u64,
    /// The part of that which goes on calls for one row at a time.
    calls: u64,
    passes: u32,
}

impl Body {
    fn new(start: usize, passes: u32) -> Self {
        Self {
            start,
            own: 0,
            worst: 0,
            calls: 0,
            passes,
        }
    }

    fn add(&mut self, weight: u32) {
        self.own = self.own.saturating_add(weight);
        self.worst = self.worst.saturating_add(weight.into());
    }
}

/// Sets each `Charge` of a generic function to the weight of the body that it starts, and notes the
/// function's worst case. If that fits `budget` and every evaluation is charged just that, unmarks
/// them all in `keep`.
pub(super) fn meter(function: &mut Function, budget: usize, keep: &mut [bool]) {
    let (mut bodies, mut outer) = (Vec::new(), Vec::new());
    let mut current = Body::new(0, 1);
    let mut in_loops: u32 = 0;
    let kept = (function.insts.iter().enumerate()).filter(|&(index, _)| keep[index]);
    for (index, &inst) in kept {
        let weight = weight(function, inst);
        current.add(weight);
        if matches!(inst, Inst::Call(site) if !function.sites[site as usize].takes_blocks()) {
            current.calls = current.calls.saturating_add(weight.into());
        }
        in_loops += u32::from(!outer.is_empty());
        if let Inst::Loop { most, .. } = inst {
            outer.push(std::mem::replace(&mut current, Body::new(index + 1, most)));
        } else if let Inst::EndLoop { .. } = inst
            && let Some(enclosing) = outer.pop()
        {
            let inner = std::mem::replace(&mut current, enclosing);
            let passes = inner.worst.saturating_mul(inner.passes.into());
            current.worst = current.worst.saturating_add(passes);
            let calls = inner.calls.saturating_mul(inner.passes.into());
            current.calls = current.calls.saturating_add(calls);
            bodies.push(inner);
        }
    }
    // The interpreter sets up a register for every instruction, even in a loop that makes no pass.
    current.add(in_loops);
    function.entry_work = current.own as usize;
    function.worst_case = current.worst;
    function.worst_calls = current.calls;
    function.fits_budget = current.worst <= budget as u64;
    function.is_counted = !function.fits_budget || passes_may_vary(function, keep);

    bodies.push(current);
    for Body { start, own, .. } in bodies {
        function.insts[start] = Inst::Charge(own);
        keep[start] = function.is_counted;
    }
}

/// Whether any loop has a count that is computed, or can be skipped or left.
fn passes_may_vary(function: &Function, keep: &[bool]) -> bool {
    let is_constant = |reg: Reg| matches!(function.insts[reg.index()], Inst::Const(_));
    let mut detours = 0;
    let mut kept = function.insts.iter().zip(keep).filter(|&(_, &keep)| keep);
    kept.any(|(inst, _)| {
        match *inst {
            Inst::If { .. } | Inst::Block { .. } => detours += 1,
            Inst::EndIf { .. } | Inst::EndBlock => detours -= 1,
            Inst::Loop { passes, .. } => {
                let is_literal = match function.insts[passes.index()] {
                    Inst::Apply(Op::Passes | Op::Dice, [count, ..]) => is_constant(count),
                    _ => is_constant(passes),
                };
                return detours > 0 || !is_literal;
            }
            _ => {}
        }
        false
    })
}
