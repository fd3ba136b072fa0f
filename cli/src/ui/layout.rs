//! Laying out tables and labelled fields.

use console::{Term, measure_text_width, style, truncate_str};

const GUTTER: usize = 2;
const MIN_COLUMN_WIDTH: usize = 14;

/// Lays out rows in aligned columns, and leaves out the columns that are empty. On a terminal, the
/// widest are truncated until the table fits.
pub fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.collect();
    if rows.is_empty() {
        return String::new();
    }
    let mut widths: [_; N] = std::array::from_fn(|column| {
        let widest = rows.iter().map(|row| width(&row[column])).max().filter(|&widest| widest > 0);
        widest.map(|widest| widest.max(header[column].len()) + GUTTER)
    });
    let header = header.map(|title| style(title).dim().to_string());
    let screen = screen_width();

    while screen.is_some_and(|screen| widths.iter().flatten().sum::<usize>() > screen + GUTTER) {
        // The first column is an id, which is of use only whole.
        let others = widths.iter_mut().flatten().skip(1);
        let Some(widest) = others.max().filter(|widest| **widest > MIN_COLUMN_WIDTH) else { break };
        *widest -= 1;
    }

    let mut table = String::new();
    for row in [&header].into_iter().chain(&rows) {
        let mut line = String::new();
        for (cell, column) in row.iter().zip(widths) {
            let Some(column) = column else { continue };
            let cell = match screen {
                Some(_) => truncate_str(cell, column - GUTTER, "…"),
                None => cell.into(),
            };
            line += &cell;
            line.extend(std::iter::repeat_n(' ', column - width(&cell)));
        }
        match screen {
            Some(screen) => table += &truncate_str(line.trim_end(), screen, "…"),
            None => table += line.trim_end(),
        }
        table.push('\n');
    }
    table
}

/// Returns the number of columns of the terminal, if stdout is one.
pub fn screen_width() -> Option<usize> {
    Term::stdout().size_checked().map(|(_, columns)| usize::from(columns))
}

fn width(cell: &str) -> usize {
    let is_simple = cell.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_control());
    if is_simple { cell.len() } else { measure_text_width(cell) }
}

/// Lays out one `label  value` to a line, with the values aligned.
pub fn fields(fields: &[(&str, String)]) -> String {
    let margin = fields.iter().map(|(label, _)| label.len()).max().unwrap_or(0) + GUTTER;
    let line = |(label, value): &(&str, String)| {
        let value = value.replace('\n', &format!("\n{:margin$}", ""));
        format!("{}{value}\n", style(format!("{label:margin$}")).dim())
    };
    fields.iter().map(line).collect()
}
