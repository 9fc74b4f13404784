//! JSON as the game reads it, in nine bytes a value.
//!
//! The tokens are jsonc-parser's. Its own tree takes five times the memory and borrows the text.

use std::borrow::Cow;
use std::ops::Range;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use super::limits::exceeded;
use super::problem::Fault;

/// None of the JSON5 that the scanner would take by default.
const SYNTAX: ScannerOptions = ScannerOptions {
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Null,
    Bool,
    Number,
    String,
    /// A string that is not as it is written.
    Escaped,
    Array,
    Object,
    /// A key that a later one of the same object repeats.
    Overridden,
}

#[derive(Clone, Copy)]
struct Node {
    start: u32,
    /// For an array or object, the node after all that it holds. For an escaped string, its index
    /// in `escapes`. Otherwise the offset of its end.
    link: u32,
}

struct Escape {
    end: u32,
    value: Range<u32>,
}

/// Values in the order of the text, each member of an object as its key and then its value.
#[derive(Default)]
pub(super) struct Tree {
    shapes: Vec<Shape>,
    nodes: Vec<Node>,
    escapes: Vec<Escape>,
    unescaped: String,
}

impl Tree {
    /// The length of `text` must fit 32 bits.
    pub fn parse(text: &str, max_depth: u16) -> Result<Self, Fault> {
        let mut parser = Parser {
            text,
            scanner: Scanner::new(text, &SYNTAX),
            previous_end: 0,
            max_depth,
            keys: Vec::new(),
            tree: Self::default(),
        };
        let Some(first) = parser.next()? else {
            return Err(invalid("the file holds no value", 0..0));
        };
        parser.value(Some(first), 0)?;
        if parser.next()?.is_some() {
            return Err(parser.expected("the end of the file"));
        }
        parser.tree.shapes.shrink_to_fit();
        parser.tree.nodes.shrink_to_fit();
        Ok(parser.tree)
    }

    pub fn shape(&self, node: usize) -> Shape {
        self.shapes[node]
    }

    /// The node that follows this one and all that it holds.
    pub fn after(&self, node: usize) -> usize {
        match self.shapes[node] {
            Shape::Array | Shape::Object => self.nodes[node].link as usize,
            _ => node + 1,
        }
    }

    /// Of an array or object, only the opening bracket.
    pub fn span(&self, node: usize) -> Range<usize> {
        let Node { start, link } = self.nodes[node];
        let end = match self.shapes[node] {
            Shape::Array | Shape::Object | Shape::Overridden => start + 1,
            Shape::Escaped => self.escapes[link as usize].end,
            _ => link,
        };
        start as usize..end as usize
    }

    pub fn string<'a>(&'a self, node: usize, text: &'a str) -> Option<&'a str> {
        let Node { start, link } = self.nodes[node];
        match self.shapes[node] {
            Shape::String => Some(&text[start as usize + 1..link as usize - 1]),
            Shape::Escaped => {
                let value = &self.escapes[link as usize].value;
                Some(&self.unescaped[value.start as usize..value.end as usize])
            }
            _ => None,
        }
    }

    /// All its keys and strings.
    pub fn strings<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        (0..self.nodes.len()).filter_map(|node| self.string(node, text))
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.shapes)
            + size_of_val(&*self.nodes)
            + size_of_val(&*self.escapes)
            + self.unescaped.len()
    }
}

