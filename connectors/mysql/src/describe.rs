//! Fetches the details of one chunk of tables.
//!
//! These servers have no catalog snapshot, so DDL can land between two statements. A table whose
//! rows disagree is fetched again, unless the server confirms that privileges are the cause.

use anyhow::bail;
use discovery_core::{ListedTable, TableDetails, TableName};
use futures::future::try_join_all;
use itertools::Itertools;

use crate::assemble::{Draft, Drafts, Query};
use crate::dialect::Dialect;
use crate::errors::Refusal;
use crate::lookup::{Lookup, identifier};
use crate::session::Session;

const ATTEMPTS: usize = 20;

const UNKNOWN_DATABASE: u16 = 1049;
const UNKNOWN_COLUMN: u16 = 1054;
const TABLE_ACCESS_DENIED: u16 = 1142;
const COLUMN_ACCESS_DENIED: u16 = 1143;
const NO_SUCH_TABLE: u16 = 1146;
/// A view whose tables or definer are gone, and tables whose engine or files are.
const BROKEN: [u16; 7] = [1033, 1286, 1356, 1449, 1812, 1877, 1932];

enum Outcome {
    Described(TableDetails),
    Vanished,
    Changing,
}

pub(crate) async fn chunk(
    session: &Session,
    lookup: Lookup<'_>,
    tables: &[ListedTable],
) -> anyhow::Result<Vec<Option<TableDetails>>> {
    let mut described = vec![None; tables.len()];
    let mut pending = (0..tables.len()).collect_vec();
    for attempt in 1..=ATTEMPTS {
        let names = pending.iter().map(|&position| &tables[position].name).collect_vec();
        let drafts = fetch(session, lookup, &names).await?;
        let outcomes = try_join_all(
            names
                .iter()
                .zip(drafts)
                .map(|(name, draft)| settle(session, name, draft, attempt == ATTEMPTS)),
        )
        .await?;
        for (position, outcome) in std::mem::take(&mut pending).into_iter().zip(outcomes) {
            match outcome {
                Outcome::Described(details) => described[position] = Some(details),
                Outcome::Vanished => {}
                Outcome::Changing => pending.push(position),
            }
        }
        if pending.is_empty() {
            return Ok(described);
        }
    }
    bail!(
        "the definition of {} changed each of the {ATTEMPTS} times that it was read; \
         try again when the DDL has ended, or exclude the table",
        tables[pending[0]].name
    )
}

async fn fetch(
    session: &Session,
    lookup: Lookup<'_>,
    names: &[&TableName],
) -> anyhow::Result<Vec<Draft>> {
    // The table's own row comes last, to show that it outlived the others.
    const QUERIES: &[Query] = &[Query::UniqueIndexes, Query::Columns, Query::Tables];
    let statements = QUERIES.iter().map(|query| lookup.query(query.template(), names)).collect();
    let mut drafts = session.run(statements, Drafts::new(names, QUERIES)).await?;

    // Checks are slow to read, so only the tables that could have a JSON column are asked.
    let with_longtext = names.iter().zip(&drafts.tables).filter(|(_, draft)| draft.has_longtext());
    let with_longtext = with_longtext.map(|(&name, _)| name).collect_vec();
    if session.dialect == Dialect::MariaDb && !with_longtext.is_empty() {
        drafts.queries = &[Query::JsonChecks];
        drafts = session
            .run(vec![lookup.query(Query::JsonChecks.template(), &with_longtext)], drafts)
            .await?;
    }
    Ok(drafts.tables)
}

/// Accepts a draft that is whole. For any other, asks the server to select what is missing.
async fn settle(
    session: &Session,
    name: &TableName,
    draft: Draft,
    is_last: bool,
) -> anyhow::Result<Outcome> {
    let missing = draft.missing_key_columns().map(identifier).join(", ");
    // An index that is absent time after time is hidden, and the table is keyless as far as we can tell.
    let lacks_an_index = draft.lacks_an_index() && !is_last;
    if draft.exists() && draft.has_columns() && missing.is_empty() && !lacks_an_index {
        return Ok(Outcome::Described(draft.finish(None)));
    }

    let selected = if missing.is_empty() { "*" } else { &missing };
    let probe = format!(
        "SELECT {selected} FROM {}.{} LIMIT 0",
        identifier(&name.schema),
        identifier(&name.table)
    );
    let Err(error) = session.run(vec![probe], ()).await else { return Ok(Outcome::Changing) };
    let refusal: Refusal = error.downcast()?;
    Ok(match refusal.code {
        NO_SUCH_TABLE | UNKNOWN_DATABASE => Outcome::Vanished,
        // A login with grants on single tables is denied one that does not exist.
        TABLE_ACCESS_DENIED if !draft.exists() => Outcome::Vanished,
        TABLE_ACCESS_DENIED | COLUMN_ACCESS_DENIED if draft.exists() => {
            Outcome::Described(draft.finish(None))
        }
        UNKNOWN_COLUMN | COLUMN_ACCESS_DENIED => Outcome::Changing,
        code if BROKEN.contains(&code) => Outcome::Described(draft.finish(Some(refusal.message))),
        _ => return Err(anyhow::Error::from(refusal).context(format!("cannot describe {name}"))),
    })
}
