//! Kills, cuts, a full disk, and other hands in the folder.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};

use serde_json::json;

use super::{Mirror, create_hundred};
use crate::support::admin::Admin;
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::process::wait_until;
use crate::support::server::Engine;
use crate::support::tap::{Direction, Tap, Then, occurrences};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [
                a_killed_first_copy_goes_on,
                a_cut_gives_one_instant,
                a_table_that_is_emptied_meanwhile_is_never_short
            ]
        ),
        on_any_postgres![
            a_damaged_file_is_written_again,
            a_policy_that_is_made_meanwhile_removes_no_row,
            a_view_that_comes_under_a_policy_meanwhile_loses_no_row,
            a_page_of_large_rows_is_several_ranges,
            nothing_of_anyone_elses_is_touched,
            a_full_disk_leaves_the_old_copy,
            a_run_that_was_committed_is_finished,
            the_manifest_knows_its_source_and_its_version,
        ],
    ])
}

/// Leads the mirror through a tap, which calls `act` before the sixth query that has a key to start after.
fn midway(mirror: &mut Mirror<'_>, act: impl FnOnce() -> Then + Send + 'static) {
    let (pages, act) = (AtomicUsize::new(0), Mutex::new(Some(act)));
    let tap = Tap::new(mirror.db.port(), move |direction, piece, _| {
        let is_page = ["OPERATOR(pg_catalog.>) ('", "`id` > "]
            .iter()
            .any(|it| !occurrences(piece, it).is_empty());
        if direction == Direction::Request && is_page && pages.fetch_add(1, Ordering::Relaxed) == 5
        {
            return act.lock().unwrap().take().unwrap()();
        }
        Then::GoOn
    });
    let mut settings = tap.settings("1m");
    settings["advanced"]["backfill_chunk_size"] = json!(10);
    mirror.set(settings);
}

fn a_killed_first_copy_goes_on(db: &Database) {
    create_hundred(db);
    let (mut mirror, (sender, reached)) = (Mirror::new(db, 10), mpsc::channel());
    midway(&mut mirror, move || {
        sender.send(()).unwrap();
        Then::Cut
    });
    let mut killed = mirror.command(&[]).stderr(Stdio::null()).spawn().unwrap();
    reached.recv().unwrap();
    killed.kill().and_then(|()| killed.wait()).unwrap();
    assert_eq!(mirror.parts().len(), 0);

    db.run("DELETE FROM t WHERE id = 10");
    assert!(mirror.update() <= 49);
    mirror.assert_equals(&["t"]);
    assert_eq!(mirror.files().len(), mirror.parts().len() + 1);
}

fn a_cut_gives_one_instant(db: &Database) {
    create_hundred(db);
    let (mut mirror, engine, url) = (Mirror::new(db, 10), db.server.engine, db.url.clone());
    midway(&mut mirror, move || {
        Admin::connect(engine, &url).run("UPDATE t SET id = 5000 WHERE id = 10");
        Then::Cut
    });
    assert!(mirror.update() < 130);
    mirror.assert_equals(&["t"]);
}

fn a_table_that_is_emptied_meanwhile_is_never_short(db: &Database) {
    for scope in ["run", "table"] {
        db.run("DROP TABLE IF EXISTS t, u; CREATE TABLE u (n int)");
        create_hundred(db);
        let (mut mirror, engine, url) = (Mirror::new(db, 10), db.server.engine, db.url.clone());
        mirror.update();
        let old = mirror.rows();
        db.run("ALTER TABLE t ADD c int; INSERT INTO u VALUES (1)");
        let (done, is_done) = mpsc::channel();
        midway(&mut mirror, move || {
            // It waits for the lock of this page, and comes before the next.
            let mut admin = Admin::connect(engine, &url);
            std::thread::spawn(move || {
                done.send(admin.run("TRUNCATE t; INSERT INTO t (id) VALUES (1)"))
            });
            let mut admin = Admin::connect(engine, &url);
            let waiting = match engine {
                Engine::Postgres => {
                    "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
                }
                _ => {
                    "SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE 'Waiting for table%'"
                }
            };
            wait_until("it waits", || !admin.run(waiting).is_empty());
            Then::GoOn
        });
        let run = mirror.run(&["--snapshot", scope]);
        is_done.recv().unwrap();
        let [t, u] = ["t", "u"].map(|it| format!("{}.{it}", db.schema()));
        let rows = mirror.rows();
        assert_eq!(rows[&u], ["1"]);
        if scope == "run" {
            assert_contains(&run.failure(), &["after the snapshot began"]);
            assert_eq!(rows[&t], old[&t]);
        } else {
            run.succeeded();
            assert!(rows[&t].len() <= 1, "{rows:?}");
        }
        mirror.update();
        mirror.assert_equals(&["t", "u"]);
    }
}

