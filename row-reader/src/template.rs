//! A table's document, as fixed text with a gap for each value.

use std::mem::take;
use std::path::Path;

use anyhow::{Context, ensure};
use discovery_core::backend::{LargeRow, Row, ScratchFile, TakeSlice, Value, ValueSink};
use discovery_core::{Column, SqlType, Table};

use crate::hashing::Hasher;
use crate::json::{Fidelity, JsonWriter, Style};
use crate::{Content, InexactKey, Layout, Metadata, Packer, Property};

pub(crate) struct Template<'t> {
    gaps: Vec<Gap<'t>>,
    /// What follows the last gap, up to the metadata's value or the closing brace.
    ending: Vec<u8>,
    metadata: Option<Metadata<'t>>,
    packer: Option<&'t dyn Packer>,
}

struct Gap<'t> {
    /// What is between the previous gap and this one.
    lead: Vec<u8>,
    /// Its index among the properties of its object.
    property: usize,
    /// Which of the query's columns fills it.
    selected: usize,
    index: usize,
    column: &'t Column,
    is_key: bool,
    style: Style,
    hasher: Option<Box<Hasher>>,
    /// Whether its hash is the same if its value comes in slices. That of JSON leaves out white space.
    hashes_slices: bool,
}

impl Gap<'_> {
    fn allow_inexact(&self) -> anyhow::Result<()> {
        ensure!(!self.is_key, InexactKey { column: self.column.name.clone() });
        ensure!(
            self.style.fidelity != Fidelity::Lossless,
            "a value in the column {:?} has characters with no form in Unicode, so it cannot be written \
             exactly; correct the value, or exclude the column, or read without --plain",
            self.column.name
        );
        Ok(())
    }

    fn context(&self) -> String {
        format!("column {:?}", self.column.name)
    }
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
        let Layout { properties, key, metadata, style, packer } = layout;
        let mut template = Self { gaps: Vec::new(), ending: Vec::new(), metadata: None, packer };
        let gap = |lead, property, index: usize| {
            let column = &table.details.columns[index];
            let selected = selected.partition_point(|&other| other < index);
            let (is_key, style) = (key.contains(&index), style(&column.ty));
            let stored = &table.as_stored().details.columns[index].ty.sql;
            let hashes_slices =
                stored.is_text() || matches!(stored, SqlType::Binary { .. } | SqlType::Array(_));
            let gap = Gap {
                lead,
                property,
                selected,
                index,
                column,
                is_key,
                style,
                hasher: None,
                hashes_slices,
            };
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
        gap: &impl Fn(Vec<u8>, usize, usize) -> Gap<'t>,
    ) {
        self.add_syntax("{");
        for (number, Property { name, content }) in properties.iter().enumerate() {
            self.add_name(name, number == 0);
            match (content, self.packer) {
                (Content::Column(index), _) => {
                    self.gaps.push(gap(take(&mut self.ending), number, *index))
                }
                (Content::Constant(value), Some(packer)) => {
                    pack_text(packer, number, value.as_str(), &mut self.ending)
                }
                (Content::Constant(value), None) => self.add_syntax(&value.to_string()),
                (Content::Object(inner), _) => {
                    self.open_object(inner, gap);
                    self.add_syntax("}");
                }
            }
        }
    }

    fn add_name(&mut self, name: &str, is_first: bool) {
        let comma = if is_first { "" } else { "," };
        self.add_syntax(&format!("{comma}{}:", serde_json::Value::from(name)));
    }

    fn add_syntax(&mut self, json: &str) {
        if self.packer.is_none() {
            self.ending.extend(json.bytes());
        }
    }

    /// `number` counts the table's rows from zero.
    pub fn fill(
        &self,
        row: &Row<'_>,
        number: u64,
        document: &mut Vec<u8>,
        alterations: &mut Vec<Alteration>,
    ) -> anyhow::Result<()> {
        for gap in &self.gaps {
            document.extend_from_slice(&gap.lead);
            let start = document.len();
            if !self.fill_gap(gap, row, document).with_context(|| gap.context())? {
                gap.allow_inexact()?;
                let is_null = document[start..] == *b"null";
                alterations.push(Alteration { column: gap.index, is_null });
            }
        }
        document.extend_from_slice(&self.ending);
        if let Some(metadata) = &self.metadata {
            (metadata.write)(number, document)?;
        }
        document.extend(self.packer.is_none().then_some(b'}'));
        Ok(())
    }

    /// Returns whether the value is exact.
    #[inline]
    fn fill_gap(
        &self,
        gap: &Gap<'_>,
        row: &Row<'_>,
        document: &mut Vec<u8>,
    ) -> anyhow::Result<bool> {
        if let (Some(packer), None) = (self.packer, &gap.hasher) {
            return packer.pack(gap.property, &|sink| row(gap.selected, sink), document);
        }
        let start = document.len();
        let mut writer = JsonWriter::new(document, gap.is_key, gap.style);
        row(gap.selected, &mut writer)?;
        let is_exact = writer.is_exact();
        if let Some(hasher) = &gap.hasher {
            let digits = hasher.hash(&document[start..]);
            let digits = digits.as_ref().map(hex::Buffer::as_str);
            document.truncate(start);
            match self.packer {
                Some(packer) => pack_text(packer, gap.property, digits, document),
                None => push_text(digits, &mut JsonWriter::new(document, false, gap.style))?,
            }
        }
        Ok(is_exact)
    }

    /// Only a packed document can wait on the disk.
    pub fn scratch_folder(&self) -> Option<&'t Path> {
        self.packer.map(Packer::scratch_folder)
    }

    /// Gives the same document as [`Self::fill`], in a file.
    pub fn fill_large(&self, row: &dyn LargeRow) -> anyhow::Result<ScratchFile> {
        let packer = self.packer.context("a large row needs a packer")?;
        let mut document = ScratchFile::new(packer.scratch_folder())?;
        for gap in &self.gaps {
            document.append(&gap.lead)?;
            let is_exact = self.fill_large_gap(gap, row, packer, &mut document);
            if !is_exact.with_context(|| gap.context())? {
                gap.allow_inexact()?;
            }
        }
        document.append(&self.ending)?;
        Ok(document)
    }

    fn fill_large_gap(
        &self,
        gap: &Gap<'_>,
        row: &dyn LargeRow,
        packer: &dyn Packer,
        document: &mut ScratchFile,
    ) -> anyhow::Result<bool> {
        let slices = |take: &mut TakeSlice<'_>| row.slice(gap.selected, take);
        let Some(hasher) = &gap.hasher else {
            return packer.pack_slices(gap.property, &slices, document);
        };
        let mut hash = Vec::new();
        let is_exact = if gap.hashes_slices && !gap.is_key {
            let (digits, is_exact) = hasher.hash_slices(&slices)?;
            pack_text(packer, gap.property, digits.as_ref().map(hex::Buffer::as_str), &mut hash);
            is_exact
        } else {
            self.fill_gap(gap, &|column, sink| row.write(column, sink), &mut hash)?
        };
        document.append(&hash)?;
        Ok(is_exact)
    }
}

fn pack_text(packer: &dyn Packer, property: usize, text: Option<&str>, document: &mut Vec<u8>) {
    packer
        .pack(property, &|sink| push_text(text, sink), document)
        .expect("any sink takes text and null");
}

fn push_text(text: Option<&str>, sink: &mut dyn ValueSink) -> anyhow::Result<()> {
    sink.push(text.map_or(Value::Null, Value::Text)).ok().context("text was refused")
}
