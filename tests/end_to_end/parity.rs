//! One logical schema and one set of filters give the same tables, keys and JSON types everywhere.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::sqlserver::stand_in::StandIn;
use crate::support::bindings::{Bindings, columns};
use crate::support::database::Database;
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(Engine::ALL, [engines_agree]),
        on_stand_in![the_stand_in_agrees],
    ])
}

/// The filters keep 234, which is three chunks.
const TABLES: usize = 270;
const FILTERS: [&str; 7] = [
    "discover",
    "--table-pattern",
    r"t[01]\d\d",
    "--table-glob",
    "t2??",
    "--exclude-column-pattern",
    "secret",
];

fn table_name(n: usize) -> String {
    if n % 30 == 29 { format!("other{n:03}") } else { format!("t{n:03}") }
}

#[derive(Clone, Copy)]
enum Keys {
    Primary,
    Unique,
    NullableUnique,
}

fn keys(n: usize) -> Keys {
    [Keys::Primary, Keys::Unique, Keys::NullableUnique][n % 3]
}

fn engines_agree(db: &Database) {
    let (timestamp, bytes) = match db.server.engine {
        Engine::Postgres => ("timestamp", "bytea"),
        Engine::Mysql => ("datetime", "blob"),
        Engine::SqlServer => ("datetime2", "varbinary(max)"),
    };
    let create = |n| {
        let key = match keys(n) {
            Keys::Primary => "PRIMARY KEY (code, id)",
            Keys::Unique => "UNIQUE (id)",
            Keys::NullableUnique => "UNIQUE (price)",
        };
        format!(
            "CREATE TABLE {} (id bigint NOT NULL, code varchar(9) NOT NULL, price decimal(9,2) NULL,
                 secret int NULL, born date NULL, seen {timestamp} NOT NULL, photo {bytes} NULL, {key});",
            table_name(n)
        )
    };
    db.run(&(0..TABLES).map(create).join(""));
    db.run("CREATE VIEW t298 AS SELECT id FROM t000");
    check(&db.configured(settings(), &FILTERS).bindings());
}

fn the_stand_in_agrees() {
    let columns = json!([
        {"name": "id", "type": "bigint"},
        {"name": "code", "type": "varchar", "max_length": 9},
        {"name": "price", "type": "decimal", "nullable": true},
        {"name": "secret", "nullable": true},
        {"name": "born", "type": "date", "nullable": true},
        {"name": "seen", "type": "datetime2"},
        {"name": "photo", "type": "varbinary", "max_length": -1, "nullable": true},
    ]);
    let object = |n| {
        let (field, key) = match keys(n) {
            Keys::Primary => ("primary_key", json!(["code", "id"])),
            Keys::Unique => ("indexes", json!([{"name": "u", "key": ["id"]}])),
            Keys::NullableUnique => ("indexes", json!([{"name": "u", "key": ["price"]}])),
        };
        json!({"name": table_name(n), "columns": columns, field: key})
    };
    let objects =
        (0..TABLES).map(object).chain([json!({"name": "t298", "kind": "view"})]).collect_vec();
    let server = StandIn::from_json(json!([{"name": "dbo", "objects": objects}]));
    check(&server.configured(settings(), &FILTERS).bindings());
}

fn settings() -> Value {
    json!({"discoveryFilters": {"exclude_table_patterns": [".*7"]}})
}

fn check(bindings: &Bindings) {
    let types = json!({
        "id": {"type": "integer"},
        "code": {"type": "string", "maxLength": 9},
        "price": {"type": ["string", "null"], "format": "number"},
        "born": {"type": ["string", "null"], "format": "date"},
        "seen": {"type": "string", "format": "date-time"},
        "photo": {"type": ["string", "null"], "contentEncoding": "base64"},
    });
    let expected = |n| {
        let key = match keys(n) {
            Keys::Primary => json!(["/code", "/id"]),
            Keys::Unique => json!(["/id"]),
            Keys::NullableUnique => json!("Without Primary Key"),
        };
        json!({"table": table_name(n), "key": key, "types": types})
    };
    let kept = (0..TABLES).filter(|n| n % 30 != 29 && n % 10 != 7);

    bindings.assert_lawful();
    assert_eq!(bindings.0.len(), 234);
    for (binding, n) in bindings.0.iter().zip_eq(kept) {
        assert_eq!(without_engine(binding), expected(n));
    }
}

fn without_engine(binding: &Value) -> Value {
    let json_type = |name: &str| {
        let mut schema = binding["documentSchema"]["properties"][name].clone();
        schema.as_object_mut().unwrap().remove("x-source-type");
        (name.to_owned(), schema)
    };
    json!({
        "table": binding["resourcePath"][1],
        "key": binding["resourceConfig"].get("mode").unwrap_or(&binding["key"]),
        "types": columns(binding).into_iter().map(json_type).collect::<Map<_, _>>(),
    })
}
