//! What a change of row-level security does to a read.

use std::sync::Mutex;

use serde_json::json;

use super::{Folder, NEW, OLD, between_pages, create, create_all, create_filler, fill};
use crate::support::admin::Admin;
use crate::support::database::Database;
use crate::support::server::Engine;
use crate::support::tap::{Tap, Then, occurrences};
use crate::support::{assert_contains, overlay};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres],
            [a_new_policy_fails_its_table, a_change_before_the_first_page_fails_its_table]
        ),
        on_any_postgres![
            a_change_of_row_security_fails_its_table,
            a_view_that_takes_other_rights_fails,
            under_table_a_new_policy_starts_its_table_again,
            a_change_is_noticed_without_a_second_connection,
        ],
    ])
}

fn a_new_policy_fails_its_table(db: &Database) {
    let login = db.create_login();
    db.run(&format!(
        "CREATE TABLE allowed (id int PRIMARY KEY); INSERT INTO allowed SELECT generate_series(1, 10);
         CREATE FUNCTION least_id() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN min(id) FROM allowed; END';
         GRANT SELECT ON allowed TO {login}"
    ));
    let partitioned =
        "PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (99)";
    for (kind, growth) in
        [("", ""), (partitioned, "CREATE TABLE high PARTITION OF t FOR VALUES FROM (99) TO (999)")]
    {
        db.run(&format!(
            "DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, v int) {kind}; {}; GRANT SELECT ON t TO {login};
             ALTER TABLE t ENABLE ROW LEVEL SECURITY;
             CREATE POLICY own ON t USING (id >= least_id() AND id IN (SELECT id FROM allowed))",
            fill("t", 1)
        ));
        let read = |change: &str| {
            let account = json!({"user": login, "password": login});
            Folder::of(db).read(&overlay(between_pages(db, "t", change), account), "--table t")
        };
        read(&format!(
            "CREATE POLICY adding ON t FOR INSERT WITH CHECK (false); ANALYZE; {growth}"
        ))
        .succeeded();
        for policy in ["fewer ON t AS RESTRICTIVE USING (id <> 7)", "more ON t USING (id = 12)"] {
            let run = read(&format!("CREATE POLICY {policy}"));
            assert_contains(&run.failure(), &["public.t: it was emptied"]);
        }
    }
}

fn a_change_before_the_first_page_fails_its_table(db: &Database) {
    create(db, "t", 1);
    create_filler(db);
    let (login, team) = (db.create_login(), format!("{}_team", db.name));
    db.run(&format!("DROP ROLE IF EXISTS {team}; CREATE ROLE {team}"));
    let owning = format!("ALTER TABLE z OWNER TO {login}");
    let bypassing = format!("ALTER ROLE {login} BYPASSRLS");
    for (before, change) in [
        ("", "CREATE POLICY fewer ON z AS RESTRICTIVE USING (id < 3)"),
        ("", "ALTER TABLE z DISABLE ROW LEVEL SECURITY"),
        ("", &owning),
        ("", &bypassing),
        ("", &format!("GRANT {team} TO {login}")),
        (&owning, "ALTER TABLE z FORCE ROW LEVEL SECURITY"),
        (&bypassing, &format!("ALTER ROLE {login} NOBYPASSRLS")),
    ] {
        db.run(&format!(
            "DROP TABLE IF EXISTS z CASCADE; ALTER ROLE {login} NOBYPASSRLS; REVOKE {team} FROM {login};
             CREATE TABLE z (id int PRIMARY KEY, v int); {}; ALTER TABLE z ENABLE ROW LEVEL SECURITY;
             CREATE POLICY own ON z USING (id < 7); CREATE POLICY shared ON z TO {team} USING (true);
             CREATE VIEW y AS TABLE z; GRANT SELECT ON ALL TABLES IN SCHEMA public TO {login};
             ALTER VIEW y OWNER TO {login}; {before}",
            fill("z", 1)
        ));
        let (folder, account) = (Folder::of(db), json!({"user": login, "password": login}));
        let config = overlay(between_pages(db, "t", change), account);
        let run = folder.read(&config, "--include-views");
        assert_contains(
            &format!("{change}: {}", run.stderr),
            &["2 tables failed", "public.y: ", "public.z: "],
        );
        run.failure();
        assert_eq!([folder.column("y", "id"), folder.column("z", "id")], [None, None]);
    }
    db.run(&format!("DROP TABLE z CASCADE; DROP ROLE {team}"));
}

