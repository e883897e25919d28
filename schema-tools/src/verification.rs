//! Checks one table's documents against a binding. No finding holds a value.

use std::collections::{BTreeMap, HashSet};

use anyhow::anyhow;
use discovery_core::binding::Pointer;
use itertools::Itertools;
use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::formats::Format;
use crate::parse_document;

pub const UNIQUE_KEY: &str = "uniqueKey";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Violation {
    /// For a key, all of its columns.
    pub column: String,
    /// A keyword of JSON Schema, or [`UNIQUE_KEY`].
    pub rule: String,
}

pub struct Verifier<'b> {
    validator: Validator,
    key: &'b [String],
    /// Digests, so that long keys cost no more than short ones.
    seen: HashSet<[u8; 16]>,
    rows_by_violation: BTreeMap<Violation, u64>,
}

impl<'b> Verifier<'b> {
    pub fn new(schema: &Value, key: &'b [String]) -> anyhow::Result<Self> {
        let options = jsonschema::draft202012::options().should_validate_formats(true);
        let options = [Format::Integer, Format::Number, Format::Sha256].into_iter().fold(
            options,
            |options, format| {
                options.with_format(format.name(), move |text: &str| format.admits(text))
            },
        );
        let validator =
            options.build(schema).map_err(|error| anyhow!("its schema is invalid: {error}"))?;
        Ok(Self { validator, key, seen: HashSet::new(), rows_by_violation: BTreeMap::new() })
    }

    pub fn check(&mut self, json: &[u8]) -> anyhow::Result<()> {
        let document = parse_document(json)?;
        let mut violations =
            self.validator.iter_errors(&document).flat_map(|error| explain(&error)).collect_vec();

        let key: Value =
            self.key.iter().map(|pointer| document.pointer(pointer).cloned()).collect();
        let digest = Sha256::digest(key.to_string());
        if !self.seen.insert(std::array::from_fn(|index| digest[index])) {
            let column =
                self.key.iter().filter_map(|pointer| column_at(pointer)).unique().join(", ");
            violations.push(Violation { column, rule: UNIQUE_KEY.into() });
        }
        for violation in violations.into_iter().sorted().dedup() {
            *self.rows_by_violation.entry(violation).or_default() += 1;
        }
        Ok(())
    }

    /// Each violation, with how many rows had it.
    pub fn finish(self) -> BTreeMap<Violation, u64> {
        self.rows_by_violation
    }
}

fn explain(error: &ValidationError<'_>) -> Vec<Violation> {
    let columns = match (column_at(error.instance_path().as_str()), error.kind()) {
        (Some(column), _) => vec![column],
        (None, ValidationErrorKind::AdditionalProperties { unexpected }) => unexpected.clone(),
        (None, ValidationErrorKind::Required { property }) => {
            vec![property.as_str().unwrap_or_default().into()]
        }
        (None, _) => vec![String::new()],
    };
    columns
        .into_iter()
        .map(|column| Violation { column, rule: error.kind().keyword().into() })
        .collect()
}

/// The rest of a pointer is left out, because the names within a JSON column are data.
fn column_at(pointer: &str) -> Option<String> {
    let first = &pointer[..pointer.get(1..)?.find('/').map_or(pointer.len(), |slash| slash + 1)];
    first.parse::<Pointer>().ok().map(|pointer| pointer.names()[0].clone())
}
