//! Fetches the details of one chunk of tables.
//!
//! These servers cannot freeze their catalog, so DDL can land between two statements. A table whose
//! rows disagree is fetched again, unless the server confirms that privileges are the cause.

use discovery_core::backend::reread::{self, Reading};
use discovery_core::{FailureKind, ListedTable, TableDetails, TableKind, TableName};
use futures::future::try_join_all;
use itertools::Itertools;

use crate::assemble::{Draft, Drafts, Query};
use crate::dialect::Dialect;
use crate::errors::{BAD_VALUE, LOGIN_DENIED, QueryError, UNKNOWN_DATABASE};
use crate::pool::Pool;
use crate::targeting::{Targeting, identifier, qualified};

const DATABASE_ACCESS_DENIED: u16 = 1044;
const UNKNOWN_COLUMN: u16 = 1054;
const TABLE_ACCESS_DENIED: u16 = 1142;
const COLUMN_ACCESS_DENIED: u16 = 1143;
const NO_SUCH_TABLE: u16 = 1146;
const LOCKED: u16 = 1205;
const NO_DEFINER: u16 = 1449;
/// A view whose tables are gone, and tables whose engine or files are.
const BROKEN: [u16; 6] = [1033, 1286, 1356, 1812, 1877, 1932];
/// A subquery with several rows, and a number that is out of range.
const BAD_DATA: [u16; 2] = [1242, 1690];
/// A lock, a deadlock or a `KILL`, which say nothing of the table.
const INTERRUPTED: [u16; 4] = [LOCKED, 1213, 1317, 1927];
/// MariaDB and MySQL 5.7 work them out as the login, although the view runs as its definer.
const HIDDEN_COLUMNS: &str =
    "the server hides its columns from this login; grant EXECUTE on the functions that it calls";

pub(crate) async fn chunk<'t>(
    pool: &Pool,
    targeting: Targeting<'_>,
    tables: &'t [ListedTable],
) -> anyhow::Result<Vec<Option<TableDetails>>> {
    let read = |tables: Vec<&'t ListedTable>, is_last| async move {
        let names = tables.iter().map(|table| &table.name).collect_vec();
        let drafts = fetch(pool, targeting, &names).await?;
        let settled = tables.iter().zip(drafts).map(|(it, draft)| settle(pool, it, draft, is_last));
        try_join_all(settled).await
    };
    reread::until_settled(tables, read).await
}

async fn fetch(
    pool: &Pool,
    targeting: Targeting<'_>,
    names: &[&TableName],
) -> anyhow::Result<Vec<Draft>> {
    // The table's own row comes last. If it is there, the table was not dropped during the other queries.
    const QUERIES: &[Query] = &[Query::UniqueIndexes, Query::Columns, Query::Tables];
    let statements = QUERIES.iter().map(|query| targeting.query(query.template(), names)).collect();
    let mut drafts = pool.run(statements, Drafts::new(names, QUERIES)).await?;

    // Checks are slow to read, so only the tables that could have a JSON column are asked.
    let with_longtext = names.iter().zip(&drafts.tables).filter(|(_, draft)| draft.has_longtext());
    let with_longtext = with_longtext.map(|(&name, _)| name).collect_vec();
    if pool.dialect == Dialect::MariaDb && !with_longtext.is_empty() {
        drafts.queries = &[Query::JsonChecks];
        drafts = pool
            .run(vec![targeting.query(Query::JsonChecks.template(), &with_longtext)], drafts)
            .await?;
    }
    Ok(drafts.tables)
}

/// Accepts a complete draft of a table. Otherwise it selects what is missing, and the error says why it is.
async fn settle(
    pool: &Pool,
    ListedTable { name, kind, .. }: &ListedTable,
    draft: Draft,
    is_last: bool,
) -> anyhow::Result<Reading> {
    let missing = draft.missing_key_columns().map(identifier).join(", ");
    // An index that is still absent on the last attempt is hidden from this login, so it cannot be a key.
    let lacks_an_index = draft.lacks_an_index() && !is_last;
    let is_whole = draft.exists() && draft.has_columns() && missing.is_empty() && !lacks_an_index;
    // The catalog shows the columns of a view that its definer can no longer read.
    let is_view = *kind == TableKind::View;
    if is_whole && !is_view {
        return Ok(Reading::Whole(draft.finish(None)));
    }

    let selected = match &*missing {
        _ if is_whole => "NULL",
        "" => "*",
        missing => missing,
    };
    let refusal = match probe(pool, name, selected).await {
        Ok(()) if is_whole => return Ok(Reading::Whole(draft.finish(None))),
        Ok(()) if is_view && is_last && draft.exists() && !draft.has_columns() => {
            return Ok(Reading::Whole(draft.finish(Some(HIDDEN_COLUMNS.into()))));
        }
        Ok(()) => return Ok(Reading::Changing),
        Err(QueryError::Refused(refusal)) => refusal,
        Err(QueryError::Fatal(error)) => return Err(error),
    };
    Ok(match refusal.code {
        NO_SUCH_TABLE | UNKNOWN_DATABASE => Reading::Vanished,
        // A login with grants on single tables is denied one that does not exist.
        TABLE_ACCESS_DENIED if !draft.exists() => Reading::Vanished,
        TABLE_ACCESS_DENIED | COLUMN_ACCESS_DENIED if draft.exists() => {
            Reading::Whole(draft.finish(None))
        }
        UNKNOWN_COLUMN | COLUMN_ACCESS_DENIED => Reading::Changing,
        LOCKED => {
            return Err(FailureKind::TimedOut.with_fix(
                format!("{name}, or a table that it uses, is locked by another session"),
                "try again later, or exclude it",
            ));
        }
        // The server works out a view's constants even for no rows. Reading it will report this.
        code if is_whole && BAD_DATA.iter().chain(&BAD_VALUE).contains(&code) => {
            Reading::Whole(draft.finish(None))
        }
        // A plain login is told only that a login was denied.
        NO_DEFINER | LOGIN_DENIED if is_view => Reading::Whole(
            draft.finish(Some("its definer is gone or locked; create it again".into())),
        ),
        code if BROKEN.contains(&code) || is_view && !INTERRUPTED.contains(&code) => {
            Reading::Whole(draft.finish(Some(refusal.message)))
        }
        _ => {
            return Err(
                anyhow::Error::from(refusal).context(format!("cannot fetch the details of {name}"))
            );
        }
    })
}

/// The catalog leaves out what a login has no right to, but a query is told that it is refused.
pub(crate) async fn is_obscured(pool: &Pool, name: &TableName) -> anyhow::Result<bool> {
    const DENIED: [u16; 3] = [DATABASE_ACCESS_DENIED, TABLE_ACCESS_DENIED, COLUMN_ACCESS_DENIED];
    match probe(pool, name, "*").await {
        Ok(()) => Ok(false),
        Err(QueryError::Refused(refusal)) if INTERRUPTED.contains(&refusal.code) => {
            Err(refusal.into())
        }
        Err(QueryError::Refused(refusal)) => Ok(DENIED.contains(&refusal.code)),
        Err(QueryError::Fatal(error)) => Err(error),
    }
}

async fn probe(pool: &Pool, name: &TableName, selected: &str) -> Result<(), QueryError> {
    let select = pool.dialect.impatient_select();
    pool.run(vec![format!("{select} {selected} FROM {} LIMIT 0", qualified(name))], ()).await
}
