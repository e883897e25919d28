//! The server's own dump is the judge of what a change is.

use fastrand::Rng;
use itertools::Itertools;

use super::gate::Gate;
use crate::support::database::Database;
use crate::support::server::Engine;
use crate::support::{dump, on_servers, seeds};

const STEPS: usize = 30;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    let engines = [Engine::Postgres, Engine::Mysql];
    let [steps, restore] = [name_of!(diff_follows_the_dump), name_of!(a_restore_changes_nothing)];
    itertools::concat([
        on_servers(&steps, &engines, dump::is_possible, diff_follows_the_dump),
        on_servers(&restore, &engines, dump::is_possible, a_restore_changes_nothing),
    ])
}

struct Generator<'d> {
    db: &'d Database,
    steps: Vec<&'static str>,
    rng: Rng,
}

impl<'d> Generator<'d> {
    fn start(db: &'d Database, seed: u64) -> Self {
        let text = match db.server.engine {
            Engine::Postgres => include_str!("../../ddl/postgres.txt"),
            _ => include_str!("../../ddl/mysql.txt"),
        };
        let (first, steps) = text.split_once("\n\n").unwrap();
        first.lines().for_each(|sql| drop(db.run(sql)));
        Self { db, steps: steps.lines().collect(), rng: Rng::with_seed(seed) }
    }

    /// Returns the statement, which the server may have refused in whole or in part.
    fn step(&mut self) -> String {
        let mut sql = String::new();
        for (text, choices) in self
            .rng
            .choice(&self.steps)
            .unwrap()
            .split('}')
            .map(|it| it.split_once('{').unwrap_or((it, "")))
        {
            sql.extend([text, self.rng.choice(choices.split('|').collect_vec()).unwrap()]);
        }
        let sql = sql.replace("$r", "random_ddl_");
        self.db.try_run(&sql).ok();
        sql
    }
}

/// Roles belong to the server, so they may be there already.
fn fresh(db: &Database, purpose: &str) -> Database {
    for number in (1..=2).filter(|_| db.server.engine == Engine::Postgres) {
        db.try_run(&format!("CREATE ROLE random_ddl_{number}")).ok();
    }
    Database::create(&db.server, &format!("{} {purpose}", db.name))
}

fn diff_follows_the_dump(db: &Database) {
    for seed in seeds() {
        let db = &fresh(db, "steps");
        let mut generator = Generator::start(db, seed);
        let save = || (dump::of(db), Gate::save(&[], |args| db.command(args)));
        let (mut dump, mut gate) = save();
        for _ in 0..STEPS {
            let sql = generator.step();
            let (next_dump, next_gate) = save();
            let changes = gate.changes(&[&next_gate.path]);
            assert_eq!(
                changes.is_empty() || sql.starts_with("ALTER EXTENSION"),
                dump == next_dump,
                "seed {seed}: {sql} gives {changes:?}"
            );
            (dump, gate) = (next_dump, next_gate);
        }
    }
}

/// On PostgreSQL it goes to the newest version too.
fn a_restore_changes_nothing(db: &Database) {
    let newest = Engine::Postgres.servers().iter().max_by_key(|it| &it.version);
    let newest = newest.filter(|it| {
        db.server.engine == it.engine && it.version > db.server.version && dump::is_possible(it)
    });
    for seed in seeds() {
        let original = &fresh(db, "original");
        let mut generator = Generator::start(original, seed);
        (0..10 * STEPS).for_each(|_| drop(generator.step()));
        // A dump does not say which version of an extension to install.
        original.try_run("ALTER EXTENSION citext UPDATE").ok();
        let (dump, gate) = (dump::of(original), Gate::save(&[], |args| original.command(args)));
        for server in newest.into_iter().chain([&db.server]) {
            let copy =
                fresh(&Database::create(server, &format!("copy of {}", db.server.label())), "copy");
            dump::load(&copy, &dump);
            let run = gate.diff(&[copy.url.as_str()]);
            assert_eq!(
                String::from_utf8_lossy(&run.stdout),
                "no differences\n",
                "seed {seed}: {}",
                run.stderr
            );
        }
    }
}
