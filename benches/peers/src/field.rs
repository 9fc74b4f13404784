//! The five formulas, with every contestant.

use ::fidget::context::Tree;
use serde_json::{Value, json};

use crate::formulas::{BY_HAND, Formula, W1, W2, W3, W4, W5};
use crate::race::{Agreement, Contestant, Outcome, race};
use crate::rows::{ROWS, Rows};
use crate::table::Table;
use crate::{Arguments, Section, fidget, molangjs, ours};

pub fn measure(arguments: &Arguments) -> Outcome<Table> {
    let mut field: Field = Field {
        arguments,
        table: Table::default(),
        tolerances: Vec::new(),
    };
    field.run(Section::W1, W1, fidget::w1)?;
    field.run(Section::W2, W2, fidget::w2)?;
    field.run(Section::W3, W3, fidget::w3)?;
    field.run(Section::W4, W4, fidget::w4)?;
    field.run(Section::W5, W5, fidget::w5)?;

    let Field {
        table, tolerances, ..
    } = field;
    if !table.0.is_empty() {
        println!(
            "\n## Formulas\n\n\
            {ROWS} random rows. Our back ends agree in every bit; the others are within {} \
            (absolute below 1, relative above), and never turn NaN and infinity into 0.",
            tolerances.join(", ")
        );
        table.print_times("ns a row");
        table.print_speedups(BY_HAND);
    }
    Ok(table)
}

struct Field<'a> {
    arguments: &'a Arguments,
    table: Table,
    tolerances: Vec<String>,
}

impl Field<'_> {
    fn run<const N: usize>(
        &mut self,
        section: Section,
        formula: Formula<N>,
        tree: fn([Tree; N]) -> Tree,
    ) -> Outcome {
        if !self.arguments.includes(section) && !self.arguments.includes(Section::Formulas) {
            return Ok(());
        }
        let Formula {
            name,
            source,
            tolerance,
            ..
        } = formula;
        let rows: Rows<N> = Rows::new(formula.inputs, ROWS);
        let agreement: Agreement = Agreement::Within(tolerance);
        let mut contestants: Vec<Contestant> = ours::contestants(source, &rows)?;
        contestants.push(formula.by_hand(&rows));
        contestants.extend(fidget::contestants(tree, &rows, agreement)?);
        if !self.arguments.no_node {
            let (names, columns): (&[&str], &[&[f32]]) = (&rows.names, &rows.columns(ROWS));
            let job: Value = json!({ "source": source, "names": names, "columns": columns });
            contestants.push(molangjs::contestant(&job, agreement)?);
        }
        self.table.add(name, race(contestants, ROWS, 1))?;
        self.tolerances.push(format!("{tolerance:e} on {name}"));
        Ok(())
    }
}
