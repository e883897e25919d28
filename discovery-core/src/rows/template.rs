//! A table's document, as fixed text with a gap for each value.

use std::mem::take;

use anyhow::Context;
use serde_json::Value;

use super::{Content, Layout, Metadata, Property};
use crate::backend::{Encoder, Row};
use crate::model::{Column, Table};

pub(super) struct Template<'t> {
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
    column: &'t Column,
    is_key: bool,
}

pub(super) enum Filled<'t> {
    Exactly,
    /// This key column's value could be mistaken for another, so the document must not be used.
    InexactKey(&'t Column),
}

impl<'t> Template<'t> {
    /// `selected` has the index in the table of each column that the query selects, in ascending order.
    pub fn new(table: &'t Table, layout: Layout<'t>, selected: &[usize]) -> Self {
        let Layout { properties, key, metadata } = layout;
        let mut template = Self { gaps: Vec::new(), ending: String::new(), metadata: None };
        let gap = |lead, index| Gap {
            lead,
            selected: selected.partition_point(|&other| other < index),
            column: &table.details.columns[index],
            is_key: key.contains(&index),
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
    ) -> anyhow::Result<Filled<'t>> {
        for Gap { lead, selected, column, is_key } in &self.gaps {
            document.extend_from_slice(lead.as_bytes());
            let mut encoder = Encoder::new(document, *is_key);
            row(*selected, &mut encoder).with_context(|| format!("column {:?}", column.name))?;
            if encoder.is_inexact_key() {
                return Ok(Filled::InexactKey(column));
            }
        }
        document.extend_from_slice(self.ending.as_bytes());
        if let Some(metadata) = &self.metadata {
            (metadata.write)(number, document)?;
        }
        document.push(b'}');
        Ok(Filled::Exactly)
    }
}
