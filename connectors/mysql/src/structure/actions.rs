//! Reads the actions of foreign keys from `SHOW CREATE TABLE`. MariaDB's catalog hides them from a
//! login that may only select, which is just the login that we recommend.

use discovery_core::TableName;
use discovery_core::sql::{Token, TokenKind};
use discovery_core::structure::{Action, Structure};
use futures::future::try_join_all;
use itertools::Itertools;

use crate::errors::QueryError;
use crate::grammar::QUOTING;
use crate::pool::Pool;
use crate::row::Row;
use crate::targeting::identifier;
use crate::worker::Sink;

pub(super) async fn add<'t>(
    pool: &Pool,
    tables: impl Iterator<Item = (&'t TableName, &'t mut Structure)>,
) -> anyhow::Result<()> {
    let show = |name: &TableName| {
        format!("SHOW CREATE TABLE {}.{}", identifier(&name.schema), identifier(&name.table))
    };
    let (statements, structures): (Vec<_>, Vec<_>) = tables
        .filter(|(_, structure)| !structure.constraints.foreign_keys.is_empty())
        .map(|(name, structure)| (show(name), structure))
        .unzip();
    let definitions = if let Some(all) = fetch(pool, statements.clone()).await? {
        all.into_iter().map(Some).collect_vec()
    } else {
        let each = try_join_all(statements.into_iter().map(|it| fetch(pool, vec![it]))).await?;
        each.into_iter().map(|one| one?.pop()).collect()
    };
    for (structure, definition) in structures.into_iter().zip(definitions) {
        let tokens = definition.as_deref().map(|text| QUOTING.read(text)).unwrap_or_default();
        for key in &mut structure.constraints.foreign_keys {
            let clause = clause_of(&key.name, &tokens);
            key.on_update = clause.map(|clause| action(clause, "update"));
            key.on_delete = clause.map(|clause| action(clause, "delete"));
            structure.hides_definitions |= clause.is_none();
        }
    }
    Ok(())
}

/// `None` if the server refuses one, as it does a login that has grants on single columns.
async fn fetch(pool: &Pool, statements: Vec<String>) -> anyhow::Result<Option<Vec<String>>> {
    match pool.run(statements, Definitions::default()).await {
        Ok(Definitions(texts)) => Ok(Some(texts)),
        Err(QueryError::Refused(_)) => Ok(None),
        Err(QueryError::Fatal(error)) => Err(error),
    }
}

#[derive(Default)]
struct Definitions(Vec<String>);

impl Sink for Definitions {
    fn accept(&mut self, _: usize, row: &Row) -> anyhow::Result<()> {
        self.0.push(row.text(1).into());
        Ok(())
    }
}

fn clause_of<'t, 's>(key: &str, definition: &'t [Token<'s>]) -> Option<&'t [Token<'s>]> {
    let name = Token::new(TokenKind::Name, key);
    (definition.split(|token| token.is("constraint"))).find(
        |clause| matches!(clause, [first, second, ..] if *first == name && second.is("foreign")),
    )
}

/// `NO ACTION` is another name for `RESTRICT` here, and each server leaves one of them unsaid.
fn action(clause: &[Token<'_>], event: &str) -> Action {
    let start = clause.windows(2).position(|it| it[0].is("on") && it[1].is(event));
    match start.map_or(&[][..], |start| &clause[start + 2..]) {
        [first, ..] if first.is("cascade") => Action::Cascade,
        [first, second, ..] if first.is("set") && second.is("null") => Action::SetNull,
        [first, ..] if first.is("set") => Action::SetDefault,
        _ => Action::Restrict,
    }
}
