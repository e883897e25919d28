//! Keeps the plans of the queries that a large catalog or a long read repeats. To plan one can take longer than to run it.
//!
//! The driver's own statements have the same names in every process, and a pooler would pass one that
//! was left behind to the next. These have names of their own, and end with the transaction.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};

use itertools::Itertools;

/// Preparing costs a round trip, which a small catalog would not win back.
const USES_BEFORE_PREPARING: usize = 10;

#[derive(Default)]
pub(crate) struct Prepared {
    names: RandomState,
    /// By their SQL.
    queries: Mutex<HashMap<String, Stage>>,
}

enum Stage {
    Used(usize),
    Prepared,
}

impl Prepared {
    /// Takes a query, and the type and the value of its one parameter, in SQL. Gives a statement that
    /// runs it, or else `None`. `execute` runs a statement that has no result.
    pub async fn call<F: Future<Output = anyhow::Result<()>>>(
        &self,
        sql: &str,
        (ty, value): (&str, &str),
        execute: impl FnOnce(String) -> F,
    ) -> anyhow::Result<Option<String>> {
        let uses = match self.queries().entry(sql.into()).or_insert(Stage::Used(0)) {
            Stage::Used(uses) => {
                *uses += 1;
                Some(*uses)
            }
            Stage::Prepared => None,
        };
        match uses {
            Some(USES_BEFORE_PREPARING) => {
                execute(format!("PREPARE {} ({ty}) AS {sql}", self.name_of(sql))).await?;
                self.queries().insert(sql.into(), Stage::Prepared);
            }
            Some(_) => return Ok(None),
            None => {}
        }
        Ok(Some(format!("EXECUTE {} ({value})", self.name_of(sql))))
    }

    /// They are sent together with the statement that ends the transaction, so a pooler cannot come between.
    pub fn drop_all_after(&self, ending: &str) -> String {
        let all = std::mem::take(&mut *self.queries());
        let prepared = all.iter().filter(|(_, stage)| matches!(stage, Stage::Prepared));
        let drops = prepared.map(|(sql, _)| format!("DEALLOCATE {}", self.name_of(sql)));
        [ending.into()].into_iter().chain(drops).join("; ")
    }

    fn name_of(&self, sql: &str) -> String {
        format!("sql_discover_{:x}", self.names.hash_one(sql))
    }

    fn queries(&self) -> MutexGuard<'_, HashMap<String, Stage>> {
        self.queries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
