//! `PyAirbyte` and Meltano themselves, running the launchers of an installed wheel.

use std::fs;
use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::database::Database;
use crate::support::run::Run;
use crate::support::server::Engine;
use crate::support::tools::{self, needing};
use crate::support::{assert_contains, samples};

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hosts");

pub fn trials() -> Vec<libtest_mimic::Trial> {
    let trials = on_servers!(
        [Engine::Postgres, Engine::Mysql],
        [pyairbyte_loads_duckdb, meltano_loads_postgres]
    );
    // They are slow, and a host cares for the product but not for its version.
    let product = |it: &libtest_mimic::Trial| it.name().split('-').next().map(String::from);
    let trials = trials.into_iter().unique_by(product).collect();
    needing(&["pyairbyte", "meltano", "tap-sql-discover-postgres"], trials)
}

/// A source database, and a folder for a host's files.
struct Project<'d> {
    db: &'d Database,
    folder: tempfile::TempDir,
}

impl<'d> Project<'d> {
    /// `orders` is to be followed by a cursor. `items` and `extremes` are to be read whole. `keyless` is left to the defaults.
    fn new(db: &'d Database, launcher: &str, largest_number: f64) -> Self {
        let project = Self { db, folder: tempfile::tempdir().unwrap() };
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
        let launcher = tools::folder().join(format!("{launcher}-{}", db.server.engine.name()));
        std::os::unix::fs::symlink(launcher, project.folder.path().join("connector")).unwrap();
        project
    }

    /// A column for each type, and as many rows as the type with the most values needs.
    fn create_extremes(&self, largest_number: f64) {
        let mut samples = samples::prepare(self.db);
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

    fn write(&self, name: &str, content: &Value) {
        fs::write(self.folder.path().join(name), content.to_string()).unwrap();
    }

    fn command(&self, tool: &str, args: &[&str]) -> Command {
        let mut command = Command::new(tools::folder().join(tool));
        command.args(args).current_dir(&self.folder).env("HOME", self.folder.path()).envs([
            ("AIRBYTE_OFFLINE_MODE", "1"),
            ("DO_NOT_TRACK", "1"),
            ("NO_LIVE_PROGRESS", "1"),
            ("MELTANO_SEND_ANONYMOUS_USAGE_STATS", "false"),
            ("MELTANO_CLI_DISABLE_VERSION_CHECK", "true"),
            ("MELTANO_AUTO_INSTALL", "false"),
            ("PYTHONPATH", SCRIPTS),
        ]);
        command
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
    let project = Project::new(db, "source-sql-discover", 1e29);
    project.write("config.json", &project.config());
    let python = |args: &[&str]| Run::of(&mut project.command("pyairbyte", args), b"");
    let mortal = format!("{SCRIPTS}/mortal");
    project.follow_changes(
        "pyairbyte",
        || python(&["-m", "with_pyairbyte", &mortal]),
        || python(&["-m", "destination", "cache/rows.duckdb"]),
    );
    assert_contains(python(&["-m", "standard_checks"]).text(), &["checked 4 streams"]);
}

fn meltano_loads_postgres(db: &Database) {
    let project = Project::new(db, "tap-sql-discover", f64::MAX);
    let target = Database::create(
        &Engine::Postgres.servers()[0],
        &format!("target of {}", db.server.label()),
    );
    let mut url = target.url.clone();
    url.set_scheme("postgresql").unwrap();
    let config = project.config();
    let tap = json!({
        "name": "tap", "namespace": "tap", "executable": format!("{SCRIPTS}/mortal"),
        "capabilities": ["catalog", "discover", "state"], "config": config,
        "metadata": {
            "*-orders": {"replication-method": "INCREMENTAL", "replication-key": project.cursor()},
            "*-items": {"replication-method": "FULL_TABLE"},
            "*-extremes": {"replication-method": "FULL_TABLE"},
        },
    });
    let loader = json!({
        "name": "target", "namespace": "target", "executable": tools::folder().join("target-postgres"),
        "config": {
            "sqlalchemy_url": url.as_str().replace("postgresql:", "postgresql+psycopg2:"),
            "default_target_schema": "public", "hard_delete": true, "sanitize_null_text_characters": true,
        },
    });
    let plugins = json!({"extractors": [tap], "loaders": [loader]});
    project.write("meltano.yml", &json!({"default_environment": "dev", "environments": [{"name": "dev"}], "plugins": plugins}));
    let run = |tool, args: &[&str], input: &[u8]| Run::of(&mut project.command(tool, args), input);
    project.follow_changes(
        "meltano",
        || run("meltano", &["run", "tap", "target"], b""),
        || run("target-python", &["-m", "destination", url.as_str()], b""),
    );
    assert_contains(
        run("meltano", &["state", "get", "dev:tap-to-target"], b"").text(),
        &["-orders", project.cursor()],
    );

    project.write("config.json", &config);
    let mut tap = Command::new(project.folder.path().join("connector"));
    let output = Run::of(tap.args(["--config", "config.json"]).current_dir(&project.folder), b"");
    // It checks a time of day by a draft of JSON Schema that had no fractions of a second, and
    // rounds the last microsecond of the year 9999 up.
    let messages = output.text().replace("23:59:59.999999", "23:59:59");
    assert_contains(
        run("singer-check-tap", &[], messages.as_bytes()).text(),
        &["The output is valid"],
    );
}
