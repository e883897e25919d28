//! Compares descriptions, from baselines or from databases.

use anyhow::{Context, bail, ensure};
use discovery_core::backend::Caller;
use discovery_core::filter::{Filter, FilterSettings};
use discovery_core::{Depth, Engine, Focus, Retries, Session, TABLES_IN_MEMORY};
use flow_schemas::saved::Saved;
use itertools::Itertools;
use schema_tools::baseline::{Baseline, Coverage};
use schema_tools::diff::SchemaMap;
use schema_tools::diff::strict::{
    Likeness, Side, {self},
};
use tracing::{info, warn};

use super::report::{NOTHING_TO_COMPARE, Report};
use super::sides::{Input, Origin, Place};
use crate::engines;
use crate::exit::Ending;
use crate::source::{Connected, SourceOptions};
use crate::terminal::Progress;

struct Loaded {
    place: Place,
    side: Side,
    engine: &'static Engine,
    product: String,
    /// What this side's own baseline, or its configuration and flags, select.
    coverage: Coverage,
    session: Option<Session>,
}

pub async fn compare(
    [old, new]: [Input; 2],
    schemas: SchemaMap,
    flags: FilterSettings,
    report: &Report,
) -> anyhow::Result<Ending> {
    let [of_old, of_new] =
        [&old, &new].map(|it| it.baseline().map(|it| it.heading.coverage.clone()));
    if let Some((old, new)) = of_old.as_ref().zip(of_new.as_ref()) {
        warn_if_different(old, new, &schemas_between(old, new, &schemas));
    }
    let mut old = load(old, of_new.as_ref(), &schemas).await?;
    let mut new = load(new, of_old.as_ref(), &schemas).await?;
    let is_given = !schemas.pairs().is_empty();
    let schemas = schemas_between(&old.coverage, &new.coverage, &schemas);
    if is_given {
        schemas.check_against(old.side.tables.keys())?;
    } else if let [(from, to)] = schemas.pairs() {
        info!("comparing the database {from:?} with {to:?}");
    }
    // Each side's filters bound the other, or what one merely leaves out would seem to be gone.
    let filters = [flags, old.coverage.explicit_filters(), new.coverage.explicit_filters()];
    for loaded in [&mut old, &mut new] {
        loaded.narrow(&filters, &schemas)?;
    }
    old.look_for_what_is_missing(&mut new.side, &schemas, &filters).await.context(Place::Old)?;
    new.look_for_what_is_missing(&mut old.side, &schemas, &filters).await.context(Place::New)?;
    old.side.rename(&schemas);

    let likeness = Likeness {
        old: &old.engine.grammar,
        new: &new.engine.grammar,
        schemas: &schemas,
        is_same_product: old.product == new.product,
    };
    ensure!(old.side.tables.keys().len() + new.side.tables.keys().len() > 0, NOTHING_TO_COMPARE);
    report.write(strict::differences(old.side, new.side, likeness, report.policy))
}

/// On MySQL a database is a schema, and two connections that name different ones mean to compare them.
fn schemas_between(old: &Coverage, new: &Coverage, given: &SchemaMap) -> SchemaMap {
    match (&old.database, &new.database) {
        (Some(old), Some(new)) if old != new && given.pairs().is_empty() => {
            SchemaMap::one(old, new)
        }
        _ => given.clone(),
    }
}

fn warn_if_different(old: &Coverage, new: &Coverage, schemas: &SchemaMap) {
    let filters = schemas.filters(old.filters.clone());
    if (Coverage { filters, database: new.database.clone(), ..old.clone() }) != *new {
        warn!(
            "the two baselines were made with different filters; what either excludes by name is not compared"
        );
    }
}

/// `baseline` is what the other side covers, if that is a baseline.
async fn load(
    Input { place, origin }: Input,
    baseline: Option<&Coverage>,
    schemas: &SchemaMap,
) -> anyhow::Result<Loaded> {
    let loaded = match origin {
        Origin::File(Saved::Baseline(baseline)) => from_file(place, *baseline),
        Origin::File(Saved::Bindings(_)) => bail!("bindings are no baseline"),
        Origin::Database(source, options) => {
            from_database(place, source.as_deref(), &options, baseline, schemas).await
        }
    };
    loaded.context(place)
}

