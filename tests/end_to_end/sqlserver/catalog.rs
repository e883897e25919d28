//! What the backend makes of a catalog.

use std::collections::BTreeMap;

use itertools::Itertools;
use libtest_mimic::Trial;
use serde_json::json;

use super::catalog_rows::Schema;
use super::stand_in::{StandIn, trial};
use super::tds::{Message, utf16};
use crate::cases;
use crate::support::assert_contains;
use crate::support::bindings::{columns, validator};
use crate::support::flow::{CODECS, Codec, Request, discovered, failure};
use crate::support::server::Engine;

pub fn trials() -> Vec<Trial> {
    let mut catalogs: BTreeMap<String, Schema> =
        serde_saphyr::from_str(include_str!("../../cases/sqlserver_stand_in.yaml")).unwrap();
    let case_trial = |case: cases::Case| {
        let schema =
            Schema { name: format!("c_{}", case.id), ..catalogs.remove(&case.id).unwrap() };
        trial(&format!("cases::{}", case.id), move || {
            case.check(
                Engine::SqlServer,
                &StandIn::start(&[schema]).configured(json!({}), &["discover"]).bindings(),
            );
        })
    };
    let mut trials = cases::load(Engine::SqlServer).into_iter().map(case_trial).collect_vec();
    trials.extend(on_stand_in![
        every_type_is_mapped,
        the_servers_own_tables_are_left_out,
        either_setting_discovers_only_tables_with_cdc,
        the_connector_discovers_and_validates,
        every_chunk_is_the_same_query,
    ]);
    trials
}

fn every_type_is_mapped() {
    let formatted = |format| json!({"type": "string", "format": format});
    let expectations = [
        ("tinyint smallint int bigint", json!({"type": "integer"})),
        ("bit", json!({"type": "boolean"})),
        ("decimal numeric money smallmoney", formatted("number")),
        ("real float", json!({"type": "number"})),
        ("char varchar", json!({"type": "string", "maxLength": 8})),
        ("nchar nvarchar Phone", json!({"type": "string", "maxLength": 4})),
        ("sysname", json!({"type": "string", "maxLength": 128})),
        ("text ntext xml time", json!({"type": "string"})),
        (
            "binary varbinary timestamp",
            json!({"type": "string", "contentEncoding": "base64", "maxLength": 12}),
        ),
        ("hierarchyid", json!({"type": "string", "contentEncoding": "base64", "maxLength": 1192})),
        ("image", json!({"type": "string", "contentEncoding": "base64"})),
        ("date", formatted("date")),
        ("datetime datetime2 smalldatetime datetimeoffset", formatted("date-time")),
        ("uniqueidentifier", formatted("uuid")),
        ("sql_variant geometry geography json vector Point Unseen", json!({})),
    ];
    let types = expectations
        .iter()
        .flat_map(|(types, schema)| types.split(' ').map(move |name| (name, schema)));
    let declared =
        types.clone().map(|(name, _)| json!({"name": name, "type": name, "max_length": 8}));
    let internal = json!({"name": "graph_id_0A", "type": "bigint", "hidden": true});
    let server = StandIn::from_json(json!([{
        "name": "dbo",
        "aliases": [{"name": "Phone", "of": "nvarchar"}, {"name": "Point"}, {"name": "Unseen", "invisible": true}],
        "objects": [{"name": "t", "properties": {"MS_Description": "All."}, "columns": declared.chain([internal]).collect_vec()}],
    }]));

    let binding = server.configured(json!({}), &["discover"]).bindings().0.remove(0);
    assert_eq!(binding["documentSchema"]["description"], "All.");
    assert_eq!(columns(&binding), types.clone().map(|(name, _)| name).collect_vec());
    let mut properties = binding["documentSchema"]["properties"].clone();
    let spellings =
        ["nvarchar", "varbinary", "Phone"].map(|name| &properties[name]["x-source-type"]);
    assert_eq!(spellings, ["nvarchar(4)", "varbinary(8)", "dbo.Phone"]);
    for (name, expected) in types {
        properties[name].as_object_mut().unwrap().remove("x-source-type").unwrap();
        assert_eq!(properties[name], *expected, "{name}");
    }

    let source =
        json!({"schema": "dbo", "table": "t", "lsn": "AAA=", "seqval": "AAA=", "updateMask": null});
    assert!(validator(&properties["_meta"]).is_valid(&json!({"op": "u", "source": source})));
}