struct Parser<'a> {
    text: &'a str,
    scanner: Scanner<'a>,
    previous_end: usize,
    max_depth: u16,
    /// The keys of the objects that are open.
    keys: Vec<u32>,
    tree: Tree,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Result<Option<Token<'a>>, Fault> {
        self.previous_end = self.scanner.token_end();
        loop {
            match self.scanner.scan() {
                Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))) => {}
                Ok(token) => return Ok(token),
                Err(error) => {
                    let mut cause = error.kind().to_string();
                    if let Some(initial) = cause.get_mut(..1) {
                        initial.make_ascii_lowercase();
                    }
                    let start = self.text.floor_char_boundary(error.range().start);
                    let end = self.text.ceil_char_boundary(error.range().end.max(start));
                    return Err(invalid(&cause, start..end));
                }
            }
        }
    }

    fn value(&mut self, token: Option<Token<'a>>, depth: u16) -> Result<(), Fault> {
        match token {
            Some(Token::Null) => self.push(Shape::Null),
            Some(Token::Boolean(_)) => self.push(Shape::Bool),
            Some(Token::Number(_)) => self.push(Shape::Number),
            Some(Token::String(value)) => self.string(value),
            Some(Token::OpenBracket) => self.container(Shape::Array, depth)?,
            Some(Token::OpenBrace) => self.container(Shape::Object, depth)?,
            _ => return Err(self.expected("a value")),
        }
        Ok(())
    }

    fn container(&mut self, shape: Shape, depth: u16) -> Result<(), Fault> {
        let opening = self.token_span();
        if depth == self.max_depth {
            return Err(exceeded("the nesting of JSON", "json_depth", depth).at(opening));
        }
        let (node, first_key) = (self.tree.nodes.len(), self.keys.len());
        self.push(shape);
        let (closer, noun) = match shape {
            Shape::Object => (Some(Token::CloseBrace), "object"),
            _ => (Some(Token::CloseBracket), "array"),
        };
        let mut token = self.next()?;
        while token != closer {
            if token.is_none() {
                return Err(invalid(&format!("this {noun} is never closed"), opening));
            }
            if shape == Shape::Object {
                self.key(token)?;
                token = self.next()?;
            }
            self.value(token, depth + 1)?;
            token = match self.next()? {
                Some(Token::Comma) => self.next()?,
                token if token == closer || token.is_none() => token,
                Some(Token::CloseBrace | Token::CloseBracket) => {
                    return Err(self.expected(&format!("the end of the {noun}")));
                }
                _ => {
                    return Err(invalid(
                        "expected comma",
                        self.previous_end..self.previous_end,
                    ));
                }
            };
        }
        self.tree.nodes[node].link = self.tree.nodes.len() as u32;
        self.override_repeated_keys(first_key);
        Ok(())
    }

    fn key(&mut self, token: Option<Token<'a>>) -> Result<(), Fault> {
        let Some(Token::String(key)) = token else {
            return Err(self.expected("a key in double quotes"));
        };
        self.keys.push(self.tree.nodes.len() as u32);
        self.string(key);
        match self.next()? {
            Some(Token::Colon) => Ok(()),
            _ => Err(self.expected("a colon")),
        }
    }

    fn override_repeated_keys(&mut self, first: usize) {
        let (keys, text) = (&mut self.keys[first..], self.text);
        keys.sort_unstable_by_key(|&key| (self.tree.string(key as usize, text), key));
        for pair in keys.windows(2) {
            let (earlier, later) = (pair[0] as usize, pair[1] as usize);
            if self.tree.string(earlier, text) == self.tree.string(later, text) {
                self.tree.shapes[earlier] = Shape::Overridden;
            }
        }
        self.keys.truncate(first);
    }

    fn string(&mut self, value: Cow<'a, str>) {
        let Range { start, end } = self.token_span();
        // Each escape is longer than what it stands for.
        if value.len() + 2 == end - start {
            return self.push(Shape::String);
        }
        let tree = &mut self.tree;
        tree.shapes.push(Shape::Escaped);
        tree.nodes.push(Node {
            start: start as u32,
            link: tree.escapes.len() as u32,
        });
        let first = tree.unescaped.len() as u32;
        tree.unescaped += &value;
        tree.escapes.push(Escape {
            end: end as u32,
            value: first..tree.unescaped.len() as u32,
        });
    }

    fn push(&mut self, shape: Shape) {
        self.tree.shapes.push(shape);
        self.tree.nodes.push(Node {
            start: self.scanner.token_start() as u32,
            link: self.scanner.token_end() as u32,
        });
    }

    fn token_span(&self) -> Range<usize> {
        self.scanner.token_start()..self.scanner.token_end()
    }

    fn expected(&self, what: &str) -> Fault {
        invalid(&format!("expected {what}"), self.token_span())
    }
}

fn invalid(cause: &str, span: Range<usize>) -> Fault {
    Fault::new("json", format!("invalid JSON: {cause}")).at(span)
}