fn a_damaged_file_is_written_again(db: &Database) {
    create_hundred(db);
    let mirror = Mirror::new(db, 10);
    mirror.update();
    let [lost, changed] =
        [3, 7].map(|number| mirror.folder_of("t").join(format!("part-0000{number}.parquet")));
    let mut bytes = fs::read(&changed).unwrap();
    bytes[20] ^= 1;
    fs::write(changed, bytes).and_then(|()| fs::remove_file(lost)).unwrap();
    assert_contains(mirror.run(&["--check"]).findings(), &["missing or has been changed"]);
    assert_eq!(mirror.update(), 20);
    mirror.assert_equals(&["t"]);
    fs::remove_dir_all(mirror.folder_of("t")).unwrap();
    assert_eq!(mirror.update(), 100);
}

fn nothing_of_anyone_elses_is_touched(db: &Database) {
    db.create_tables(3);
    let mirror = Mirror::new(db, 10);
    let (foreign, elsewhere) =
        (mirror.folder_of("t000").join("part-00001.parquet"), tempfile::tempdir().unwrap());
    fs::create_dir_all(mirror.folder_of("t000"))
        .and_then(|()| fs::write(&foreign, "mine"))
        .unwrap();
    symlink(&elsewhere, mirror.folder_of("t001")).unwrap();
    assert_contains(&mirror.run(&[]).failure(), &["not a file of this mirror", "a link"]);
    assert_eq!(
        (&*fs::read_to_string(&foreign).unwrap(), fs::read_dir(&elsewhere).unwrap().count()),
        ("mine", 0)
    );
    assert!(mirror.folder_of("t002").exists());

    let lock = File::open(mirror.path()).unwrap();
    lock.lock().unwrap();
    for flags in [&[][..], &["--check"]] {
        assert_contains(&mirror.run(flags).failure(), &["another run is using"]);
    }
}

fn a_full_disk_leaves_the_old_copy(db: &Database) {
    create_hundred(db);
    let mirror = Mirror::new(db, 10);
    mirror.update();
    let (parts, unfinished) = (mirror.parts(), mirror.path().join(".mirror/staging/unfinished"));
    symlink("/dev/full", &unfinished).unwrap();
    db.run("UPDATE t SET a = 'b'");
    assert_contains(&mirror.run(&[]).failure(), &["cannot write to", "No space left"]);
    assert_eq!(mirror.parts(), parts);
    fs::remove_file(unfinished).ok();
    mirror.update();
    mirror.assert_equals(&["t"]);
}

fn a_run_that_was_committed_is_finished(db: &Database) {
    create_hundred(db);
    let mirror = Mirror::new(db, 10);
    mirror.update();
    // No file can take the place of this one, so the run stops in the middle of publishing.
    let obstacle = mirror.folder_of("t").join("part-00003.parquet");
    fs::remove_file(&obstacle).and_then(|()| fs::create_dir(&obstacle)).unwrap();
    db.run("UPDATE t SET a = 'b'; DELETE FROM t WHERE id > 500");
    assert_contains(&mirror.run(&[]).failure(), &["cannot replace"]);
    fs::remove_dir(obstacle).unwrap();
    assert_ne!(mirror.run(&["--check"]).code, Some(0));
    assert_eq!(mirror.update(), 0);
    mirror.assert_equals(&["t"]);
}

