//! The five formulas, with every contestant.

use ::fidget::context::Tree;
use serde_json::{Value, json};

use crate::formulas::{BY_HAND, Formula, W1, W2, W3, W4, W5};
use crate::limit::{Inlined, LIMIT_128};
use crate::race::{Agreement, Contestant, Outcome, race};
use crate::rows::{ROWS, Rows};
use crate::table::Table;
use crate::{Arguments, Section, fidget, limit, molangjs, ours};

pub fn measure(arguments: &Arguments) -> Outcome<Table> {
    let mut field: Field = Field {
        arguments,
        table: Table::default(),
        tolerances: Vec::new(),
    };
    field.run(Section::W1, W1, limit::W1, fidget::w1)?;
    field.run(Section::W2, W2, limit::W2, fidget::w2)?;
    field.run(Section::W3, W3, limit::W3, fidget::w3)?;
    field.run(Section::W4, W4, limit::W4, fidget::w4)?;
    field.run(Section::W5, W5, limit::W5, fidget::w5)?;

    let Field {
        table, tolerances, ..
    } = field;
    if !table.0.is_empty() {
        println!(
            "\n## Formulas\n\n\
            {ROWS} random rows. Our back ends and the limit agree in every bit; the others are \
            within {} (absolute below 1, relative above). The limit is the whole formula in one \
            loop that rustc vectorises, with our math. It turns NaN and infinity into 0 after \
            divisions and math calls and in results; hand-written Rust and fidget never do.",
            tolerances.join(", ")
        );
        table.print_times("ns a row");
        table.print_speedups(BY_HAND);
        let speedups: Vec<f64> = table.speedups(LIMIT_128, BY_HAND).unwrap_or_default();
        if speedups.iter().any(|&speedup| speedup < 2.0) {
            println!("\n**The limit is under twice as fast as scalar Rust: is it vectorised?**");
        }
    }
    Ok(table)
}

struct Field<'a> {
    arguments: &'a Arguments,
    table: Table,
    tolerances: Vec<String>,
}

impl Field<'_> {
    fn run<F: Inlined<N>, const N: usize>(
        &mut self,
        section: Section,
        formula: Formula<N>,
        _inlined: F,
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
        contestants.extend(limit::contestants::<F, N>(&rows));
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
