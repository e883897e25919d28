//! Prints the expressions of defaults, checks, indexes, policies and partition keys.
//!
//! The server stores them as trees, in which columns are numbers. To print one, `pg_get_expr` opens
//! a table for the names of its columns. That waits for any exclusive lock, ignores our snapshot, and
//! keeps the table in the server's cache. So we give it a *stand-in*, one of the server's own views,
//! and then put our table's names in place of the view's.

use std::collections::HashMap;

use discovery_core::FailureKind;
use discovery_core::sql::{Token, TokenKind};
use itertools::Itertools;
use tokio::sync::OnceCell;

use crate::row::Row;
use crate::sql_dialect::QUOTING;
use crate::transaction::Transaction;

const SQL: &str = include_str!("../../sql/expressions.sql");

/// Numbered as in the query. The first goes with a column's number, the last with zero, and the others with an OID.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Default,
    Check,
    IndexParts,
    IndexPredicate,
    PolicyUsing,
    PolicyCheck,
    PartitionKey,
}

/// By table, role and id.
type Texts = HashMap<(u32, i32, u32), Option<String>>;

pub(super) struct Expressions(Texts);

impl Expressions {
    pub fn take(&mut self, table: u32, role: Role, id: u32) -> Option<String> {
        self.0.remove(&(table, role as i32, id)).flatten()
    }
}

#[derive(Default)]
pub(crate) struct Printer(OnceCell<StandIn>);

#[derive(Default)]
struct StandIn {
    /// `None` if someone has dropped the view.
    id: Option<u32>,
    positions: HashMap<String, usize>,
}

impl Printer {
    pub(super) async fn print(
        &self,
        transaction: &Transaction,
        ids: &[u32],
        has_policies: bool,
    ) -> anyhow::Result<Expressions> {
        let stand_in = self.0.get_or_try_init(|| StandIn::fetch(transaction)).await?;
        let decode = |row: &Row| {
            let names = row.texts(4)?;
            let text = row.optional_text(3)?.map(|text| stand_in.restore(&text, &names));
            Ok(((row.get(0)?, row.get(1)?, row.get(2)?), text))
        };
        let sql = |opens_tables: bool| {
            (SQL.replace("{stand_in}", &stand_in.id.map_or("NULL".into(), |id| id.to_string())))
                .replace("{opens_tables}", &opens_tables.to_string())
                .replace("{has_policies}", &has_policies.to_string())
        };
        let mut texts: Texts = transaction.query_chunk(&sql(false), ids, decode).await?;

        let lacking = texts.iter().filter(|(_, text)| text.is_none()).map(|(&(id, ..), _)| id);
        let lacking = lacking.unique().collect_vec();
        if !lacking.is_empty() {
            let own: Texts = transaction.query_locking(&sql(true), &lacking, decode).await?;
            if own.values().any(Option::is_none) {
                return Err(FailureKind::ChangedMeanwhile
                    .with_fix("a table was dropped during the discovery", "try again"));
            }
            texts.extend(own);
        }
        Ok(Expressions(texts))
    }
}

impl StandIn {
    async fn fetch(transaction: &Transaction) -> anyhow::Result<Self> {
        let decode = |row: &Row| {
            Ok(Self { id: row.get(0)?, positions: row.texts(1)?.into_iter().zip(0..).collect() })
        };
        let mut found: Vec<_> =
            transaction.query(include_str!("../../sql/stand_in.sql"), &[], decode).await?;
        Ok(found.pop().unwrap_or_default())
    }

    /// `names` are those of the real table's columns. The result is on one line.
    fn restore(&self, printed: &str, names: &[String]) -> String {
        let tokens = QUOTING.split(printed.trim()).collect_vec();
        let restored = tokens.iter().enumerate().map(|(at, token)| match token.kind {
            TokenKind::Space => " ",
            TokenKind::Word => (self.positions.get(&*token.text))
                .filter(|_| is_column(&tokens[..at], &tokens[at + 1..]))
                .and_then(|&position| names.get(position))
                .map_or(&*token.text, |name| name),
            _ => &token.text,
        });
        restored.collect()
    }
}

/// Whether the word between these is a column, rather than a schema, field or label of the same name.
fn is_column(before: &[Token<'_>], after: &[Token<'_>]) -> bool {
    let is_word = |token: &&Token<'_>| token.kind != TokenKind::Space;
    let is_among = |token: Option<&Token<'_>>, texts: &[&str]| {
        token.is_some_and(|token| texts.iter().any(|text| token.is(text)))
    };
    !is_among(before.iter().rfind(is_word), &[".", "as", "name"])
        && !is_among(after.iter().find(is_word), &[".", "=>"])
}

/// An index's expressions are printed as one list.
pub(super) fn split_list(list: &str) -> Vec<String> {
    let (mut items, mut depth) = (vec![String::new()], 0);
    for token in QUOTING.split(list) {
        depth += token.nesting();
        match items.last_mut() {
            Some(item) if depth > 0 || !token.is(",") => item.push_str(&token.text),
            _ => items.push(String::new()),
        }
    }
    items.iter().map(|item| item.trim().into()).collect()
}
