//! Text in aligned columns.

use std::borrow::Cow;
use std::io::{self, Write};
use std::iter;

use console::{Alignment, Style, measure_text_width, pad_str, truncate_str};

const GAP: usize = 2;
const NARROWEST: usize = 4;

pub struct Grid {
    rows: Vec<Vec<String>>,
}

impl Grid {
    pub fn new(headings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { rows: vec![headings.into_iter().map(Into::into).collect()] }
    }

    /// Takes one cell for each heading.
    pub fn push(&mut self, cells: &[impl AsRef<str>]) {
        self.rows.push(cells.iter().map(|cell| printable(cell.as_ref()).into_owned()).collect());
    }

    /// With a width to fit, the widest columns are cut short. The first names its row, so it is never
    /// cut: a name that is too long gets a line of its own.
    pub fn write(&self, fit: Option<usize>, output: &mut impl Write) -> io::Result<()> {
        let widths = self.widths(fit);
        for (index, row) in self.rows.iter().enumerate() {
            let mut line = String::new();
            for (column, (cell, &width)) in row.iter().zip(&widths).enumerate() {
                let cell = match measure_text_width(cell) > width {
                    true if column == 0 => {
                        writeln!(output, "{cell}")?;
                        "".into()
                    }
                    true => truncate_str(cell, width, "…"),
                    false => cell.into(),
                };
                line.push_str(&pad_str(&cell, width + GAP, Alignment::Left, None));
            }
            let style =
                if index == 0 && fit.is_some() { Style::new().bold() } else { Style::new() };
            writeln!(output, "{}", style.apply_to(line.trim_end()))?;
        }
        Ok(())
    }

    fn widths(&self, fit: Option<usize>) -> Vec<usize> {
        let widest =
            |column: usize| self.rows.iter().map(|row| measure_text_width(&row[column])).max();
        let natural: Vec<_> = (0..self.rows[0].len()).filter_map(widest).collect();
        let Some(fit) = fit else { return natural };
        let capped = |cap: usize| {
            let caps = iter::once(cap.max(fit / 2)).chain(iter::repeat(cap));
            natural.iter().zip(caps).map(|(&width, cap)| width.min(cap)).collect::<Vec<_>>()
        };
        let fits =
            |widths: &Vec<_>| widths.iter().map(|width| width + GAP).sum::<usize>() <= fit + GAP;
        (NARROWEST..=fit).rev().map(capped).find(fits).unwrap_or_else(|| capped(NARROWEST))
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

/// The same for a line of code, whose tabs become spaces.
pub fn printable_code(line: &str) -> String {
    printable(&line.replace('\t', "    ")).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_widest_column_gives_way() {
        let mut grid = Grid::new(["A", "B"]);
        grid.push(&["a very long name", "short"]);
        assert_eq!([grid.widths(Some(80)), grid.widths(Some(15))], [[16, 5], [8, 5]]);
    }

    #[test]
    fn columns_align_by_display_width_and_stay_text() {
        let mut grid = Grid::new(["A", "B"]);
        grid.push(&["表格", "x"]);
        grid.push(&["\x1b\n", ""]);
        let mut text = Vec::new();
        grid.write(None, &mut text).unwrap();
        assert_eq!(String::from_utf8(text).unwrap(), "A         B\n表格      x\n\\u{1b}\\n\n");
    }
}
