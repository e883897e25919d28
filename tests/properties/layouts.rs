//! A scan writes rows in whatever layout its caller chooses, and always comes to an end.

use std::io::Write;
use std::sync::Arc;

use async_trait::async_trait;
use discovery_core::backend::{
    ColumnDefinition, Connection, Definition, IndexOrder, PageRequest, PageSize, PageTransaction,
    Reader, SettledTime, Value, ValueSink,
};
use discovery_core::{
    Column, ColumnType, Exposure, KeyOrigin, KeyPart, Session, SqlType, Table, TableDetails,
    TableName, UniqueKey,
};
use row_reader::{Content, Layout, Metadata, Property, Scan};

use crate::fake::{FakeCatalog, block_on, session, table};

const COLUMNS: [&str; 3] = ["a", "id", "b"];

/// Gives so many rows on every page, in which each column holds its own name.
struct Echo(u64);

impl Connection for Echo {}

#[async_trait]
impl Reader for Echo {
    async fn begin_snapshot(&self, _: Option<&str>) -> anyhow::Result<()> {
        unimplemented!("a scan by itself takes none")
    }

    async fn abandon_page(&self) -> anyhow::Result<()> {
        unimplemented!("there is no snapshot to keep")
    }

    async fn settled_time(&self) -> anyhow::Result<SettledTime> {
        unimplemented!("there is no cursor")
    }
    async fn begin_page(&self, _: &[&TableName]) -> anyhow::Result<Box<dyn PageTransaction + '_>> {
        let text = || ColumnDefinition { spelling: "text".into(), ..ColumnDefinition::default() };
        let columns = COLUMNS.map(|name| (name.into(), text())).into();
        let unique_keys = vec![vec!["id".into()]];
        let indexes = vec![IndexOrder::new([Some(("id".into(), false))], true)];
        let definition = Definition { columns, unique_keys, indexes, ..Definition::default() };
        Ok(Box::new(EchoPage { rows: self.0, definition }))
    }
}

struct EchoPage {
    rows: u64,
    definition: Definition,
}

#[async_trait]
impl PageTransaction for EchoPage {
    fn definition(&self, _: usize) -> &Definition {
        &self.definition
    }

    async fn read(self: Box<Self>, requests: Vec<PageRequest<'_>>) -> anyhow::Result<()> {
        requests.into_iter().try_for_each(|PageRequest { page, sink, .. }| {
            assert!(page.key_columns().map(|column| &column.name).eq(["id"]));
            let position = || Ok(vec!["id".into()]);
            let write = |index: usize, sink: &mut dyn ValueSink| {
                sink.push(Value::Text(&page.columns[index].name)).unwrap();
                Ok(())
            };
            (0..self.rows).try_for_each(|_| sink.accept(&write, &position))?;
            position().map(|position| sink.end_at(position))
        })
    }
}

fn echoing(rows: u64) -> Session {
    let catalog = FakeCatalog { reader: Some(Arc::new(Echo(rows))), ..FakeCatalog::default() };
    session(&Arc::new(catalog), serde_json::json!({}))
}

fn keyed_table() -> Table {
    let ty = ColumnType::new("text", "text", SqlType::TEXT);
    let column = |name: &str| Column {
        name: name.into(),
        ty: Arc::new(ty.clone()),
        is_generated: false,
        nullable: false,
        exposure: Exposure::Readable,
        comment: None,
    };
    let key = UniqueKey { origin: KeyOrigin::Primary, parts: vec![KeyPart::Column(1)], flaw: None };
    let columns = COLUMNS.map(column).into();
    let details = TableDetails { columns, unique_keys: vec![key], ..TableDetails::default() };
    Table::new(table("s", "t"), details)
}

fn document(properties: Vec<Property<'_>>, metadata: Option<Metadata<'_>>) -> String {
    let table = keyed_table();
    let mut written = Vec::new();
    let mut scan = Scan::new(
        &table,
        Layout { properties, key: &[], metadata, ..Layout::plain(&table) },
        PageSize::default(),
    );
    block_on(scan.read(&echoing(1), |document| Ok(written.write_all(document)?))).unwrap();
    String::from_utf8(written).unwrap()
}

#[test]
fn columns_go_where_the_layout_says_and_nothing_is_added() {
    let column = |name, index| Property { name, content: Content::Column(index) };
    let nested = Property { name: "in", content: Content::Object(vec![column("y", 0)]) };
    assert_eq!(document(vec![column("x", 2), nested], None), r#"{"x":"b","in":{"y":"a"}}"#);

    let number =
        || Some(Metadata { name: "n", write: Box::new(|row, json| write!(json, "{row}")) });
    assert_eq!(document(vec![column("id", 1)], number()), r#"{"id":"id","n":0}"#);
    assert_eq!(document(Vec::new(), number()), r#"{"n":0}"#);
}

#[test]
fn a_page_that_does_not_move_forward_is_an_error() {
    let table = keyed_table();
    let mut scan = Scan::new(
        &table,
        Layout { properties: Vec::new(), ..Layout::plain(&table) },
        PageSize::default(),
    );
    let error = block_on(scan.read(&echoing(10_000), |_| Ok(()))).unwrap_err();
    assert!(format!("{error:#}").contains("would never end"), "{error:#}");
}
