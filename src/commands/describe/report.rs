//! Everything that `describe` says of a table. Its fields are those of the `jsonl` format.

use discovery_core::binding::can_be_key;
use discovery_core::structure::ColumnNames;
use discovery_core::{Exposure, KeyOrigin, Protection, Table, TableName};
use itertools::Itertools;
use serde::Serialize;

const MASKED: &str = "masked";
const ENCRYPTED: &str = "encrypted";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report<'a> {
    #[serde(skip)]
    pub name: &'a TableName,
    schema: &'a str,
    table: &'a str,
    pub comment: Option<&'a str>,
    pub row_estimate: Option<u64>,
    pub columns: Vec<Column<'a>>,
    pub key: Option<Key<'a>>,
    pub passed_over: Vec<PassedOver<'a>>,
    pub indexes: Vec<Index<'a>>,
    pub foreign_keys: Vec<ForeignKey<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Column<'a> {
    pub name: &'a str,
    pub source_type: &'a str,
    pub nullable: bool,
    pub comment: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    protection: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Key<'a> {
    pub columns: Vec<&'a str>,
    /// `None` for the primary key, here and below.
    pub index: Option<&'a str>,
}

#[derive(Serialize)]
pub struct PassedOver<'a> {
    index: Option<&'a str>,
    reason: &'static str,
    detail: String,
}

#[derive(Serialize)]
pub struct Index<'a> {
    pub name: &'a str,
    pub columns: &'a ColumnNames,
    pub unique: bool,
    primary: bool,
    pub partial: bool,
}

#[derive(Serialize)]
pub struct ForeignKey<'a> {
    pub name: &'a str,
    pub columns: &'a ColumnNames,
    pub references: Reference<'a>,
}

#[derive(Serialize)]
pub struct Reference<'a> {
    #[serde(skip)]
    pub name: &'a TableName,
    schema: &'a str,
    table: &'a str,
    pub columns: &'a ColumnNames,
}

impl<'a> Report<'a> {
    pub fn of(table: &'a Table) -> Self {
        let Table { name, details, .. } = table;
        let columns = table.columns().map(|(_, column)| Column {
            name: &column.name,
            source_type: &column.ty.spelling,
            nullable: column.nullable,
            comment: column.comment.as_deref(),
            protection: match column.exposure {
                Exposure::Protected(Protection::Masked | Protection::Unmasked) => Some(MASKED),
                Exposure::Protected(Protection::Encrypted) => Some(ENCRYPTED),
                _ => None,
            },
        });
        let indexes = details.structure.indexes.iter().map(|index| Index {
            name: &index.name,
            columns: &index.columns,
            unique: index.is_unique,
            primary: index.is_primary,
            partial: index.is_partial,
        });
        let foreign_keys = details.structure.foreign_keys.iter().map(|key| ForeignKey {
            name: &key.name,
            columns: &key.columns,
            references: Reference {
                name: &key.target,
                schema: &key.target.schema,
                table: &key.target.table,
                columns: &key.target_columns,
            },
        });

        let (mut key, mut passed_over) = (None, Vec::new());
        // It shows the key that `discover` gives, so the same types must qualify.
        for (origin, verdict) in discovery_core::review_keys(details, can_be_key) {
            let index = match origin {
                KeyOrigin::Primary => None,
                KeyOrigin::Index(name) => Some(name.as_str()),
            };
            match verdict {
                Ok(indexes) => {
                    let columns =
                        indexes.iter().map(|&column| details.columns[column].name.as_str());
                    key = Some(Key { columns: columns.collect(), index });
                }
                Err(objection) => passed_over.push(PassedOver {
                    index,
                    reason: objection.code(),
                    detail: objection.to_string(),
                }),
            }
        }
        Self {
            name,
            schema: &name.schema,
            table: &name.table,
            comment: details.comment.as_deref(),
            row_estimate: details.structure.row_estimate,
            columns: columns.collect(),
            key,
            passed_over,
            indexes: indexes.collect(),
            foreign_keys: foreign_keys.collect(),
        }
    }

    /// What follows the columns in the formats for people, as headings and raw text.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let key = self.key.as_ref().map_or_else(
            || "none, so documents are keyed by row number".into(),
            |key| format!("{} ({})", key.columns.join(", "), origin(key.index)),
        );
        let passed_over = self
            .passed_over
            .iter()
            .map(|key| ("Not used", format!("{}: {}", origin(key.index), key.detail)));
        let protected =
            [("Masked", MASKED), ("Encrypted", ENCRYPTED)].map(|(heading, protection)| {
                let columns = self.columns.iter().filter(|it| it.protection == Some(protection));
                (heading, columns.map(|column| column.name).join(", "))
            });
        let indexes = self.indexes.iter().map(|index| {
            let traits = [
                (index.primary, ", primary"),
                (index.unique && !index.primary, ", unique"),
                (index.partial, ", partial"),
            ];
            let traits =
                traits.iter().filter(|(applies, _)| *applies).map(|(_, text)| text).join("");
            ("Index", format!("{} ({}){traits}", index.name, list(index.columns)))
        });
        let foreign_keys =
            self.foreign_keys.iter().map(|ForeignKey { name, columns, references }| {
                (
                    "Foreign key",
                    format!(
                        "{name} ({}) references {} ({})",
                        list(columns),
                        references.name,
                        list(references.columns)
                    ),
                )
            });
        let rows = self
            .row_estimate
            .map(|rows| ("Rows", format!("about {}", indicatif::HumanCount(rows))));
        [("Key", key)]
            .into_iter()
            .chain(passed_over)
            .chain(protected.into_iter().filter(|(_, names)| !names.is_empty()))
            .chain(indexes)
            .chain(foreign_keys)
            .chain(rows)
            .collect()
    }
}

impl Column<'_> {
    pub const HEADINGS: [&'static str; 4] = ["Column", "Type", "Nullable", "Comment"];

    pub fn cells(&self) -> [&str; 4] {
        [
            self.name,
            self.source_type,
            if self.nullable { "yes" } else { "no" },
            self.comment.unwrap_or_default(),
        ]
    }
}

pub fn list(columns: &ColumnNames) -> String {
    columns.iter().map(|name| name.as_deref().unwrap_or("…")).join(", ")
}

fn origin(index: Option<&str>) -> String {
    index.map_or_else(|| "the primary key".into(), |name| format!("the unique index {name}"))
}
