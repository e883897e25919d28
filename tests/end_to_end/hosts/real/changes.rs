//! A first load that is killed, and then inserts, updates and deletes.

use std::fs;
use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Project, SCRIPTS};
use crate::support::database::Database;
use crate::support::run::Run;
use crate::support::server::Engine;
use crate::support::{assert_contains, samples};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_servers!([Engine::Postgres, Engine::Mysql], [pyairbyte_loads_duckdb, meltano_loads_postgres])
}

impl<'d> Project<'d> {
    /// `orders` is to be followed by a cursor. `items` and `extremes` are to be read whole. `keyless` is left to the defaults.
    fn with_tables(db: &'d Database, launcher: &str, largest_number: f64) -> Self {
        let project = Self::new(db, launcher);
        project.create_extremes(largest_number);
        db.create_numbers(12_000);
        for (table, rows) in [("orders", 12_000), ("items", 50)] {
            db.run(&format!(
                "CREATE TABLE {table} (id int PRIMARY KEY, note varchar(9), edition int NOT NULL)"
            ));
            db.run(&format!(
                "INSERT INTO {table} SELECT n, 'first', n FROM numbers WHERE n <= {rows}"
            ));
        }
        db.run("CREATE TABLE keyless AS SELECT id, note FROM items; DROP TABLE numbers");
        project
    }

    /// A column for each type, and as many rows as the type with the most values needs.
    fn create_extremes(&self, largest_number: f64) {
        let mut samples = samples::prepare(self.db, samples::Spelling::Flow);
        let is_too_large = |it: f64| it.is_finite() && it.abs() > largest_number;
        for (_, values) in &mut samples {
            values.retain(|(_, json)| !json.trim_matches('"').parse().is_ok_and(is_too_large));
        }
        let columns = samples.iter().enumerate().map(|(n, (ty, _))| format!("c{n} {ty} NULL"));
        self.db
            .run(&format!("CREATE TABLE extremes (id int PRIMARY KEY, {})", columns.format(", ")));
        for id in 0..samples.iter().map(|(_, values)| values.len()).max().unwrap() {
            let values = samples.iter().map(|(_, values)| values.get(id).map_or("NULL", |it| it.0));
            self.db.run(&format!("INSERT INTO extremes VALUES ({id}, {})", values.format(", ")));
        }
        self.write("samples.json", &json!(samples));
    }

    fn config(&self) -> Value {
        self.db
            .config(json!({"timezone": "Asia/Kolkata", "advanced": {"cursors": [self.cursor()]}}))
    }

    fn cursor(&self) -> &str {
        if self.db.server.engine == Engine::Postgres { "xmin" } else { "edition" }
    }

    /// `load` runs the host once. `dump` prints what `tests/hosts/destination.py` makes of its destination.
    fn follow_changes(&self, host: &str, load: impl Fn() -> Run, dump: impl Fn() -> Run) {
        let doom = self.folder.path().join("doomed");
        fs::write(&doom, "").unwrap();
        let killed = load();
        assert!(killed.code != Some(0) && !doom.exists(), "{}", killed.stderr);

        for changes in [
            "SELECT 1",
            "UPDATE orders SET note = 'second', edition = 20000 WHERE id IN (1, 7000);
             INSERT INTO orders VALUES (0, 'new', 20001); DELETE FROM items WHERE id = 3;
             UPDATE items SET note = 'second' WHERE id = 4; INSERT INTO keyless VALUES (0, 'new')",
        ] {
            self.db.run(changes);
            load().succeeded();
            let found: Value = dump().text().parse().unwrap();
            for table in ["orders", "items", "keyless"] {
                let rows =
                    self.db.run(&format!("SELECT CONCAT(id, ' ', note) FROM {table} ORDER BY id"));
                assert!(found[table] == json!(rows), "{table} differs");
            }
            self.check_extremes(host, &found["extremes"]);
        }
    }

    fn check_extremes(&self, host: &str, reports: &Value) {
        let path = format!("{SCRIPTS}/{host}.{}.txt", self.db.server.engine.name());
        let known = fs::read_to_string(&path).unwrap();
        let known = known.lines().collect_vec();
        let known =
            known.chunk_by(|_, next| next.starts_with(' ')).map(|it| it.join("\n")).collect_vec();
        let reports = reports.as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        let new = reports.filter(|report| !known.iter().any(|it| it == report)).join("\n");
        assert!(new.is_empty(), "{path} lacks:\n{new}");
    }
}

fn pyairbyte_loads_duckdb(db: &Database) {
    // Its columns for numbers are DECIMAL(38, 9), and it fails on what they cannot hold.
    let project = Project::with_tables(db, "source-sql-discover", 1e29);
    project.write("config.json", &project.config());
    let python = |args: &[&str]| project.run("pyairbyte", args, b"");
    project.follow_changes(
        "pyairbyte",
        || project.load_with_pyairbyte("orders keyless", "items extremes"),
        || python(&["-m", "destination", "cache/rows.duckdb"]),
    );
    assert_contains(python(&["-m", "standard_checks"]).text(), &["checked 4 streams"]);
}

fn meltano_loads_postgres(db: &Database) {
    let project = Project::with_tables(db, "tap-sql-discover", f64::MAX);
    let config = project.config();
    let metadata = json!({
        "*-orders": {"replication-method": "INCREMENTAL", "replication-key": project.cursor()},
        "*-items": {"replication-method": "FULL_TABLE"},
        "*-extremes": {"replication-method": "FULL_TABLE"},
    });
    let (_target, url) = project.set_up_meltano(&config, &metadata);
    project.follow_changes(
        "meltano",
        || project.load_with_meltano(),
        || project.run("target-python", &["-m", "destination", url.as_str()], b""),
    );
    assert_contains(
        project.run("meltano", &["state", "get", "dev:tap-to-target"], b"").text(),
        &["-orders", project.cursor()],
    );

    project.write("config.json", &config);
    let mut tap = Command::new(project.folder.path().join("connector"));
    let output = Run::of(tap.args(["--config", "config.json"]).current_dir(&project.folder), b"");
    // It checks a time of day by a draft of JSON Schema that had no fractions of a second, and
    // rounds the last microsecond of the year 9999 up.
    let messages = output.text().replace("23:59:59.999999", "23:59:59");
    assert_contains(
        project.run("singer-check-tap", &[], messages.as_bytes()).text(),
        &["The output is valid"],
    );
}
