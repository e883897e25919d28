//! The groups of schemas, for people and for programs.

use std::io::{self, Write};

use console::style;
use discovery_core::{TableName, counted};
use itertools::Itertools;
use schema_tools::tenants::{Survey, Verdict};
use serde_json::json;
use text_edit::write_json_line;

use crate::diff::omission;
use crate::diff::text::write_change;
use crate::grid::printable;

const FORMAT_VERSION: u32 = 1;
/// Text names this many schemas of the template's group, and of any other.
const SCHEMAS_SHOWN: [usize; 2] = [3, 10];
const CHANGES_SHOWN: usize = 10;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// Text for people, with long lists cut short
    Text,
    /// One document that holds all schemas and changes
    Json,
}

pub struct Report<'s>(pub &'s Survey);

impl Report<'_> {
    pub fn write(&self, format: Format, output: &mut impl Write) -> io::Result<()> {
        match format {
            Format::Text => self.write_text(output),
            Format::Json => {
                let mut document = json!({"formatVersion": FORMAT_VERSION, "template": self.0.template, "groups": self.0.groups});
                if !self.0.left_out.is_empty() {
                    document["notCompared"] = json!(self.0.left_out);
                }
                write_json_line(output, &document)
            }
        }
    }

    fn write_text(&self, output: &mut impl Write) -> io::Result<()> {
        let Some((model, others)) = self.0.groups.split_first() else { return Ok(()) };
        let (template, tables) = (printable(&self.0.template), counted(model.table_count, "table"));
        writeln!(output, "The template is {template}, with {tables}.")?;
        writeln!(
            output,
            "{} like it: {}",
            counted(model.schemas.len(), "schema"),
            names(model, SCHEMAS_SHOWN[0])
        )?;
        for group in others {
            let heading = format!(
                "{}: {}",
                counted(group.schemas.len(), "schema"),
                names(group, SCHEMAS_SHOWN[1])
            );
            writeln!(output, "{}", style(heading).bold())?;
            write_changes(group, output)?;
        }
        let drifted: usize = others.iter().map(|group| group.schemas.len()).sum();
        writeln!(
            output,
            "{drifted} of {} drifted",
            counted(drifted + model.schemas.len(), "schema")
        )?;
        omission(self.0.left_out).map_or(Ok(()), |note| writeln!(output, "{note}"))
    }
}

fn names(Verdict { schemas, .. }: &Verdict, shown: usize) -> String {
    let names = schemas.iter().take(shown).map(|name| printable(name)).join(", ");
    match schemas.len().saturating_sub(shown) {
        0 => names,
        more => format!("{names} and {more} more"),
    }
}

fn write_changes(
    Verdict { changes, table_count, .. }: &Verdict,
    output: &mut impl Write,
) -> io::Result<()> {
    if *table_count == 0 {
        return writeln!(output, "  has none of the selected tables, or this login sees none");
    }
    for change in
        changes.iter().sorted_by_key(|it| !(it.breaking || it.security)).take(CHANGES_SHOWN)
    {
        let TableName { schema, table } = &change.table;
        write_change(change, "  ", if table.is_empty() { schema } else { table }, output)?;
    }
    match changes.len().saturating_sub(CHANGES_SHOWN) {
        0 => Ok(()),
        more => writeln!(output, "  and {more} more, which --format json lists"),
    }
}