fn from_file(place: Place, Baseline { heading, tables }: Baseline) -> anyhow::Result<Loaded> {
    let connector = engines::named(&heading.engine)
        .context("the baseline is of an engine that this program lacks; upgrade sql-discover")?;
    Ok(Loaded {
        place,
        side: Side { tables, ..Side::default() },
        engine: connector.engine,
        product: heading.product,
        coverage: heading.coverage,
        session: None,
    })
}

async fn from_database(
    place: Place,
    source: Option<&str>,
    options: &SourceOptions,
    baseline: Option<&Coverage>,
    schemas: &SchemaMap,
) -> anyhow::Result<Loaded> {
    let choose = |asked: &Coverage| {
        let coverage = baseline.unwrap_or(asked);
        let inward = schemas_between(coverage, asked, &place.inward(schemas));
        let around = coverage.focus.around.iter().map(|table| inward.qualified(table)).collect();
        Coverage {
            filters: inward.filters(coverage.filters.clone()),
            focus: Focus { around, allows_absence: true, ..coverage.focus.clone() },
            ..coverage.clone()
        }
    };
    let Connected { engine, session, asked, .. } =
        options.connect_covering(source, Caller::default(), choose).await?;
    let chosen = choose(&asked);
    if chosen.filters.lacks_kinds_of(&asked.filters) {
        warn!(
            "the baseline decides which kinds of table are compared; to add views or others, save it again"
        );
    }
    let bounds = Filter::new(place.inward(schemas).filters(asked.explicit_filters()), Vec::new())?;
    let describe = async || {
        let mut listing = session.list_focused(&chosen.focus).await?;
        listing.retain(|name| bounds.includes_name(name));
        let mut progress = Progress::new(listing.tally(), false);
        let (mut tables, mut side) =
            (session.stream(listing, Depth::Structure).await?, Side::default());
        while let Some(table) = tables.next().await? {
            progress.count(table.key.is_some());
            side.add(&table.into())?;
        }
        Ok((side, session.product().await?))
    };
    let (side, product) = Retries::persist(&session, describe).await?;
    session.close().await;
    Ok(Loaded {
        place,
        side,
        engine,
        product: product.into(),
        coverage: asked,
        session: Some(session),
    })
}

impl Loaded {
    fn narrow(&mut self, filters: &[FilterSettings], schemas: &SchemaMap) -> anyhow::Result<()> {
        let inward = self.place.inward(schemas);
        self.side.keep_counterparts(&inward.reversed());
        for settings in filters.iter().dedup() {
            self.side.narrow(&Filter::new(inward.filters(settings.clone()), Vec::new())?)?;
        }
        Ok(())
    }

    /// A table that a database's listing lacks may still be there: it may have become a view or left
    /// the publication, or the server may be hiding it from this login.
    async fn look_for_what_is_missing(
        &mut self,
        other: &mut Side,
        schemas: &SchemaMap,
        filters: &[FilterSettings],
    ) -> anyhow::Result<()> {
        let Some(session) = self.session.take() else { return Ok(()) };
        let inward = self.place.inward(schemas);
        for names in self.side.absent(other, &inward).chunks(TABLES_IN_MEMORY) {
            let look_up = async || session.look_up(names.iter().cloned(), Depth::Structure).await;
            let found = Retries::persist(&session, look_up).await?;
            found.into_values().try_for_each(|table| self.side.add(&table.into()))?;
        }
        self.narrow(filters, schemas)?;
        let doubtful = self.side.doubtful(other, &inward)?;
        if !doubtful.is_empty() {
            self.side.hidden =
                Retries::persist(&session, async || session.obscured(doubtful.clone()).await)
                    .await?;
        }
        session.close().await;
        Ok(())
    }
}
