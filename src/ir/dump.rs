//! The IR as text, for people.

use std::fmt::{self, Write};

use super::{Function, Inst, Place, Reg};
use crate::base::text::printable;
use crate::math::Type;
use crate::state::Names;
use crate::value::cell::Cell;

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

fn list(regs: &[Reg]) -> String {
    regs.iter()
        .map(Reg::to_string)
        .collect::<Vec<String>>()
        .join(", ")
}

/// `RawAdd` as `raw_add`.
pub(crate) fn snake_case(name: &dyn fmt::Debug) -> String {
    let mut text = String::new();
    for letter in format!("{name:?}").chars() {
        if letter.is_ascii_uppercase() && !text.is_empty() {
            text.push('_');
        }
        text.push(letter.to_ascii_lowercase());
    }
    text
}

/// Deeper code is not indented further, so that the text stays linear in the function.
const DEEPEST_INDENT: usize = 16;

impl Function {
    pub fn dump(&self, names: &Names) -> String {
        let mut text = String::new();
        for guard in &self.guards {
            let kind = if guard.limit == Cell::STRUCT {
                "plain"
            } else {
                "plain or a struct"
            };
            _ = writeln!(
                text,
                "assume {} is {kind}",
                self.place(Place::Slot(guard.slot), names)
            );
        }
        let mut depth: usize = 0;
        for (index, inst) in self.insts.iter().enumerate() {
            if inst.closes() {
                depth -= 1;
            }
            text += &"  ".repeat(depth.min(DEEPEST_INDENT));
            let (defines, line) = self.line(index, names);
            if defines {
                _ = write!(text, "r{index}: {} = ", snake_case(&self.types[index]));
            }
            _ = writeln!(text, "{}", printable(&line));
            if inst.opens() {
                depth += 1;
            }
        }
        text
    }

    fn place(&self, place: Place, names: &Names) -> String {
        match (place, &self.temporaries) {
            (Place::Slot(slot), _) => printable(&names.tree.full_name(slot)).to_string(),
            (Place::Local(local), Some(temporaries)) => temporaries.full_name(local),
            (Place::Local(local), None) => format!("local{local}"),
        }
    }

    /// Whether the instruction defines its register, and its text.
    fn line(&self, index: usize, names: &Names) -> (bool, String) {
        let place = |place: Place| -> String { self.place(place, names) };
        let giving =
            |value: Option<Reg>| value.map_or(String::new(), |value| format!("give {value}; "));
        let effect = |text: String| -> (bool, String) { (false, text) };
        let text = match self.insts[index] {
            Inst::Const(cell) => match self.types[index] {
                Type::Boolean => (cell == Cell::TRUE).to_string(),
                Type::Bits => cell.bits().to_string(),
                Type::Any if cell == Cell::STRUCT => "struct".to_owned(),
                Type::Any => "unset".to_owned(),
                _ => names.value(cell).to_string(),
            },
            Inst::Apply(op, operands) => {
                format!("{} {}", snake_case(&op), list(&operands[..op.arity()]))
            }
            Inst::Inspect(op, operands) => {
                format!("{} {}", snake_case(&op), list(&operands[..op.arity()]))
            }
            Inst::Read(from) | Inst::ReadNumber(from) | Inst::Load(from) => place(from),
            Inst::Lookup(table, position) => format!("lookup table{table}, {position}"),
            Inst::This(output) => format!("output {output}"),
            Inst::Call(site) => {
                let site: &super::CallSite = &self.sites[site as usize];
                let members: String = site
                    .members
                    .iter()
                    .flat_map(|member| [".", member])
                    .collect();
                format!("call {}({}){members}", site.name, list(&site.arguments))
            }
            Inst::Draw => "draw".to_owned(),
            Inst::Boxed(constant) => self.constants[constant as usize].to_string(),
            Inst::Member(of, name) => format!("member {of}, {}", self.constants[name as usize]),
            Inst::Index(array, position) => format!("index {array}, {position}"),
            Inst::Length(array) => format!("length {array}"),
            Inst::Count(array) => format!("count {array}"),
            Inst::IsLiveEntity(entity) => format!("is_live_entity {entity}"),
            Inst::CombineEntities(a, b) => format!("combine_entities {a}, {b}"),
            Inst::EndIf { value } => return (value.is_some(), format!("{}end", giving(value))),
            Inst::Write(to, value) | Inst::Store(to, value) => {
                return effect(format!("{} = {value}", place(to)));
            }
            Inst::Enclose(parent) => return effect(format!("enclose {}", place(parent))),
            Inst::Output(output, value) => return effect(format!("output {output} = {value}")),
            Inst::Return(value) => return effect(format!("return {value}")),
            Inst::Charge(work) => return effect(format!("charge {work}")),
            Inst::If { condition, .. } => return effect(format!("if {condition}")),
            Inst::Else { value, .. } => return effect(format!("{}else", giving(value))),
            Inst::Block { .. } => return effect(format!("block b{index}")),
            Inst::Exit { block } => return effect(format!("exit b{}", block.0)),
            Inst::Loop { passes, .. } => return effect(format!("loop {passes}")),
            Inst::EndBlock | Inst::EndLoop { .. } => return effect("end".to_owned()),
        };
        (true, text)
    }
}
