//! Reading values whose types a user or an extension made.

use serde_json::json;

use crate::rows::read::without_meta;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_servers!(
        [Engine::Postgres],
        [paging_needs_no_right_to_the_schema_of_a_type, a_cast_to_json_is_not_called]
    )
}

fn paging_needs_no_right_to_the_schema_of_a_type(db: &Database) {
    let login = db.create_login();
    db.run(&format!(
        "CREATE SCHEMA ext; CREATE EXTENSION citext SCHEMA ext;
         CREATE TYPE ext.size AS ENUM ('small', 'large');
         CREATE DOMAIN ext.sized AS ext.size; CREATE DOMAIN ext.email AS ext.citext;
         CREATE TABLE a (n int, k ext.citext PRIMARY KEY);
         INSERT INTO a SELECT n, CASE n % 2 WHEN 0 THEN 'a' ELSE 'B' END || n FROM generate_series(1, 1500) n;
         CREATE TABLE b (n int, size ext.sized, k ext.email, PRIMARY KEY (size, k));
         INSERT INTO b SELECT n + 1500, ('{{small,large}}'::ext.size[])[n % 5 / 4 + 1], k FROM a;
         GRANT SELECT ON a, b TO {login}"
    ));
    let rows = Run::of(sql_discover().args(["read", db.url_as(&login).as_str()]), b"").json_lines();
    let expected = db.run("SELECT n FROM a ORDER BY k; SELECT n FROM b ORDER BY size, k");
    itertools::assert_equal(rows.iter().map(|row| row["n"].to_string()), expected);
}

/// The cast of PostGIS refuses curves.
fn a_cast_to_json_is_not_called(db: &Database) {
    db.run(
        "CREATE TYPE shape AS ENUM ('curve');
         CREATE FUNCTION refuse(shape) RETURNS json LANGUAGE plpgsql AS 'BEGIN RAISE ''no''; END';
         CREATE CAST (shape AS json) WITH FUNCTION refuse;
         CREATE DOMAIN outline AS shape;
         CREATE TYPE place AS (r int, at outline, near shape[]);
         CREATE TYPE route AS (start place, stops place[]);
         CREATE TABLE t (id int PRIMARY KEY, route route, places place[]);
         INSERT INTO t VALUES
             (1, ROW('(1,curve,{curve})', ARRAY['(,,)'::place, NULL]), ARRAY[ARRAY['(2,curve,\"{NULL,curve}\")'::place]]),
             (2, '(,)', '{}'), (3, NULL, NULL)",
    );
    assert_eq!(
        without_meta(db.command(&["read"]).json_lines()),
        [
            json!({
                "id": 1,
                "route": {
                    "start": {"r": 1, "at": "curve", "near": ["curve"]},
                    "stops": [{"r": null, "at": null, "near": null}, null],
                },
                "places": [{"r": 2, "at": "curve", "near": [null, "curve"]}],
            }),
            json!({"id": 2, "route": {"start": null, "stops": null}, "places": []}),
            json!({"id": 3, "route": null, "places": null}),
        ]
    );
}
