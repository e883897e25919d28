//! Looks each type up once. Joining `pg_type` to every column would double the server's work.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use discovery_core::ColumnType;
use tokio::sync::Mutex;
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use crate::transaction::{Parameter, Transaction};
use crate::type_map::{BaseType, value_type};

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
    let id = TypeId { oid: row.try_get(0)?, modifier: row.try_get(1)? };
    let base = BaseType {
        arrays: row.try_get(3)?,
        qualified_name: row.try_get(8)?,
        name: row.try_get(4)?,
        class: row.try_get::<_, i8>(5)?.cast_unsigned(),
        built_in: row.try_get(6)?,
        modifier: row.try_get(7)?,
    };
    Ok((
        id,
        Arc::new(ColumnType {
            spelling: row.try_get(2)?,
            base: base.identity().into(),
            value: value_type(&base),
        }),
    ))
}
