//! Whole structs and arrays as C sees them.

use std::ffi::c_char;
use std::ptr;

use super::arena::{Arena, List};
use super::error::{misuse, misuse_in};
use super::pointer::{array, text, variant};
use super::value::molang_kind::{self, MOLANG_KIND_ARRAY, MOLANG_KIND_STRUCT};
use super::value::molang_value;
use crate::{Error, Value};

/// Far deeper than an engine's limits allow by default. A tree that contains itself ends here.
const DEEPEST: usize = 256;

/// A value with all that it holds: a struct with its members, or an array with its elements. A value
/// of any other kind is a tree with no children.
// cbindgen.toml explains the attribute.
#[must_use]
#[repr(C)]
#[derive(Clone, Copy)]
pub struct molang_tree {
    /// A member's name, which the library gives in lower case. Otherwise NULL, or ignored.
    pub name: *const c_char,
    pub value: molang_value,
    /// The library gives members in the order of their names.
    pub children: *const Child,
    pub child_count: usize,
}

/// In C, `struct molang_tree`.
pub type Child = molang_tree;

impl molang_tree {
    pub(super) fn lend(value: &Value, arena: &mut Arena) -> *const Self {
        (arena.list([value], |arena, value| Self::of(None, value, arena))).start
    }

    pub(super) fn lend_all(members: &[(String, Value)], arena: &mut Arena) -> List<Self> {
        arena.list(members, |arena, (name, it)| Self::of(Some(name), it, arena))
    }

    fn of(name: Option<&str>, value: &Value, arena: &mut Arena) -> Self {
        let children = match value {
            Value::Struct(members) => arena.list(members.iter(), |arena, it| {
                Self::of(Some(it.0), it.1, arena)
            }),
            _ => arena.list(value.elements(), |arena, it| Self::of(None, it, arena)),
        };
        Self {
            name: name.map_or(ptr::null(), |name| arena.text(name)),
            value: molang_value::of(value, |text| arena.text(text)),
            children: children.start,
            child_count: children.count,
        }
    }

    fn whole(kind: molang_kind, name: *const c_char, children: *const Self, count: usize) -> Self {
        Self {
            name,
            value: molang_value::of_kind(kind),
            children,
            child_count: count,
        }
    }

    pub(super) unsafe fn read(&self) -> Result<Value, Error> {
        // SAFETY: the rules for pointers, which the caller passes on.
        unsafe { self.read_within(DEEPEST) }?
            .ok_or_else(|| misuse(format!("the tree is more than {DEEPEST} levels deep")))
    }

    /// Gives nothing if it is deeper than `depth`.
    unsafe fn read_within(&self, depth: usize) -> Result<Option<Value>, Error> {
        // SAFETY: the rules for pointers, which the caller passes on.
        unsafe {
            let is_struct = match variant(self.value.kind, MOLANG_KIND_STRUCT, "molang_kind")? {
                MOLANG_KIND_STRUCT => true,
                MOLANG_KIND_ARRAY => false,
                _ => return self.value.read().map(Some),
            };
            if depth == 0 {
                return Ok(None);
            }
            let (mut names, mut values) = (Vec::new(), Vec::new());
            for (index, child) in (0..).zip(array(self.children, self.child_count, "`children`")?) {
                let place = |error| misuse_in("child", index, &error);
                if is_struct {
                    names.push(text(child.name, "its name").map_err(place)?);
                }
                let Some(value) = child.read_within(depth - 1).map_err(place)? else {
                    return Ok(None);
                };
                values.push(value);
            }
            Ok(Some(match is_struct {
                true => Value::structure(names.into_iter().zip(values)),
                false => Value::array(values),
            }))
        }
    }
}

/// A struct as a tree, which points to its members. `name` may be NULL unless it is a member itself.
#[unsafe(no_mangle)]
pub extern "C" fn molang_struct(
    name: *const c_char,
    members: *const molang_tree,
    count: usize,
) -> molang_tree {
    molang_tree::whole(MOLANG_KIND_STRUCT, name, members, count)
}

/// An array as a tree, which points to its elements. `name` may be NULL unless it is a member.
#[unsafe(no_mangle)]
pub extern "C" fn molang_array(
    name: *const c_char,
    elements: *const molang_tree,
    count: usize,
) -> molang_tree {
    molang_tree::whole(MOLANG_KIND_ARRAY, name, elements, count)
}
