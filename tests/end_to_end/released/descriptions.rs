//! What `describe` stores, and what `tenants` prints for programs.

use super::recording::is_recording;
use super::shop::{self, Shop};
use crate::support::database::Database;
use crate::support::files_under;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        shop::trials(&name_of!(a_baseline_holds_and_passes), a_baseline_holds_and_passes),
        on_any_postgres![folders_are_updated, tenant_groups_hold],
    ])
}

fn a_baseline_holds_and_passes(shop: &Shop) {
    // Its views are the one departure, for which the changelog has a step.
    let flags = if is_recording() { "" } else { " --ignore views" };
    shop.recordings.hold_run(
        "baseline.json",
        0,
        &shop.run(&format!("describe --format json{flags}")),
    );
    shop.recordings.hold_run("row-schema.json", 0, &shop.run("describe --format jsonschema"));
    for baseline in shop.recordings.read("baseline.json") {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("baseline.json"), baseline).unwrap();
        shop.run_in(folder.path(), "diff baseline.json").succeeded();
    }
}

fn folders_are_updated(db: &Database) {
    let (shop, fresh) = (Shop::fill(db), tempfile::tempdir().unwrap());
    let describe = |folder: &tempfile::TempDir| {
        for format in ["markdown", "json"] {
            let command = format!("describe --format {format} --output-dir out");
            shop.run_in(folder.path(), &command).succeeded();
        }
        let mut files = files_under(&folder.path().join("out"));
        files.retain(|name, _| !name.starts_with('.'));
        files
    };
    describe(&fresh);
    shop.recordings.record_folder("described.json", fresh.path());
    let released = shop.recordings.restore_folders("described.json");
    for folder in &released {
        shop.run_in(folder.path(), "diff out").succeeded();
    }
    // Otherwise autovacuum could change the estimates between two runs.
    db.run("DROP TABLE visits; ALTER TABLE products ADD price int; ANALYZE");
    for folder in &released {
        assert_eq!(describe(folder), describe(&fresh));
        assert!(!folder.path().join("out/tables/public.visits.md").exists());
    }
}

fn tenant_groups_hold(db: &Database) {
    let shop = Shop::of_tenants(db);
    db.run("ALTER TABLE t2.order_lines ADD note text NOT NULL DEFAULT '', ADD CHECK (n >= 0)");
    shop.recordings.hold_run("tenants.json", 1, &shop.run("tenants --format json"));
}
