//! Fetches the structure of one chunk of tables.

use std::collections::{BTreeMap, HashMap};

use discovery_core::structure::{ForeignKey, Index, Structure};
use discovery_core::{ListedTable, TableName};
use itertools::Itertools;

use crate::pool::Pool;
use crate::row::Row;
use crate::targeting::{Targeting, Template};
use crate::worker::Sink;

type Decoder = fn(&mut Structure, &Row);

/// Each selects a table's schema and name, then a part's position, then what it is a part of.
const STATEMENTS: [(Template, Decoder); 3] = [
    (Template::new(include_str!("../sql/indexes.sql")), index_part),
    (Template::new(include_str!("../sql/foreign_keys.sql")), foreign_key_part),
    (Template::new(include_str!("../sql/row_estimates.sql")), row_estimate),
];

pub(crate) async fn chunk(
    pool: &Pool,
    targeting: Targeting<'_>,
    tables: &[ListedTable],
) -> anyhow::Result<Vec<Structure>> {
    let names = tables.iter().map(|table| &table.name).collect_vec();
    let statements =
        STATEMENTS.iter().map(|&(template, _)| targeting.query(template, &names)).collect();
    let Parts(mut parts) = pool.run(statements, Parts::default()).await?;

    let assemble = |name| {
        let mut structure = Structure::default();
        for ((statement, ..), row) in parts.remove(name).unwrap_or_default() {
            STATEMENTS[statement].1(&mut structure, &row);
        }
        structure
    };
    Ok(names.into_iter().map(assemble).collect())
}

/// Each table's rows, put in order and rid of repeats.
#[derive(Default)]
struct Parts(HashMap<TableName, BTreeMap<(usize, String, u32), Row>>);

impl Sink for Parts {
    fn accept(&mut self, statement: usize, row: &Row) -> anyhow::Result<()> {
        let rows = self.0.entry(TableName::new(row.text(0), row.text(1))).or_default();
        rows.insert((statement, row.text(3).into(), row.number(2)?), row.clone());
        Ok(())
    }
}

fn index_part(structure: &mut Structure, row: &Row) {
    structure.add_index_part(Index {
        name: row.text(3).into(),
        columns: vec![row.optional_text(4)],
        is_unique: row.flag(5),
        is_primary: row.text(3) == "PRIMARY",
        is_partial: false,
    });
}

fn foreign_key_part(structure: &mut Structure, row: &Row) {
    structure.add_foreign_key_part(ForeignKey {
        name: row.text(3).into(),
        columns: vec![row.optional_text(4)],
        target: TableName::new(row.text(5), row.text(6)),
        target_columns: vec![row.optional_text(7)],
    });
}

fn row_estimate(structure: &mut Structure, row: &Row) {
    structure.row_estimate = row.text(3).parse().ok();
}
