//! Writes bindings as they are discovered.

use std::io::{self, Write};

use flow_binding::NamedBinding;
use schema_tools::baseline::FORMAT_VERSION;

/// Both forms have one binding on each line, so that saved files compare well.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// One JSON document. It is left unclosed after a failure, so it cannot pass for a whole result.
    Document,
    Lines,
}

pub struct Writer<W> {
    output: W,
    form: Form,
    is_empty: bool,
}

impl<W: Write> Writer<W> {
    pub fn start(mut output: W, form: Form) -> io::Result<Self> {
        if form == Form::Document {
            write!(output, r#"{{"formatVersion":{FORMAT_VERSION},"bindings":["#)?;
        }
        Ok(Self { output, form, is_empty: true })
    }

    pub fn add(&mut self, binding: &NamedBinding) -> io::Result<()> {
        let (before, after) = match (self.form, std::mem::take(&mut self.is_empty)) {
            (Form::Document, true) => ("\n", ""),
            (Form::Document, false) => (",\n", ""),
            (Form::Lines, _) => ("", "\n"),
        };
        self.output.write_all(before.as_bytes())?;
        serde_json::to_writer(&mut self.output, binding)?;
        self.output.write_all(after.as_bytes())
    }

    pub fn finish(mut self) -> io::Result<()> {
        match self.form {
            Form::Document => self.output.write_all(b"\n]}\n"),
            Form::Lines => Ok(()),
        }
    }
}
