//! `describe --output-dir`, and the dictionary.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::diff::whole::create_objects;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;
use crate::support::{assert_contains, files_under};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_any_postgres![
            a_dictionary_is_linked_and_stays_in_its_folder,
            a_second_run_touches_only_its_own_files,
            a_folder_is_for_one_database,
            a_large_dictionary_has_small_pages,
            the_dictionary_has_objects,
        ],
        on_servers!([Engine::Mysql], [a_schema_of_a_server_is_a_database_too]),
    ])
}

fn write(db: &Database, folder: &Path, flags: &[&str]) -> Run {
    let args = ["describe", "--format", "markdown", "--output-dir", folder.to_str().unwrap()];
    db.command(&[&args, flags].concat())
}

fn pages(folder: &Path) -> BTreeMap<PathBuf, String> {
    let read = |path: PathBuf| match path.extension() {
        _ if path.is_dir() => pages(&path),
        Some(extension) if extension == "md" => {
            [(path.clone(), fs::read_to_string(path).unwrap())].into()
        }
        _ => BTreeMap::new(),
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| read(entry.unwrap().path())).collect()
}

/// Checks that every link leads to a page, and that every page has a link to it.
#[track_caller]
fn assert_linked(pages: &BTreeMap<PathBuf, String>) {
    let targets = pages.iter().flat_map(|(path, text)| {
        let text = text.replace("\\]", "");
        let links = text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        links.map(|link| path.with_file_name(link).canonicalize().expect(link)).collect_vec()
    });
    assert_eq!(targets.sorted().dedup().collect_vec(), pages.keys().cloned().collect_vec());
}

