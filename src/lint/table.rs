//! The list of lints.

use std::fmt;
use std::str::FromStr;

use super::nearest::nearest;
use super::report::{REFUSES, Report};
use super::subject::Subject;
use super::{
    blockbench, grouping, miscomputed, names, operators, queries, statements, unsupported,
};
use crate::base::diagnostic::{Diagnostic, quoted};
use crate::base::error::{Error, ErrorKind};

/// A row is the variant, its name, when it shows, its function and its summary. It is `on` or `off`
/// by default, or `game` for one that is on wherever the source is meant for Bedrock.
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

            pub(crate) fn is_about_the_game(self) -> bool {
                match self { $(Self::$variant => lints!(@is_game $default),)* }
            }

            pub(super) fn search(self, subject: &Subject<'_>, report: &mut Report) {
                match self { $(Self::$variant => ($search)(subject, report),)* }
            }
        }
    };
    (@is_game game) => { true };
    (@is_game $other:ident) => { false };
    (@game) => { true };
    (@on) => { true };
    (@off) => { false };
}

lints! {
    // The game refuses these.
    MissingSemicolon "missing-semicolon" game statements::missing_semicolon,
        "a source with `=` or `;` in it that does not end with `;`";
    LeadingSemicolon "leading-semicolon" game statements::leading_semicolon,
        "a source that starts with `;`";
    EmptySource "empty-source" game statements::empty_source,
        "a source with nothing in it";
    UnterminatedBlock "unterminated-block" game statements::unterminated_block,
        "braces with no `;` between them";
    BareLoopBody "bare-loop-body" game statements::bare_loop_body,
        "a `loop` whose body is not a block";
    UnreachableStatement "unreachable-statement" game statements::unreachable_statement,
        "a statement after `return`, `break` or `continue`";
    ChainedAssignment "chained-assignment" game operators::chained_assignment,
        "`v.a = v.b = 1`";
    DoubleNegation "double-negation" game operators::double_negation,
        "`--x`";
    NonNumericOperand "non-numeric-operand" game operators::non_numeric_operand,
        "a string, resource, statement or array element where a number is needed";
    UnknownQuery "unknown-query" game queries::unknown_query,
        "a query that neither the game nor the host defines";
    RemovedQuery "removed-query" game queries::removed_query,
        "a query that the pack's engine version no longer has";
    UnknownMath "unknown-math" game names::unknown_math,
        "a `math.` name that does not exist";
    NonstandardMath "nonstandard-math" game names::nonstandard_math,
        "`math.d2r`, `math.r2d` or `math.e`, which the game lacks";
    UnknownName "unknown-name" game names::unknown_name,
        "an unknown namespace, or a bare word";
    // No single source can show this one: `lint_array` finds it.
    MixedArray "mixed-array" game |_, _| (),
        "a render controller's array with resources of more than one type";

    // The game refuses these or logs an error, often depending on where they stand.
    JumpOutsideLoop "jump-outside-loop" game statements::jump_outside_loop,
        "`break` or `continue` outside any loop";
    ComplexCoalesce "complex-coalesce" game operators::complex_coalesce,
        "anything but one plain variable left of `??`";
    TempMember "temp-member" game names::temp_member,
        "an assignment to a member of a `temp.` variable";
    ChainedArrow "chained-arrow" game operators::chained_arrow,
        "`a->b->c`";
    ArgumentCount "argument-count" game queries::argument_count,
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

    // New rows go last, so that each variant keeps its number.
    UnsupportedSyntax "unsupported-syntax" game unsupported::syntax,
        "a form that other implementations take and the game does not, such as `v.list[0]`";
    MiscomputedArithmetic "miscomputed-arithmetic" game miscomputed::arithmetic,
        "arithmetic that the game simplifies wrongly, such as `(v.x == 1) + (v.x == 2)`";
    MiscomputedFlow "miscomputed-flow" game miscomputed::flow,
        "a `return`, jump or loop that the game runs wrongly, such as `return 1` with no `;`";
    NotFinite "not-finite" game miscomputed::not_finite,
        "math on constants that is NaN or infinite in the game, such as `math.sqrt(-1)`";

    // Only a pack can show these: `molang check` finds them.
    UnsetVariable "unset-variable" on |_, _| (),
        "a variable that an entity or effect reads, and that neither it nor the game sets";
    UndeclaredName "undeclared-name" on |_, _| (),
        "an identifier, short name, array, state, bone, event or property that is used and not declared";
    WrongResource "wrong-resource" on |_, _| (),
        "a resource of the wrong type for its field";
    MisplacedQuery "misplaced-query" game |_, _| (),
        "a query that does not exist in this kind of field";
    UnknownKey "unknown-key" on |_, _| (),
        "a key of a definition that is ignored, and looks like one that is not";
    TooManyParticles "too-many-particles" game |_, _| (),
        "an emitter with more particles at once than the 1,000 that the game keeps";
    MisplacedEffect "misplaced-effect" game |_, _| (),
        "an effect that the game puts at the world's origin, and not where it is started";
    SharedVariable "shared-variable" game |_, _| (),
        "a variable that each particle assigns in one pass and reads in another";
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
            let error = Error::new(ErrorKind::Usage, format!("{} is no lint", quoted(name)));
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

    /// Whether it is a lint's warning that the game does not load the source at all. Some lints
    /// give both these and milder ones.
    pub fn is_refusal(&self) -> bool {
        self.message().starts_with(REFUSES)
    }
}
