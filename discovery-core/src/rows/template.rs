//! A table's document, as fixed text with a gap for each value.

use std::mem::take;

use anyhow::Context;
use itertools::Itertools;
use serde_json::Value;

use super::{Encoder, Row};
use crate::envelope::META;
use crate::projection::{Content, Property};
use crate::{Binding, Column, Envelope};

#[derive(Debug, thiserror::Error)]
#[error(
    "a value in the key column {column:?} cannot be written exactly, as with an infinite, zero, \
     out-of-range or skipped date or time, so two rows could share a key; correct the value, or \
     give the table another key"
)]
pub struct InexactKey {
    pub column: String,
}

pub(super) struct Template<'b> {
    gaps: Vec<Gap<'b>>,
    /// From the last value up to the engine's own properties of `_meta.source`.
    ending: String,
    envelope: &'b Envelope,
}

struct Gap<'b> {
    lead: String,
    /// Among the readable columns.
    index: usize,
    column: &'b Column,
    is_key: bool,
}

impl<'b> Template<'b> {
    pub fn new(binding: &'b Binding<'_>) -> Self {
        let readable = binding.readable_columns().collect_vec();
        let mut template =
            Self { gaps: Vec::new(), ending: "{".into(), envelope: binding.envelope };
        template.add(binding, &readable, &binding.layout(readable.iter().copied()));

        let [schema, table] = binding.resource_path().map(Value::from);
        let tag =
            binding.envelope.tag.as_deref().map(|tag| format!(r#""tag":{},"#, Value::from(tag)));
        template.ending.extend([
            format!(r#""{META}":{{"op":"c","source":{{"schema":{schema},"table":{table},"snapshot":true,"#),
            tag.unwrap_or_default(),
        ]);
        template
    }

    /// Leaves a comma after each property.
    fn add(
        &mut self,
        binding: &Binding<'_>,
        readable: &[(usize, &'b Column)],
        properties: &[Property<'_>],
    ) {
        for Property { name, content } in properties {
            self.ending.extend([&Value::from(*name).to_string(), ":"]);
            match content {
                Content::Column(position) => {
                    let index = readable.partition_point(|(other, _)| other < position);
                    self.gaps.push(Gap {
                        lead: take(&mut self.ending),
                        index,
                        column: readable[index].1,
                        is_key: binding.key.columns.contains(position),
                    });
                }
                Content::Object(inner) => {
                    self.ending.push('{');
                    self.add(binding, readable, inner);
                    self.ending.pop();
                    self.ending.push('}');
                }
            }
            self.ending.push(',');
        }
    }

    /// `number` counts the table's rows from zero.
    pub fn fill(&self, row: &Row<'_>, number: u64, document: &mut Vec<u8>) -> anyhow::Result<()> {
        for Gap { lead, index, column, is_key } in &self.gaps {
            document.extend_from_slice(lead.as_bytes());
            let mut encoder = Encoder::new(document, *is_key);
            row(*index, &mut encoder).with_context(|| format!("column {:?}", column.name))?;
            if encoder.is_inexact_key() {
                return Err(InexactKey { column: column.name.clone() }.into());
            }
        }
        document.extend_from_slice(self.ending.as_bytes());
        (self.envelope.write_position)(number, document)?;
        document.extend_from_slice(b"}}}");
        Ok(())
    }
}
