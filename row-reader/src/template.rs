//! A table's document, as fixed text with a gap for each value.

use std::mem::take;

use anyhow::{Context, ensure};
use discovery_core::backend::{Row, ValueSink};
use discovery_core::{Column, Table};
use serde_json::Value;

use crate::hashing::Hasher;
use crate::json::{JsonWriter, Style};
use crate::{Content, InexactKey, Layout, Metadata, Property};

pub(crate) struct Template<'t> {
    gaps: Vec<Gap<'t>>,
    /// The text after the last gap, up to the metadata's value or the closing brace.
    ending: String,
    metadata: Option<Metadata<'t>>,
}

struct Gap<'t> {
    /// The text since the previous gap.
    lead: String,
    /// Which of the query's columns fills it.
    selected: usize,
    index: usize,
    column: &'t Column,
    is_key: bool,
    style: Style,
    hasher: Option<Box<Hasher>>,
}

/// A value that a document cannot hold as the server does, such as a date of `infinity`.
#[derive(Clone, Copy)]
pub struct Alteration {
    /// An index into the table's columns.
    pub column: usize,
    /// Whether the document has null in its place, rather than the nearest value.
    pub is_null: bool,
}

impl<'t> Template<'t> {
    /// `selected` has the index in the table of each column that the query selects, in ascending order.
    pub fn new(table: &'t Table, layout: Layout<'t>, selected: &[usize]) -> Self {
        let Layout { properties, key, metadata, style } = layout;
        let mut template = Self { gaps: Vec::new(), ending: String::new(), metadata: None };
        let gap = |lead, index: usize| {
            let column = &table.details.columns[index];
            let selected = selected.partition_point(|&other| other < index);
            let (is_key, style) = (key.contains(&index), style(&column.ty));
            let gap = Gap { lead, selected, index, column, is_key, style, hasher: None };
            match table.rules.hashing.as_ref().filter(|it| it.columns.contains(&index)) {
                None => gap,
                // Every outlet hashes the value as `read --plain` spells it.
                Some(hashing) => Gap {
                    is_key: table.key.iter().any(|key| key.columns.contains(&index)),
                    style: Style::default(),
                    hasher: Some(Hasher::new(&hashing.key).into()),
                    ..gap
                },
            }
        };
        template.open_object(&properties, &gap);
        if let Some(metadata) = &metadata {
            template.add_name(metadata.name, properties.is_empty());
        }
        Self { metadata, ..template }
    }

    /// Adds all of an object but its closing brace.
    fn open_object(
        &mut self,
        properties: &[Property<'_>],
        gap: &impl Fn(String, usize) -> Gap<'t>,
    ) {
        self.ending.push('{');
        for (number, Property { name, content }) in properties.iter().enumerate() {
            self.add_name(name, number == 0);
            match content {
                Content::Column(index) => self.gaps.push(gap(take(&mut self.ending), *index)),
                Content::Constant(value) => self.ending.push_str(&value.to_string()),
                Content::Object(inner) => {
                    self.open_object(inner, gap);
                    self.ending.push('}');
                }
            }
        }
    }

    fn add_name(&mut self, name: &str, is_first: bool) {
        self.ending.extend([if is_first { "" } else { "," }, &Value::from(name).to_string(), ":"]);
    }

    /// `number` counts the table's rows from zero.
    pub fn fill(
        &self,
        row: &Row<'_>,
        number: u64,
        document: &mut Vec<u8>,
        alterations: &mut Vec<Alteration>,
    ) -> anyhow::Result<()> {
        for Gap { lead, selected, index, column, is_key, style, hasher } in &self.gaps {
            document.extend_from_slice(lead.as_bytes());
            let start = document.len();
            let mut writer = JsonWriter::new(document, *is_key, *style);
            row(*selected, &mut writer).with_context(|| format!("column {:?}", column.name))?;
            if writer.is_exact() {
                if let Some(hasher) = hasher {
                    hasher.replace(document, start);
                }
                continue;
            }
            if *is_key {
                return Err(InexactKey { column: column.name.clone() }.into());
            }
            ensure!(
                !writer.is_lossless(),
                "a value in the column {:?} has characters with no form in Unicode, so it cannot be written \
                 exactly; correct the value, or exclude the column, or read without --plain",
                column.name
            );
            alterations.push(Alteration { column: *index, is_null: document[start..] == *b"null" });
        }
        document.extend_from_slice(self.ending.as_bytes());
        if let Some(metadata) = &self.metadata {
            (metadata.write)(number, document)?;
        }
        document.push(b'}');
        Ok(())
    }
}
