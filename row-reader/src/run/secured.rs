//! A snapshot does not show a change of row-level security that is newer than it, although the server
//! applies that change. So the tables concerned are looked at once more when the snapshot is over.

use discovery_core::backend::TABLES_READ_TOGETHER;
use discovery_core::{FailureKind, Retries, Session, TableKind, TableName};
use itertools::Itertools;

use crate::{Sink, TableFailures};

/// A table whose rows row-level security may have chosen.
pub(super) struct Secured {
    pub table: TableName,
    pub kind: TableKind,
    /// The table itself, or its logical table.
    pub requested: TableName,
    /// As its definition had it for the first row.
    pub row_security: String,
}

/// Ends the snapshot, and withdraws the tables that have changed. If it fails, those that it has not come to are left.
pub(super) async fn check(
    session: &Session,
    tables: &mut Vec<Secured>,
    failures: &mut TableFailures,
    sink: &mut impl Sink,
) -> anyhow::Result<()> {
    if !tables.is_empty() {
        session.close().await;
    }
    while let Some(last) = tables.last() {
        session.enter(&last.table).await;
        let may_join =
            |it: &&Secured| it.kind != TableKind::View && it.table.database == last.table.database;
        let count = tables.iter().rev().take(TABLES_READ_TOGETHER).take_while(may_join).count();
        let start = tables.len() - count.max(1);
        let are_unchanged = count > 1 && compare(session, &tables[start..]).await.is_ok();
        while let Some(secured) = tables[start..].last() {
            session.begin_table().await;
            let alone = async || compare(session, std::slice::from_ref(secured)).await;
            if !are_unchanged && let Err(error) = Retries::retry(session, alone).await {
                let context = format!("cannot vouch for the rows of {}", secured.table);
                failures.record_and_continue(error.context(context))?;
                sink.withdraw(&secured.requested, &secured.table);
            }
            tables.pop();
        }
    }
    Ok(())
}

async fn compare(session: &Session, tables: &[Secured]) -> anyhow::Result<()> {
    let reader = session.reader().await?;
    let transaction = reader.begin_page(&tables.iter().map(|it| &it.table).collect_vec()).await?;
    let now = |slot| transaction.definition(slot).row_security.as_deref().unwrap_or_default();
    if tables.iter().enumerate().all(|(slot, it)| it.row_security == now(slot)) {
        return Ok(());
    }
    Err(FailureKind::ChangedMeanwhile
        .with_fix("its row-level security changed during the run", "try again"))
}
