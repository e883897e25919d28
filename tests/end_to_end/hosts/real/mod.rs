//! `PyAirbyte` and Meltano themselves, running the launchers of an installed wheel.

mod changes;
mod refreshes;
mod tenants;

use std::fs;
use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};
use url::Url;

use crate::support::database::Database;
use crate::support::run::Run;
use crate::support::server::Engine;
use crate::support::tools::{self, needing};

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hosts");

pub fn trials() -> Vec<libtest_mimic::Trial> {
    // They are slow, and a host cares for the engine but not for its product or version.
    let is_postgres = |it: &libtest_mimic::Trial| it.name().contains("@postgres");
    let engine = |it: &libtest_mimic::Trial| {
        (it.name().split('@').next().map(String::from), is_postgres(it))
    };
    let trials = changes::trials().into_iter().unique_by(engine);
    let trials = trials.chain(refreshes::trials()).chain(tenants::trials());
    needing(&["pyairbyte", "meltano", "tap-sql-discover-postgres"], trials.collect())
}

/// A source database, and a folder for a host's files.
struct Project<'d> {
    db: &'d Database,
    folder: tempfile::TempDir,
}

impl<'d> Project<'d> {
    fn new(db: &'d Database, launcher: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let launcher = tools::folder().join(format!("{launcher}-{}", db.server.engine.name()));
        std::os::unix::fs::symlink(launcher, folder.path().join("connector")).unwrap();
        Self { db, folder }
    }

    fn write(&self, name: &str, content: &Value) {
        fs::write(self.folder.path().join(name), content.to_string()).unwrap();
    }

    fn run(&self, tool: &str, args: &[&str], input: &[u8]) -> Run {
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
        Run::of(&mut command, input)
    }

    /// Loads `cache/rows.duckdb`. Each list of streams is separated by spaces.
    fn load_with_pyairbyte(&self, followed: &str, replaced: &str) -> Run {
        let mortal = format!("{SCRIPTS}/mortal");
        self.run("pyairbyte", &["-m", "with_pyairbyte", &mortal, followed, replaced], b"")
    }

    /// Gives the database that Meltano is to load, and its URL as Python spells it.
    fn set_up_meltano(&self, config: &Value, metadata: &Value) -> (Database, Url) {
        let name = format!("target of {} on {}", self.db.name, self.db.server.label());
        let target = Database::create(&Engine::Postgres.servers()[0], &name);
        let mut url = target.url.clone();
        url.set_scheme("postgresql").unwrap();
        let tap = json!({
            "name": "tap", "namespace": "tap", "executable": format!("{SCRIPTS}/mortal"),
            "capabilities": ["catalog", "discover", "state"], "config": config, "metadata": metadata,
        });
        let loader = json!({
            "name": "target", "namespace": "target", "executable": tools::folder().join("target-postgres"),
            "config": {
                "sqlalchemy_url": url.as_str().replace("postgresql:", "postgresql+psycopg2:"),
                "default_target_schema": "public", "hard_delete": true, "sanitize_null_text_characters": true,
            },
        });
        let plugins = json!({"extractors": [tap], "loaders": [loader]});
        self.write("meltano.yml", &json!({"default_environment": "dev", "environments": [{"name": "dev"}], "plugins": plugins}));
        (target, url)
    }

    fn load_with_meltano(&self) -> Run {
        self.run("meltano", &["run", "tap", "target"], b"")
    }
}