fn under_table_a_new_policy_starts_its_table_again(db: &Database) {
    let login = db.create_login();
    for flags in ["", "--state STATE", "--state STATE --cursor id"] {
        db.run("DROP TABLE IF EXISTS t");
        create(db, "t", 1);
        db.run(&format!("ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY every ON t USING (true); GRANT SELECT ON t TO {login}"));
        let admin = Mutex::new(Some(Admin::connect(Engine::Postgres, &db.url)));
        let tap = Tap::new(db.port(), move |_, piece, _| {
            let is_first_page = |_: &mut Admin| !occurrences(piece, r#""t" LIMIT 0"#).is_empty();
            if let Some(mut admin) = admin.lock().unwrap().take_if(is_first_page) {
                admin
                    .run("UPDATE t SET v = 2; CREATE POLICY new ON t AS RESTRICTIVE USING (v = 2)");
            }
            Then::GoOn
        });
        let config =
            overlay(db.config(tap.settings("1m")), json!({"user": login, "password": login}));
        let folder = Folder::of(db);
        let run = folder.read(&config, &format!("--snapshot table {flags}"));
        assert_contains(&run.succeeded().stderr, &["public.t is read again"]);
        assert_eq!(folder.column("t", "v").as_deref(), NEW, "{flags}");
    }
}

fn a_change_is_noticed_without_a_second_connection(db: &Database) {
    create(db, "t", 1);
    create_filler(db);
    create(db, "z", 1);
    let login = db.create_login();
    db.run(&format!(
        "ALTER TABLE z ENABLE ROW LEVEL SECURITY; CREATE POLICY every ON z USING (true); GRANT SELECT ON ALL TABLES IN SCHEMA public TO {login}"
    ));
    let (folder, account) = (Folder::of(db), json!({"user": login, "password": login}));
    let change = format!(
        "ALTER ROLE {login} CONNECTION LIMIT 1; CREATE POLICY few ON z AS RESTRICTIVE USING (id > 9)"
    );
    let run =
        folder.read(&overlay(between_pages(db, "t", &change), account.clone()), "--state STATE");
    db.run(&format!("ALTER ROLE {login} CONNECTION LIMIT -1; DROP POLICY few ON z"));
    assert_contains(&run.failure(), &["public.z may be wrong"]);
    folder.read(&db.config(account), "--state STATE").succeeded();
    assert!(folder.column("z", "id").unwrap().ends_with(&(1..=12).collect::<Vec<_>>()));
}

fn a_change_of_row_security_fails_its_table(db: &Database) {
    create(db, "t", 1);
    let login = db.create_login();
    db.run(&format!("GRANT SELECT ON t TO {login}; CREATE POLICY own ON t USING (id < 11)"));
    for change in [
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
        "ALTER POLICY own ON t USING (id < 8)",
        "ALTER TABLE t DISABLE ROW LEVEL SECURITY",
    ] {
        let config =
            overlay(between_pages(db, "t", change), json!({"user": login, "password": login}));
        assert_contains(&Folder::of(db).read(&config, "").failure(), &["public.t: it was emptied"]);
    }
}

fn a_view_that_takes_other_rights_fails(db: &Database) {
    create_all(db);
    let login = db.create_login();
    db.run(&format!(
        "ALTER TABLE z ENABLE ROW LEVEL SECURITY; GRANT SELECT ON z TO {login}; CREATE VIEW v AS TABLE z; CREATE VIEW w AS TABLE a"
    ));
    let (folder, change) =
        (Folder::of(db), format!("ALTER VIEW v OWNER TO {login}; GRANT SELECT ON w TO {login}"));
    let run =
        folder.read(&between_pages(db, "t", &change), "--include-views --table-pattern t|v|w");
    assert_contains(&run.failure(), &["public.v: it was emptied"]);
    assert_eq!(folder.column("w", "v").as_deref(), OLD);
}
