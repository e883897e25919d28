//! A saved baseline, and comparisons with it.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::run::{Run, sql_discover};

pub struct Gate {
    pub path: String,
    _folder: TempDir,
}

impl Gate {
    /// `describe` runs a command on the database.
    #[track_caller]
    pub fn save(flags: &[&str], describe: impl Fn(&[&str]) -> Run) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("baseline.json").to_str().unwrap().to_owned();
        describe(&[&["describe", "--format", "json", "-o", &path], flags].concat()).succeeded();
        Self { path, _folder: folder }
    }

    pub fn text(&self) -> String {
        fs::read_to_string(&self.path).unwrap()
    }

    pub fn diff(&self, args: &[&str]) -> Run {
        Run::of(sql_discover().args(["diff", &self.path]).args(args), b"")
    }

    /// Each as `table change`, with `!` after a breaking one, and `+` after one that widens access.
    #[track_caller]
    pub fn changes(&self, args: &[&str]) -> Vec<String> {
        summarize(&self.diff(&[&["--format", "json", "--fail-on", "never"], args].concat()))
    }
}

#[track_caller]
pub fn summarize(run: &Run) -> Vec<String> {
    let document: Value = serde_json::from_str(run.text()).unwrap();
    let summary = |it: &Value| {
        let mark = if it["breaking"] == true { "!" } else { "" };
        let security = if it["security"] == true { "+" } else { "" };
        format!(
            "{} {}{mark}{security}",
            it["table"].as_str().unwrap(),
            it["change"].as_str().unwrap()
        )
    };
    document["changes"].as_array().unwrap().iter().map(summary).collect()
}
