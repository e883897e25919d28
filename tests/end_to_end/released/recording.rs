//! The files that releases wrote, and the rule by which new output must match them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use itertools::Itertools;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use super::exceptions;
use crate::support::files_under;
use crate::support::run::Run;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released");
/// Stands for the name of a test's database, which MySQL shows as a schema.
const DATABASE: &str = "DATABASE";
/// Sentences for people, and times.
const FREE_TO_CHANGE: [&str; 3] = ["detail", "message", "ts"];

pub fn trials() -> Vec<libtest_mimic::Trial> {
    offline![only_added_fields_and_new_wording_pass]
}

/// One subject's files, in each release's folder.
pub struct Recordings {
    folders: Vec<PathBuf>,
    database: String,
}

impl Recordings {
    pub fn of(subject: &str) -> Self {
        let releases = match env::var("TEST_RECORD") {
            Ok(release) => vec![Path::new(FOLDER).join(release)],
            Err(_) => fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().path()).collect(),
        };
        let releases = releases.iter().filter(|path| !path.is_file());
        let folders = releases.map(|release| release.join(subject)).collect_vec();
        assert!(!folders.is_empty());
        Self { folders, database: DATABASE.into() }
    }

    pub fn in_database(self, name: &str) -> Self {
        Self { database: name.into(), ..self }
    }

    /// Saves a file if a release is being recorded, and otherwise does not even make it.
    pub fn record(&self, name: &str, make: impl FnOnce() -> String) {
        if is_recording() {
            let path = self.folders[0].join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, make().replace(&self.database, DATABASE)).unwrap();
        }
    }

    /// Saves all the files under a folder, as one.
    pub fn record_folder(&self, name: &str, folder: &Path) {
        self.record(name, || format!("{:#}\n", json!(files_under(folder))));
    }

    /// The file, as each release that had its subject wrote it.
    pub fn read(&self, name: &str) -> Vec<String> {
        let paths = self.folders.iter().map(|folder| folder.join(name)).filter(|it| it.exists());
        let read = |path| fs::read_to_string(path).unwrap().replace(DATABASE, &self.database);
        let versions = paths.map(read).collect_vec();
        assert!(!versions.is_empty(), "no release has {name}");
        versions
    }

    pub fn read_json(&self, name: &str) -> Vec<Value> {
        self.read(name).iter().map(|text| text.parse().unwrap()).collect()
    }

    /// A folder for each release, as that release left it.
    pub fn restore_folders(&self, name: &str) -> Vec<TempDir> {
        let restore = |files: Value| {
            let folder = tempfile::tempdir().unwrap();
            for (name, text) in files.as_object().unwrap() {
                let path = folder.path().join(name);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, text.as_str().unwrap()).unwrap();
            }
            folder
        };
        self.read_json(name).into_iter().map(restore).collect()
    }

    #[track_caller]
    pub fn hold_run(&self, name: &str, code: i32, run: &Run) {
        assert_eq!(run.code, Some(code), "{name}: {}", run.stderr);
        self.hold(name, str::from_utf8(&run.stdout).unwrap());
    }

    /// The name's ending says how the text is compared: as JSON, as YAML, or else exactly.
    #[track_caller]
    pub fn hold(&self, name: &str, text: &str) {
        self.record(name, || text.into());
        let parse = |text: &str| match name.rsplit('.').next().unwrap() {
            "json" => serde_json::from_str(text).unwrap(),
            "jsonl" => text.lines().map(|line| line.parse::<Value>().unwrap()).collect(),
            "yaml" => serde_saphyr::from_str(text).unwrap(),
            _ => Value::from(text),
        };
        for released in self.read(name) {
            let mut released = parse(&released);
            if !is_recording() {
                exceptions::apply(name, &mut released);
            }
            let breaks = breaks(&released, &parse(text), "");
            assert!(breaks.is_empty(), "{name} breaks a release:\n{}", breaks.join("\n"));
        }
    }
}

pub fn is_recording() -> bool {
    env::var_os("TEST_RECORD").is_some()
}

#[track_caller]
pub fn assert_holds(released: &Value, current: &Value) {
    assert_eq!(breaks(released, current, ""), [""; 0]);
}

/// The places at which a program that was written against `released` could go wrong on `current`.
fn breaks(released: &Value, current: &Value, at: &str) -> Vec<String> {
    match (released, current) {
        (Value::Object(released), Value::Object(current)) => {
            let field = |(name, old): (&String, &Value)| match current
                .get(name)
                .or_else(|| moved(name, at, current))
            {
                None => vec![format!("{at}/{name} is gone")],
                Some(new) if old.is_string() && new.is_string() && is_prose(at, name) => vec![],
                // A new setting moves those below it in the form.
                Some(_) if name == "order" && at.contains("/spec/") => vec![],
                // A setting may gain choices.
                Some(Value::Array(new)) if name == "enum" && at.contains("/spec/") => {
                    let kept =
                        new.iter().filter(|it| old.as_array().is_some_and(|old| old.contains(it)));
                    breaks(old, &kept.cloned().collect(), &format!("{at}/{name}"))
                }
                Some(new) => breaks(old, new, &format!("{at}/{name}")),
            };
            released.iter().flat_map(field).collect()
        }
        (Value::Array(released), Value::Array(current)) if released.len() == current.len() => {
            let items = released.iter().zip(current).enumerate();
            items
                .flat_map(|(index, (old, new))| breaks(old, new, &format!("{at}/{index}")))
                .collect()
        }
        _ if released == current => Vec::new(),
        _ => vec![format!("{at} was {released}, and is {current}")],
    }
}

/// A collection's `schema` is called `writeSchema` once it has a read schema, as in every release.
fn moved<'v>(name: &str, parent: &str, current: &'v Map<String, Value>) -> Option<&'v Value> {
    current.get("writeSchema").filter(|_| name == "schema" && parent.starts_with("/collections/"))
}

/// In a binding a description is the database's comment, but in a form it is our own help text.
fn is_prose(parent: &str, field: &str) -> bool {
    FREE_TO_CHANGE.contains(&field)
        || parent.contains("/spec/") && matches!(field, "title" | "description")
}

fn only_added_fields_and_new_wording_pass() {
    let released = json!({"key": ["a"], "rows": 1, "detail": "old", "description": "a comment"});
    let check =
        |change: Value| breaks(&released, &crate::support::overlay(released.clone(), change), "");
    assert_eq!(check(json!({"new": 1, "detail": "reworded"})), [""; 0]);
    for change in [
        json!({"rows": "1"}),
        json!({"key": ["a", "b"]}),
        json!({"detail": null}),
        json!({"description": "another"}),
    ] {
        assert_eq!(check(change.clone()).len(), 1, "{change}");
    }
    assert_eq!(breaks(&released, &json!({}), "").len(), 4);
}