fn a_dictionary_is_linked_and_stays_in_its_folder(db: &Database) {
    db.run(
        r#"CREATE TABLE a (id int PRIMARY KEY); COMMENT ON TABLE a IS '[x](y) <script>';
           CREATE TABLE "A" (id int NOT NULL UNIQUE REFERENCES a); CREATE TABLE left_out (id int REFERENCES a);
           CREATE SCHEMA ".."; CREATE TABLE ".."."../../x ```" (id int REFERENCES a); CREATE TABLE "README" ()"#,
    );
    let outer = tempfile::tempdir().unwrap();
    let folder = outer.path().join("in/here");
    write(db, &folder, &["--exclude-table-pattern", "left_out"]).succeeded();
    let pages = pages(outer.path());
    assert!(pages.keys().all(|path| path.starts_with(&folder)));
    assert_eq!(pages.keys().unique_by(|path| path.to_str().unwrap().to_lowercase()).count(), 5);
    assert_linked(&pages);
    assert!(
        pages.values().all(|text| !text.contains("<script") && text.matches("```").count() <= 2)
    );
    assert_contains(
        &pages[&folder.join("tables/public.a.md")],
        &["```mermaid\nerDiagram\n", r#""public.a" ||--o| "public.A""#, ":** public.left_out (id)"],
    );
}

fn a_second_run_touches_only_its_own_files(db: &Database) {
    db.create_tables(4);
    let (folder, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let path = |name: &str| folder.path().join(name);
    let run = |flags: &[&str]| write(db, folder.path(), flags);
    fs::write(path("README.md"), "mine").unwrap();
    assert_contains(run(&[]).error(), &["README.md is there already"]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    fs::rename(path("README.md"), path("notes.md")).unwrap();
    symlink(&outside, path("tables")).unwrap();
    assert_contains(run(&[]).error(), &["tables is a link"]);
    fs::remove_file(path("tables")).unwrap();
    run(&[]).succeeded();

    fs::write(path("tables/public.mine.md"), "mine").unwrap();
    fs::write(path("tables/public.t001.md"), "edited").unwrap();
    let windows = fs::read_to_string(path("tables/public.t002.md")).unwrap().replace('\n', "\r\n");
    fs::write(path("tables/public.t002.md"), windows).unwrap();
    db.run("DROP TABLE t000, t001, t002; ALTER TABLE t003 ADD fresh int");
    assert_contains(run(&["--table-pattern", "typo"]).error(), &["is kept as it was"]);
    assert_contains(&run(&[]).succeeded().stderr, &["public.t001.md is out of date"]);
    let pages = pages(folder.path());
    assert_eq!(
        pages.keys().map(|it| it.file_name().unwrap().to_str().unwrap()).collect_vec(),
        ["README.md", "notes.md", "public.mine.md", "public.t001.md", "public.t003.md"]
    );
    assert_contains(&pages[&path("tables/public.t003.md")], &["| fresh |"]);

    fs::write(path(".sql-discover-markdown"), r#"{"formatVersion":1,"files":{"../x":""}}"#)
        .unwrap();
    assert_contains(run(&[]).error(), &["it is damaged"]);
}

fn a_large_dictionary_has_small_pages(db: &Database) {
    db.run("CREATE SCHEMA s; CREATE TABLE s.hub (id int PRIMARY KEY)");
    let create = |n| format!("CREATE TABLE spoke_{n:03} (the_id_of_its_hub int REFERENCES s.hub);");
    db.run(&(0..501).map(create).collect::<String>());
    let folder = tempfile::tempdir().unwrap();
    write(db, folder.path(), &[]).succeeded();
    let pages = pages(folder.path());
    assert_linked(&pages);
    assert_contains(
        &pages[&folder.path().join("README.md")],
        &["| 500 | spoke_000 to spoke_499 |", "| 1 | spoke_500 |"],
    );
    assert_contains(
        &pages[&folder.path().join("tables/s.hub.md")],
        &["leaves out 485 foreign keys"],
    );

    let diagram =
        |flags: &[&str]| db.command(&[&["describe", "--format", "mermaid"], flags].concat());
    assert_contains(
        &diagram(&[]).succeeded().stderr,
        &["more than 50000", "--around", "--output-dir"],
    );
    assert_eq!(diagram(&["--around", "spoke_007"]).succeeded().stderr, "");
}

fn a_folder_is_for_one_database(db: &Database) {
    let other = Database::create(&db.server, &format!("other than {}", db.name));
    db.create_tables(2);
    other.create_tables(1);
    let folder = tempfile::tempdir().unwrap();
    write(db, folder.path(), &[]).succeeded();
    let before = pages(folder.path());
    assert_contains(write(&other, folder.path(), &[]).error(), &[&db.name, "--adopt"]);
    assert_eq!(pages(folder.path()), before);
    write(&other, folder.path(), &["--adopt"]).succeeded();
    write(&other, folder.path(), &[]).succeeded();
    assert_eq!(pages(folder.path()).len(), before.len() - 1);
}

fn a_schema_of_a_server_is_a_database_too(db: &Database) {
    let other = Database::create(&db.server, &format!("other than {}", db.name));
    db.create_tables(2);
    other.create_tables(1);
    let folder = tempfile::tempdir().unwrap();
    write(db, folder.path(), &[]).succeeded();
    let mut describe = sql_discover();
    describe.args(["describe", db.server.url.as_str(), "--include-schema", &other.name]);
    describe.args(["--format", "markdown", "--output-dir"]).arg(folder.path());
    assert_contains(Run::of(&mut describe, b"").error(), &["--adopt"]);
}

fn the_dictionary_has_objects(db: &Database) {
    create_objects(db);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    let describe = |format| {
        db.command(&["describe", "--format", format, "--output-dir", path]).succeeded();
        files_under(folder.path())
    };
    db.run("CREATE FUNCTION odd() RETURNS text LANGUAGE sql AS E'SELECT $$\\n```\\n<b>$$'");
    let pages = describe("markdown");
    assert_contains(
        &pages["README.md"],
        &["### function public.f(public.mood)", "  ````sql\n  SELECT $$\n  ```\n  <b>$$\n  ````"],
    );
    assert_contains(
        &pages["tables/public.users.md"],
        &["**Trigger:** g", "**Policy:** public_own", "PUBLIC has SELECT on column ssn"],
    );
    assert_contains(
        &pages["tables/public.v.md"],
        &["**Depends on:** [public.users](public.users.md)", "```sql"],
    );
    assert_contains(
        db.command(&["describe", "--format=markdown"]).text(),
        &["## public.users\n", "**Depends on:** [public.users](#publicusers)"],
    );
    db.run(&(0..120).map(|n| format!("CREATE SEQUENCE s{n};")).join(""));
    assert_contains(&describe("markdown")["objects/public.2.md"], &["## function public.odd()"]);

    describe("json");
    db.run("DROP FUNCTION odd");
    let run = Run::of(sql_discover().args(["diff", path, db.url.as_str()]), b"");
    assert_contains(run.findings(), &["public.odd(): function removed", "1 change"]);
}
