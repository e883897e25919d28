//! Text in aligned columns.

use std::borrow::Cow;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

const GAP: usize = 2;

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

    pub fn write(&self, output: &mut impl Write) -> io::Result<()> {
        let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
            self.rows.iter().map(|row| row[column].width()).max().unwrap_or(0)
        });
        let mut line = String::new();
        for row in &self.rows {
            line.clear();
            for (cell, width) in row.iter().zip(widths) {
                line.push_str(cell);
                line.extend(std::iter::repeat_n(' ', width - cell.width() + GAP));
            }
            writeln!(output, "{}", line.trim_end())?;
        }
        Ok(())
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
    fn columns_align_by_display_width_and_stay_text() {
        let mut grid = Grid::new(["A", "B"]);
        grid.push(["表格", "x"]);
        grid.push(["\x1b\n", ""]);
        let mut text = Vec::new();
        grid.write(&mut text).unwrap();
        assert_eq!(String::from_utf8(text).unwrap(), "A         B\n表格      x\n\\u{1b}\\n\n");
    }
}
