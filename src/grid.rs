//! Text in aligned columns.

use std::borrow::Cow;
use std::io::{self, Write};

use console::{Alignment, Style, measure_text_width, pad_str, truncate_str};

const GAP: usize = 2;
const NARROWEST: usize = 4;

pub struct Grid<const COLUMNS: usize> {
    rows: Vec<[String; COLUMNS]>,
}

impl<const COLUMNS: usize> Grid<COLUMNS> {
    pub fn new(headings: [&str; COLUMNS]) -> Self {
        Self { rows: vec![headings.map(String::from)] }
    }

    pub fn push(&mut self, cells: [&str; COLUMNS]) {
        self.rows.push(cells.map(|cell| printable(cell).into_owned()));
    }

    /// With a width to fit, the widest columns are cut short.
    pub fn write(&self, fit: Option<usize>, output: &mut impl Write) -> io::Result<()> {
        let widths = self.widths(fit);
        for (index, row) in self.rows.iter().enumerate() {
            let cells = row.iter().zip(widths).map(|(cell, width)| {
                let cell = if measure_text_width(cell) > width {
                    truncate_str(cell, width, "…")
                } else {
                    cell.into()
                };
                pad_str(&cell, width + GAP, Alignment::Left, None).into_owned()
            });
            let line: String = cells.collect();
            let style =
                if index == 0 && fit.is_some() { Style::new().bold() } else { Style::new() };
            writeln!(output, "{}", style.apply_to(line.trim_end()))?;
        }
        Ok(())
    }

    fn widths(&self, fit: Option<usize>) -> [usize; COLUMNS] {
        let natural: [usize; COLUMNS] = std::array::from_fn(|column| {
            self.rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
        });
        let Some(fit) = fit else { return natural };
        let capped = |cap: usize| natural.map(|width| width.min(cap));
        let fits =
            |widths: &[usize; COLUMNS]| widths.iter().sum::<usize>() + GAP * (COLUMNS - 1) <= fit;
        (NARROWEST..=fit).rev().map(capped).find(fits).unwrap_or(capped(NARROWEST))
    }
}

/// Escapes the characters that would steer a terminal, or reorder the text around them.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_widest_column_gives_way() {
        let mut grid = Grid::new(["A", "B"]);
        grid.push(["a very long name", "short"]);
        assert_eq!([grid.widths(Some(80)), grid.widths(Some(15))], [[16, 5], [8, 5]]);
    }

    #[test]
    fn columns_align_by_display_width_and_stay_text() {
        let mut grid = Grid::new(["A", "B"]);
        grid.push(["表格", "x"]);
        grid.push(["\x1b\n", ""]);
        let mut text = Vec::new();
        grid.write(None, &mut text).unwrap();
        assert_eq!(String::from_utf8(text).unwrap(), "A         B\n表格      x\n\\u{1b}\\n\n");
    }
}
