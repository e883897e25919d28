//! The first step of a discovery: every table's name, and the filter's verdict on it.

use tracing::{debug, warn};

use crate::filter::{Filter, Verdict, audit};
use crate::{Catalog, ListedTable, Scope, Tally};

/// The tables of a database, sorted by name.
pub struct Listing<'f> {
    tables: Vec<ListedTable>,
    filter: &'f Filter,
    tally: Tally,
}

impl<'f> Listing<'f> {
    /// Lists the schemas that the filter includes; the server keeps the others to itself.
    pub async fn of_included_schemas(
        catalog: &dyn Catalog,
        filter: &'f Filter,
    ) -> anyhow::Result<Self> {
        let kind_matters = |table: &ListedTable| filter.judge(table).is_included();
        let scope = Scope { schemas: filter.included_schemas(), kind_matters: &kind_matters };
        let listing = Self::fetch(catalog, filter, scope).await?;
        if listing.tally.included() == 0 {
            warn!(
                "no table was selected ({}); `sql-discover tables --explain` gives the reason for each",
                listing.tally
            );
        }
        Ok(listing)
    }

    /// Lists every table that the login can see, so that each can be explained.
    pub async fn of_everything(catalog: &dyn Catalog, filter: &'f Filter) -> anyhow::Result<Self> {
        Self::fetch(catalog, filter, Scope { schemas: &[], kind_matters: &|_| true }).await
    }

    async fn fetch(
        catalog: &dyn Catalog,
        filter: &'f Filter,
        scope: Scope<'_>,
    ) -> anyhow::Result<Self> {
        let mut tables = catalog.list(scope).await?;
        tables.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        // A server that ignores case lists a schema once for each spelling that is included.
        tables.dedup_by(|a, b| a.name == b.name);

        let absent = audit::absent_schemas(filter, &tables);
        let resembling = if absent.is_empty() {
            Vec::new()
        } else {
            catalog.schemas_resembling(&absent).await?
        };
        for warning in audit::review(filter, &tables, &resembling)? {
            warn!("{warning}");
        }

        let mut tally = Tally::default();
        for table in &tables {
            let verdict = filter.judge(table);
            debug!("{}: {verdict}", table.name);
            tally.count(table, verdict.reason);
        }
        Ok(Self { tables, filter, tally })
    }

    pub fn verdicts(&self) -> impl Iterator<Item = (&ListedTable, Verdict<'f>)> {
        self.tables.iter().map(|table| (table, self.filter.judge(table)))
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    pub(crate) fn tables(&self) -> &[ListedTable] {
        &self.tables
    }

    pub(crate) fn into_included(mut self) -> (Vec<ListedTable>, Tally) {
        self.tables.retain(|table| self.filter.judge(table).is_included());
        self.tables.shrink_to_fit();
        (self.tables, self.tally)
    }
}
