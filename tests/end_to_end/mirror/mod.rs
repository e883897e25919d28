//! `mirror`. DuckDB reads each copy, and a plain `SELECT` says what it should find.

mod changes;
mod large;
mod mishaps;
mod seeded;
mod selection;
mod sharing;
mod sql_server;
mod values;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::{on_one_version, on_three_versions, on_two_versions, overlay, tools};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    let others = [
        changes::trials(),
        mishaps::trials(),
        selection::trials(),
        sharing::trials(),
        sql_server::trials(),
    ];
    let all = [
        on_two_versions(seeded::trials()),
        on_two_versions(large::trials()),
        on_three_versions(values::trials()),
        on_one_version(itertools::concat(others)),
    ];
    tools::needing(&["parquet-python"], itertools::concat(all))
}

/// Runs `tests/consumers/mirror.py`.
fn consume<T: DeserializeOwned>(mode: &str, folders: &[&Path]) -> T {
    let mut python = Command::new(tools::folder().join("parquet-python"));
    python.args(["-c", include_str!("../../consumers/mirror.py"), mode]).args(folders);
    serde_json::from_str(Run::of(&mut python, b"").text()).unwrap()
}

/// The rows of each table in a mirror, by folder.
pub fn rows_in(mirror: &Path) -> BTreeMap<String, Vec<String>> {
    consume("rows", &[mirror])
}

#[track_caller]
fn rows_read(run: &Run) -> u64 {
    let (_, amount) = run.succeeded().stderr.rsplit_once("; ").unwrap();
    amount.split(' ').next().unwrap().replace(',', "").parse().unwrap()
}

struct Mirror<'d> {
    db: &'d Database,
    scratch: TempDir,
    /// Laid over the database's configuration.
    settings: Value,
}

impl<'d> Mirror<'d> {
    /// Its ranges have so many rows.
    fn new(db: &'d Database, range_rows: u64) -> Self {
        let settings = json!({"timezone": "UTC", "advanced": {"backfill_chunk_size": range_rows}});
        Self { db, scratch: tempfile::tempdir().unwrap(), settings }
    }

    fn set(&mut self, settings: Value) {
        self.settings = overlay(self.settings.take(), settings);
    }

    fn path(&self) -> PathBuf {
        self.scratch.path().join("copy")
    }

    fn folder_of(&self, table: &str) -> PathBuf {
        self.path().join(format!("{}.{table}", self.db.schema()))
    }

    fn command(&self, flags: &[&str]) -> Command {
        let config = self.scratch.path().join("config.json");
        fs::write(&config, self.db.config(self.settings.clone()).to_string()).unwrap();
        let mut command = sql_discover();
        command.args(["mirror", "--engine", self.db.server.engine.name()]).args(flags);
        command.arg("--config").arg(config).arg("--output-dir").arg(self.path());
        command
    }

    fn run(&self, flags: &[&str]) -> Run {
        Run::of(&mut self.command(flags), b"")
    }

    /// Returns how many rows it read.
    #[track_caller]
    fn update(&self) -> u64 {
        rows_read(&self.run(&[]))
    }

    fn rows(&self) -> BTreeMap<String, Vec<String>> {
        rows_in(&self.path())
    }

    #[track_caller]
    fn assert_equals(&self, tables: &[&str]) {
        let expected =
            tables.iter().map(|it| (format!("{}.{it}", self.db.schema()), rows_of(self.db, it)));
        assert_eq!(self.rows(), expected.collect());
    }

    /// Every file, with the time at which it was written.
    fn files(&self) -> BTreeMap<PathBuf, SystemTime> {
        let (mut pending, mut files) = (vec![self.path()], BTreeMap::new());
        while let Some(path) = pending.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => files.extend(path.metadata().map(|it| (path, it.modified().unwrap()))),
            }
        }
        files
    }

    fn parts(&self) -> BTreeMap<PathBuf, SystemTime> {
        self.files()
            .into_iter()
            .filter(|(path, _)| path.extension().is_some_and(|it| it == "parquet"))
            .collect()
    }
}

/// As `mirror.py` spells them.
fn rows_of(db: &Database, table: &str) -> Vec<String> {
    let columns = db.run(&format!(
        "SELECT column_name FROM information_schema.columns
         WHERE table_schema = '{}' AND table_name = '{table}' AND column_name NOT LIKE 'k%' ORDER BY ordinal_position",
        db.schema()
    ));
    db.run(&format!("SELECT CONCAT_WS('|', {}, NULL) FROM {table}", columns.join(", ")))
        .into_iter()
        .sorted()
        .collect()
}

/// Creates `t`, whose `id` is ten times each number up to 100.
fn create_hundred(db: &Database) {
    db.run("CREATE TABLE t (id int NOT NULL PRIMARY KEY, a varchar(9), b varchar(9))");
    db.run(&format!(
        "INSERT INTO t VALUES {}",
        (1..=100).map(|n| format!("({n}0, 'a', NULL)")).format(", ")
    ));
}
