//! A callback's arguments as values of any kind.

use std::cell::RefCell;

use super::arena::Arena;
use super::error::{molang_error, molang_status};
use super::pointer::{Handle, Tagged, give, handle};
use super::text::{LongTexts, TextBuffer};
use super::tree::molang_tree;
use super::value::molang_value;
use crate::{Arguments, Value};

/// A callback's arguments as values of any kind. They last until the callback returns.
///
/// Threads: the callback's.
pub struct molang_arguments<'a> {
    given: Given<'a>,
    long_texts: &'a LongTexts,
    buffer: RefCell<TextBuffer>,
    trees: RefCell<Arena>,
}

pub(super) enum Given<'a> {
    Call(&'a [Value]),
    Block(&'a Arguments<'a>),
}

impl Handle for molang_arguments<'_> {
    const NAME: &'static str = "molang_arguments";
    const TAG: [u8; 8] = *b"mo:argum";
}

impl<'a> molang_arguments<'a> {
    pub(super) fn new(given: Given<'a>, long_texts: &'a LongTexts) -> Tagged<Self> {
        Tagged::new(Self {
            given,
            long_texts,
            buffer: RefCell::default(),
            trees: RefCell::default(),
        })
    }

    fn value(&self, argument: usize, position: usize) -> Value {
        match (&self.given, position) {
            (Given::Block(block), _) => block.value(argument, position),
            (Given::Call(values), 0) => values.get(argument).cloned().unwrap_or_default(),
            (Given::Call(_), _) => Value::Missing,
        }
    }
}

/// Gives one argument, such as a string, for a block's `rows[position]`. A `molang_call` has only
/// position 0. Past the last of either, it is missing. Its text lasts until the next value is given, or
/// the callback returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_arguments_value(
    arguments: *mut molang_arguments,
    argument: usize,
    position: usize,
    value: *mut molang_value,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(value, error, || {
            let given = handle(arguments)?;
            let mut buffer = given.buffer.borrow_mut();
            buffer.release();
            let value = given.value(argument, position);
            Ok(molang_value::of(&value, |text| {
                buffer.lend(text, given.long_texts)
            }))
        })
    }
}

/// Like `molang_arguments_value`, with the argument's members or elements. Every such tree lasts until
/// the callback returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_arguments_tree(
    arguments: *mut molang_arguments,
    argument: usize,
    position: usize,
    tree: *mut *const molang_tree,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(tree, error, || {
            let given = handle(arguments)?;
            let value = given.value(argument, position);
            Ok(molang_tree::lend(&value, &mut given.trees.borrow_mut()))
        })
    }
}
