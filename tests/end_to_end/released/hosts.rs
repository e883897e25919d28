//! The catalogs, messages and states that Airbyte and Meltano store.

use itertools::Itertools;
use serde_json::{Value, json};

use super::shop::{self, LINES, Shop};
use crate::hosts::singer::choose;
use crate::hosts::{Connector, column_of};
use crate::support::database::Database;
use crate::support::run::Run;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        shop::trials(&name_of!(airbytes_streams_go_on), airbytes_streams_go_on),
        shop::trials(&name_of!(singers_streams_go_on), singers_streams_go_on),
        on_any_postgres![merged_streams_go_on, messages_hold],
    ])
}

fn connector(shop: &Shop, tables: &str) -> Connector {
    let mut config = shop.config.clone();
    config["discoveryFilters"] = json!({"table_patterns": [tables]});
    config["advanced"] = json!({"backfill_chunk_size": 200});
    Connector { engine: shop.engine, config }
}

/// The last state that comes before half of the rows, and how many rows it accounts for.
fn midway(run: &Run) -> Value {
    let (mut rows, mut saved) = (0, Value::Null);
    for message in run.json_lines() {
        rows += usize::from(message["type"] == "RECORD");
        if message["type"] == "STATE" && (1..LINES / 2).contains(&rows) {
            saved = json!({"rows": rows, "message": message});
        }
    }
    saved
}

fn rows_left(midway: &Value) -> usize {
    LINES - usize::try_from(midway["rows"].as_u64().unwrap()).unwrap()
}

fn count(run: &Run) -> usize {
    column_of(run.succeeded(), "RECORD", "/type").len()
}

fn airbytes_streams_go_on(shop: &Shop) {
    let (source, recordings) = (connector(shop, "order_lines"), &shop.recordings);
    let streams = source.airbyte_streams();
    recordings.hold("airbyte-catalog.json", &json!(streams).to_string());
    let (whole, following) =
        (json!({"sync_id": 7}), json!({"sync_mode": "incremental", "cursor_field": ["n"]}));
    let first = |choices| source.airbyte_read(&streams, choices, &Value::Null);
    recordings.hold("airbyte-midway.json", &midway(&first(&whole)).to_string());
    let last = json!([column_of(&first(&following), "STATE", "/state").pop()]);
    recordings.hold("airbyte-cursor.json", &last.to_string());

    let [catalogs, midways, cursors] = ["catalog", "midway", "cursor"]
        .map(|name| recordings.read_json(&format!("airbyte-{name}.json")));
    for (catalog, midway, cursor) in itertools::izip!(catalogs, midways, cursors) {
        let read =
            |choices, state| source.airbyte_read(catalog.as_array().unwrap(), choices, state);
        let state = json!([midway["message"]["state"]]);
        assert_eq!(count(&read(&whole, &state)), rows_left(&midway));
        assert_eq!(count(&read(&following, &cursor)), LINES / 3);
    }
}

fn singers_streams_go_on(shop: &Shop) {
    let (tap, recordings) = (connector(shop, "order_lines"), &shop.recordings);
    let catalog = tap.singer_catalog();
    recordings.hold("singer-catalog.json", &catalog.to_string());
    let following = |mut catalog| {
        let choices = json!({"replication-method": "INCREMENTAL", "replication-key": "n"});
        choose(&mut catalog, 0, 0, choices);
        catalog
    };
    recordings
        .record("singer-midway.json", || midway(&tap.singer(&catalog, &Value::Null)).to_string());
    recordings.record("singer-cursor.json", || {
        let run = tap.singer(&following(catalog.clone()), &Value::Null);
        column_of(&run, "STATE", "/value").pop().unwrap().to_string()
    });

    let [catalogs, midways, cursors] = ["catalog", "midway", "cursor"]
        .map(|name| recordings.read_json(&format!("singer-{name}.json")));
    for (catalog, midway, cursor) in itertools::izip!(catalogs, midways, cursors) {
        let state = &midway["message"]["value"];
        let resumed = tap.singer(&catalog, state);
        let bookmark = state["bookmarks"].as_object().unwrap().values().exactly_one().unwrap();
        let activated = column_of(&resumed, "ACTIVATE_VERSION", "/version");
        let version = activated.iter().exactly_one().unwrap();
        // Between two tenants, such a state is just like that of a stream which keeps failing.
        if bookmark["position"]["schemas"]["t1"]["done"] == true {
            assert_eq!(count(&resumed), LINES);
            assert!(version.as_i64() > bookmark["version"].as_i64());
        } else {
            assert_eq!((count(&resumed), version), (rows_left(&midway), &bookmark["version"]));
        }

        let followed = tap.singer(&following(catalog), &cursor);
        assert_eq!(count(&followed), LINES / 3);
        assert_eq!(column_of(&followed, "ACTIVATE_VERSION", "/version"), [Value::Null; 0]);
    }
}

fn merged_streams_go_on(db: &Database) {
    let shop = Shop::of_tenants(db);
    airbytes_streams_go_on(&shop);
    singers_streams_go_on(&shop);
}

fn messages_hold(db: &Database) {
    let shop = Shop::fill(db);
    let host = connector(&shop, "customers");
    let timeless = |run: Run| {
        let mut messages = run.json_lines();
        messages.retain(|it| it["type"] != "LOG" && it["trace"]["type"] != "ESTIMATE");
        for message in &mut messages {
            for clock in ["/time_extracted", "/version", "/record/emitted_at", "/trace/emitted_at"]
            {
                message.pointer_mut(clock).map(Value::take);
            }
        }
        messages.iter().join("\n") + "\n"
    };
    let airbyte = host.airbyte_read(&host.airbyte_streams(), &json!({}), &Value::Null);
    shop.recordings.hold("airbyte.jsonl", &timeless(airbyte));
    shop.recordings.hold("singer.jsonl", &timeless(host.singer(&Value::Null, &Value::Null)));
}
