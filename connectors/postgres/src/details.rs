//! Fetches the details of one chunk of tables, in one pipelined round trip.

use std::collections::{HashMap, HashSet};

use anyhow::Context;
use discovery_core::{
    Column, Exposure, KeyFlaw, KeyOrigin, KeyPart, ListedTable, TableDetails, UniqueKey,
};
use tokio_postgres::types::Type;

use crate::link::Parameter;
use crate::row::Row;
use crate::transaction::Transaction;
use crate::type_cache::{TypeCache, TypeId, Types};

/// A table's OID and a column's number in it.
type ColumnId = (u32, i16);

struct ColumnRow {
    id: ColumnId,
    name: String,
    is_misnamed: bool,
    type_id: TypeId,
    not_null: bool,
    is_generated: bool,
}

struct IndexRow {
    table: u32,
    origin: KeyOrigin,
    column_numbers: Vec<i16>,
    flaw: Option<KeyFlaw>,
}

struct Restriction {
    schema_usable: bool,
    readable_columns: Vec<i16>,
}

/// The catalog's rows about a chunk, from which each table takes its own.
struct Rows {
    /// Sorted, as are the indexes.
    columns: Vec<ColumnRow>,
    indexes: Vec<IndexRow>,
    comments: HashMap<ColumnId, String>,
    unproven_not_null: HashSet<ColumnId>,
    restrictions: HashMap<u32, Restriction>,
}

pub(crate) async fn chunk(
    transaction: &Transaction,
    type_cache: &TypeCache,
    tables: &[ListedTable],
) -> anyhow::Result<Vec<TableDetails>> {
    let ids: Vec<u32> = tables.iter().map(|table| table.id).collect();
    let mut rows = Rows::fetch(transaction, &ids).await?;
    let types =
        type_cache.resolve(transaction, rows.columns.iter().map(|column| column.type_id)).await?;
    ids.into_iter().map(|id| rows.take_table(id, &types)).collect()
}

impl Rows {
    async fn fetch(transaction: &Transaction, ids: &[u32]) -> anyhow::Result<Self> {
        let chunk: &[Parameter] = &[(&ids, Type::OID_ARRAY)];
        let unproven_not_null = async {
            if transaction.major_version < 18 {
                return Ok(HashSet::new());
            }
            transaction.query(include_str!("../sql/unproven_not_null.sql"), chunk, column_id).await
        };
        let restrictions = async {
            let Some(roles) = &transaction.roles else { return Ok(HashMap::new()) };
            let parameters: [Parameter; 2] = [(&ids, Type::OID_ARRAY), (roles, Type::OID_ARRAY)];
            transaction
                .query(include_str!("../sql/restricted_tables.sql"), &parameters, restriction)
                .await
        };
        let (columns, indexes, comments, unproven_not_null, restrictions) = futures::try_join!(
            transaction.query(include_str!("../sql/columns.sql"), chunk, column),
            transaction.query(include_str!("../sql/unique_indexes.sql"), chunk, index),
            transaction.query(include_str!("../sql/comments.sql"), chunk, comment),
            unproven_not_null,
            restrictions,
        )?;
        let mut rows = Self { columns, indexes, comments, unproven_not_null, restrictions };
        rows.columns.sort_unstable_by_key(|column| column.id);
        rows.indexes.sort_unstable_by_key(|index| index.table);
        Ok(rows)
    }

    fn take_table(&mut self, id: u32, types: &Types) -> anyhow::Result<TableDetails> {
        let column_rows = run_of(&mut self.columns, id, |column| column.id.0);
        let restriction = self.restrictions.remove(&id);
        let denial = restriction.as_ref().and_then(Restriction::denial);
        // A table that cannot be read at all is described as it would be after a grant.
        let readable_columns =
            restriction.filter(|_| denial.is_none()).map(|it| it.readable_columns);

        let part = |&number: &i16| {
            let index = column_rows.binary_search_by_key(&(id, number), |column| column.id);
            index.map_or(KeyPart::Opaque, KeyPart::Column)
        };
        let unique_keys = run_of(&mut self.indexes, id, |index| index.table)
            .iter()
            .map(|index| UniqueKey {
                origin: index.origin.clone(),
                parts: index.column_numbers.iter().map(part).collect(),
                flaw: index.flaw,
            })
            .collect();

        let mut columns = Vec::with_capacity(column_rows.len());
        for row in column_rows {
            let is_readable =
                readable_columns.as_ref().is_none_or(|numbers| numbers.contains(&row.id.1));
            columns.push(Column {
                name: std::mem::take(&mut row.name),
                ty: types
                    .get(&row.type_id)
                    .context("the catalog has a column without a type")?
                    .clone(),
                nullable: !row.not_null || self.unproven_not_null.contains(&row.id),
                is_generated: row.is_generated,
                exposure: match (row.is_misnamed, is_readable) {
                    (true, _) => Exposure::Misnamed,
                    (false, true) => Exposure::Readable,
                    (false, false) => Exposure::Unreadable,
                },
                comment: self.comments.remove(&row.id),
            });
        }
        Ok(TableDetails {
            hidden_cursor: None,
            comment: self.comments.remove(&(id, 0)),
            columns,
            unique_keys,
            denial,
            ..TableDetails::default()
        })
    }
}

impl Restriction {
    fn denial(&self) -> Option<String> {
        if !self.schema_usable {
            Some("the login needs USAGE on its schema, and SELECT on the table".into())
        } else if self.readable_columns.is_empty() {
            Some("the login needs SELECT on it".into())
        } else {
            None
        }
    }
}

/// One table's rows, out of rows sorted by table.
fn run_of<T>(rows: &mut [T], table: u32, table_of: impl Fn(&T) -> u32) -> &mut [T] {
    let start = rows.partition_point(|row| table_of(row) < table);
    let end = rows.partition_point(|row| table_of(row) <= table);
    &mut rows[start..end]
}

fn column_id(row: &Row) -> anyhow::Result<ColumnId> {
    Ok((row.get(0)?, row.get(1)?))
}

fn column(row: &Row) -> anyhow::Result<ColumnRow> {
    let name = row.text(2)?;
    Ok(ColumnRow {
        id: column_id(row)?,
        is_misnamed: row.charset.has_garbled(&name),
        name: name.into(),
        type_id: TypeId { oid: row.get(3)?, modifier: row.get(4)? },
        not_null: row.get(5)?,
        is_generated: row.get(6)?,
    })
}

fn index(row: &Row) -> anyhow::Result<IndexRow> {
    let flaw = match (row.get(3)?, row.get(4)?) {
        (false, _) => Some(KeyFlaw::NotEnforced),
        (true, true) => Some(KeyFlaw::Partial),
        (true, false) => None,
    };
    let origin = row.optional_text(1)?.map_or(KeyOrigin::Primary, KeyOrigin::Index);
    Ok(IndexRow { table: row.get(0)?, origin, column_numbers: row.get(2)?, flaw })
}

fn comment(row: &Row) -> anyhow::Result<(ColumnId, String)> {
    Ok((column_id(row)?, row.text(2)?.into()))
}

fn restriction(row: &Row) -> anyhow::Result<(u32, Restriction)> {
    Ok((row.get(0)?, Restriction { schema_usable: row.get(1)?, readable_columns: row.get(2)? }))
}
