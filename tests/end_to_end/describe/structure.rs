//! What `describe` knows beyond columns and keys.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::sqlserver::stand_in::StandIn;
use crate::support::admin::Admin;
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres],
            [postgres_tells_all, partitions_speak_for_their_table, a_locked_table_is_described]
        ),
        on_any_postgres![a_lock_that_matters_is_named],
        on_servers!([Engine::Mysql], [mysql_tells_all_to_a_reader]),
        on_stand_in![sql_server_tells_what_the_login_may_see],
    ])
}

/// Checks the fields that `expected` has, at any depth. A null there stands for a field that is absent too.
#[track_caller]
fn assert_has(found: &Value, expected: &Value) {
    match expected {
        Value::Object(fields) => fields.iter().for_each(|(name, it)| assert_has(&found[name], it)),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            assert_eq!(found.as_array().map(Vec::len), Some(items.len()), "{found}");
            items.iter().enumerate().for_each(|(index, it)| assert_has(&found[index], it))
        }
        _ => assert_eq!(found, expected),
    }
}

fn describe(db: &Database, flags: &[&str]) -> Value {
    db.command(&[&["describe", "--format", "jsonl"], flags].concat()).json_lines().into()
}

fn postgres_tells_all(db: &Database) {
    // `created` and `specific_name` are also columns of the view that stands in for the table.
    db.run(&format!(
        r#"CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TYPE pair AS (a int, created text);
           CREATE DOMAIN code AS varchar(3) NOT NULL DEFAULT 'x' CHECK (VALUE <> '');
           CREATE TABLE t (
               gone int, id serial PRIMARY KEY, moods mood[], code code, "Odd" text COLLATE "C" DEFAULT NULL,
               pair pair CONSTRAINT a CHECK ((pair).created <> 'specific_name'),
               twice int GENERATED ALWAYS AS (id * 2) STORED, n bigint GENERATED ALWAYS AS IDENTITY,
               at timestamptz DEFAULT '2020-01-02 00:00Z');
           ALTER TABLE t DROP gone, ADD CONSTRAINT b CHECK (twice > id) NOT VALID;
           CREATE INDEX i ON t (lower("Odd"), id DESC, coalesce(twice, 1)) INCLUDE (n) WHERE id > 0;
           CREATE VIEW u AS SELECT 1; CREATE MATERIALIZED VIEW v AS SELECT 1;
           ALTER DATABASE {0} SET TimeZone = 'Asia/Kolkata'; ALTER DATABASE {0} SET DateStyle = German"#,
        db.name
    ));
    let table = json!({
        "kind": "table",
        "columns": [
            {"identity": "serial", "default": "nextval('public.t_id_seq'::regclass)"},
            {"labels": ["sad", "ok"], "baseType": null},
            {
                "baseType": "character varying(3)", "default": "'x'::character varying",
                "domainChecks": ["VALUE::text <> ''::text", "VALUE IS NOT NULL"],
            },
            {"collation": "C", "default": null},
            {"baseType": "(a integer, created text)"},
            {"generated": "id * 2", "default": null},
            {"identity": "always"},
            {"default": "'2020-01-02 00:00:00+00'::timestamp with time zone"},
        ],
        "indexes": [{"primary": true}, {
            "columns": [null, "id", null], "expressions": [r#"lower("Odd")"#, null, "COALESCE(twice, 1)"],
            "descending": [false, true], "included": ["n"], "predicate": "id > 0",
        }],
        "checks": [
            {"name": "a", "expression": "(pair).created <> 'specific_name'::text", "state": null},
            {"name": "b", "expression": "twice > id", "state": "not_valid"},
        ],
    });
    let expected = json!([table, {"kind": "view"}, {"kind": "materialized_view"}]);
    assert_has(&describe(db, &["--include-views"]), &expected);

    let without = describe(db, &["--exclude-column-pattern", "twice|Odd"]).to_string();
    assert!(!without.contains("twice") && !without.contains("Odd"), "{without}");
}

fn partitions_speak_for_their_table(db: &Database) {
    db.run(
        "CREATE TABLE a (id int PRIMARY KEY) PARTITION BY HASH (id);
         CREATE TABLE a0 PARTITION OF a FOR VALUES WITH (MODULUS 1, REMAINDER 0);
         CREATE TABLE b (n int, whole int REFERENCES a, part int) PARTITION BY LIST (n);
         CREATE TABLE b1 PARTITION OF b FOR VALUES IN (1);
         CREATE TABLE b2 PARTITION OF b FOR VALUES IN (2) PARTITION BY LIST (n);
         CREATE TABLE b22 PARTITION OF b2 DEFAULT;
         ALTER TABLE b1 ADD FOREIGN KEY (part) REFERENCES a; ALTER TABLE b22 ADD FOREIGN KEY (part) REFERENCES a;
         INSERT INTO b (n) VALUES (1), (2), (2); ANALYZE",
    );
    let expected = json!([
        {"referencedBy": [{"table": "b", "columns": ["part"]}, {"table": "b", "columns": ["whole"]}]},
        {
            "kind": "partitioned", "rowEstimate": 3, "bytes": 16384,
            "foreignKeys": [
                {"columns": ["part"], "onPartitions": true, "references": {"table": "a"}},
                {"columns": ["whole"], "onPartitions": null, "references": {"table": "a"}},
            ],
        },
    ]);
    assert_has(&describe(db, &[]), &expected);
}

fn a_locked_table_is_described(db: &Database) {
    db.run(
        "CREATE TABLE t (id serial PRIMARY KEY CHECK (id > 0), g int GENERATED ALWAYS AS (id + 1) STORED, up int REFERENCES t);
         CREATE INDEX ON t (abs(id)) WHERE g > 1; INSERT INTO t DEFAULT VALUES; ANALYZE t",
    );
    let unlocked = describe(db, &[]);
    db.run("BEGIN; TRUNCATE t; ALTER TABLE t RENAME g TO h");
    assert_eq!(describe(db, &[]), unlocked);
    db.command(&["tables", "--sizes"]).succeeded();
}

fn a_lock_that_matters_is_named(db: &Database) {
    let columns = (1..=80).map(|n| format!("c{n} int")).join(", ");
    db.run(&format!("CREATE TABLE wide ({columns}, CHECK (c79 > 0), CHECK (c80 > c1))"));
    let checks = json!([{"checks": [{"expression": "c79 > 0"}, {"expression": "c80 > c1"}]}]);
    assert_has(&describe(db, &[]), &checks);
    db.run("BEGIN; LOCK wide");
    assert_contains(
        db.command(&["describe"]).error(),
        &["public.wide is locked", "try again later"],
    );
}

fn mysql_tells_all_to_a_reader(db: &Database) {
    db.run(
        r"SET NAMES utf8mb4; CREATE TABLE a (id int AUTO_INCREMENT PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 2;
          CREATE TABLE b (
              id int PRIMARY KEY, up int DEFAULT NULL, s varchar(9) DEFAULT 'it''s\\', word varchar(4) DEFAULT 'NULL',
              size enum('s', 'l'), g varchar(20) AS (concat(s, 'ш€')) VIRTUAL, KEY by_s (s(3)),
              CONSTRAINT `to b` FOREIGN KEY (up) REFERENCES b (id) ON DELETE SET NULL ON UPDATE CASCADE,
              CONSTRAINT positive CHECK (id > 0)) CHARSET utf8mb4",
    );
    let login = db.create_login();
    db.run(&format!("GRANT SELECT ON {}.* TO {login}", db.name));
    let mut locker = Admin::connect(Engine::Mysql, &db.url);
    locker.run("LOCK TABLES a WRITE, b WRITE");
    let run = || {
        Run::of(
            sql_discover().args(["describe", "--format", "jsonl", db.url_as(&login).as_str()]),
            b"",
        )
    };
    let tables = Value::from(run().json_lines());
    locker.run("UNLOCK TABLES");

    let has_checks = db.server.is_at_least(&[8]);
    let expected = json!([{"kind": "partitioned", "columns": [{"identity": "by_default"}]}, {
        "columns": [
            {"default": null}, {"default": null}, {"default": r"'it''s\\'"}, {"default": "'NULL'"},
            {"labels": ["s", "l"]}, {"virtual": true},
        ],
        "indexes": [{"primary": true}, {"prefixLengths": [3]}, {"columns": ["up"]}],
        "foreignKeys": [{"onDelete": "set_null", "onUpdate": "cascade"}],
        "checks": if has_checks { json!([{"name": "positive", "expression": "`id` > 0"}]) } else { json!([]) },
    }]);
    assert_has(&tables, &expected);
    assert_contains(
        tables[1]["columns"][5]["generated"].as_str().unwrap(),
        &["concat(`s`,", "'ш€')"],
    );
}

fn sql_server_tells_what_the_login_may_see() {
    let server = StandIn::from_json(json!([{
        "name": "dbo",
        "aliases": [{"name": "amount", "of": "bigint"}],
        "objects": [{
            "name": "t",
            "columns": [{"name": "id"}, {"name": "n", "type": "amount"}, {"name": "g", "computed": true}, {"name": "v", "type": "timestamp", "max_length": 8}],
            "indexes": [{"name": "i", "key": ["id"], "include": ["n"], "filtered": true}],
        }],
    }]));
    server.connect().run(
        "UPDATE sim.columns SET is_identity = 1 WHERE name = 'id'; UPDATE sim.columns SET default_object_id = 9 WHERE name = 'n';
         INSERT INTO sim.default_constraints VALUES (9, '((0))'); UPDATE sim.tables SET temporal_type = 2;
         INSERT INTO sim.computed_columns VALUES (1000001, 5, '(([id])+([n]))', 0);
         INSERT INTO sim.check_constraints VALUES (1000001, 'c', '([n]>(0))', 0, 1)",
    );
    let run = || server.configured(json!({}), &["describe", "--format", "jsonl"]);
    let expected = json!({
        "kind": "system_versioned", "hidesDefinitions": null,
        "columns": [
            {"identity": "always"}, {"baseType": "bigint", "default": "0"},
            {"generated": "([id])+([n])", "virtual": true}, {"generated": "rowversion"},
        ],
        "indexes": [{"columns": ["id"], "included": ["n"], "predicate": "[id]>(0)"}],
        "checks": [{"expression": "[n]>(0)", "state": "not_valid"}],
    });
    assert_has(&run().json_lines()[0], &expected);

    server.connect().run("UPDATE sim.check_constraints SET definition = NULL");
    let hidden = run();
    assert_has(
        &hidden.json_lines()[0],
        &json!({"hidesDefinitions": true, "checks": [{"expression": "…"}]}),
    );
    assert_contains(&hidden.stderr, &["VIEW DEFINITION"]);
}
