//! The rare tables whose columns do not tell the whole story. They are found once, not for each chunk.

use std::collections::{HashMap, HashSet};

use discovery_core::{ListedTable, TableDetails, TableKind};

use crate::list::ListOptions;
use crate::publication::PartlyPublished;
use crate::row::Row;
use crate::rows::xmin;
use crate::transaction::Transaction;

pub(crate) struct SpecialRelations {
    unfilled_views: HashSet<u32>,
    partly_foreign: HashSet<u32>,
    partly_published: HashMap<u32, PartlyPublished>,
}

impl SpecialRelations {
    pub async fn fetch(transaction: &Transaction, options: &ListOptions) -> anyhow::Result<Self> {
        let oid = |row: &Row| row.get::<u32>(0);
        let (unfilled_views, partly_foreign, partly_published) = futures::try_join!(
            transaction.query(include_str!("../sql/unfilled_views.sql"), &[], oid),
            transaction.query(include_str!("../sql/partly_foreign.sql"), &[], oid),
            PartlyPublished::fetch(transaction, options),
        )?;
        Ok(Self { unfilled_views, partly_foreign, partly_published })
    }

    pub fn apply(&self, table: &ListedTable, details: &mut TableDetails) {
        if self.unfilled_views.contains(&table.id) {
            details
                .denial
                .get_or_insert("it has not been filled; run REFRESH MATERIALIZED VIEW".into());
        }
        if let Some(published) = self.partly_published.get(&table.id) {
            published.apply(details);
        }
        if self.partly_foreign.contains(&table.id) {
            details.columns.iter_mut().for_each(|column| column.nullable = true);
        } else if table.kind != TableKind::View {
            details.hidden_cursor = Some(xmin::NAME);
        }
    }
}
