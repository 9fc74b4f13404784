//! Columns that are fields of an array of structs.
#![allow(unsafe_code)]

use super::Rows;
use super::columns::{Element, binding};
use crate::base::error::{Error, ErrorKind};
use crate::runtime::host::Host;
use crate::state::Slot;
use crate::vector::Port;

/// What one field of a host's struct is to a run. See [`Rows::records_mut`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// As for [`Rows::column`].
    Input(Slot),
    /// As for [`Rows::column_mut`].
    Variable(Slot),
    /// As for [`Rows::output`].
    Output(usize),
    /// The run neither uses nor changes it.
    Other,
}

impl<'a, H: Host> Rows<'a, H> {
    /// Like [`records_mut`](Self::records_mut), for records of inputs alone.
    #[inline]
    pub fn records<T: Element>(self, records: &'a [T], fields: &[Role]) -> Self {
        match fields
            .iter()
            .position(|role| matches!(role, Role::Variable(_) | Role::Output(_)))
        {
            Some(field) => self.refuse(Error::new(
                ErrorKind::Usage,
                format!("field {field} is written to, so its records must be mutable"),
            )),
            // SAFETY: the slice is borrowed, and no field is written.
            None => unsafe {
                self.bind_records(records.as_ptr().cast_mut(), records.len(), fields)
            },
        }
    }

    /// Gives the run an array of structs, to read and write in place. Each row has an element for
    /// each of `fields`, in that order. A crate such as bytemuck turns a slice of `#[repr(C)]`
    /// structs into one of `f32`s.
    ///
    /// ```
    /// use molang_jit::{Engine, Role};
    ///
    /// let engine = Engine::new();
    /// let fall = engine.compile("v.y = v.y - v.speed; return v.y < 0;")?;
    /// let fields = [Role::Variable(engine.slot("v.y")?), Role::Input(engine.slot("v.speed")?), Role::Output(0)];
    ///
    /// let mut drops = [[5.0, 1.0, 0.0], [1.0, 2.0, 0.0]];
    /// fall.batch().rows(2).records_mut(drops.as_flattened_mut(), &fields).run()?;
    /// assert_eq!(drops, [[4.0, 1.0, 0.0], [-1.0, 2.0, 1.0]]);
    /// # Ok::<(), molang_jit::Error>(())
    /// ```
    #[inline]
    pub fn records_mut<T: Element>(self, records: &'a mut [T], fields: &[Role]) -> Self {
        // SAFETY: the slice is borrowed mutably.
        unsafe { self.bind_records(records.as_mut_ptr(), records.len(), fields) }
    }

    /// # Safety
    ///
    /// `start` and `len` are those of a slice that is borrowed for `'a`, mutably if a field is written.
    #[inline]
    unsafe fn bind_records<T: Element>(
        mut self,
        start: *mut T,
        len: usize,
        fields: &[Role],
    ) -> Self {
        if self.count.checked_mul(fields.len()) != Some(len) {
            let message = format!(
                "the records have {len} elements, but the run has {} rows of {} fields",
                self.count,
                fields.len()
            );
            return self.refuse(Error::new(ErrorKind::Usage, message));
        }
        for (field, &role) in fields.iter().enumerate() {
            let port = match role {
                Role::Input(slot) | Role::Variable(slot) => {
                    match self.batch.compiled.registry.index(slot) {
                        Ok(slot) => Port::Slot(slot),
                        Err(error) => return self.refuse(error),
                    }
                }
                Role::Output(index) => Port::Output(u32::try_from(index).unwrap_or(u32::MAX)),
                Role::Other => continue,
            };
            let binding = binding::<T>(port, !matches!(role, Role::Input(_)));
            // SAFETY: as the caller promises, and the slice has a record for each row.
            unsafe { self.push(binding, start.wrapping_add(field).cast(), fields.len()) };
        }
        self
    }
}
