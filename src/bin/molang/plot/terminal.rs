//! A chart as text. Each character is a Braille pattern of two dots by four.

use super::chart::{Chart, PENS};

/// The least rows from the lowest tick to the highest.
const HEIGHT: usize = 16;

/// The bit of each dot in a Braille pattern, by row and column.
const DOTS: [[u8; 2]; 4] = [[1, 8], [2, 16], [4, 32], [64, 128]];

#[derive(Clone, Copy, Default)]
struct Cell {
    dots: u8,
    /// The last curve to pass through.
    curve: usize,
}

pub fn draw(chart: &Chart, width: usize, is_coloured: bool) -> String {
    let labels: Vec<String> = chart
        .y
        .ticks()
        .iter()
        .rev()
        .map(|&tick| chart.y.label(tick))
        .collect();
    let margin: usize = labels.iter().map(String::len).max().unwrap_or(0);
    let columns: usize = width.saturating_sub(margin + 3).clamp(20, 120);
    let rows_per_tick: usize = HEIGHT.div_ceil(labels.len() - 1);
    let glyph = |Cell { dots, curve }: Cell| -> String {
        let pattern: char = char::from_u32(0x2800 + u32::from(dots)).unwrap_or(' ');
        match dots {
            0 => " ".to_owned(),
            _ if is_coloured => format!("\x1b[38;5;{}m{pattern}\x1b[0m", PENS[curve].ansi),
            _ if chart.curves.len() > 1 => PENS[curve].mark.to_string(),
            _ => pattern.to_string(),
        }
    };

    let mut lines: Vec<String> = Vec::new();
    let grid: Vec<Vec<Cell>> = trace(chart, columns, rows_per_tick * (labels.len() - 1) + 1);
    for (row, cells) in grid.into_iter().enumerate() {
        let (label, edge): (&str, char) = match row % rows_per_tick {
            0 => (&labels[row / rows_per_tick], '┤'),
            _ => ("", '│'),
        };
        let cells: String = cells.into_iter().map(glyph).collect();
        lines.push(format!("{label:>margin$} {edge}{cells}"));
    }
    lines.extend(x_axis(chart, margin + 2, columns));
    lines.push(format!("{:margin$}  {:^columns$}", "", chart.input));
    for (curve, source) in chart.curves.iter().enumerate() {
        let dash: String = glyph(Cell {
            dots: DOTS[1][0] | DOTS[1][1],
            curve,
        });
        lines.push(format!("{} {}", dash.repeat(3), source.label));
    }
    lines
        .iter()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}

/// The rows of cells, from the top.
fn trace(chart: &Chart, columns: usize, rows: usize) -> Vec<Vec<Cell>> {
    let mut grid: Vec<Vec<Cell>> = vec![vec![Cell::default(); columns]; rows];
    // A tick is level with the second dot of its row.
    let height: usize = (rows - 1) * 4;
    let dot = |&(x, y): &(f64, f64)| -> (usize, usize) {
        (
            chart.x.place(x, columns * 2 - 1),
            1 + height - chart.y.place(y, height),
        )
    };
    for (curve, source) in chart.curves.iter().enumerate() {
        for [from, to] in source.points.array_windows() {
            for (column, row) in line(dot(from), dot(to)) {
                let cell: &mut Cell = &mut grid[row / 4][column / 2];
                cell.dots |= DOTS[row % 4][column % 2];
                cell.curve = curve;
            }
        }
    }
    grid
}

/// The dots from one to another, both included.
fn line(from: (usize, usize), to: (usize, usize)) -> impl Iterator<Item = (usize, usize)> {
    let steps: usize = from.0.abs_diff(to.0).max(from.1.abs_diff(to.1)).max(1);
    (0..=steps).map(move |step| {
        let between = |a: usize, b: usize| (a * (steps - step) + b * step + steps / 2) / steps;
        (between(from.0, to.0), between(from.1, to.1))
    })
}

/// The rule and the labels below it, without those that would touch or overhang.
fn x_axis(chart: &Chart, indent: usize, columns: usize) -> [String; 2] {
    let (mut rule, mut labels): (Vec<char>, String) = (vec!['─'; columns], String::new());
    for tick in chart.x.ticks() {
        let column: usize = chart.x.place(tick, columns * 2 - 1) / 2;
        let label: String = chart.x.label(tick);
        let end: usize = (indent + column + label.len().div_ceil(2)).min(indent + columns);
        if end > labels.len() + label.len() {
            labels += &format!("{label:>0$}", end - labels.len());
            rule[column] = '┬';
        }
    }
    [
        format!("{:>indent$}{}", '└', String::from_iter(rule)),
        labels,
    ]
}
