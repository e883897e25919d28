//! A snapshot does not show a policy of row-level security that is newer than it, although the server
//! applies that policy. So before new files replace a copy, its policies are looked at once more.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Context;
use discovery_core::{FailureKind, Retries, Session, TableName};

/// By copy, its tables whose rows row-level security may have chosen, each with its policies.
pub type Secured = BTreeMap<TableName, BTreeSet<(TableName, String)>>;

/// Call this once the snapshot has ended.
pub async fn check(
    session: &Session,
    tables: &BTreeSet<(TableName, String)>,
) -> anyhow::Result<()> {
    for (table, then) in tables {
        let ask = async || {
            session.enter(table).await;
            let reader = session.reader().await?;
            Ok(reader.begin_page(&[table]).await?.definition(0).policies == *then)
        };
        let context = || format!("cannot read the rows of {table}");
        if !Retries::retry(session, ask).await.with_context(context)? {
            let cause = "its row-level security changed during the run, and the rows that this hides would look deleted";
            return Err(FailureKind::ChangedMeanwhile.because(cause).context(context()));
        }
    }
    Ok(())
}
