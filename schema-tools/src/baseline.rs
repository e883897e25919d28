//! What `describe --format json` saves.

use std::fmt;
use std::io::{self, Write};

use discovery_core::filter::FilterSettings;
use discovery_core::settings::{Bounded, RawSettings};
use discovery_core::structure::is_default;
use discovery_core::{Focus, TableName};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::description::Description;
use crate::indented::write_indented;
use crate::spool::Spool;

/// Saved bindings share it.
pub const FORMAT_VERSION: u32 = 1;

pub struct Baseline {
    pub heading: Heading,
    /// Each is a [`Description`].
    pub tables: Spool<TableName>,
}

impl Baseline {
    /// Takes the tables of another file of the same baseline.
    pub fn extend(&mut self, mut part: Self) -> anyhow::Result<()> {
        anyhow::ensure!(
            part.heading.coverage == self.heading.coverage,
            "its files have different filters; save it again"
        );
        for name in part.tables.keys().cloned().collect::<Vec<_>>() {
            let table: Option<Description> = part.tables.get(&name)?;
            self.tables.insert(name, &table)?;
        }
        Ok(())
    }
}

/// It has no address, login or time, so the same DDL gives the same file anywhere.
#[derive(Clone)]
pub struct Heading {
    pub engine: String,
    pub product: String,
    pub coverage: Coverage,
}

/// All that decided which tables and columns are in a baseline.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    #[serde(flatten)]
    pub filters: FilterSettings,
    #[serde(flatten)]
    pub focus: Focus,
    /// The schema that is included because the connection names it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub database: Option<String>,
    /// The engine's own settings, as under `advanced` in a configuration.
    #[serde(default, skip_serializing_if = "is_default")]
    pub advanced: RawSettings,
}

impl Coverage {
    /// Without the schema that the connection names.
    pub fn explicit_filters(&self) -> FilterSettings {
        let mut filters = self.filters.clone();
        filters.include_schemas.retain(|schema| Some(schema) != self.database.as_ref());
        filters
    }
}

/// Leaves the file unclosed after a failure, so that it cannot pass for a whole one.
pub struct BaselineWriter {
    is_empty: bool,
}

impl BaselineWriter {
    pub fn start(heading: &Heading, output: &mut impl Write) -> io::Result<Self> {
        write!(output, "{{\n  \"formatVersion\": {FORMAT_VERSION}")?;
        for (name, value) in [
            ("engine", serde_json::to_value(&heading.engine)?),
            ("product", serde_json::to_value(&heading.product)?),
            ("filters", serde_json::to_value(&heading.coverage)?),
        ] {
            write!(output, ",\n  \"{name}\": ")?;
            write_indented(output, &value, 1)?;
        }
        output.write_all(b",\n  \"tables\": [")?;
        Ok(Self { is_empty: true })
    }

    pub fn add(&mut self, table: &Description, output: &mut impl Write) -> io::Result<()> {
        let separator = if std::mem::take(&mut self.is_empty) { "\n    " } else { ",\n    " };
        output.write_all(separator.as_bytes())?;
        write_indented(output, table, 2)
    }

    pub fn finish(self, output: &mut impl Write) -> io::Result<()> {
        output.write_all(if self.is_empty { b"]\n}\n" } else { b"\n  ]\n}\n" })
    }
}

/// A baseline's `tables`, each put away as soon as it is parsed.
pub struct Tables(pub io::Result<Spool<TableName>>);

impl<'de> Deserialize<'de> for Tables {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Ok(Spool::default())))
    }
}

impl<'de> Visitor<'de> for Tables {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of tables")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut tables: A) -> Result<Self, A::Error> {
        while let Some(Bounded(table)) = tables.next_element::<Bounded<Description>>()? {
            let Ok(spool) = &mut self.0 else { continue };
            match spool.insert(table.name.clone(), &table) {
                Ok(true) => {}
                Ok(false) => return Err(de::Error::custom("a table is repeated")),
                Err(error) => self.0 = Err(error),
            }
        }
        Ok(self)
    }
}
