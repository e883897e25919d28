//! What a change of row-level security does to a read.

use serde_json::json;

use super::{Folder, OLD, between_pages, create, create_all, create_filler, fill};
use crate::support::database::Database;
use crate::support::server::Engine;
use crate::support::{assert_contains, overlay};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres],
            [a_new_policy_fails_its_table, a_change_before_the_first_page_fails_its_table]
        ),
        on_any_postgres![
            a_change_of_row_security_fails_its_table,
            a_view_that_takes_other_rights_fails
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
            "DROP TABLE IF EXISTS z; ALTER ROLE {login} NOBYPASSRLS; REVOKE {team} FROM {login};
             CREATE TABLE z (id int PRIMARY KEY, v int); {}; ALTER TABLE z ENABLE ROW LEVEL SECURITY;
             CREATE POLICY own ON z USING (id < 7); CREATE POLICY shared ON z TO {team} USING (true);
             GRANT SELECT ON ALL TABLES IN SCHEMA public TO {login}; {before}",
            fill("z", 1)
        ));
        let (folder, account) = (Folder::of(db), json!({"user": login, "password": login}));
        let run =
            folder.read(&overlay(between_pages(db, "t", change), account.clone()), "--state STATE");
        assert_contains(&format!("{change}: {}", run.stderr), &["1 table failed", "public.z: "]);
        run.failure();
        let earlier = folder.column("z", "id").unwrap_or_default().len();
        folder.read(&db.config(account), "--state STATE").succeeded();
        assert_eq!(folder.column("z", "id").unwrap().get(earlier), Some(&1), "{change}");
    }
    db.run(&format!("DROP TABLE z; DROP ROLE {team}"));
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
