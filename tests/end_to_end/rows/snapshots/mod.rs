//! A read is of one instant, and a migration never waits for it.

mod bank;
mod migrations;
mod places;
mod row_security;
mod views;

use std::fs;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::admin::Admin;
use crate::support::database::Database;
use crate::support::run::Run;
use crate::support::server::Engine;
use crate::support::tap::{Direction, Tap, Then, occurrences};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        bank::trials(),
        migrations::trials(),
        places::trials(),
        row_security::trials(),
        views::trials(),
    ])
}

const OLD: Option<&[i64]> = Some(&[1; 12]);
const NEW: Option<&[i64]> = Some(&[2; 12]);

/// Another session runs `sql`, and fails the test if it has to wait for a lock.
pub fn between_pages(db: &Database, table: &str, sql: &str) -> Value {
    let (engine, url) = (db.server.engine, db.url.clone());
    let patience =
        if engine == Engine::Postgres { "lock_timeout = '20s'" } else { "lock_wait_timeout = 20" };
    let sql = format!("SET {patience}; {sql}");
    when_reading(db, table, move || {
        Admin::connect(engine, &url).run(&sql);
        Then::GoOn
    })
}

/// A configuration with pages of three rows, under which `act` comes just before the second page
/// that the table has to itself.
fn when_reading(db: &Database, table: &str, act: impl FnOnce() -> Then + Send + 'static) -> Value {
    let quote = if db.server.engine == Engine::Postgres { '"' } else { '`' };
    let lock = format!("{quote}{table}{quote} LIMIT 0;");
    let (pages, act) = (AtomicUsize::new(0), Mutex::new(Some(act)));
    let tap = Tap::new(db.port(), move |direction, piece, _| {
        // A first page begins anew after waiting for the next second.
        if !occurrences(piece, "DO SLEEP").is_empty() {
            pages.store(0, Ordering::Relaxed);
        }
        let is_own = [" LIMIT 0;", &lock].iter().all(|text| occurrences(piece, text).len() == 1);
        if direction == Direction::Request && is_own && pages.fetch_add(1, Ordering::Relaxed) == 1 {
            return act.lock().unwrap().take().map_or(Then::GoOn, |act| act());
        }
        Then::GoOn
    });
    let mut settings = tap.settings("1m");
    settings["advanced"]["backfill_chunk_size"] = json!(3);
    db.config(settings)
}

/// Creates a table whose `id` counts from 1 to 12, and whose `v` is the same in all rows.
pub fn create(db: &Database, table: &str, v: u32) {
    db.run(&format!("CREATE TABLE {table} (id int NOT NULL PRIMARY KEY, v int, w int)"));
    db.run(&fill(table, v));
}

pub fn fill(table: &str, v: u32) -> String {
    let rows: Vec<_> = (1..=12).map(|id| format!("({id}, {v})")).collect();
    format!("INSERT INTO {table} (id, v) VALUES {}", rows.join(", "))
}

fn create_all(db: &Database) {
    db.run("DROP TABLE IF EXISTS a, t, z, old, spare");
    for (table, v) in [("a", 1), ("t", 1), ("z", 1), ("spare", 2)] {
        create(db, table, v);
    }
}

/// `z` and `spare` are made in the same second.
fn create_twins(db: &Database, options: &str) {
    db.run(&format!(
        "DROP TABLE IF EXISTS z, spare; DO SLEEP(1 - MICROSECOND(NOW(6)) / 1e6);
         CREATE TABLE z (id int PRIMARY KEY, v int) {options}; CREATE TABLE spare LIKE z; {}; {}",
        fill("z", 1),
        fill("spare", 2)
    ));
}

/// Only the first hundred tables have a page read at the start, so `z` then has none when `t` is read.
fn create_filler(db: &Database) {
    db.run(&(0..100).map(|n| format!("CREATE TABLE u{n} (id int)")).collect::<Vec<_>>().join("; "));
}

/// A folder for `read --plain --output-dir`.
struct Folder<'d>(&'d Database, tempfile::TempDir);

impl<'d> Folder<'d> {
    fn of(db: &'d Database) -> Self {
        Self(db, tempfile::tempdir().unwrap())
    }

    /// `STATE` in a flag stands for a file beside the rows.
    fn read(&self, config: &Value, flags: &str) -> Run {
        let folder = self.1.path().to_str().unwrap();
        let command = format!(
            "read --plain --output-dir {folder} {}",
            flags.replace("STATE", &format!("{folder}/state"))
        );
        let args: Vec<_> = command.split_whitespace().collect();
        Run::with_config(self.0.server.engine, config.to_string().as_bytes(), &args)
    }

    /// One column of a table's file. `None` if there is no file.
    fn column(&self, table: &str, column: &str) -> Option<Vec<i64>> {
        let text =
            fs::read_to_string(self.1.path().join(format!("{}.{table}.jsonl", self.0.schema())))
                .ok()?;
        Some(
            text.lines()
                .map(|line| line.parse::<Value>().unwrap()[column].as_i64().unwrap())
                .collect(),
        )
    }
}
