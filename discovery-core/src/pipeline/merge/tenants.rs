//! Finds the tenants whose table has dropped out of sight, so that a logical table does not pass for whole.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use crate::backend::SystemCatalog;
use crate::filter::{MergeRules, Reason};
use crate::model::TableName;
use crate::pipeline::{Listing, lookup};

pub(super) struct Tenants<'l, 'f> {
    listing: &'l Listing<'f>,
    /// The schemas, by the name that they are merged into.
    schemas: HashMap<&'l str, Vec<Arc<str>>>,
}

impl<'l, 'f> Tenants<'l, 'f> {
    pub async fn fetch(
        catalog: &dyn SystemCatalog,
        rules: &'l MergeRules,
        listing: &'l Listing<'f>,
    ) -> anyhow::Result<Self> {
        let schemas = catalog.schemas().await?.into_iter().sorted();
        let schemas = schemas.filter_map(|it| Some((rules.target_of(&it)?, it.into())));
        Ok(Self { listing, schemas: schemas.into_group_map() })
    }

    fn tables_of(&self, logical: &TableName) -> impl Iterator<Item = TableName> {
        let schemas = self.schemas.get(&*logical.schema).into_iter().flatten();
        schemas.map(|schema| TableName::new(schema.clone(), logical.table.clone()))
    }

    pub async fn missing(
        &self,
        catalog: &Arc<dyn SystemCatalog>,
        logical: &TableName,
    ) -> anyhow::Result<Vec<TableName>> {
        let filter = self.listing.filter;
        let names = self.tables_of(logical).filter(|name| filter.includes_name(name));
        let (listed, unlisted): (Vec<_>, Vec<_>) =
            names.map(|name| self.listing.get(&name).ok_or(name)).partition_result();
        let is_other_kind = |table: &&&_| {
            matches!(filter.judge(table).reason, Reason::View | Reason::Unlogged | Reason::Foreign)
        };
        let mut missing =
            listed.iter().filter(is_other_kind).map(|it| it.name.clone()).collect_vec();
        // Each probe is a query, and a table that most tenants lack is more likely the others' own.
        if unlisted.len() <= listed.len() {
            missing.extend(lookup::obscured(catalog.clone(), unlisted).await?);
        }
        Ok(missing)
    }
}
