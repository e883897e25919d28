//! Looks each type up once. Joining `pg_type` to every column would double the server's work.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use discovery_core::{ColumnType, ValueType};
use tokio::sync::Mutex;
use tokio_postgres::types::Type;

use crate::link::Parameter;
use crate::row::Row;
use crate::transaction::Transaction;
use crate::type_map::{BaseType, COMPOSITE, value_type};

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
    let (name, qualified_name) = (row.text(4)?, row.text(8)?);
    let base = BaseType {
        arrays: row.get(3)?,
        qualified_name: &qualified_name,
        name: &name,
        class: row.letter(5)?,
        built_in: row.get(6)?,
        modifier: row.get(7)?,
    };
    let value = value_type(&base);
    Ok((
        id,
        Arc::new(ColumnType {
            spelling: row.text(2)?.into(),
            base: base.identity().into(),
            is_opaque_text: *value.element() == ValueType::UNTYPED && base.identity() != COMPOSITE,
            value,
            is_zoneless: matches!(base.identity(), "timestamp" | "time"),
            exceeds_i64: false,
            id: Some(id.oid),
        }),
    ))
}
