//! The list of lints.

use std::fmt;
use std::str::FromStr;

use super::nearest::nearest;
use super::report::Report;
use super::subject::Subject;
use super::{blockbench, grouping, names, operators, queries, statements};
use crate::base::diagnostic::{Diagnostic, quoted};
use crate::base::error::{Error, ErrorKind};

/// A row is the variant, its name, whether it is on by default, its function and its summary.
macro_rules! lints {
    ($($variant:ident $name:literal $default:ident $search:expr, $summary:literal;)*) => {
        /// A kind of warning. It displays as its stable name, and parses from that.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Lint {
            $(#[doc = concat!("`", $name, "`: ", $summary, ".")] $variant,)*
        }

        impl Lint {
            /// Every lint.
            pub const ALL: &[Lint] = &[$(Self::$variant,)*];

            /// Its stable name, which is the [`code`](Diagnostic::code) of its warnings.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What it finds, in one line.
            pub fn summary(self) -> &'static str {
                match self { $(Self::$variant => $summary,)* }
            }

            /// Whether a tool should show it unasked. Those about Blockbench's preview are off.
            pub fn is_on_by_default(self) -> bool {
                match self { $(Self::$variant => lints!(@$default),)* }
            }

            pub(super) fn search(self, subject: &Subject<'_>, report: &mut Report) {
                match self { $(Self::$variant => ($search)(subject, report),)* }
            }
        }
    };
    (@on) => { true };
    (@off) => { false };
}

lints! {
    // The game refuses these.
    MissingSemicolon "missing-semicolon" on statements::missing_semicolon,
        "a source with `=` or `;` in it that does not end with `;`";
    LeadingSemicolon "leading-semicolon" on statements::leading_semicolon,
        "a source that starts with `;`";
    EmptySource "empty-source" on statements::empty_source,
        "a source with nothing in it";
    UnterminatedBlock "unterminated-block" on statements::unterminated_block,
        "braces with no `;` between them";
    BareLoopBody "bare-loop-body" on statements::bare_loop_body,
        "a `loop` whose body is not a block";
    UnreachableStatement "unreachable-statement" on statements::unreachable_statement,
        "a statement after `return`, `break` or `continue`";
    ChainedAssignment "chained-assignment" on operators::chained_assignment,
        "`v.a = v.b = 1`";
    DoubleNegation "double-negation" on operators::double_negation,
        "`--x`";
    NonNumericOperand "non-numeric-operand" on operators::non_numeric_operand,
        "a string, resource or assignment in arithmetic, from engine version 1.17.40";
    UnknownQuery "unknown-query" on queries::unknown_query,
        "a query that neither the game nor the host defines";
    RemovedQuery "removed-query" on queries::removed_query,
        "a query that the pack's engine version no longer has";
    UnknownMath "unknown-math" on names::unknown_math,
        "a `math.` name that does not exist";
    NonstandardMath "nonstandard-math" on names::nonstandard_math,
        "`math.d2r`, `math.r2d` or `math.e`, which the game lacks";
    UnknownName "unknown-name" on names::unknown_name,
        "an unknown namespace, or a bare word";
    // No single source can show this one: `lint_array` finds it.
    MixedArray "mixed-array" on |_, _| (),
        "a render controller's array with resources of more than one type";

    // The game logs an error for these.
    JumpOutsideLoop "jump-outside-loop" on statements::jump_outside_loop,
        "`break` or `continue` outside any loop";
    ComplexCoalesce "complex-coalesce" on operators::complex_coalesce,
        "anything but one plain variable left of `??`";
    TempMember "temp-member" on names::temp_member,
        "an assignment to a member of a `temp.` variable";
    ChainedArrow "chained-arrow" on operators::chained_arrow,
        "`a->b->c`";
    ArgumentCount "argument-count" on queries::argument_count,
        "a query with too few or too many arguments";

    // These are probably mistakes.
    RenamedQuery "renamed-query" on queries::renamed_query,
        "the old name of a query, which later engine versions lack";
    MissingReturn "missing-return" on statements::missing_return,
        "statements with no `return` where a value is wanted";
    UnassignedTemp "unassigned-temp" on names::unassigned_temp,
        "a `temp.` variable that is read and never assigned";
    UncalledMath "uncalled-math" on names::uncalled_math,
        "a math function named without a call";
    DivisionByZero "division-by-zero" on operators::division_by_zero,
        "a division by a constant 0";
    LongLoop "long-loop" on statements::long_loop,
        "a constant `loop` count above 1024";
    OldGrouping "old-grouping" on grouping::old_grouping,
        "operators that group differently in the pack's engine version and in the newest";
    BackslashInString "backslash-in-string" on operators::backslash_in_string,
        "a backslash in a string, where it escapes nothing";

    // Blockbench previews these differently.
    BlockbenchStrings "blockbench-strings" off blockbench::strings,
        "a comparison of strings, which Blockbench finds always equal";
    BlockbenchMath "blockbench-math" off blockbench::math,
        "`math.round`, `math.ln` or `math.random_integer` on constants where Blockbench differs";
}

impl fmt::Display for Lint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Lint {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::named(name).ok_or_else(|| {
            let error: Error = Error::new(ErrorKind::Usage, format!("{} is no lint", quoted(name)));
            match nearest(name, Self::ALL.iter().map(|lint| lint.name())) {
                Some(near) => error.help(format!("did you mean `{near}`?")),
                None => error,
            }
        })
    }
}

impl Lint {
    fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|lint| lint.name() == name)
    }
}

impl Diagnostic {
    /// The lint that gave it, if one did.
    pub fn lint(&self) -> Option<Lint> {
        Lint::named(self.code())
    }
}
