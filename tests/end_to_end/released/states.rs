//! The state and the files of `read`, and positions with a cursor.

use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};

use super::shop::{self, LINES, Shop};
use crate::support::capture::Capture;
use crate::support::database::Database;
use crate::support::files_under;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        shop::trials(&name_of!(a_read_goes_on), a_read_goes_on),
        shop::trials(&name_of!(a_captures_cursor_goes_on), a_captures_cursor_goes_on),
        on_any_postgres![a_merged_read_goes_on, an_xmin_position_goes_on],
    ])
}

/// Each output is recorded in the middle of its first pass. Two more runs must leave the files as
/// they would be had this version begun them.
fn a_read_goes_on(shop: &Shop) {
    for (name, output) in [("folder", "--output-dir rows"), ("file", "-o rows.jsonl")] {
        let name = format!("read-{name}.json");
        let command =
            format!("read --plain --table-pattern order_lines --state state --cursor n {output}");
        let fresh = tempfile::tempdir().unwrap();
        shop.run_in(fresh.path(), &format!("{command} --limit 20")).succeeded();
        shop.recordings.record_folder(&name, fresh.path());
        let go_on = |folder: &Path| {
            shop.run_in(folder, &command).succeeded();
            shop.run_in(folder, &command).succeeded();
            let mut files = files_under(folder);
            files.remove("state");
            files
        };
        let expected = go_on(fresh.path());
        // The second pass repeats the rows that have the highest cursor.
        assert_eq!(expected.values().join("").lines().count(), LINES + LINES / 3);
        for released in shop.recordings.restore_folders(&name) {
            assert_eq!(go_on(released.path()), expected);
        }
    }
}

fn a_merged_read_goes_on(db: &Database) {
    a_read_goes_on(&Shop::of_tenants(db));
}

fn a_captures_cursor_goes_on(shop: &Shop) {
    let bindings = shop.run("discover --table-pattern order_lines").bindings();
    let capture = |state: Value| {
        let mut config = shop.config.clone();
        config["advanced"]["cursors"] = json!(["n"]);
        let mut capture = Capture { state, ..Capture::new(shop.engine, config, &bindings.0) };
        capture.run(usize::MAX);
        capture
    };
    shop.recordings.hold("cursor.json", &capture(json!({})).state.to_string());
    for state in shop.recordings.read_json("cursor.json") {
        assert_eq!(capture(state).documents[0].len(), LINES / 3);
    }
}

/// Such a position names its server and table, so the recorded one is given those of today.
fn an_xmin_position_goes_on(db: &Database) {
    let (shop, folder) = (Shop::fill(db), tempfile::tempdir().unwrap());
    let read =
        || shop.run_in(folder.path(), "read --table-pattern customers --state state --cursor xmin");
    let path = folder.path().join("state");
    read().succeeded();
    shop.recordings.record("xmin.json", || std::fs::read_to_string(&path).unwrap());
    let lineage = db.run(
        "SELECT concat_ws(' ', system_identifier, timeline_id, d.oid, 'customers'::regclass::oid)
         FROM pg_control_system(), pg_control_checkpoint(), pg_database d WHERE datname = current_database()",
    );
    for mut state in shop.recordings.read_json("xmin.json") {
        let horizon = db.run(
            "SELECT lpad(to_hex(pg_snapshot_xmin(pg_current_snapshot())::text::int8), 16, '0')",
        );
        let cursor = &mut state["tables"]["public"]["customers"]["cursor"];
        (cursor["lineage"], cursor["since"]) = (json!(lineage[0]), json!(horizon[0]));
        std::fs::write(&path, state.to_string()).unwrap();
        db.run("UPDATE customers SET score = 1 WHERE id = 2");
        let run = read();
        assert!(run.json_lines().iter().any(|row| row["id"] == 2));
        assert!(!run.stderr.contains("from its beginning"), "{}", run.stderr);
    }
}
