//! Reads random keys in tiny pages, and compares the rows with those of one plain `SELECT`.

pub mod random;
pub mod tables;

use std::iter;

use itertools::Itertools;
use serde_json::{Value, json};

use self::random::Random;
use self::tables::{KeyedTable, prepare};
use crate::support::bindings::validator;
use crate::support::database::Database;
use crate::support::run::Run;
use crate::support::seeds;
use crate::support::server::Engine;

pub const REFUSALS: [&str; 3] = ["written exactly", "no exact form", "failed on a value"];

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(Engine::ALL, [tiny_pages_give_each_row_once]),
        on_servers!([Engine::Mysql], [text_after_the_last_label_of_an_enum_keeps_its_order]),
    ])
}

pub fn tiny_pages_give_each_row_once(db: &Database) {
    let (kinds, collations) = prepare(db);
    let mut faults = Vec::new();
    for seed in seeds() {
        let mut random = Random::new(seed, db.server.engine, &collations);
        let tables = KeyedTable::one_for_each(&kinds, db, &mut random);
        let page_rows = 1 + seed % 3;
        let found = faults_in(&tables, db, page_rows);
        faults.extend(found.into_iter().map(|fault| format!("seed {seed}: {fault}")));
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// The server's own sort takes `a` and `a\0` for the same, which its index does not.
fn text_after_the_last_label_of_an_enum_keeps_its_order(db: &Database) {
    let collation =
        if db.server.product == "mariadb" { "utf8mb4_nopad_bin" } else { "utf8mb4_bin" };
    let definition = format!(
        "CREATE TABLE t (n int, k0 enum('x', 'y') NOT NULL, k1 varchar(4) COLLATE {collation} NOT NULL,
                         UNIQUE (k0, k1))"
    );
    db.run(&format!(
        "{definition};
         INSERT INTO t VALUES (1, 'y', X'6100'), (2, 'y', 'a'), (3, 'y', X'610000'), (4, 'y', '1'), (5, 'y', '2'),
                              (6, 'y', '3'), (7, 'y', 'b'), (8, 'x', 'a'), (9, 'x', 'b'), (10, 'x', 'c')"
    ));
    let tables = [KeyedTable { name: "t".into(), definition, may_be_refused: false }];
    for page_rows in 1..=3 {
        assert_eq!(faults_in(&tables, db, page_rows), [""; 0]);
    }
}

fn faults_in(tables: &[KeyedTable], db: &Database, page_rows: u64) -> Vec<String> {
    // A condition gives a page's query another shape, so every third table has one.
    let filtered = tables.iter().skip(usize::try_from(page_rows).unwrap()).step_by(3);
    let rules = filtered.map(|table| json!({"tables": table.name, "where": "n = n"})).collect_vec();
    let settings = json!({"timezone": "UTC", "tableRules": rules, "advanced": {"backfill_chunk_size": page_rows}});
    let state = tempfile::NamedTempFile::new().unwrap();
    let mut read = Run { code: None, stdout: Vec::new(), stderr: String::new() };
    // A key that no index can order is one page, so only a new run makes it go on from a position.
    // With the last limit, a read that goes round in circles ends too.
    for limit in iter::repeat_n(page_rows, 6).chain([200]) {
        let flags =
            ["read", "--state", state.path().to_str().unwrap(), "--limit", &limit.to_string()];
        let run = db.configured(settings.clone(), &flags);
        read.stdout.extend(run.stdout);
        read.stderr.push_str(&run.stderr);
    }
    let rows = serde_json::Deserializer::from_slice(&read.stdout).into_iter::<Value>();
    let mut rows = rows
        .map(Result::unwrap)
        .into_group_map_by(|row| row["_meta"]["source"]["table"].as_str().unwrap().to_owned());
    let bindings = db.discover(&[]);

    let judge = |table: &KeyedTable| {
        let failed = format!("cannot read the rows of {}.{}:", db.schema(), table.name);
        let fault = match read.stderr.lines().find(|line| line.contains(&failed)) {
            Some(error) if table.may_be_refused && REFUSALS.iter().any(|it| error.contains(it)) => {
                None
            }
            Some(error) => Some(error.to_owned()),
            None => {
                let rows = rows.remove(&table.name).unwrap_or_default();
                fault_in_rows(&rows, bindings.get(db.schema(), &table.name), table, db)
            }
        };
        fault.map(|fault| format!("{}: {fault}", table.definition))
    };
    tables.iter().filter_map(judge).collect()
}

fn fault_in_rows(
    rows: &[Value],
    binding: &Value,
    table: &KeyedTable,
    db: &Database,
) -> Option<String> {
    let select = format!("SELECT CAST(n AS char(9)) FROM {}", table.name);
    let expected =
        db.run(&select).iter().map(|n| n.trim().parse::<u64>().unwrap()).sorted().collect_vec();
    let found: Vec<u64> = rows.iter().map(|row| row["n"].as_u64().unwrap()).sorted().collect();
    let key = binding["key"].as_array().unwrap().iter().map(|part| part.as_str().unwrap());
    let key_of = |row| key.clone().map(|part| Value::pointer(row, part)).collect_vec();
    let validator = validator(&binding["documentSchema"]);

    if expected.is_empty() || !key.clone().all(|part| part.starts_with("/k")) {
        Some("the table is empty or keyless, so it tests nothing".into())
    } else if found != expected {
        let lost = expected.iter().filter(|n| !found.contains(n)).collect_vec();
        Some(format!("lost rows {lost:?}, repeated {:?}", found.iter().duplicates().collect_vec()))
    } else if let Some(shared) = rows.iter().map(key_of).duplicates().next() {
        Some(format!("two rows have the key {}", json!(shared)))
    } else {
        rows.iter().find(|row| !validator.is_valid(row)).map(|row| format!("{row} is invalid"))
    }
}
