//! Owns the connections to one source, from the first query to the close.

mod helpers;
mod rows;
mod several;
mod versions;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::BitAnd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use futures::TryStreamExt;
use itertools::Itertools;
use tokio::sync::{Mutex, OnceCell};

use self::helpers::Helpers;
pub use self::versions::CatalogVersion;
use super::databases::{Catalogs, Databases};
use super::{
    Coverage, Depth, Focus, Listing, Merger, Objects, Retries, Tables, connections, exclusions,
    lookup, named, rules, views, window,
};
use crate::backend::{Connection, ObjectScope, Reader, Scope, Source, SystemCatalog};
use crate::model::structure::{Categories, Size};
use crate::model::{AppliedRules, DatabaseId, ListedTable, Table, TableName};

const SECOND_CONNECTION: &str = "the snapshot needs a second connection to look up more tables, unless snapshot is set to table";

/// Connects when it is first used. If it is dropped without [`Self::close`], as after an error,
/// it closes its connections in the background.
pub struct Session {
    source: Arc<Source>,
    catalog: Slot<dyn SystemCatalog>,
    /// For a source of several, once they have been listed.
    databases: OnceCell<Arc<Databases>>,
    is_lenient: Arc<AtomicBool>,
    reader: Slot<dyn Reader>,
    /// Which of several databases rows are read from.
    entered: Mutex<Option<Arc<str>>>,
    helpers: Mutex<Helpers>,
    /// Whether the reader is in a snapshot that is still wanted.
    has_snapshot: AtomicBool,
    was_reached: AtomicBool,
    exclusions_checked: OnceCell<()>,
    tables_read: AtomicUsize,
    failed_handovers: AtomicUsize,
}

type Slot<C> = Mutex<Option<Arc<C>>>;

impl Session {
    pub fn new(source: impl Into<Arc<Source>>) -> Self {
        Self {
            source: source.into(),
            catalog: Slot::default(),
            databases: OnceCell::new(),
            is_lenient: Arc::default(),
            reader: Slot::default(),
            entered: Mutex::default(),
            helpers: Mutex::default(),
            has_snapshot: AtomicBool::new(false),
            was_reached: AtomicBool::new(false),
            exclusions_checked: OnceCell::new(),
            tables_read: AtomicUsize::new(0),
            failed_handovers: AtomicUsize::new(0),
        }
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Logs in now, for a caller that can still do something about a failure.
    pub async fn connect(&self) -> anyhow::Result<()> {
        self.catalog().await.map(drop)
    }

    /// Connects, unless this session has already done so at some time.
    pub(super) async fn connect_once(&self) -> anyhow::Result<()> {
        if self.was_reached.load(Ordering::Relaxed) { Ok(()) } else { self.connect().await }
    }

    /// Fetches the names of the tables, and judges each by the source's filter. Unless the source
    /// allows it, an exclusion that matches nothing is an error.
    pub async fn list(&self, coverage: Coverage) -> anyhow::Result<Listing<'_>> {
        let catalog = self.catalog().await?;
        let listing = Listing::fetch(&catalog, &self.source, coverage).await?;
        if !self.source.filter.named_tables().is_empty() && !self.source.is_comparison {
            named::check(catalog.clone(), &self.source.filter, listing.tables()).await?;
        }
        self.exclusions_checked.get_or_try_init(|| self.check(catalog, listing.tables())).await?;
        Ok(listing)
    }

    /// For a caller that gives no rows, but whose filters decide what someone else may see.
    pub async fn refuse_idle_exclusions(&self) -> anyhow::Result<()> {
        let filter = &self.source.filter;
        if filter.excludes_anything() && !self.source.allows_unmatched {
            let catalog = self.catalog().await?;
            let tables = catalog
                .list(Scope { schemas: filter.schemas_to_list(), kind_matters: &|_| true })
                .await?;
            exclusions::check(catalog, &self.source, &tables).await?;
        }
        Ok(())
    }

