//! Runs the table of decisions in `cases.yaml`, whose opening comment says how to read it.

use std::sync::Arc;

use discovery_core::{
    Column, ColumnType, Envelope, Exposure, KeyOrigin, KeyPart, ListedTable, Position,
    TableDetails, UniqueKey, ValueType,
};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::*;

const CAPTURE: &str = "acme/source";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    #[serde(default)]
    catalog: Value,
    #[serde(default)]
    before: Vec<String>,
    #[serde(default)]
    edits: BTreeMap<String, Value>,
    after: Vec<String>,
    #[serde(default)]
    flags: Vec<String>,
    actions: String,
    #[serde(default)]
    says: Vec<String>,
    #[serde(default)]
    expect: BTreeMap<String, Value>,
}

/// Reads `schema.table: name type [pk] [unique] [null], …`.
fn binding<'e>(text: &str, envelope: &'e Envelope) -> Binding<'e> {
    let (name, columns) = text.split_once(": ").unwrap();
    let (schema, table) = name.split_once('.').unwrap_or(("public", name));
    let columns = columns.split(", ").map(|column| column.split(' ').collect_vec()).collect_vec();
    let key = |mark: &str, origin| {
        let parts = columns
            .iter()
            .positions(|words| words.contains(&mark))
            .map(KeyPart::Column)
            .collect_vec();
        (!parts.is_empty()).then_some(UniqueKey { origin, parts, flaw: None })
    };
    let column = |words: &Vec<&str>| {
        let value = match words[1] {
            "int" | "bigint" => ValueType::Integer,
            "bool" => ValueType::Boolean,
            "json" => ValueType::UNTYPED,
            _ => ValueType::TEXT,
        };
        let ty = Arc::new(ColumnType { spelling: words[1].into(), base: words[1].into(), value });
        Column {
            name: words[0].into(),
            ty,
            nullable: words.contains(&"null"),
            exposure: Exposure::Readable,
            comment: None,
        }
    };
    let details = TableDetails {
        columns: columns.iter().map(column).collect(),
        unique_keys: key("pk", KeyOrigin::Primary)
            .into_iter()
            .chain(key("unique", KeyOrigin::Index("u".into())))
            .collect(),
        denial: text.ends_with(" denied").then(|| "the login needs SELECT on it".into()),
        ..TableDetails::default()
    };
    Binding::new(
        format!("{schema}/{table}").to_lowercase(),
        ListedTable::new(TableName::new(schema, table), 0),
        details,
        envelope,
    )
}

fn run(catalog: &Value, tables: &[String], flags: &[String]) -> (Value, Vec<Event>) {
    let position = Position {
        properties: vec![],
        required: &[],
        key: &["/_meta/source/n"],
        write: |_, _| Ok(()),
    };
    let envelope = Envelope::new(position, false, None);
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    let mut discoveries = Discoveries::from([(
        CAPTURE.into(),
        Found { is_adopted: has("adopt"), ..Found::default() },
    )]);
    for text in tables {
        let (capture, text) = text.split_once(" > ").unwrap_or((CAPTURE, text));
        let (found, binding) =
            (discoveries.entry(capture.into()).or_default(), binding(text, &envelope));
        if text.ends_with(" filtered") {
            found.filtered.insert(binding.table().clone());
        } else {
            found.tables.insert(binding.table().clone(), binding);
        }
    }
    let mut catalog = Catalog::of(catalog);
    let events = synchronize(
        &mut catalog,
        discoveries,
        Mode { is_manual: has("manual"), prunes: has("prune") },
    );
    (catalog.into_value(), events)
}

fn at<'v>(catalog: &'v mut Value, path: &str) -> &'v mut Value {
    let steps = path.split(' ').flat_map(|word| match word {
        "capture" => vec!["captures", CAPTURE],
        "sink" => vec!["materializations", "acme/sink"],
        "columns" => vec!["schema", "$defs", schemas::CONNECTOR, "properties"],
        _ if word.starts_with("acme/") && path.starts_with(word) => vec!["collections", word],
        _ => vec![word],
    });
    steps.fold(catalog, |value, step| match (step.parse::<usize>(), value) {
        (Ok(index), Value::Array(items)) => {
            items.resize(items.len().max(index + 1), Value::Null);
            &mut items[index]
        }
        (_, value) => &mut value[step],
    })
}

fn check(case: &Case) -> Result<(), String> {
    let mut catalog = json!({
        "captures": {CAPTURE: {"autoDiscover": {"addNewBindings": true, "evolveIncompatibleCollections": true}, "bindings": []}},
        "materializations": {"acme/sink": {
            "source": CAPTURE, "endpoint": {"connector": {"image": "estuary/materialize-postgres:v1"}}, "bindings": [],
        }},
    });
    for (path, value) in case.catalog.as_object().into_iter().flatten() {
        *at(&mut catalog, path) = value.clone();
    }
    if !case.before.is_empty() {
        catalog = run(&catalog, &case.before, &[]).0;
    }
    for (path, value) in &case.edits {
        *at(&mut catalog, path) = value.clone();
    }

    let (result, events) = run(&catalog, &case.after, &case.flags);
    let actions =
        events.iter().map(|event| json!(event.action).as_str().unwrap().to_owned()).join(" ");
    let said = events.iter().map(|event| format!("{}: {}", event.subject, event.detail)).join("\n");
    if actions != case.actions || !case.says.iter().all(|words| said.contains(words)) {
        return Err(format!("{actions}\n{said}"));
    }
    for (path, expected) in &case.expect {
        let found = at(&mut result.clone(), path).take();
        if found != *expected {
            return Err(format!("{path} is {found}"));
        }
    }
    let (again, later) = run(&result, &case.after, &case.flags);
    let has_changes = |events: &[Event]| events.iter().any(|event| event.action.is_change());
    if has_changes(&events) == (result == catalog) || again != result || has_changes(&later) {
        return Err(format!(
            "changes and events disagree, or a second run changes something: {later:?}"
        ));
    }
    Ok(())
}

#[test]
fn every_decision_is_as_the_table_says() {
    let cases: BTreeMap<String, Case> =
        serde_json::from_value(crate::yaml::parse(include_str!("cases.yaml")).unwrap()).unwrap();
    let failures = cases
        .iter()
        .filter_map(|(name, case)| Some(format!("{name}: {}", check(case).err()?)))
        .join("\n\n");
    assert!(failures.is_empty(), "{failures}");
}
