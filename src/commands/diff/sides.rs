//! One side of a comparison, as the command line names it.

use std::fmt;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use flow_schemas::diff::DatabaseShape;
use flow_schemas::saved::Saved;
use outlet_pages::folder::Folder;
use schema_tools::baseline::Baseline;
use schema_tools::description::Description;
use schema_tools::diff::SchemaMap;

use crate::redact::file_name;
use crate::source::{SourceOptions, names_a_database};

#[derive(Clone, Copy)]
pub enum Place {
    Old,
    New,
}

impl Place {
    /// The map from the other side's names to this side's.
    pub fn inward(self, old_to_new: &SchemaMap) -> SchemaMap {
        match self {
            Self::Old => old_to_new.reversed(),
            Self::New => old_to_new.clone(),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Old => "OLD",
            Self::New => "NEW",
        })
    }
}

pub struct Input {
    pub place: Place,
    pub origin: Origin,
}

pub enum Origin {
    File(Saved<DatabaseShape>),
    /// Without a SOURCE, the options or the environment name it.
    Database(Option<String>, Box<SourceOptions>),
}

impl Input {
    /// Reads a file now. A database waits, since a file may say what to look at in it.
    pub fn open(
        place: Place,
        argument: Option<String>,
        options: SourceOptions,
    ) -> anyhow::Result<Self> {
        let origin = match argument {
            Some(path) if !names_a_database(&path) => {
                Origin::File(read(path.as_ref()).context(place)?)
            }
            source => Origin::Database(source, options.into()),
        };
        Ok(Self { place, origin })
    }

    pub fn baseline(&self) -> Option<&Baseline> {
        if let Origin::File(Saved::Baseline(baseline)) = &self.origin {
            Some(baseline)
        } else {
            None
        }
    }

    pub fn is_bindings(&self) -> bool {
        matches!(self.origin, Origin::File(Saved::Bindings(_)))
    }
}

fn read(path: &Path) -> anyhow::Result<Saved<DatabaseShape>> {
    let saved = if path.is_dir() {
        read_folder(path).map(Saved::Baseline)
    } else {
        text_edit::open_text(path)
            .map_err(Into::into)
            .and_then(|text| Ok(DatabaseShape::read(text)?))
    };
    saved.with_context(|| format!("cannot read {}", file_name(path)))
}

/// `describe --format json --output-dir` makes each table a baseline of its own.
fn read_folder(path: &Path) -> anyhow::Result<Box<Baseline>> {
    let mut whole: Option<Box<Baseline>> = None;
    for file in Folder::open(path, "json")?.files() {
        let Saved::Baseline(mut part) = read(&file)? else {
            bail!("{} is not a baseline", file.display())
        };
        let Some(whole) = &mut whole else {
            whole = Some(part);
            continue;
        };
        ensure!(
            part.heading.coverage == whole.heading.coverage,
            "its files have different filters; save it again"
        );
        for name in part.tables.keys().cloned().collect::<Vec<_>>() {
            let table: Option<Description> = part.tables.get(&name)?;
            whole.tables.insert(name, &table)?;
        }
    }
    whole.context("it has no baseline; make one with `describe --format json --output-dir`")
}
