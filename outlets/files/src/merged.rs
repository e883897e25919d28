//! Keeps a read of some tenants from replacing a file that has the rows of others.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, ensure};
use discovery_core::LogicalTable;
use serde::Deserialize;

/// A row names its tenant in one of two places.
#[derive(Deserialize)]
struct Origin {
    #[serde(rename = "_source_schema")]
    plain: Option<String>,
    #[serde(default, rename = "_meta")]
    metadata: serde_json::Value,
}

/// The file is read only if the run leaves out a tenant that it could have selected.
pub fn check_replaceable(path: &Path, logical: &LogicalTable) -> anyhow::Result<()> {
    if logical.unselected.is_empty() || !path.exists() {
        return Ok(());
    }
    let unreadable = || format!("cannot read {}", path.display());
    for line in BufReader::new(File::open(path).with_context(unreadable)?).split(b'\n') {
        let Ok(Origin { plain, metadata }) =
            serde_json::from_slice(&line.with_context(unreadable)?)
        else {
            continue;
        };
        for tenant in plain.as_deref().into_iter().chain(metadata["source"]["schema"].as_str()) {
            ensure!(
                logical.unselected.binary_search_by(|it| (**it).cmp(tenant)).is_err(),
                "{} holds rows of the schema {tenant:?}, which this run does not select, so they would \
                 be lost; select that schema too, or exclude it, or use another folder",
                path.display()
            );
        }
    }
    Ok(())
}
