//! Has an instruction read a column from memory itself, where nothing else wants that value.

use foldhash::HashSet;

use crate::backend::x86::inst::{Constraint, MachineInst, Opcode, Virtual};
use crate::vector::lir::Address;

/// The code must be that of a loop without a mask.
pub(super) fn fold_loads(code: &mut [MachineInst]) {
    let mut uses = vec![0_u32; code.len()];
    for &operand in code.iter().flat_map(MachineInst::operands) {
        uses[operand as usize] += 1;
    }
    let mut overwritten: HashSet<Address> = HashSet::default();
    for index in 0..code.len() {
        let inst = code[index];
        let foldable = |value: Virtual| match code[value as usize].opcode {
            Opcode::Load(address)
                if uses[value as usize] == 1 && !overwritten.contains(&address) =>
            {
                Some(address)
            }
            _ => None,
        };
        let (other, last) = match (inst.opcode, inst.operands()) {
            (Opcode::Store(address), _) => {
                overwritten.insert(address);
                continue;
            }
            (Opcode::Compute(_, Constraint::Commutative, ..), &[a, b]) if foldable(b).is_none() => {
                (b, a)
            }
            (
                Opcode::Compute(
                    _,
                    Constraint::Commutative | Constraint::Ordered | Constraint::ToMask,
                    ..,
                ),
                &[a, b],
            ) => (a, b),
            _ => continue,
        };
        if let Some(address) = foldable(last) {
            code[last as usize].opcode = Opcode::Folded(address);
            code[index] = MachineInst::new(inst.opcode, &[other, last]);
        }
    }
}
