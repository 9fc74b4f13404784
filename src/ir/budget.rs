//! The work budget: what each instruction costs, and whether a function must count at all.

use super::{CallSite, Function, Inst};
use crate::math::Op;
use crate::value::text_size;

/// The work of handling one member or element of a struct or array.
pub(crate) const WORK_PER_VALUE: usize = 32;

/// Roughly the instruction's time, in cheap instructions.
pub(super) fn weight(function: &Function, inst: Inst) -> u32 {
    match inst {
        Inst::Apply(Op::Mod | Op::MinAngle | Op::LerpRotate, _) => 8,
        Inst::Apply(op, _) if op.is_linked() => 4,
        Inst::Call(site) => {
            // The host is handed the name and may parse it, and each member is looked up.
            let site: &CallSite = &function.sites[site as usize];
            let members: usize = site
                .members
                .iter()
                .map(|member| 8 + text_size(member))
                .sum();
            u32::try_from(32 + 4 * site.arguments.len() + site.name.len() / 4 + members)
                .unwrap_or(u32::MAX)
        }
        Inst::Lookup(..) => 2,
        Inst::Member(..) | Inst::Index(..) => 8,
        _ => 1,
    }
}

/// The function's body or a loop's, which starts with a `Charge`.
struct Body {
    charge: usize,
    /// Of one pass, without nested loops.
    own: u32,
    /// Of one pass, with nested loops at their worst.
    worst: u64,
    passes: u32,
}

/// Sets each `Charge` of a general function to the weight of the body that it starts. If the
/// worst case fits `budget`, unmarks them all in `keep` instead.
pub(super) fn meter(function: &mut Function, budget: usize, keep: &mut [bool]) {
    let body = |charge: usize, passes: u32| Body {
        charge,
        own: 0,
        worst: 0,
        passes,
    };
    let mut charges: Vec<Body> = Vec::new();
    let mut outer: Vec<Body> = Vec::new();
    let mut current: Body = body(0, 1);
    for (index, &inst) in function
        .insts
        .iter()
        .enumerate()
        .filter(|&(index, _)| keep[index])
    {
        let weight: u32 = weight(function, inst);
        current.own = current.own.saturating_add(weight);
        current.worst = current.worst.saturating_add(weight.into());
        if let Inst::Loop { most, .. } = inst {
            outer.push(std::mem::replace(&mut current, body(index + 1, most)));
        } else if let Inst::EndLoop { .. } = inst
            && let Some(enclosing) = outer.pop()
        {
            let inner: Body = std::mem::replace(&mut current, enclosing);
            current.worst = current
                .worst
                .saturating_add(inner.worst.saturating_mul(inner.passes.into()));
            charges.push(inner);
        }
    }
    let fits: bool = current.worst <= budget as u64;
    charges.push(current);
    for Body { charge, own, .. } in charges {
        function.insts[charge] = Inst::Charge(own);
        keep[charge] = !fits;
    }
}
