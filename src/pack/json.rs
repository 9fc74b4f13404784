//! A value in a pack's JSON.

use std::fmt;
use std::iter;
use std::ops::Range;

use super::file::File;
use super::problem::{Place, Problem};
use super::tree::Shape;

/// A value in a [`File`], with its place. Of an object's members with the same key, only the last
/// is seen, as in the game.
#[derive(Clone, Copy)]
pub struct Json<'a> {
    pub(super) file: &'a File,
    pub(super) node: usize,
}

impl<'a> Json<'a> {
    /// The member called `key`, if this is an object that has one.
    pub fn get(self, key: &str) -> Option<Self> {
        let mut members = self.members();
        members.find_map(|(name, value)| (name == key).then_some(value))
    }

    /// An object's members in the file's order. Any other value has none.
    pub fn members(self) -> impl Iterator<Item = (&'a str, Json<'a>)> + Clone {
        let mut children = self.children(Shape::Object);
        let pairs = iter::from_fn(move || Some((children.next()?, children.next()?)));
        pairs.filter_map(|(key, value)| Some((key.as_str()?, value)))
    }

    /// An array's elements. Any other value has none.
    pub fn elements(self) -> impl Iterator<Item = Json<'a>> + Clone {
        self.children(Shape::Array)
    }

    /// A string, with its escapes undone.
    pub fn as_str(self) -> Option<&'a str> {
        self.file.tree.string(self.node, self.file.text())
    }

    /// `true` or `false`.
    pub fn as_bool(self) -> Option<bool> {
        (self.shape() == Shape::Bool).then(|| self.written() == "true")
    }

    /// A number, unless it is too large for 32 bits.
    pub fn as_f32(self) -> Option<f32> {
        let written = (self.shape() == Shape::Number).then(|| self.written())?;
        written.parse().ok().filter(|n: &f32| n.is_finite())
    }

    /// Whether it is an object, even an empty one.
    pub fn is_object(self) -> bool {
        self.shape() == Shape::Object
    }

    /// Whether it is an array, even an empty one.
    pub fn is_array(self) -> bool {
        self.shape() == Shape::Array
    }

    /// Whether it is `null`.
    pub fn is_null(self) -> bool {
        self.shape() == Shape::Null
    }

    /// Its bytes in the file's [text](File::text). For an array or object, the opening bracket.
    pub fn span(self) -> Range<usize> {
        self.file.tree.span(self.node)
    }

    /// The file that it is in.
    pub fn file(self) -> &'a File {
        self.file
    }

    /// The value at the end of keys joined by `/`.
    pub(super) fn at(self, path: &str) -> Option<Self> {
        path.split('/').try_fold(self, Self::get)
    }

    /// An array's elements, or else the value itself.
    pub(super) fn one_or_many(self) -> impl Iterator<Item = Json<'a>> + Clone {
        self.elements().chain((!self.is_array()).then_some(self))
    }

    /// A number, with or without quotes.
    pub(super) fn number(self) -> Option<f32> {
        let quoted = || self.as_str()?.trim().parse().ok();
        self.as_f32().or_else(quoted).filter(|n| n.is_finite())
    }

    /// A number, or a flag as 1 or 0, with or without quotes.
    pub(super) fn constant(self) -> Option<f32> {
        match self.as_str().map_or(self.written(), str::trim) {
            word if word.eq_ignore_ascii_case("true") => Some(1.0),
            word if word.eq_ignore_ascii_case("false") => Some(0.0),
            _ => self.number(),
        }
    }

    pub(super) fn place(self) -> Place {
        Place {
            text: self.file.text.clone(),
            span: self.span(),
        }
    }

    /// The place of its key. It must be a member of an object.
    pub(super) fn key_place(self) -> Place {
        self.key().place()
    }

    pub(super) fn error(self, code: &'static str, message: impl AsRef<str>) -> Problem {
        self.place().error(code, message)
    }

    pub(super) fn key(self) -> Self {
        let node = self.node.saturating_sub(1);
        Self { node, ..self }
    }

    pub(super) fn shape(self) -> Shape {
        self.file.tree.shape(self.node)
    }

    pub(super) fn written(self) -> &'a str {
        &self.file.text()[self.span()]
    }

    fn children(self, shape: Shape) -> impl Iterator<Item = Json<'a>> + Clone {
        let tree = &self.file.tree;
        let end = match self.shape() == shape {
            true => tree.after(self.node),
            false => 0,
        };
        let inside = move |node: usize| (node < end).then_some(node);
        iter::successors(inside(self.node + 1), move |&node| inside(tree.after(node)))
            .map(move |node| Self { node, ..self })
    }
}

impl fmt::Debug for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.shape() {
            Shape::Array => f.debug_list().entries(self.elements()).finish(),
            Shape::Object => f.debug_map().entries(self.members()).finish(),
            _ => match self.as_str() {
                Some(string) => string.fmt(f),
                None => f.write_str(self.written()),
            },
        }
    }
}