    /// The check of [`Self::list`], for a caller that looks its tables up by name.
    pub async fn check_exclusions(&self) -> anyhow::Result<()> {
        let filter = &self.source.filter;
        let check = async || {
            let catalog = self.catalog().await?;
            let kind_matters = &|table: &ListedTable| filter.judge(table).is_included();
            let tables =
                catalog.list(Scope { schemas: filter.schemas_to_list(), kind_matters }).await?;
            self.check(catalog, &tables).await
        };
        if self.checks_exclusions() || self.checks_rules() || self.checks_views() {
            self.exclusions_checked.get_or_try_init(|| Retries::retry(self, check)).await?;
        }
        Ok(())
    }

    async fn check(&self, catalog: Catalogs, listed: &[ListedTable]) -> anyhow::Result<()> {
        if self.checks_exclusions() {
            exclusions::check_overlaps(&catalog, &self.source.filter, listed).await?;
            exclusions::check(catalog.clone(), &self.source, listed).await?;
        }
        if self.checks_rules() {
            rules::check(catalog.clone(), &self.source, listed).await?;
        }
        if self.checks_views() {
            views::check(&catalog, &self.source.filter, listed).await?;
        }
        Ok(())
    }

    /// Call this before any row of these tables is read. It is an error if a condition does not fit its table.
    pub async fn try_conditions(
        &self,
        mut tables: Vec<(TableName, AppliedRules)>,
    ) -> anyhow::Result<()> {
        tables.retain(|(_, rules)| rules.have_conditions());
        for tables in tables.chunks(rows::TABLES_A_CONNECTION) {
            let attempt = async || rules::try_conditions(&self.catalog().await?, tables).await;
            Retries::retry(self, attempt).await?;
            if tables.len() == rows::TABLES_A_CONNECTION {
                self.close_catalog().await;
            }
        }
        Ok(())
    }

    fn checks_rules(&self) -> bool {
        !self.source.filter.rules.is_empty() && !self.source.is_comparison
    }

    fn checks_views(&self) -> bool {
        let Source { filter, lets_rows_out, .. } = &*self.source;
        *lets_rows_out && (filter.excludes_anything() || !filter.rules.is_empty())
    }

    fn checks_exclusions(&self) -> bool {
        let Source { filter, lets_rows_out, allows_unmatched, .. } = &*self.source;
        *lets_rows_out
            && if *allows_unmatched {
                filter.excludes_any_table()
            } else {
                filter.excludes_anything()
            }
    }

    /// Ask for it before or after a discovery, and not in the middle of one.
    pub async fn database_id(&self) -> anyhow::Result<DatabaseId> {
        let ask = async || self.catalog().await?.database_id().await;
        let mut id = Retries::retry(self, ask).await?;
        id.name = id.name.or_else(|| self.source.implied_schema.clone());
        Ok(id)
    }

