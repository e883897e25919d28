//! JSON for version control. The two outer levels are indented, and what is within them, such as a
//! column or an index, stays on one line.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

const INDENTED_LEVELS: usize = 2;

/// `margin` is how many levels the value itself is indented by.
pub(super) fn write_indented(
    output: &mut impl Write,
    value: &impl Serialize,
    margin: usize,
) -> io::Result<()> {
    let formatter = Indented { margin, depth: 0, has_items: false };
    Ok(value.serialize(&mut Serializer::with_formatter(output, formatter))?)
}

struct Indented {
    margin: usize,
    depth: usize,
    has_items: bool,
}

impl Indented {
    fn open<W: ?Sized + Write>(&mut self, output: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.depth += 1;
        self.has_items = false;
        output.write_all(bracket)
    }

    fn item<W: ?Sized + Write>(&mut self, output: &mut W, is_first: bool) -> io::Result<()> {
        self.has_items = true;
        match (self.depth <= INDENTED_LEVELS, is_first) {
            (true, true) => self.new_line(output),
            (true, false) => output.write_all(b",").and_then(|()| self.new_line(output)),
            (false, true) => Ok(()),
            (false, false) => output.write_all(b", "),
        }
    }

    fn close<W: ?Sized + Write>(&mut self, output: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.depth -= 1;
        if std::mem::replace(&mut self.has_items, true) && self.depth < INDENTED_LEVELS {
            self.new_line(output)?;
        }
        output.write_all(bracket)
    }

    fn new_line<W: ?Sized + Write>(&self, output: &mut W) -> io::Result<()> {
        output.write_all(b"\n")?;
        (0..self.margin + self.depth).try_for_each(|_| output.write_all(b"  "))
    }
}

impl Formatter for Indented {
    fn begin_array<W: ?Sized + Write>(&mut self, output: &mut W) -> io::Result<()> {
        self.open(output, b"[")
    }

    fn begin_array_value<W: ?Sized + Write>(
        &mut self,
        output: &mut W,
        first: bool,
    ) -> io::Result<()> {
        self.item(output, first)
    }

    fn end_array<W: ?Sized + Write>(&mut self, output: &mut W) -> io::Result<()> {
        self.close(output, b"]")
    }

    fn begin_object<W: ?Sized + Write>(&mut self, output: &mut W) -> io::Result<()> {
        self.open(output, b"{")
    }

    fn begin_object_key<W: ?Sized + Write>(
        &mut self,
        output: &mut W,
        first: bool,
    ) -> io::Result<()> {
        self.item(output, first)
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, output: &mut W) -> io::Result<()> {
        output.write_all(b": ")
    }

    fn end_object<W: ?Sized + Write>(&mut self, output: &mut W) -> io::Result<()> {
        self.close(output, b"}")
    }
}
