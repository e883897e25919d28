//! Details are fetched for the surviving tables only, at most 100 at a time, and come out in order.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use discovery_core::{Depth, ListedTable, TableName};
use proptest::prelude::*;
use serde_json::json;

use crate::fake::{FakeCatalog, IN_FLIGHT, bindings_of, block_on, discover, session, table};
use crate::seeded;

fn numbered(prefix: &str, count: usize) -> Vec<ListedTable> {
    (0..count).map(|n| table(["a", "a_b", "B"][n % 3], &format!("{prefix}{n}"))).collect()
}

fn shuffled_catalogs() -> impl Strategy<Value = Vec<ListedTable>> {
    let kept = prop_oneof![prop::sample::select(vec![0, 1, 100, 101, 250]), 0..700_usize];
    (kept, 0..150_usize).prop_flat_map(|(kept, skipped)| {
        Just([numbered("keep", kept), numbered("skip", skipped)].concat()).prop_shuffle()
    })
}

fn check_chunks(tables: Vec<ListedTable>) {
    let kept = tables.iter().filter(|table| table.name.table.starts_with("keep"));
    let mut expected: Vec<TableName> = kept.map(|table| table.name.clone()).collect();
    expected.sort_by_key(|name| (name.schema.as_bytes().to_vec(), name.table.as_bytes().to_vec()));

    let catalog = Arc::new(FakeCatalog { tables, ..FakeCatalog::default() });
    let bindings = discover(&catalog, json!({"exclude_table_patterns": ["skip.*"]})).unwrap();

    assert_eq!(bindings.len(), expected.len());
    for (binding, name) in bindings.iter().zip(&expected) {
        assert_eq!(binding["resourcePath"], json!([*name.schema, name.table]));
        assert_eq!(binding["documentSchema"]["description"], name.to_string());
    }
    let mut chunks = catalog.chunks.lock().unwrap().clone();
    chunks.sort();
    assert_eq!(chunks, expected.chunks(100).collect::<Vec<_>>());
    assert_eq!(catalog.most_running.load(Ordering::SeqCst), chunks.len().min(IN_FLIGHT));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..seeded() })]

    #[test]
    fn any_catalog_is_chunked_in_order(tables in shuffled_catalogs()) {
        check_chunks(tables);
    }
}

#[test]
fn every_boundary_is_chunked_in_order() {
    for count in [0, 1, 100, 101, 250] {
        check_chunks([numbered("skip", 120), numbered("keep", count)].concat());
    }
}

#[test]
fn a_vanished_table_is_skipped() {
    let vanished = Some(TableName::new("a", "t3"));
    let catalog =
        Arc::new(FakeCatalog { tables: numbered("t", 5), vanished, ..FakeCatalog::default() });
    let bindings = discover(&catalog, json!({})).unwrap();
    let names: Vec<_> = bindings.iter().map(|binding| &binding["recommendedName"]).collect();
    assert_eq!(names, ["b/t2", "a/t0", "a_b/t1", "a_b/t4"]);
}

#[test]
fn a_failed_chunk_fails_the_discovery() {
    let failing = Some(TableName::new("a", "t99"));
    let catalog =
        Arc::new(FakeCatalog { tables: numbered("t", 250), failing, ..FakeCatalog::default() });
    assert_eq!(discover(&catalog, json!({})).unwrap_err().to_string(), "connection lost");
}

#[test]
fn bound_tables_are_looked_up_in_chunks_and_compared_exactly() {
    let catalog = Arc::new(FakeCatalog { tables: numbered("t", 400), ..FakeCatalog::default() });
    let session = session(&catalog, json!({}));
    let find = |names: Vec<TableName>| block_on(session.look_up(names, Depth::Details)).unwrap();
    assert_eq!(find(numbered("t", 250).into_iter().map(|table| table.name).collect()).len(), 250);
    let sizes: Vec<_> = catalog.chunks.lock().unwrap().iter().map(Vec::len).collect();
    assert_eq!(sizes, [100, 100, 50, 100, 100, 50]);
    assert!(find(vec![TableName::new("a", "T300")]).is_empty());
}

#[test]
fn a_session_closes_its_catalog_once_however_it_ends() {
    let failing = Some(TableName::new("a", "t0"));
    let catalog =
        Arc::new(FakeCatalog { tables: numbered("t", 1), failing, ..FakeCatalog::default() });
    let closings = || catalog.closings.load(Ordering::SeqCst);
    block_on(async {
        bindings_of(&session(&catalog, json!({}))).await.unwrap_err();
        discovery_core::wait_for_closing().await;
        assert_eq!(closings(), 1);

        let session = session(&catalog, json!({}));
        session.connect().await.unwrap();
        assert!(session.reader().await.is_err());
        assert_eq!(closings(), 2, "the catalog is closed before rows are read");
        session.close().await;
        drop(session);
        discovery_core::wait_for_closing().await;
        assert_eq!(closings(), 2);
    });
}
