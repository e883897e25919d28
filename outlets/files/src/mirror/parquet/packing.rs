//! Packs a row's values in the forms that Parquet stores. The row reader calls this, on any thread.
//!
//! Each value is a [`Tag`], and for some tags the bytes that follow.

use std::path::{Path, PathBuf};

use discovery_core::backend::{Cell, ScratchFile, Slices, Unfit, Value, ValueSink};
use discovery_core::{Column, SqlType};
use row_reader::Packer;
use row_reader::json::{JsonWriter, Offsets, Style, spell_unquoted};

use super::field::{Field, Scalar};
use super::joining::Joined;
use super::numbers;

pub(super) struct Tag;

impl Tag {
    pub const NULL: u8 = 0;
    /// Eight bytes follow. A float is the bits of a double.
    pub const NUMBER: u8 = 1;
    /// A length of four bytes follows, and then so many.
    pub const BYTES: u8 = 2;
    pub const LIST_START: u8 = 3;
    pub const LIST_END: u8 = 4;
    /// The field's type cannot hold it.
    pub const UNFIT: u8 = 5;
}

pub struct Packing {
    slots: Vec<Slot>,
    scratch_folder: PathBuf,
}

struct Slot {
    scalar: Scalar,
    is_list: bool,
    /// Whether it is an array that is written as one text.
    is_spelt: bool,
    /// How its values are spelt, if it is text.
    style: Style,
}

impl Packing {
    pub fn new<'c>(
        fields: &[Field],
        columns: impl Iterator<Item = &'c Column>,
        scratch_folder: PathBuf,
    ) -> Self {
        let slot = |(&Field { scalar, is_list, .. }, Column { ty, .. }): (&Field, &Column)| {
            let offsets = match ty.sql.element() {
                element if element.is_zoneless() => Offsets::Omitted,
                // This type stores each value's own offset, and a column that has any becomes text.
                _ if ty.base == "datetimeoffset" => Offsets::Kept,
                _ => Offsets::Zero,
            };
            let style = Style { offsets, quotes_json: true, ..Style::default() };
            Slot {
                scalar,
                is_list,
                is_spelt: !is_list && matches!(ty.sql, SqlType::Array(_)),
                style,
            }
        };
        Self { slots: fields.iter().zip(columns).map(slot).collect(), scratch_folder }
    }
}

impl Packer for Packing {
    fn pack(&self, property: usize, value: &Cell<'_>, row: &mut Vec<u8>) -> anyhow::Result<bool> {
        let slot = &self.slots[property];
        let mut writer = Writer { start: row.len(), row, slot, open_lists: 0, is_exact: true };
        if slot.is_spelt {
            writer.spell(value)?;
        } else {
            value(&mut writer)?;
        }
        Ok(writer.is_exact)
    }

    fn pack_slices(
        &self,
        property: usize,
        value: &Slices<'_>,
        row: &mut ScratchFile,
    ) -> anyhow::Result<bool> {
        let (slot, mut joined) = (&self.slots[property], Joined::new(row));
        let (mut packed, mut is_exact) = (Vec::new(), true);
        if slot.is_spelt {
            is_exact = spell_unquoted(value, slot.style, |text| Ok(joined.add_bytes(text)?))?;
        } else {
            value(&mut |slice| {
                packed.clear();
                is_exact &= self.pack(property, slice, &mut packed)?;
                joined.add(&packed)
            })?;
        }
        joined.finish().map(|()| is_exact)
    }

    fn scratch_folder(&self) -> &Path {
        &self.scratch_folder
    }
}

/// Takes one column's value.
struct Writer<'w> {
    row: &'w mut Vec<u8>,
    slot: &'w Slot,
    /// Where in the row the last value or element starts.
    start: usize,
    open_lists: usize,
    is_exact: bool,
}

impl ValueSink for Writer<'_> {
    fn push(&mut self, value: Value<'_>) -> Result<(), Unfit> {
        self.start = self.row.len();
        let is_in_place = self.open_lists == usize::from(self.slot.is_list);
        match (value, self.slot.scalar) {
            (Value::Null, _) => self.row.push(Tag::NULL),
            (Value::ListStart, _) => {
                let fits = self.slot.is_list && self.open_lists == 0;
                self.row.push(if fits { Tag::LIST_START } else { Tag::UNFIT });
                self.open_lists += 1;
            }
            (Value::ListEnd, _) => {
                self.open_lists = self.open_lists.checked_sub(1).ok_or(Unfit::Malformed)?;
                self.row.extend((self.open_lists == 0).then_some(Tag::LIST_END));
            }
            _ if !is_in_place => self.row.push(Tag::UNFIT),
            (Value::Text(text) | Value::Json(text), Scalar::Text) => self.bytes(text.as_bytes()),
            (Value::Bytes(bytes), Scalar::Binary) => self.bytes(bytes),
            (value, Scalar::Text) => self.spell(|json| json.push(value))?,
            (value, Scalar::Decimal { precision: precision @ 19.., scale }) => {
                match numbers::unscaled(value, precision, scale) {
                    Some(number) => self.bytes(&number.to_be_bytes()),
                    None => self.row.push(Tag::UNFIT),
                }
            }
            (value, scalar) => match numbers::of(value, scalar, self.slot.style.offsets) {
                Some(number) => {
                    self.row.push(Tag::NUMBER);
                    self.row.extend_from_slice(&number.to_le_bytes());
                }
                None => self.row.push(Tag::UNFIT),
            },
        }
        Ok(())
    }

    fn is_key(&self) -> bool {
        false
    }

    fn mark_inexact(&mut self) {
        self.is_exact = false;
    }

    fn offer_text(&mut self, text: &str) {
        if !self.is_exact {
            self.row.truncate(self.start);
            match self.slot.scalar {
                Scalar::Text => self.bytes(text.as_bytes()),
                _ => self.row.push(Tag::UNFIT),
            }
            self.is_exact = true;
        }
    }

    fn is_lossless(&self) -> bool {
        true
    }

    fn localizes_money(&self) -> bool {
        false
    }
}

impl Writer<'_> {
    fn bytes(&mut self, bytes: &[u8]) {
        // No server has a value of 4 GiB.
        let length = u32::try_from(bytes.len()).unwrap_or(u32::MAX);
        self.row.push(Tag::BYTES);
        self.row.extend_from_slice(&length.to_le_bytes());
        self.row.extend_from_slice(bytes);
    }

    /// As `read --plain` would, but without JSON's quotes and escapes.
    fn spell<E>(
        &mut self,
        value: impl FnOnce(&mut dyn ValueSink) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut json = Vec::new();
        let mut writer = JsonWriter::new(&mut json, false, self.slot.style);
        value(&mut writer)?;
        self.is_exact &= writer.is_exact();
        match serde_json::from_slice::<Option<String>>(&json) {
            Ok(None) => self.row.push(Tag::NULL),
            Ok(Some(text)) => self.bytes(text.as_bytes()),
            Err(_) => self.bytes(&json),
        }
        Ok(())
    }
}
