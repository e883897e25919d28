//! Tells whether a name still means the table that it meant on the last page.
//!
//! The catalog gives a table no identity, and its times are in whole seconds. But the server prepares
//! a statement again once the table that it reads has a new definition, and counts that.

use std::collections::HashMap;

use discovery_core::TableName;
use discovery_core::backend::TABLES_READ_TOGETHER;
use itertools::Itertools;
use mysql_async::Conn;

use super::exchange::ask;
use super::query;
use super::relation::Relation;
use crate::targeting::text_literal;

const COUNT: &str = "SHOW SESSION STATUS LIKE 'Com_stmt_reprepare'";
/// For a table that is read by itself, while others wait for their second pages.
const SPARE_SLOT: usize = TABLES_READ_TOGETHER;

/// The tables that have a prepared statement, by the number in its name.
#[derive(Default)]
pub(super) struct Probes(HashMap<usize, Probe>);

struct Probe {
    table: TableName,
    /// As it was on the table's first page.
    storage: String,
}

impl Probes {
    /// Takes the tables of a page, once they are locked. Only a table's first page is shared with
    /// others. MySQL also says yes if it has merely dropped the table from its cache.
    ///
    /// A table keeps the storage of its first page, since the snapshot judges what was altered after that.
    pub async fn is_redefined(
        &mut self,
        connection: &mut Conn,
        relations: &mut [Relation],
    ) -> anyhow::Result<bool> {
        let first_slot = match relations {
            [only] => match self.0.iter().find(|(_, probe)| probe.table == only.name) {
                Some((&slot, probe)) => {
                    only.definition.storage.clone_from(&probe.storage);
                    return is_prepared_again(connection, slot).await;
                }
                None => SPARE_SLOT,
            },
            _ => 0,
        };
        let probe = |it: &Relation| Probe {
            table: it.name.clone(),
            storage: it.definition.storage.clone(),
        };
        let probes = relations.iter().unique_by(|it| &it.name).map(probe);
        let slots = (first_slot..).zip(probes).collect_vec();
        let statements = slots.iter().flat_map(|(slot, Probe { table, .. })| {
            [
                format!("SET @probe = {}", text_literal(&query::lock(table))),
                format!("PREPARE probe_{slot} FROM @probe"),
            ]
        });
        // A server can have run out of prepared statements, and the other checks do without.
        match ask(connection, &statements.collect_vec()).await {
            Ok(_) => self.0.extend(slots),
            Err(_) => self.0.clear(),
        }
        Ok(false)
    }
}

async fn is_prepared_again(connection: &mut Conn, slot: usize) -> anyhow::Result<bool> {
    let answers = ask(connection, &[COUNT, &format!("EXECUTE probe_{slot}"), COUNT]).await?;
    let count = |at: usize| answers[at].first().map(|row| row.text(1));
    Ok(count(0) != count(2))
}
