//! Views, routines, triggers, policies and grants, together with filters, logins and tenants.

use std::fs;

use itertools::Itertools;
use serde_json::{Value, json};

use super::gate::{Gate, summarize};
use crate::sqlserver::stand_in::StandIn;
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;
use crate::support::tap::{Tap, Then, occurrences};
use crate::tenants::Tenants;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [
                a_baseline_has_the_whole_schema,
                an_excluded_column_stays_out_and_its_change_is_seen,
                tenants_may_name_their_own_schemas
            ]
        ),
        on_any_postgres![
            security_has_a_gate_of_its_own,
            kinds_can_be_ignored_and_roles_mapped,
            an_older_baseline_says_what_it_lacks,
            filters_apply_to_objects,
            schemas_and_extensions_are_compared,
            the_databases_own_grants_are_always_compared,
            a_name_alone_keeps_nothing_out_of_a_baseline,
            no_secret_of_a_foreign_server_is_fetched,
            a_schema_with_a_quote_can_be_mapped,
            a_change_says_what_it_is,
            a_cast_counts_in_a_hidden_definition,
        ],
        on_servers!(
            [Engine::Mysql],
            [what_a_login_cannot_see_is_named, a_grant_on_a_database_opens_what_is_new]
        ),
        on_stand_in![sql_server_has_objects],
        on_servers!([Engine::SqlServer], [a_real_sql_server_has_objects]),
    ])
}

/// `$s` is the schema.
fn objects(engine: Engine) -> &'static str {
    match engine {
        Engine::Postgres => {
            "CREATE TABLE $s.users (id serial PRIMARY KEY, ssn text); CREATE VIEW $s.v AS SELECT id FROM $s.users WHERE ssn <> 'a';
             CREATE COLLATION $s.bytes (LOCALE = 'C'); CREATE INDEX ON $s.users ((id::text) COLLATE $s.bytes);
             CREATE TYPE $s.mood AS ENUM ('a');
             CREATE FUNCTION $s.f($s.mood) RETURNS bigint LANGUAGE sql SET search_path = $s AS 'SELECT count(SSN) FROM $s.users';
             CREATE FUNCTION $s.t() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
             CREATE TRIGGER g BEFORE UPDATE OF ssn ON $s.users FOR EACH ROW EXECUTE FUNCTION $s.t();
             ALTER TABLE $s.users ENABLE ROW LEVEL SECURITY; GRANT SELECT (ssn) ON $s.users TO PUBLIC;
             CREATE POLICY $s_own ON $s.users USING ($s.f('a') > 0 AND ssn <> '$s')"
        }
        _ => {
            "CREATE TABLE $s.users (id int PRIMARY KEY, ssn text); CREATE VIEW $s.v AS SELECT id FROM $s.users WHERE ssn <> 'a';
             CREATE FUNCTION $s.f() RETURNS int READS SQL DATA RETURN (SELECT count(SSN) FROM $s.users);
             CREATE TRIGGER $s.g BEFORE UPDATE ON $s.users FOR EACH ROW SET NEW.ssn = $s.f()"
        }
    }
}

pub fn create_objects(db: &Database) {
    db.run(&objects(db.server.engine).replace("$s", db.schema()));
}

fn save(db: &Database, flags: &[&str]) -> Gate {
    Gate::save(flags, |args| db.command(args))
}

pub(super) fn baseline(gate: &Gate) -> Value {
    gate.text().parse().unwrap()
}

fn kinds(objects: &Value) -> Vec<&str> {
    objects.as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap()).dedup().collect()
}

fn a_baseline_has_the_whole_schema(db: &Database) {
    create_objects(db);
    let saved = baseline(&save(db, &[]));
    assert_eq!(saved["covers"].as_array().unwrap().len(), 12);
    assert!(kinds(&saved["objects"]).contains(&"function"));
    let [users, view] = [0, 1].map(|at| &saved["tables"][at]);
    assert!(kinds(&users["objects"]).contains(&"trigger"));
    assert_eq!(view["dependsOn"], json!([{"schema": db.schema(), "table": "users"}]));
    assert_contains(view["definition"].as_str().unwrap(), &["ssn"]);

    assert_eq!(db.command(&["describe", "--format=jsonl"]).json_lines().len(), 1);
    let gate = save(db, &[]);
    db.run("DROP VIEW v");
    assert_contains(gate.diff(&[db.url.as_str()]).findings(), &["breaking", ".v: view removed"]);
}