fn the_manifest_knows_its_source_and_its_version(db: &Database) {
    create_hundred(db);
    let (mut mirror, other) =
        (Mirror::new(db, 10), Database::create(&db.server, "mirror of another"));
    other.create_tables(1);
    mirror.update();
    let files = mirror.files();
    mirror.db = &other;
    assert_contains(&mirror.run(&[]).failure(), &["another database", "--adopt database"]);
    assert_eq!(mirror.files(), files);
    mirror.run(&["--adopt=database"]).succeeded();
    mirror.update();
    mirror.assert_equals(&["t000"]);

    let path = mirror.path().join(".mirror/manifest.json");
    let manifest = fs::read_to_string(&path).unwrap();
    let of_version = |version| {
        manifest.replace(r#""formatVersion":2"#, &format!(r#""formatVersion":{version}"#))
    };
    fs::write(&path, of_version(1)).unwrap();
    assert_eq!((mirror.update(), &fs::read_to_string(&path).unwrap()), (0, &manifest));
    for (text, cause) in [
        (of_version(3), "upgrade sql-discover"),
        (manifest.replace(r#""public.t000""#, r#""../t000""#), "outside the mirror"),
        (manifest[..50].into(), "to start afresh"),
    ] {
        fs::write(&path, text).unwrap();
        assert_contains(&mirror.run(&[]).failure(), &[cause]);
    }
}

fn a_policy_that_is_made_meanwhile_removes_no_row(db: &Database) {
    create_hundred(db);
    let login = db.create_login();
    db.run(&format!(
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY every ON t USING (true); GRANT SELECT ON t TO {login}"
    ));
    let mut mirror = Mirror::new(db, 10);
    mirror.set(json!({"user": login, "password": login}));
    mirror.update();
    db.run("UPDATE t SET a = 'b'");
    assert_eq!(mirror.update(), 100);

    before_first_page(&mut mirror, "CREATE POLICY none ON t AS RESTRICTIVE USING (false)");
    assert_contains(&mirror.run(&[]).failure(), &["public.t: its row-level security changed"]);
    mirror.assert_equals(&["t"]);
}

fn a_view_that_comes_under_a_policy_meanwhile_loses_no_row(db: &Database) {
    create_hundred(db);
    let owner = db.create_login();
    db.run(&format!(
        "CREATE VIEW v AS TABLE t; ALTER TABLE t ENABLE ROW LEVEL SECURITY, OWNER TO {owner}; ALTER VIEW v OWNER TO {owner}"
    ));
    let mut mirror = Mirror::new(db, 10);
    mirror.set(json!({"discoveryFilters": {"include_views": true, "tables": ["v"]}}));
    mirror.update();
    before_first_page(&mut mirror, "ALTER TABLE t FORCE ROW LEVEL SECURITY");
    assert_contains(&mirror.run(&[]).failure(), &["public.v: its row-level security changed"]);
    assert_eq!(mirror.rows()["public.v"].len(), 100);
}

fn before_first_page(mirror: &mut Mirror<'_>, sql: &'static str) {
    let admin = Mutex::new(Some(Admin::connect(Engine::Postgres, &mirror.db.url)));
    let tap = Tap::new(mirror.db.port(), move |_, piece, _| {
        let is_page = !occurrences(piece, "SAVEPOINT for_rows").is_empty();
        if let Some(mut admin) = admin.lock().unwrap().take_if(|_| is_page) {
            admin.run(sql);
        }
        Then::GoOn
    });
    mirror.set(tap.settings("1m"));
}

/// The first page is asked for before the size of the rows is known, and a later one can meet larger rows.
fn a_page_of_large_rows_is_several_ranges(db: &Database) {
    let large = |ids| {
        format!("INSERT INTO t SELECT n, n, repeat('x', 6 << 20) FROM generate_series({ids}) n")
    };
    db.run(&format!(
        "CREATE TABLE t (id int PRIMARY KEY, v int, k_large text); {};
         INSERT INTO t SELECT generate_series(101, 2500); {}",
        large("1, 9"),
        large("3001, 3007")
    ));
    let [alone, together] = [1, 2].map(|jobs| {
        let mut mirror = Mirror::new(db, 1000);
        mirror.set(json!({"advanced": {"jobs": jobs}}));
        mirror.update();
        mirror
    });
    let bytes =
        |it: &Mirror<'_>| it.parts().keys().map(|path| fs::read(path).unwrap()).collect::<Vec<_>>();
    assert!(bytes(&alone) == bytes(&together));
    assert_eq!(together.update(), 0);
    db.run("UPDATE t SET v = 0 WHERE id = 2");
    assert_eq!(together.update(), 7);
    db.run("INSERT INTO t VALUES (4000)");
    together.update();
    together.assert_equals(&["t"]);
    assert_eq!(together.update(), 0);
}
