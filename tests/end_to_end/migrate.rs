//! `migrate-config`.

use std::fs;

use serde_json::json;

use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!([Engine::Postgres], [discovery_is_the_same_afterwards]),
        on_servers!([Engine::Postgres, Engine::Mysql], [another_engines_switch_stays_harmless]),
        offline![
            yaml_keeps_its_comments_and_order,
            json_keeps_its_layout,
            one_bad_file_stops_no_other,
            a_catalog_is_not_called_up_to_date,
        ],
    ])
}

/// Also checks that a dry run changes nothing, and a second run nothing more.
#[track_caller]
fn migrated(text: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let run = |flags: &[&str], says| {
        assert_contains(
            Run::of(sql_discover().arg("migrate-config").args(flags).arg(file.path()), b"").text(),
            &[says],
        );
        fs::read_to_string(&file).unwrap()
    };
    assert_eq!(run(&["--dry-run"], "would move advanced."), text);
    let result = run(&[], "moved advanced.");
    assert_eq!(run(&[], "nothing to move"), result);
    result
}

fn yaml_keeps_its_comments_and_order() {
    let before = "# Shop\naddress: db\n\nadvanced:\n    slotName: 007\n    # Ours only.\n    discover_schemas: # why\n    - no  # Norway\n    \
                  - b\n    discover_unpublished_tables: yes\nuser: me\n";
    let after = "# Shop\naddress: db\ndiscoveryFilters:\n    # Ours only.\n    include_schemas: # why\n    - no  # Norway\n    - b\n    \
                 discover_unpublished_tables: yes\n\nadvanced:\n    slotName: 007\nuser: me\n";
    assert_eq!(migrated(before), after);
    let windows = |text: &str| format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    assert_eq!(migrated(&windows(before)), windows(after));

    assert_eq!(
        migrated(
            "discoveryFilters:\n  include_schemas: [a, b] # new\nadvanced: # old\n  discover_schemas: [b, c] # older\n"
        ),
        "discoveryFilters:\n  # older\n  include_schemas: [a, b, c] # new\n# old\n"
    );
    assert_eq!(
        migrated("advanced: {node_id: 5, discover_only_enabled: true} # note\n"),
        "advanced: {node_id: 5} # note\ndiscoveryFilters: {discover_only_enabled: true}\n"
    );
}

fn json_keeps_its_layout() {
    assert_eq!(
        migrated(
            "{\n    \"advanced\": {\n        \"discover_only_enabled\": true,\n        \"n\": 1.50\n    },\n    \"user\": \"me\"\n}\n"
        ),
        "{\n    \"advanced\": {\n        \"n\": 1.50\n    },\n    \"user\": \"me\",\n    \"discoveryFilters\": {\n        \
         \"discover_only_enabled\": true\n    }\n}\n"
    );
}

fn one_bad_file_stops_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("anchored", "base: &base\n  discover_schemas: [a]\nadvanced:\n  <<: *base\n"),
        ("encrypted", "advanced:\n  discover_schemas: [a]\nsops:\n  mac: x\n"),
        ("fine", "advanced:\n  discover_schemas: [a]\n"),
    ];
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let run = Run::of(
        sql_discover().arg("migrate-config").args(files.map(|file| file.0)).current_dir(&folder),
        b"",
    );
    assert_eq!(run.code, Some(2));
    assert_contains(
        &run.stderr,
        &["anchored: its layout", "encrypted is encrypted with sops", "1 of 3 files"],
    );
    assert_eq!(
        files.map(|(name, _)| fs::read_to_string(folder.path().join(name)).unwrap()),
        [files[0].1, files[1].1, "discoveryFilters:\n  include_schemas: [a]\n"]
    );
}

fn discovery_is_the_same_afterwards(db: &Database) {
    db.run("CREATE SCHEMA a; CREATE SCHEMA b; CREATE TABLE a.t (); CREATE TABLE b.t (); CREATE TABLE t (); CREATE PUBLICATION flow_publication");
    let config = db.config(json!({
        "discoveryFilters": {"include_schemas": ["a"], "discover_unpublished_tables": false},
        "advanced": {"discover_schemas": ["b"], "discover_unpublished_tables": true},
    }));
    let discover =
        |text: &str| Run::with_config(Engine::Postgres, text.as_bytes(), &["discover"]).bindings();
    for text in [config.to_string(), serde_saphyr::to_string(&config).unwrap()] {
        let after = migrated(&text);
        assert!(!after.contains("advanced"), "{after}");
        assert_eq!(discover(&after), discover(&text));
        assert_eq!(discover(&after).tables(), ["a.t", "b.t"]);
    }
}

fn another_engines_switch_stays_harmless(db: &Database) {
    db.create_tables(2);
    let advanced = json!({"discover_only_enabled": true, "discover_unpublished_tables": true});
    let before = db.config(json!({"advanced": advanced})).to_string();
    let [before, after] = [&before, &migrated(&before)]
        .map(|text| Run::with_config(db.server.engine, text.as_bytes(), &["discover"]));
    assert_eq!(after.bindings(), before.bindings());
    assert_contains(
        &after.stderr,
        &["discoveryFilters.discover_only_enabled is ignored", "another engine"],
    );
}

fn a_catalog_is_not_called_up_to_date() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, include_str!("../../examples/flow.yaml")).unwrap();
    let run = Run::of(sql_discover().arg("migrate-config").arg(file.path()), b"");
    assert_contains(run.text(), &["left alone"]);
    assert_contains(&run.stderr, &["is a Flow catalog", "by hand"]);
}