fn an_excluded_column_stays_out_and_its_change_is_seen(db: &Database) {
    create_objects(db);
    let flags = ["--exclude-column-pattern", "ssn"];
    for format in ["json", "jsonl", "text", "markdown"] {
        let run = db
            .command(&[&["describe", "--include-views", "--format", format][..], &flags].concat());
        assert!(
            !run.text().replace(r#""ssn""#, "").to_lowercase().contains("ssn"),
            "{}",
            run.text()
        );
    }
    let (whole, narrow) = (save(db, &[]), save(db, &flags));
    assert_eq!(narrow.changes(&[&whole.path]), [""; 0]);
    let login = db.create_login();
    db.run(&format!("GRANT UPDATE (ssn) ON users TO {login}"));
    let widened = narrow.diff(&[db.url.as_str(), "--fail-on=security"]);
    assert!(!widened.findings().contains("ssn"));
    db.run(&format!("REVOKE UPDATE (ssn) ON users FROM {login}"));
    db.run("CREATE OR REPLACE VIEW v AS SELECT id FROM users WHERE ssn <> 'b'");
    for run in [narrow.diff(&[db.url.as_str()]), whole.diff(&[db.url.as_str(), flags[0], flags[1]])]
    {
        assert_contains(run.findings(), &["view has another definition", "1 change"]);
        assert!(!run.findings().contains("ssn"));
    }
}

fn a_cast_counts_in_a_hidden_definition(db: &Database) {
    db.run("CREATE TABLE t (ssn int, b int); CREATE POLICY p ON t USING (ssn::text < b::text)");
    let gate = save(db, &["--exclude-column-pattern", "ssn"]);
    db.run("ALTER POLICY p ON t USING (ssn < b)");
    assert_eq!(gate.changes(&[db.url.as_str()]), ["t policy_changed!+"]);
}

fn tenants_may_name_their_own_schemas(db: &Database) {
    let tenants = Tenants::create(db, 4, objects(db.server.engine));
    let survey = || db.command(&["tenants", "--include-schema-pattern", &tenants.pattern()]);
    assert_contains(survey().text(), &["0 of 4 schemas drifted"]);

    let first = tenants.name(1);
    let (lost, borrowed) = match db.server.engine {
        Engine::Postgres => (
            "ALTER TABLE $s.users DISABLE ROW LEVEL SECURITY",
            format!(
                "CREATE OR REPLACE FUNCTION $s.f($s.mood) RETURNS bigint LANGUAGE sql SET search_path = $s AS 'SELECT count(SSN) FROM {first}.users'"
            ),
        ),
        _ => (
            "DROP TRIGGER $s.g",
            format!(
                "DROP FUNCTION $s.f; CREATE FUNCTION $s.f() RETURNS int READS SQL DATA RETURN (SELECT count(SSN) FROM {first}.users)"
            ),
        ),
    };
    tenants.run(3, lost);
    tenants.run(4, &borrowed);
    let expected = if db.server.engine == Engine::Postgres {
        "security    users: row-level"
    } else {
        "trigger g removed"
    };
    assert_contains(
        survey().findings(),
        &["2 of 4 schemas drifted", expected, "function uses another schema's objects"],
    );
}

fn security_has_a_gate_of_its_own(db: &Database) {
    create_objects(db);
    let gate = save(db, &[]);
    let codes = || {
        ["breaking", "security", "breaking,security"]
            .map(|it| gate.diff(&[db.url.as_str(), "--fail-on", it]).code.unwrap())
    };
    db.run("CREATE OR REPLACE FUNCTION t() RETURNS trigger LANGUAGE plpgsql AS E'BEGIN\\nRETURN NULL; END'");
    assert_eq!(codes(), [0, 0, 0]);
    db.run("GRANT ALL ON users TO PUBLIC");
    assert_eq!(codes(), [0, 1, 1]);
    let text = [
        "security    public.users: table now grants ALL to PUBLIC",
        "- BEGIN RETURN NEW; END",
        "+ RETURN NULL; END",
        "0 breaking, 1 security",
    ];
    assert_contains(gate.diff(&[db.url.as_str()]).findings(), &text);
    assert_contains(
        gate.diff(&[db.url.as_str(), "--format=markdown"]).findings(),
        &["### Security", "<br>+ BEGIN"],
    );
    assert_contains(
        gate.diff(&[db.url.as_str(), "--policy=flow", "--fail-on=security"]).error(),
        &["would pass everything"],
    );
}

fn kinds_can_be_ignored_and_roles_mapped(db: &Database) {
    create_objects(db);
    let login = db.create_login();
    db.run("GRANT SELECT ON users TO pg_monitor");
    let (whole, narrow) =
        (save(db, &[]), save(db, &["--ignore", "grants,views", "--ignore", "policies"]));
    assert!(
        !["PUBLIC", "pg_monitor", "public_own", "dependsOn"]
            .iter()
            .any(|it| narrow.text().contains(it))
    );
    db.run(&format!("REVOKE SELECT ON users FROM pg_monitor; GRANT SELECT ON users TO {login}"));
    let url = db.url.as_str();
    assert_eq!(whole.changes(&[url]), ["users grant_removed!", "users grant_added+"]);
    assert_eq!(whole.changes(&[url, "--map-role", &format!("pg_monitor={login}")]), [""; 0]);

    let run = whole.diff(&[url, "--map-role=pg_monitor=x", "--map-role=absent=y"]);
    assert_eq!(run.stderr.matches("--map-role").count(), 1);
    assert_contains(&run.stderr, &["nothing in OLD names the role \"absent\""]);

    db.run("DROP VIEW v; DROP POLICY public_own ON users; ALTER TABLE users DISABLE ROW LEVEL SECURITY");
    for run in [
        narrow.diff(&[url]),
        narrow.diff(&[&whole.path]),
        whole.diff(&[url, "--ignore=grants,views,policies"]),
    ] {
        assert_eq!(run.text(), "no differences\n");
        assert_contains(&run.stderr, &["ignoring views, policies, grants"]);
    }
}

fn an_older_baseline_says_what_it_lacks(db: &Database) {
    db.run("CREATE TABLE t (a text CONSTRAINT u UNIQUE); CREATE INDEX i ON t (a DESC NULLS LAST); COMMENT ON INDEX i IS 'x'");
    db.run("CREATE VIEW v AS TABLE t; CREATE UNLOGGED TABLE scratch (); GRANT ALL ON t TO PUBLIC; CREATE SEQUENCE s");
    let gate = save(db, &[]);
    let newer = save(db, &[]);
    let index = |name, is_unique, descending| json!({"name": name, "columns": ["a"], "unique": is_unique, "descending": descending});
    let table = json!({
        "schema": "public", "table": "t", "kind": "table", "columns": [{"name": "a", "sourceType": "text", "nullable": true}],
        "indexes": [index("i", false, json!([true])), index("u", true, json!([]))],
    });
    let older = json!({"formatVersion": 1, "engine": "postgres", "product": "PostgreSQL", "filters": {}, "tables": [table]});
    fs::write(&gate.path, older.to_string()).unwrap();
    for other in [db.url.as_str(), &newer.path] {
        assert_contains(
            gate.diff(&[other]).text(),
            &["no differences\nnot compared", "views, routines, triggers, policies, grants"],
        );
    }
    assert_eq!(
        gate.diff(&[db.url.as_str(), "--format=json"]).text().parse::<Value>().unwrap()["notCompared"]
            [0],
        "views"
    );
    assert_contains(
        gate.diff(&[db.url.as_str(), "--fail-on=security"]).error(),
        &["policies, grants"],
    );
    db.run("ALTER TABLE t ENABLE ROW LEVEL SECURITY");
    assert_eq!(gate.changes(&[db.url.as_str()]), ["t row_security_changed!"]);
}

fn filters_apply_to_objects(db: &Database) {
    create_objects(db);
    db.run(&format!(
        "CREATE SCHEMA hr; CREATE EXTENSION citext SCHEMA hr; {}",
        objects(Engine::Postgres).replace("$s", "hr")
    ));
    db.run(
        "CREATE TABLE p (id int) PARTITION BY LIST (id); CREATE TABLE p_1 PARTITION OF p DEFAULT",
    );
    let whole = save(db, &[]);
    assert_eq!(whole.text().matches("citext").count(), 1);
    let flags = ["--exclude-schema=hr", "--exclude-table-pattern=users|p_1"];
    let narrow = save(db, &flags);
    assert!(
        !["hr.", "citext", "BEFORE UPDATE", "DEFAULT"].iter().any(|it| narrow.text().contains(it))
    );
    db.run("DROP SCHEMA hr CASCADE; DROP TRIGGER g ON users; DROP TABLE p_1");
    assert_eq!(narrow.changes(&[db.url.as_str()]), [""; 0]);
    assert_eq!(whole.changes(&[&[db.url.as_str()][..], &flags].concat()), [""; 0]);
    assert_eq!(baseline(&save(db, &["--around", "users"]))["objects"], json!([]));
}

fn schemas_and_extensions_are_compared(db: &Database) {
    db.create_tables(1);
    db.run("CREATE SCHEMA a; CREATE EXTENSION citext VERSION '1.5'; CREATE EXTENSION hstore");
    let gate = save(db, &[]);
    db.run("DROP SCHEMA a; CREATE SCHEMA b; CREATE SCHEMA c; GRANT USAGE ON SCHEMA c TO PUBLIC");
    db.run("ALTER EXTENSION citext UPDATE; DROP EXTENSION hstore; CREATE EXTENSION ltree");
    db.run("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC");
    let expected = " grant_added+,  schema_removed!,  schema_added,  schema_added+, citext extension_changed, \
                    hstore extension_removed!, ltree extension_added";
    assert_eq!(gate.changes(&[db.url.as_str()]).join(", "), expected);
}

fn the_databases_own_grants_are_always_compared(db: &Database) {
    db.create_tables(1);
    let gates = [save(db, &[]), save(db, &["--include-schema=public"])];
    assert_eq!(kinds(&baseline(&gates[0])["objects"]), ["schema"]);
    db.run(
        "GRANT EXECUTE ON FUNCTION pg_read_file(text) TO PUBLIC; GRANT SELECT ON pg_statistic TO pg_monitor;
         GRANT SELECT (rolpassword) ON pg_authid TO pg_monitor; REVOKE EXECUTE ON FUNCTION pg_sleep FROM PUBLIC;
         ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC",
    );
    let expected = [
        "grants EXECUTE on function pg_catalog.pg_read_file(pg_catalog.text) to PUBLIC",
        "grants SELECT on table pg_catalog.pg_statistic to pg_monitor",
        "pg_authid.rolpassword",
        "denies EXECUTE on function pg_catalog.pg_sleep",
        "5 changes, 1 breaking, 4 security",
    ];
    for gate in gates {
        assert_contains(gate.diff(&[db.url.as_str()]).findings(), &expected);
    }
}

fn a_name_alone_keeps_nothing_out_of_a_baseline(db: &Database) {
    db.create_tables(1);
    let gate = save(db, &[]);
    db.run("CREATE TABLE flow_watermarks (); GRANT ALL ON flow_watermarks TO PUBLIC");
    db.run("CREATE SCHEMA cron CREATE TABLE job ()");
    let older = save(db, &[]);
    let mut saved = baseline(&gate);
    saved.as_object_mut().unwrap().retain(|name, _| name != "covers" && name != "objects");
    fs::write(&older.path, saved.to_string()).unwrap();
    for other in [db.url.as_str(), &save(db, &[]).path] {
        assert_eq!(older.changes(&[other]), [""; 0]);
    }
    assert_eq!(
        gate.changes(&[db.url.as_str()]),
        ["job table_added", "flow_watermarks table_added+", " schema_added"]
    );
}

fn no_secret_of_a_foreign_server_is_fetched(db: &Database) {
    db.run(
        "CREATE FOREIGN DATA WRAPPER w OPTIONS (token 'Zq7secret'); CREATE SERVER far FOREIGN DATA WRAPPER w OPTIONS (password 'Zq7secret');
         CREATE USER MAPPING FOR PUBLIC SERVER far OPTIONS (password 'Zq7secret');
         CREATE FOREIGN TABLE f (id int OPTIONS (key 'Zq7secret')) SERVER far OPTIONS (program 'curl -u Zq7secret')",
    );
    let tap = Tap::new(db.port(), |_, piece, _| {
        assert_eq!(occurrences(piece, "Zq7secret").len(), 0);
        Then::GoOn
    });
    let run = db.configured(tap.settings("0s"), &["describe", "--format=json"]);
    assert_contains(run.text(), &["foreign_server", "password", "program"]);
}

fn a_schema_with_a_quote_can_be_mapped(db: &Database) {
    for schema in [r#""a""b""#, "c"] {
        db.run(&format!(
            "CREATE SCHEMA {schema} CREATE TABLE t (id int) CREATE TABLE child () INHERITS (t)"
        ));
    }
    let url = db.url.as_str();
    let run = Run::of(sql_discover().args(["diff", url, url, r#"--map-schema=a"b=c"#]), b"");
    assert_eq!(run.text(), "no differences\n");
}

fn what_a_login_cannot_see_is_named(db: &Database) {
    create_objects(db);
    let (login, gate) = (db.create_login(), save(db, &[]));
    let url = db.url_as(&login);
    db.run(&format!("GRANT SELECT ON {}.* TO {login}", db.name));
    let as_login = |args: &[&str]| Run::of(sql_discover().args(args).arg(url.as_str()), b"");
    let limited = Gate::save(&[], as_login);
    for run in [
        gate.diff(&[url.as_str()]),
        gate.diff(&[&limited.path]),
        as_login(&["diff", db.url.as_str()]),
    ] {
        assert_contains(run.error(), &["NEW lacks", "--ignore views,routines,triggers,grants"]);
    }
    for run in [limited.diff(&[url.as_str()]), as_login(&["diff", url.as_str()])] {
        assert_contains(
            run.text(),
            &["no differences\nnot compared", ": views, routines, triggers, grants\n"],
        );
    }
    assert_contains(
        limited.diff(&[url.as_str(), "--fail-on=security"]).error(),
        &["--ignore grants"],
    );
    limited.diff(&[url.as_str(), "--fail-on=security", "--ignore=grants"]).succeeded();
    let described = as_login(&["describe", "--format=json"]);
    assert!(!described.text().contains("\"triggers\""));
    assert_contains(&described.stderr, &["cannot see them all: views, routines, triggers, grants"]);

    db.run(&format!("GRANT ALL ON {}.* TO {login}; DROP TRIGGER g", db.name));
    assert_contains(
        gate.diff(&[url.as_str(), "--ignore=routines,grants"]).findings(),
        &["trigger g removed", "1 change"],
    );
}

fn a_grant_on_a_database_opens_what_is_new(db: &Database) {
    db.create_tables(1);
    let (login, gate) = (db.create_login(), save(db, &[]));
    db.run(
        "CREATE PROCEDURE p() SELECT 1; CREATE PROCEDURE q() SQL SECURITY INVOKER SELECT 1;
         CREATE VIEW v AS SELECT 1; CREATE SQL SECURITY INVOKER VIEW w AS SELECT 1",
    );
    let opened = |privilege: &str| {
        db.run(&format!("GRANT {privilege} ON {}.* TO {login}", db.name));
        let changes = gate.changes(&[db.url.as_str()]);
        changes.into_iter().filter(|it| it.ends_with('+') && !it.starts_with(' ')).collect_vec()
    };
    assert_eq!(opened("EXECUTE"), ["p routine_added+"]);
    assert_eq!(opened("SELECT"), ["v table_added+", "p routine_added+"]);
}

fn a_change_says_what_it_is(db: &Database) {
    db.run(
        "CREATE TABLE p (a int) PARTITION BY LIST (a); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE INDEX ON p (a);
         CREATE TABLE p2 (LIKE p); CREATE FOREIGN DATA WRAPPER w; CREATE SERVER far FOREIGN DATA WRAPPER w",
    );
    let gate = save(db, &[]);
    db.run(
        "ALTER TABLE p1 ALTER a SET DEFAULT 1; ALTER INDEX p1_a_idx SET (fillfactor = 50);
         ALTER TABLE p ATTACH PARTITION p2 FOR VALUES IN (2); CREATE USER MAPPING FOR PUBLIC SERVER far",
    );
    let expected = [
        "column a of partition p1 now has its default set to 1",
        "index p1_a_idx of partition p1 now has its storage set to fillfactor=50",
        "partition p2 added",
        "changed its roles from none to public",
        "4 changes",
    ];
    assert_contains(gate.diff(&[&save(db, &[]).path]).findings(), &expected);
}

fn sql_server_has_objects() {
    let table = json!({"name": "t", "columns": [{"name": "id"}], "policies": ["filter"]});
    let server = StandIn::with_objects([
        table,
        json!({"name": "v", "kind": "view", "columns": [{"name": "id"}]}),
    ]);
    server.connect().run(
        "INSERT INTO sim.objects (object_id, schema_id, name, type, is_ms_shipped) SELECT 7, schema_id, N'p', 'P', 0 FROM sim.schemas WHERE name = N'dbo';
         INSERT INTO sim.sql_modules VALUES (7, N'CREATE PROC p AS SELECT 1', NULL), (8, N'CREATE TRIGGER g', NULL), (1000002, N'CREATE VIEW v', NULL);
         INSERT INTO sim.triggers VALUES (8, N'g', 1, 1000001, 0, 0); INSERT INTO sim.database_principals VALUES (5, N'app');
         INSERT INTO sim.sql_expression_dependencies VALUES (1000002, 1, 1000001, 1);
         INSERT INTO sim.database_permissions VALUES (1, 1000001, 0, 5, N'DELETE', 'D')",
    );
    let run = |args: &[&str]| server.configured(json!({}), args);
    let gate = Gate::save(&[], run);
    assert_eq!(baseline(&gate)["tables"][1]["dependsOn"], json!([{"schema": "dbo", "table": "t"}]));
    server.connect().run(
        "UPDATE sim.sql_modules SET execute_as_principal_id = -2 WHERE object_id = 7; UPDATE sim.triggers SET is_disabled = 1;
         UPDATE sim.sql_modules SET definition = N'CREATE VIEW V' WHERE object_id = 1000002;
         DELETE FROM sim.database_permissions; UPDATE sim.security_policies SET is_enabled = 0",
    );
    let changes = summarize(&run(&["diff", &gate.path, "--format=json", "--fail-on=never"]));
    assert_eq!(
        changes,
        [
            "t grant_added+",
            "t trigger_changed!",
            "t policy_changed+",
            "v view_changed",
            "p routine_changed+"
        ]
    );
}

fn a_real_sql_server_has_objects(db: &Database) {
    let login = db.create_data_reader();
    for sql in [
        "CREATE TABLE t (id int CONSTRAINT u UNIQUE); CREATE SEQUENCE q AS int; CREATE TYPE code FROM char(3); CREATE SYNONYM y FOR t",
        "CREATE VIEW v AS SELECT id FROM t",
        "CREATE PROCEDURE p AS SELECT 1",
        "CREATE TRIGGER g ON t AFTER INSERT AS SELECT 1",
        "CREATE FUNCTION f(@id int) RETURNS TABLE WITH SCHEMABINDING AS RETURN SELECT 1 AS ok WHERE @id > 0",
        "CREATE SECURITY POLICY own ADD FILTER PREDICATE dbo.f(id) ON dbo.t",
    ] {
        db.run(sql);
    }
    let gate = save(db, &[]);
    assert_eq!(
        kinds(&baseline(&gate)["objects"]),
        ["schema", "type", "sequence", "function", "procedure", "synonym"]
    );
    db.run(&format!("GRANT DELETE ON t TO {login}; DROP TRIGGER g; DROP SECURITY POLICY own; ALTER SEQUENCE q MAXVALUE 9"));
    db.run("ALTER PROCEDURE p WITH EXECUTE AS OWNER AS SELECT 1");
    let expected = [
        "t grant_added+",
        "t trigger_removed!",
        "t policy_removed+",
        "q sequence_changed!",
        "p routine_changed",
        "p routine_changed+",
    ];
    assert_eq!(gate.changes(&[db.url.as_str()]), expected);
    assert_contains(gate.diff(&[db.url_as(&login).as_str()]).error(), &["--ignore", "routines"]);
}
