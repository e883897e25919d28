//! A folder of catalog files.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};

/// A capture with no bindings, and a materialization that follows it.
const CATALOG: &str = "# The shop.
captures:
  acme/source:
    endpoint:
      local:
        command: [sql-discover, connector, ENGINE]
        config: config.json
    autoDiscover: {addNewBindings: true, evolveIncompatibleCollections: true}
    bindings: []  # kept by sync

materializations:
  acme/sink:
    expectPubId: '0011223344556677'
    endpoint:
      connector: {image: 'estuary/materialize-postgres:v5', config: sink.yaml}
    source: acme/source
    bindings: []
";

pub struct Project(TempDir);

impl Project {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn new(db: &Database) -> Self {
        let project = Self::empty();
        project.write("flow.yaml", &CATALOG.replace("ENGINE", db.server.engine.name()));
        project.write("config.json", &db.config(json!({})).to_string());
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Replaces the first occurrence in the root file, as a user would.
    #[track_caller]
    pub fn edit(&self, old: &str, new: &str) {
        let text = self.read("flow.yaml");
        assert!(text.contains(old), "{old:?} is not in:\n{text}");
        self.write("flow.yaml", &text.replacen(old, new, 1));
    }

    pub fn value(&self, name: &str) -> Value {
        serde_saphyr::from_str(&self.read(name)).unwrap()
    }

    pub fn catalog(&self) -> Value {
        self.value("flow.yaml")
    }

    pub fn command(&self, flags: &[&str]) -> Command {
        let mut command = sql_discover();
        command.current_dir(&self.0).args(["sync", "flow.yaml"]).args(flags);
        command
    }

    pub fn run(&self, flags: &[&str]) -> Run {
        Run::of(&mut self.command(flags), b"")
    }

    /// Also checks that a dry run foretells it, and that a second run touches nothing.
    #[track_caller]
    pub fn sync(&self, flags: &[&str]) -> String {
        let plan = self.untouched(&[flags, &["--dry-run"]].concat());
        let report = self.run(flags).text().to_owned();
        assert!(plan.text().starts_with(&report), "{report}");
        assert!(self.untouched(flags).text().contains("no changes"));
        report
    }

    #[track_caller]
    pub fn untouched(&self, flags: &[&str]) -> Run {
        let before = self.files();
        let run = self.run(flags);
        assert!(
            before == self.files(),
            "files were touched: {}{}",
            String::from_utf8_lossy(&run.stdout),
            run.stderr
        );
        run
    }

    /// The inode and contents of each.
    pub fn files(&self) -> BTreeMap<PathBuf, (u64, Vec<u8>)> {
        fn under(path: &Path) -> Vec<PathBuf> {
            fs::read_dir(path).map_or(vec![path.into()], |entries| {
                entries.flat_map(|entry| under(&entry.unwrap().path())).collect()
            })
        }
        let describe = |path: PathBuf| {
            (path.clone(), (path.metadata().unwrap().ino(), fs::read(path).unwrap()))
        };
        under(self.0.path()).into_iter().map(describe).collect()
    }
}
