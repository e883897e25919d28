//! Which tables no snapshot covers, because of their storage engines.

use std::collections::HashMap;
use std::sync::Arc;

use mysql_async::Conn;

use super::exchange::ask;
use super::lookup::Sources;
use super::relation::Relation;
use crate::targeting::text_literal;

pub(super) const WITHOUT_SNAPSHOTS: &str =
    "has a storage engine without snapshots, such as MyISAM; convert such tables to InnoDB";
const PERHAPS_WITHOUT: &str = "may read a table without snapshots, such as a MyISAM one; convert \
    such tables to InnoDB, or grant SHOW VIEW and SELECT on the view's tables, which show whether it does";

/// A view has no engine.
pub(super) fn has_snapshots(engine: &str) -> bool {
    ["InnoDB", "ROCKSDB", "SEQUENCE", ""].contains(&engine)
}

/// For each schema that was asked about, whether the login sees tables in it, and all have snapshots.
#[derive(Default)]
pub(super) struct Engines(HashMap<Arc<str>, bool>);

impl Engines {
    /// Why no snapshot may cover a view. If its tables are hidden, those of its schema stand in for them.
    pub async fn caveat(
        &mut self,
        connection: &mut Conn,
        view: &Relation,
        sources: &Sources,
    ) -> anyhow::Result<Option<&'static str>> {
        if sources.relations.iter().any(Relation::lacks_snapshots) {
            return Ok(Some(WITHOUT_SNAPSHOTS));
        }
        let schema = &view.name.schema;
        if sources.has_unknown && !self.0.contains_key(schema) {
            let sql = format!(
                "SELECT DISTINCT engine FROM information_schema.tables WHERE table_schema = {} AND engine IS NOT NULL",
                text_literal(schema)
            );
            let engines = ask(connection, &[sql]).await?.concat();
            let are_covered = engines.iter().all(|row| has_snapshots(&row.text(0)));
            self.0.insert(schema.clone(), are_covered && !engines.is_empty());
        }
        Ok((sources.has_unknown && !self.0[schema]).then_some(PERHAPS_WITHOUT))
    }
}
