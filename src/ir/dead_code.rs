//! Removes from a specialised function whatever no result, effect or jump depends on.

use super::{CallSite, Function, Inst, Place, Reg};

/// The function must be linked.
pub(super) fn remove(function: &mut Function) {
    let len = function.insts.len();
    let mut pending = Vec::new();
    let mut writes = vec![Vec::new(); function.locals as usize];
    // The `If` or `Loop` that decides whether each instruction runs.
    let mut control = Vec::with_capacity(len);
    let mut open = Vec::new();
    for (index, inst) in function.insts.iter().enumerate() {
        control.push(open.last().copied());
        match *inst {
            Inst::If { .. } | Inst::Loop { .. } => open.push(index),
            Inst::EndIf { .. } | Inst::EndLoop { .. } => drop(open.pop()),
            Inst::Write(Place::Local(local), _) => writes[local as usize].push(index),
            Inst::Write(..)
            | Inst::Output(..)
            | Inst::Return(_)
            | Inst::Charge(_)
            | Inst::Exit { .. } => pending.push(index),
            Inst::Call(site) if !can_be_dropped(&function.sites[site as usize]) => {
                pending.push(index)
            }
            _ => {}
        }
    }

    // A live `Else` or `EndIf` means that its value is used.
    let mut live = vec![false; len];
    while let Some(index) = pending.pop() {
        if std::mem::replace(&mut live[index], true) {
            continue;
        }
        pending.extend(control[index]);
        function.for_each_operand(index, |reg: Reg| pending.push(reg.index()));
        match (
            function.insts[index],
            control[index].map(|opener| function.insts[opener]),
        ) {
            (Inst::Read(Place::Local(local)), _) => pending.append(&mut writes[local as usize]),
            (Inst::EndIf { .. }, Some(Inst::If { otherwise, .. })) => {
                pending.push(otherwise as usize)
            }
            _ => {}
        }
    }

    // A live `If`, `Block` or `Loop` keeps its `Else` and its end, but not their unused values.
    for index in 0..len {
        if let Inst::If {
            otherwise: next, ..
        }
        | Inst::Else { end: next, .. }
        | Inst::Block { end: next }
        | Inst::Loop { end: next, .. } = function.insts[index]
            && live[index]
            && !std::mem::replace(&mut live[next as usize], true)
            && let Inst::Else { value, .. } | Inst::EndIf { value } =
                &mut function.insts[next as usize]
        {
            *value = None;
        }
    }
    function.retain(&live);
    renumber_locals(function);
    renumber_sites(function);
}

/// A result that fits no cell costs work, used or not, and all back ends must agree on that.
fn can_be_dropped(site: &CallSite) -> bool {
    site.is_repeatable() && site.as_number
}

/// Drops the sites whose one call has been removed.
fn renumber_sites(function: &mut Function) {
    let mut sites = std::mem::take(&mut function.sites).into_iter().enumerate();
    for inst in &mut function.insts {
        if let Inst::Call(site) = inst {
            let own = sites.find(|&(index, _)| index == *site as usize);
            *site = function.sites.len() as u32;
            function.sites.extend(own.map(|(_, own)| own));
        }
    }
}

/// Most locals are gone by now, and the interpreter should not have to make room for them.
fn renumber_locals(function: &mut Function) {
    let mut numbers = vec![None; function.locals as usize];
    function.locals = 0;
    for inst in &mut function.insts {
        if let Inst::Read(Place::Local(local)) | Inst::Write(Place::Local(local), _) = inst {
            *local = *numbers[*local as usize].get_or_insert_with(|| {
                function.locals += 1;
                function.locals - 1
            });
        }
    }
}
