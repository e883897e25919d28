//! A change of grants is not a change of schema.

use serde_json::json;

use super::project::Project;
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_servers!(
        Engine::ALL,
        [
            a_revoked_table_keeps_everything,
            a_revoked_column_changes_nothing,
            a_real_drop_is_still_followed
        ]
    )
}

/// A synced project whose login has a grant on each of two tables.
fn granted(db: &Database) -> (Project, String) {
    db.run(
        "CREATE TABLE other (id int NOT NULL PRIMARY KEY);
         CREATE TABLE t (a int NOT NULL, b int NOT NULL, badge int NOT NULL UNIQUE, note int, PRIMARY KEY (a, b))",
    );
    let (project, login) = (Project::new(db), db.create_login());
    db.run(&format!("GRANT SELECT ON other TO {login}; GRANT SELECT ON t TO {login}"));
    project.write("config.json", &db.config(json!({"user": login, "password": login})).to_string());
    project.sync(&[]);
    (project, login)
}

fn a_revoked_table_keeps_everything(db: &Database) {
    let (project, login) = granted(db);
    db.run(&format!("REVOKE SELECT ON t FROM {login}"));
    for flags in [&[][..], &["--prune"]] {
        let run = project.untouched(flags);
        assert_contains(run.text(), &[".t keeps its binding", "SELECT"]);
        assert!(!run.stderr.contains("disabled"), "{}", run.stderr);
    }
}

fn a_revoked_column_changes_nothing(db: &Database) {
    let (project, login) = granted(db);
    db.run(&format!("REVOKE SELECT ON t FROM {login}"));
    for (columns, is_held) in
        [("note", true), ("a, badge, note", true), ("a, b", false), ("a, b, badge, note", false)]
    {
        db.run(&format!("GRANT SELECT ({columns}) ON t TO {login}"));
        let run = project.untouched(&[]);
        assert_eq!(run.text().contains("of its key; grant SELECT"), is_held, "{}", run.text());
        db.run(&format!("REVOKE SELECT ({columns}) ON t FROM {login}"));
    }

    db.run(&format!("ALTER TABLE t ADD fresh int; GRANT SELECT (a, b, fresh) ON t TO {login}"));
    assert_contains(&project.sync(&[]), &["schema updated: fresh is new\n"]);
}

fn a_real_drop_is_still_followed(db: &Database) {
    let (project, _) = granted(db);
    db.run("ALTER TABLE t DROP COLUMN note");
    assert_contains(&project.sync(&[]), &["note is gone"]);
    db.run("DROP TABLE t");
    assert_contains(&project.sync(&[]), &["the table is gone"]);
}
