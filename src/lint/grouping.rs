//! The lint about operators that an old engine version groups in its own way.

use foldhash::HashSet;

use super::report::Report;
use super::subject::Subject;
use crate::base::dialect::{EngineVersion, Rules};
use crate::syntax::flatten;
use crate::syntax::parse;
use crate::syntax::tree::{Expr, Kind, Span};

pub(super) fn old_grouping(subject: &Subject<'_>, report: &mut Report) {
    if !subject.rules.conditionals_group_left && !subject.rules.logic_has_old_levels {
        return;
    }
    let newest = Rules::new(subject.settings.dialect, EngineVersion::NEWEST);
    let Ok(new_tree) = parse(subject.source, &newest, subject.settings.max_nesting) else {
        return;
    };
    let new_groups: HashSet<Span> = groups(&flatten(&new_tree.list)).into_iter().collect();
    let message = format!(
        "engine version {} computes this part as a unit, and the newest does not",
        subject.settings.version
    );
    let mut reported_to = 0;
    for group in groups(&subject.exprs) {
        if group.start >= reported_to && !new_groups.contains(&group) {
            let help = "add parentheses, or raising `min_engine_version` may change the result";
            report.warn(&group, &message, help);
            reported_to = group.end;
        }
    }
}

/// The span of each operation with its operands, outermost first. Two readings of a source agree
/// if these do, however their chains are cut.
fn groups(exprs: &[&Expr<'_>]) -> Vec<Span> {
    let mut groups: Vec<Span> = Vec::new();
    for Expr { kind, span } in exprs {
        match kind {
            Kind::Chain(_, rest) => {
                groups.extend(rest.iter().rev().map(|(_, last)| span.start..last.span.end));
            }
            Kind::Conditional(..) => groups.push(span.clone()),
            _ => {}
        }
    }
    groups
}
