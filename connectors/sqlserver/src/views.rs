//! Asks the server what views return now.
//!
//! `sys.columns` has a view's columns as they were when it was created or last refreshed. Since then
//! a column beneath it may have grown or changed its type, or a table may have been dropped.

use std::collections::HashMap;

use discovery_core::{FailureKind, TableName};
use itertools::Itertools;
use tiberius::ToSql;
use tracing::warn;

use crate::columns::{Columns, Typing};
use crate::link::{Link, Row};
use crate::types::Types;
use crate::{errors, quote};

#[derive(Default)]
struct Answer {
    columns: Vec<(String, Typing)>,
    /// The first error. Those after it only say that the view could not be used.
    breakage: Option<String>,
}

/// Corrects the columns of up to one chunk of views, in one round trip.
pub(crate) async fn refresh(
    link: &Link,
    types: &Types,
    mut views: Vec<(&TableName, &mut Columns)>,
) -> anyhow::Result<()> {
    views.retain(|(_, columns)| columns.denial().is_none());
    if views.is_empty() {
        return Ok(());
    }
    let queries = views.iter().map(|(name, columns)| query(name, columns)).collect_vec();
    match describe(link, types, &queries).await {
        Ok(mut answers) => {
            for (index, (_, columns)) in views.into_iter().enumerate() {
                let answer = answers.remove(&index).unwrap_or_default();
                columns.breakage = answer.breakage;
                answer.columns.into_iter().for_each(|(name, typing)| columns.retype(&name, typing));
            }
        }
        // The views can still be read, and a value of another type is noticed then.
        Err(error)
            if matches!(FailureKind::of(&error), FailureKind::Refused | FailureKind::Other) =>
        {
            for (name, columns) in views {
                warn!(
                    "the columns of {name} may be out of date, so their lengths are left out: {error:#}"
                );
                columns.forget_lengths();
            }
        }
        Err(error) => return Err(error),
    }
    Ok(())
}

/// Names the columns, since `*` would fail if the login may not read one of them.
fn query(view: &TableName, columns: &Columns) -> String {
    let names = columns.readable_names().map(quote::identifier);
    format!("SELECT {} FROM {}", names.format(", "), quote::table(view))
}

/// Returns the answers by the index of their query.
async fn describe(
    link: &Link,
    types: &Types,
    queries: &[String],
) -> anyhow::Result<HashMap<usize, Answer>> {
    let statement =
        |number| include_str!("../sql/view_columns.sql").replace("{query}", &format!("@P{number}"));
    let sql = (1..=queries.len()).map(statement).join(";\n");
    let parameters = queries.iter().map(|query| query as &dyn ToSql).collect_vec();
    let accept = |answers: &mut HashMap<usize, Answer>, index, row: &Row| {
        let answer = answers.entry(index).or_default();
        let Some(code) = row.optional::<i32>(0)? else {
            answer.columns.push((row.get::<&str>(2)?.into(), Typing::decode(row, None, types)?));
            return Ok(());
        };
        let message = row.get(1)?;
        // A lock says nothing about the view.
        if let Some(error) = errors::of_catalog_lock(code.cast_unsigned(), message) {
            return Err(error);
        }
        answer.breakage.get_or_insert_with(|| message.into());
        Ok(())
    };
    link.query(&sql, &parameters, accept).await
}
