//! Random keys, random changes between runs, and writers and kills during them.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use itertools::Itertools;

use super::{Mirror, rows_of};
use crate::paging::REFUSALS;
use crate::paging::random::Random;
use crate::paging::tables::{KeyedTable, prepare};
use crate::support::admin::Admin;
use crate::support::database::Database;
use crate::support::seeds;
use crate::support::server::Engine;

const ROUNDS: usize = 3;
const ACCOUNTS: u32 = 40;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_servers!(
        [Engine::Postgres, Engine::Mysql],
        [any_key_is_followed, a_copy_under_writers_is_of_one_instant]
    )
}

fn any_key_is_followed(db: &Database) {
    let (kinds, collations) = prepare(db);
    for seed in seeds() {
        let mut random = Random::new(seed, db.server.engine, &collations);
        let tables = KeyedTable::one_for_each(&kinds, db, &mut random);
        let (mirror, rng) = (Mirror::new(db, 3 + seed % 5), &mut random.rng);
        for KeyedTable { name, .. } in &tables {
            db.run(&format!("DROP TABLE IF EXISTS spare_{name}; CREATE TABLE spare_{name} AS SELECT * FROM {name}"));
        }
        let flags = [r"--table-pattern=t\d+"];
        for round in 0..ROUNDS {
            for table in &tables {
                change(db, &table.name, rng);
            }
            if round > 0 {
                kill(&mirror, &flags, rng);
            }
            let (run, copies) = (mirror.run(&flags), mirror.rows());
            for KeyedTable { name, definition, may_be_refused } in &tables {
                let name_in_full = format!("{}.{name}", db.schema());
                let context = format!("seed {seed}, round {round}: {definition}");
                match run.stderr.lines().find(|it| it.contains(&format!("rows of {name_in_full}:")))
                {
                    Some(error) => assert!(
                        *may_be_refused && REFUSALS.iter().any(|it| error.contains(it)),
                        "{context}: {error}"
                    ),
                    None => assert_eq!(
                        copies.get(&name_in_full),
                        Some(&rows_of(db, name)),
                        "{context}\n{}",
                        run.stderr
                    ),
                }
            }
        }
    }
}

fn change(db: &Database, table: &str, rng: &mut Rng) {
    let keys = db.run(&format!(
        "SELECT column_name FROM information_schema.columns
         WHERE table_schema = '{}' AND table_name = '{table}' AND column_name LIKE 'k%'",
        db.schema()
    ));
    let (columns, n) = (keys.iter().format(", ").to_string(), rng.u32(..30));
    for _ in 0..2 {
        // The server refuses a key that is taken, and a column that is or is not there.
        db.try_run(&match rng.u8(..16) {
            0..4 => format!("DELETE FROM {table} WHERE n % 7 = {}", n % 7),
            4..8 => format!("UPDATE {table} SET n = n + 100 WHERE n % 10 = {}", n % 10),
            8..13 => format!(
                "INSERT INTO {table} (n, {columns}) SELECT n, {columns} FROM spare_{table} WHERE n NOT IN (SELECT n % 100 FROM {table})"
            ),
            13 => format!("ALTER TABLE {table} ADD v int DEFAULT {n}"),
            14 => format!("ALTER TABLE {table} DROP v"),
            _ => format!("TRUNCATE {table}"),
        })
        .ok();
    }
}

/// Wherever that lands, the next run must come out right.
fn kill(mirror: &Mirror<'_>, flags: &[&str], rng: &mut Rng) {
    let mut child = mirror.command(flags).stderr(Stdio::null()).spawn().unwrap();
    thread::sleep(Duration::from_millis(rng.u64(..1000)));
    child.kill().and_then(|()| child.wait()).unwrap();
}

fn a_copy_under_writers_is_of_one_instant(db: &Database) {
    for table in ["a", "b"] {
        let rows = (0..ACCOUNTS).map(|id| format!("({id}, {id}, 100)")).format(", ");
        db.run(&format!("CREATE TABLE {table} (k int PRIMARY KEY, k_owner int, money int); INSERT INTO {table} VALUES {rows}"));
    }
    let (mirror, is_over, mut rng) =
        (Mirror::new(db, 5), AtomicBool::new(false), Rng::with_seed(seeds().start));
    let (mut writer, mut writers_rng) = (Admin::connect(db.server.engine, &db.url), rng.fork());
    let totals = thread::scope(|scope| {
        scope.spawn(|| {
            for key in (1000..).take_while(|_| !is_over.load(Ordering::Relaxed)) {
                let [from, to] = [(); 2].map(|()| writers_rng.u32(..ACCOUNTS));
                let key = if writers_rng.bool() { key } else { -key };
                writer.run(&format!(
                    "BEGIN; UPDATE a SET money = money - 1, k = {key} WHERE k_owner = {from};
                     UPDATE b SET money = money + 1 WHERE k_owner = {to}; COMMIT"
                ));
                thread::sleep(Duration::from_millis(5));
            }
        });
        let total = |_| {
            kill(&mirror, &[], &mut rng);
            let (code, rows) = (mirror.run(&[]).code, mirror.rows().into_values().concat());
            (code, rows.len(), rows.iter().map(|it| it.parse::<i64>().unwrap()).sum::<i64>())
        };
        let totals = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            (0..ROUNDS).map(total).collect_vec()
        }));
        is_over.store(true, Ordering::Relaxed);
        totals.unwrap()
    });
    assert_eq!(totals, [(Some(0), 2 * ACCOUNTS as usize, i64::from(200 * ACCOUNTS)); ROUNDS]);
    mirror.update();
    mirror.assert_equals(&["a", "b"]);
}
