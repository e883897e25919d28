//! Finds new and changed rows by the number of the transaction that wrote each.
//!
//! Transactions commit in another order than that of their numbers. So a pass does not go on from
//! the highest number that it saw, but from the oldest transaction that was still running when the
//! pass before it began. A subtransaction has a higher number than its parent, and needs nothing more.

use anyhow::Context;
use discovery_core::backend::Clock;

use super::relation::{Inheritance, Relation};
use super::transaction::ReadTransaction;
use crate::identity;
use crate::row::Row;

pub(crate) const NAME: &str = "xmin";
/// Those that [`written_since`] uses.
pub(super) const COLUMNS: &str = "xmin, tableoid";

pub(super) async fn clock(transaction: &ReadTransaction<'_>) -> anyhow::Result<Clock> {
    let decode = |row: &Row| Ok((row.text(0)?.parse()?, row.text(1)?.into()));
    let (clocks, lineage) = futures::join!(
        transaction.ask::<_, Vec<_>>(include_str!("../../sql/clock.sql"), &[], decode),
        identity::lineage(transaction.link),
    );
    let (horizon, fork) =
        clocks?.pop().context("the server did not give its oldest running transaction")?;
    Ok(Clock { lineage: lineage?, fork, horizon })
}

pub(super) fn written_since(horizon: u64, relation: &Relation) -> String {
    let own = is_since("t", horizon);
    if relation.inheritance != Inheritance::Parts {
        return own;
    }
    // A table that is attached as a partition brings old rows, but the attachment itself is new.
    let (root, is_new) = (relation.id, is_since("i", horizon));
    format!(
        "({own} OR t.tableoid OPERATOR(pg_catalog.=) ANY (ARRAY(
            WITH RECURSIVE tree (id, is_new) AS (
                SELECT '{root}'::pg_catalog.oid, false
              UNION ALL
                SELECT i.inhrelid, tree.is_new OR {is_new}
                FROM tree JOIN pg_catalog.pg_inherits i ON i.inhparent OPERATOR(pg_catalog.=) tree.id
            ) SELECT id FROM tree WHERE is_new)))"
    )
}

/// A row keeps only the low 32 bits, so the distance from the horizon is taken modulo 2³². It must
/// be less than that of the newest transaction. Once that is 2³² away, every row passes.
fn is_since(table: &str, horizon: u64) -> String {
    let distance = |number: &str| {
        format!("({number}::pg_catalog.text::pg_catalog.int8 OPERATOR(pg_catalog.-) {horizon})")
    };
    format!(
        "(({} OPERATOR(pg_catalog.&) 4294967295) OPERATOR(pg_catalog.<) (SELECT {}))",
        distance(&format!("{table}.{NAME}")),
        distance("pg_catalog.pg_snapshot_xmax(pg_catalog.pg_current_snapshot())")
    )
}
