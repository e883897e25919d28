//! Looks each type up once. Joining `pg_type` to every column would double the server's work.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use discovery_core::{ColumnType, SqlType};
use tokio::sync::Mutex;
use tokio_postgres::types::Type;

use crate::link::Parameter;
use crate::row::Row;
use crate::transaction::Transaction;
use crate::type_map::{COMPOSITE, sql_type};

/// Keeps memory flat where every table has types of its own.
const CAPACITY: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TypeId {
    pub oid: u32,
    pub modifier: i32,
}

pub(crate) type Types = HashMap<TypeId, Arc<ColumnType>>;

#[derive(Default)]
pub(crate) struct TypeCache(Mutex<Types>);

impl TypeCache {
    /// Resolves `ids`, with one query for all that are new.
    pub async fn resolve(
        &self,
        transaction: &Transaction,
        ids: impl Iterator<Item = TypeId>,
    ) -> anyhow::Result<Types> {
        let ids: HashSet<TypeId> = ids.collect();
        let mut types: Types = {
            let cache = self.0.lock().await;
            ids.iter().filter_map(|id| Some((*id, cache.get(id)?.clone()))).collect()
        };
        let (oids, modifiers): (Vec<u32>, Vec<i32>) =
            ids.iter().filter(|id| !types.contains_key(id)).map(|id| (id.oid, id.modifier)).unzip();
        if oids.is_empty() {
            return Ok(types);
        }

        let parameters: [Parameter; 2] = [(&oids, Type::OID_ARRAY), (&modifiers, Type::INT4_ARRAY)];
        let fetched: Types =
            transaction.query(include_str!("../sql/types.sql"), &parameters, decode).await?;
        let mut cache = self.0.lock().await;
        if cache.len() > CAPACITY {
            cache.clear();
        }
        cache.extend(fetched.clone());
        types.extend(fetched);
        Ok(types)
    }
}

fn decode(row: &Row) -> anyhow::Result<(TypeId, Arc<ColumnType>)> {
    let id = TypeId { oid: row.get(0)?, modifier: row.get(1)? };
    // A user's type goes by its qualified name, which has a dot and can be put in a query.
    let (name, spelling) = if row.get(6)? { (4, 7) } else { (8, 8) };
    let (base, element) = match row.letter(5)? {
        b'c' => (COMPOSITE.into(), SqlType::Unknown { is_string: false }),
        // Enums, ranges and multiranges. Labels are not listed, because any day can add one.
        b'e' | b'r' | b'm' => (row.text(name)?, SqlType::Other),
        _ => (row.text(name)?, sql_type(&row.text(spelling)?)),
    };
    // Only by way of domains can it lie within several arrays.
    let sql = (0..row.get::<i32>(3)?).fold(element, |element, _| SqlType::Array(element.into()));
    Ok((id, Arc::new(ColumnType { id: Some(id.oid), ..ColumnType::new(row.text(2)?, base, sql) })))
}