    /// Lists the tables that pass both the source's filter and the focus.
    pub async fn list_focused(&self, focus: &Focus) -> anyhow::Result<Listing<'_>> {
        let mut listing = self.list(Coverage::IncludedSchemas).await?;
        focus.apply(self.catalog().await?, &mut listing).await?;
        Ok(listing)
    }

    /// Works out the source's logical tables. Their members leave the listing, so a stream of that
    /// gives just the other tables. So do the tables of other shards.
    pub async fn merge(&self, listing: &mut Listing<'_>) -> anyhow::Result<Merger> {
        let merger = if self.source.merges.is_empty() {
            Merger::default()
        } else {
            Merger::plan(self.catalog().await?, &self.source, listing).await?
        };
        listing.hand_over(|table| !self.source.is_in_shard(table));
        Ok(merger)
    }

    /// Works out only the logical tables that have one of these names, in whatever schema.
    pub async fn merge_named(&self, tables: HashSet<&str>) -> anyhow::Result<Merger> {
        if tables.is_empty() {
            return Ok(Merger::default());
        }
        let plan = async || {
            let mut listing = self.list(Coverage::IncludedSchemas).await?;
            listing.retain(|name| tables.contains(&*name.table));
            self.merge(&mut listing).await
        };
        Retries::retry(self, plan).await
    }

    /// The names of all schemas, with or without tables.
    pub async fn schemas(&self) -> anyhow::Result<Vec<String>> {
        self.catalog().await?.schemas().await
    }

    /// The size of each table that a listing includes, in order of name.
    pub async fn sizes(&self, listing: &Listing<'_>) -> anyhow::Result<Vec<(TableName, Size)>> {
        let measure = |catalog: Arc<dyn SystemCatalog>, chunk: Vec<ListedTable>| async move {
            let sizes = catalog.sizes(&chunk).await?;
            Ok(chunk.into_iter().map(|table| table.name).zip(sizes).collect())
        };
        window::map(self.catalog().await?, listing.included_tables(), |_| 0, measure)
            .try_collect()
            .await
    }

    pub async fn product(&self) -> anyhow::Result<&'static str> {
        Ok(self.catalog().await?.product())
    }

    /// For a caller that acts on a table's absence. Looks up by name the `expected` tables that the
    /// listing lacks, and adds those that belong in it. Returns the ones that are filtered out.
    pub async fn confirm(
        &self,
        listing: &mut Listing<'_>,
        expected: impl IntoIterator<Item = &TableName>,
    ) -> anyhow::Result<BTreeSet<TableName>> {
        let (listed, unlisted): (Vec<_>, Vec<_>) = (expected.into_iter())
            .map(|name| listing.get(name).ok_or_else(|| name.clone()))
            .partition_result();
        let is_included = |table: &ListedTable| self.source.filter.judge(table).is_included();
        let (elsewhere, unlisted): (Vec<_>, _) = unlisted
            .into_iter()
            .partition(|name| self.source.filter.databases.bar(name.database.as_deref()).is_some());
        let found = lookup::existing(self.catalog().await?, unlisted).await?;
        let filtered = listed.into_iter().chain(&found).filter(|table| !is_included(table));
        let filtered = filtered.map(|table| table.name.clone()).chain(elsewhere).collect();
        listing.add(found.into_iter().filter(is_included).collect());
        Ok(filtered)
    }

    /// For a caller that misses these tables, or some of their columns. Returns those of which the
    /// server may be hiding that from this login.
    pub async fn obscured(&self, names: Vec<TableName>) -> anyhow::Result<BTreeSet<TableName>> {
        lookup::obscured(self.catalog().await?, names).await
    }

    /// Starts to fetch the details of the tables that a listing includes.
    pub async fn stream<'s>(
        &self,
        listing: Listing<'s>,
        depth: Depth,
    ) -> anyhow::Result<Tables<'s>> {
        Tables::new(self.catalog().await?, listing, depth).await
    }

    /// Those of the `wanted` kinds of declaration that the login can see in all the selected schemas.
    pub async fn visible(&self, wanted: Categories) -> anyhow::Result<Categories> {
        if !wanted.is_more_than_basic() {
            return Ok(wanted);
        }
        let admits =
            &|schema: &str, is_system| self.source.filter.admits_objects_in(schema, is_system);
        let scope = ObjectScope { wanted, admits };
        let ask = |it: Arc<dyn SystemCatalog>| async move { Ok(vec![it.visible(scope).await?]) };
        Ok(self.catalog().await?.gather(ask).await?.into_iter().fold(wanted, BitAnd::bitand))
    }

    /// Starts to fetch the objects that belong to no table, in those of the selected schemas that pass a test.
    /// Of several databases, it can take `only` one.
    pub async fn objects(
        &self,
        wanted: Categories,
        only: Option<&Arc<str>>,
        is_in: impl Fn(&str) -> bool + Sync,
    ) -> anyhow::Result<Objects<'_>> {
        let filter = &self.source.filter;
        let admits =
            &|schema: &str, is_system| is_in(schema) && filter.admits_objects_in(schema, is_system);
        Objects::new(self.catalog().await?, filter, ObjectScope { wanted, admits }, only).await
    }

    /// Lists and streams, for a caller that does not need the listing itself.
    pub async fn discover(&self, depth: Depth) -> anyhow::Result<Tables<'_>> {
        self.stream(self.list(Coverage::IncludedSchemas).await?, depth).await
    }

    /// Fetches those of the named tables that exist. Column filters apply, but table filters do not.
    pub async fn look_up(
        &self,
        names: impl IntoIterator<Item = TableName>,
        depth: Depth,
    ) -> anyhow::Result<BTreeMap<TableName, Table>> {
        lookup::by_name(self.catalog().await?, &self.source, names, depth).await
    }

    /// Also returns those of the missing tables that the server may only be hiding from this login.
    /// It tries again after a cut connection.
    pub async fn look_up_or_probe(
        &self,
        names: &[TableName],
        depth: Depth,
    ) -> anyhow::Result<(BTreeMap<TableName, Table>, BTreeSet<TableName>)> {
        let attempt = async || {
            let found = self.look_up(names.iter().cloned(), depth).await?;
            let missing = names.iter().filter(|name| !found.contains_key(name)).cloned().collect();
            Ok((found, self.obscured(missing).await?))
        };
        Retries::retry(self, attempt).await
    }

    /// Call this before slow work that needs no database. Any later use connects again.
    pub async fn close(&self) {
        self.close_catalog().await;
        self.dismiss_helpers(false).await;
        self.expire_snapshot();
        if let Some(reader) = self.reader.lock().await.take() {
            connections::close(reader).await;
        }
    }

    async fn catalog(&self) -> anyhow::Result<Catalogs> {
        let mut slot = self.catalog.lock().await;
        if slot.is_none() {
            *slot = self.snapshot_catalog().await?;
        }
        if let Some(catalog) = &*slot {
            return Ok(Catalogs::One(catalog.clone()));
        }
        if !self.source.filter.databases.is_set() {
            return Ok(Catalogs::One(slot.insert(self.open_catalog().await?).clone()));
        }
        let list = async || {
            let home = self.open_catalog().await?;
            let databases =
                Databases::list(self.source.clone(), &*home, self.is_lenient.clone()).await;
            connections::close(home).await;
            databases.map(Arc::new)
        };
        Ok(Catalogs::Several(self.databases.get_or_try_init(list).await?.clone()))
    }

    async fn open_catalog(&self) -> anyhow::Result<Arc<dyn SystemCatalog>> {
        let open = || self.source.endpoint.open_catalog(None);
        let catalog = match open().await {
            Err(_) if self.make_room().await => open().await?,
            Err(error) if self.has_snapshot() => return Err(error.context(SECOND_CONNECTION)),
            outcome => outcome?,
        };
        self.was_reached.store(true, Ordering::Relaxed);
        connections::track(Arc::<dyn SystemCatalog>::downgrade(&catalog)).await;
        Ok(catalog)
    }

    async fn close_catalog(&self) {
        if let Some(catalog) = self.catalog.lock().await.take() {
            connections::close(catalog).await;
        }
        if let Some(databases) = self.databases.get() {
            databases.close().await;
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let catalog = self.catalog.get_mut().take().map(|it| it as Arc<dyn Connection>);
        let Helpers { ready, outdated, .. } = self.helpers.get_mut();
        let readers = self
            .reader
            .get_mut()
            .take()
            .into_iter()
            .chain(ready.drain(..))
            .chain(outdated.drain(..));
        let readers = readers.map(|it| it as Arc<dyn Connection>);
        catalog.into_iter().chain(readers).for_each(connections::close_in_background);
    }
}
