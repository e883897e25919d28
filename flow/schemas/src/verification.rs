//! Checks one table's documents against a binding. No finding holds a value.

use std::collections::{BTreeMap, HashSet};

use flow_binding::Pointer;
use itertools::Itertools;
use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::document::{Content, Json, parse_document};
use crate::formats::validator_for;
use crate::outline::outline;

pub const UNIQUE_KEY: &str = "uniqueKey";
/// A smaller row is quicker to build whole than to outline.
const LARGE_ROW_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Violation {
    /// For a key, all of its columns.
    pub column: String,
    /// A keyword of JSON Schema, or [`UNIQUE_KEY`].
    pub rule: String,
}

pub struct Verifier {
    schema: Value,
    validator: Validator,
    key: Vec<String>,
    /// Digests, so that long keys cost no more than short ones.
    seen: HashSet<[u8; 16]>,
    rows_by_violation: BTreeMap<Violation, u64>,
}

impl Verifier {
    pub fn new(schema: &Value, key: &[String]) -> anyhow::Result<Self> {
        let validator = validator_for(schema)?;
        Ok(Self {
            schema: schema.clone(),
            validator,
            key: key.into(),
            seen: HashSet::new(),
            rows_by_violation: BTreeMap::new(),
        })
    }

    pub fn check(&mut self, json: &[u8]) -> anyhow::Result<()> {
        let row = parse_document(json)?;
        let document = if json.len() < LARGE_ROW_BYTES {
            row.to_value()
        } else {
            outline(&row, &self.schema)?
        };
        let mut violations =
            self.validator.iter_errors(&document).flat_map(|error| explain(&error)).collect_vec();

        let key_part = |pointer: &String| match document.pointer(pointer)? {
            // An outline lacks the contents of these.
            Value::Array(_) | Value::Object(_) => Some(vec![text_at(&row, pointer)?].into()),
            scalar => Some(scalar.clone()),
        };
        let key: Value = self.key.iter().map(key_part).collect();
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

fn text_at<'t>(row: &Json<'t>, pointer: &str) -> Option<&'t str> {
    let member = |parent: &Json<'t>, wanted: &String| match parent.content() {
        Content::Object(mut members) => members.find(|(name, _)| name == wanted).map(|it| it.1),
        _ => None,
    };
    let pointer: Pointer = pointer.parse().ok()?;
    let (first, rest) = pointer.names().split_first()?;
    rest.iter()
        .try_fold(member(row, first)?, |parent, name| member(&parent, name))
        .map(|it| it.text())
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