fn the_servers_own_tables_are_left_out() {
    let id = json!([{"name": "id"}]);
    let server = StandIn::from_json(json!([
        {"name": "cdc", "objects": [{"name": "change_tables", "kind": "ms_shipped", "columns": id}]},
        {"name": "dbo", "objects": [
            {"name": "MSSQL_DroppedLedgerTable_t_01"},
            {"name": "far", "kind": "external"},
            {"name": "kept", "columns": id},
            {"name": "sysdiagrams", "properties": {"microsoft_database_tools_support": "1"}},
            {"name": "systranschemas", "kind": "ms_shipped"},
            {"name": "v", "kind": "view", "columns": id},
        ]},
    ]));
    let rows =
        server.configured(json!({}), &["tables", "--explain", "--format", "jsonl"]).json_lines();
    assert_eq!(
        rows.iter().map(|row| &row["reason"]).collect_vec(),
        [
            "system_schema",
            "system_table",
            "foreign",
            "included",
            "system_table",
            "system_table",
            "view"
        ]
    );

    let flags =
        ["discover", "--include-views", "--include-schema", "dbo", "--include-schema", "CDC"];
    let run = server.configured(json!({}), &flags);
    assert_eq!(run.bindings().tables(), ["dbo.kept", "dbo.v"]);
    assert_contains(&run.stderr, &[r#""cdc" differs only in case"#]);
}

fn either_setting_discovers_only_tables_with_cdc() {
    let id = json!([{"name": "id"}]);
    let objects =
        json!([{"name": "tracked", "cdc": true, "columns": id}, {"name": "other", "columns": id}]);
    let server = StandIn::from_json(json!([{"name": "dbo", "objects": objects}]));
    let flag = ["discover", "--discover-only-enabled"];
    assert_contains(
        server.configured(json!({}), &flag).error(),
        &["change data capture is off", "sp_cdc_enable_db"],
    );
    assert_eq!(server.configured(json!({}), &["discover"]).bindings().0.len(), 2);

    server.connect().run("UPDATE sim.databases SET is_cdc_enabled = 1");
    assert_eq!(server.configured(json!({}), &flag).bindings().tables(), ["dbo.tracked"]);
    for section in ["discoveryFilters", "advanced"] {
        let run = server.configured(
            json!({section: {"discover_only_enabled": true}}),
            &["tables", "--explain"],
        );
        assert_contains(run.text(), &["1 included, 1 cdc_not_enabled"]);
    }
}

fn the_connector_discovers_and_validates() {
    let server = StandIn::from_json(json!([{"name": "dbo", "objects": [
        {"name": "fine", "columns": [{"name": "id"}], "primary_key": ["id"]},
        {"name": "locked", "columns": [{"name": "id", "denied": true}]},
    ]}]));
    let expected = server.configured(json!({}), &["discover"]).bindings();
    let validate = |tables: &[&str]| {
        let resources = tables.iter().map(|table| json!({"namespace": "dbo", "stream": table}));
        Request::Validate(server.config(json!({})), resources.collect())
    };
    for codec in CODECS {
        let run = codec.converse(
            Engine::SqlServer,
            &[Request::Discover(server.config(json!({}))), validate(&["fine"])],
        );
        let replies = codec.decode(&run.succeeded().stdout);
        assert_eq!(discovered(&replies[0]), expected);
        assert_eq!(
            replies[1],
            json!({"validated": {"bindings": [{"resourcePath": ["dbo", "fine"]}]}})
        );
    }
    let run = Codec::Json.converse(Engine::SqlServer, &[validate(&["fine", "FINE", "locked"])]);
    assert_contains(
        &failure(&run),
        &["2 of 3", "dbo.FINE does not exist", "dbo.locked cannot be read"],
    );
}

/// Text or parameter types that varied would make the server compile a plan for each chunk.
fn every_chunk_is_the_same_query() {
    let objects = (0..201)
        .map(|n| json!({"name": format!("t{n}"), "columns": [{"name": "id"}]}))
        .collect_vec();
    let server = StandIn::from_json(json!([{"name": "dbo", "objects": objects}]));
    assert_eq!(
        server
            .configured(json!({"advanced": {"sslmode": "disable"}}), &["discover"])
            .bindings()
            .0
            .len(),
        201
    );

    let requests = server.requests.lock().unwrap();
    // Two to log in, the settings, the listing, the types and three chunks.
    assert_eq!(requests.len(), 8);
    let shape = |request: &Message| {
        let end = request.find(&utf16("@P100 int")).unwrap();
        (request.payload[..end].to_vec(), request.payload.len())
    };
    assert!(requests[5..].iter().map(shape).all_equal());
}
