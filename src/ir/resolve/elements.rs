//! Parts of values: an array's elements and a struct's members.

use super::names::Meaning;
use super::{Resolver, Typed, Want};
use crate::base::error::Error;
use crate::ir::Inst;
use crate::math::{Op, Type};
use crate::syntax::reference::Reference;
use crate::syntax::tree::Expr;
use crate::value::Value;
use crate::value::cell::Cell;

/// The longest constant array whose element is picked with selects, which native code can do.
const LONGEST_SELECT: usize = 64;

impl Resolver<'_> {
    pub(super) fn members(&mut self, base: Typed, members: &[String]) -> Typed {
        members.iter().fold(base, |value, name| {
            let name = self.keep_constant(Value::from(name.as_str()));
            self.push(Inst::Member(value.reg, name), Type::Any)
        })
    }

    pub(super) fn index(&mut self, array: &Expr, index: &Expr) -> Result<Typed, Error> {
        if let Some(cells) = self.short_constant_array(array)? {
            let index = self.expr(index, Want::Number)?;
            return Ok(self.pick(&cells, index));
        }
        let array = self.expr(array, Want::Any)?;
        let index = self.expr(index, Want::Number)?;
        Ok(self.push(Inst::Index(array.reg, index.reg), Type::Any))
    }

    fn short_constant_array(&mut self, array: &Expr) -> Result<Option<Vec<Cell>>, Error> {
        // Past this size nothing is native, and the selects would only take up memory.
        if self.function.insts.len() > self.limits.native_instructions {
            return Ok(None);
        }
        match Reference::of(array)
            .map(|reference| self.meaning(&reference, self.entity.is_some()))
            .transpose()?
        {
            Some(Meaning::Constant(Value::Array(elements)))
                if (1..=LONGEST_SELECT).contains(&elements.len()) =>
            {
                elements
                    .iter()
                    .map(|element| self.names.cell(element))
                    .collect()
            }
            _ => Ok(None),
        }
    }

    /// The element at an index that is truncated, raised to 0 and wrapped.
    fn pick(&mut self, cells: &[Cell], index: Typed) -> Typed {
        let length = self.constant(Cell::from_float(cells.len() as f32));
        let wrapped = self.apply(Op::Mod, &[index, length]);
        let first = self.constant(cells[0]);
        cells
            .iter()
            .enumerate()
            .skip(1)
            .fold(first, |earlier, (position, &cell)| {
                let [position, element] =
                    [Cell::from_float(position as f32), cell].map(|cell| self.constant(cell));
                let reached = self.apply(Op::LessOrEqual, &[position, wrapped]);
                self.apply(Op::Select, &[reached, element, earlier])
            })
    }
}
