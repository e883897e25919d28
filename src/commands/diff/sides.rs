//! One side of a comparison, as the command line names it.

use anyhow::Context;
use discovery_core::backend::Caller;
use discovery_core::filter::{Filter, FilterSettings};
use discovery_core::structure::Categories;
use discovery_core::{Depth, Retries, TableName};
use flow_binding::Connector;
use flow_binding::{Discovery, NamedBinding, with_publication};
use flow_schemas::diff::Bindings;
use flow_schemas::saved::Saved;
use schema_tools::baseline::{Baseline, Coverage, Heading};
use schema_tools::diff::{Database, Place, SchemaMap, Side, Unread};
use tracing::warn;

use crate::engines::{self, ENGINES};
use crate::source::{Connected, SourceOptions, names_a_database, saved};
use crate::terminal::Progress;

pub struct Input {
    place: Place,
    origin: Origin,
    allows_unmatched: bool,
}

enum Origin {
    File(Saved<Bindings>),
    /// Without a SOURCE, the options or the environment name it.
    Database(Option<String>, Box<SourceOptions>),
}

/// How a live database is to be read, so that it is like the other side.
#[derive(Clone, Copy)]
pub enum Form<'f> {
    Descriptions {
        /// That of the other side, if it is a baseline.
        baseline: Option<&'f Heading>,
        wanted: Categories,
        ignored: Categories,
    },
    Bindings {
        has_keys_by_column: bool,
    },
}

impl Input {
    /// Reads a file now. A database waits, since a file may say what to look at in it.
    pub fn open(
        place: Place,
        argument: Option<String>,
        options: SourceOptions,
    ) -> anyhow::Result<Self> {
        let allows_unmatched = options.allows_unmatched();
        let origin = match argument {
            Some(path) if !names_a_database(&path) => {
                Origin::File(saved::read(path.as_ref()).context(place)?)
            }
            source => Origin::Database(source, options.into()),
        };
        Ok(Self { place, origin, allows_unmatched })
    }

    pub fn heading(&self) -> Option<Heading> {
        let Origin::File(Saved::Baseline(baseline)) = &self.origin else { return None };
        Some(baseline.heading.clone())
    }

    pub fn is_bindings(&self) -> bool {
        matches!(self.origin, Origin::File(Saved::Bindings(_)))
    }

    pub async fn load(self, form: Form<'_>, schemas: &SchemaMap) -> anyhow::Result<Database> {
        let Self { place, origin, allows_unmatched } = self;
        let by_column = matches!(form, Form::Bindings { has_keys_by_column: true });
        let load = async {
            let (source, options) = match origin {
                Origin::File(Saved::Baseline(baseline)) => return of_baseline(*baseline),
                Origin::File(Saved::Bindings(bindings)) => return of_bindings(bindings, by_column),
                Origin::Database(source, options) => (source, options),
            };
            let Form::Descriptions { baseline, wanted, ignored } = form else {
                let choose = |asked: &Coverage| Coverage {
                    filters: place.inward(schemas).filters(asked.filters.clone()),
                    ..asked.clone()
                };
                let caller = with_publication(Caller::of_comparison());
                let source = options.connect_covering(source.as_deref(), caller, choose).await?;
                source.session.go_on_after_failed_databases();
                let bindings =
                    Retries::retry(&source.session, async || discover(&source).await).await?;
                return Ok(Database {
                    dialect: &source.engine.dialect,
                    given: Some(source.asked.explicit_filters()),
                    allows_unmatched: source.session.source().allows_unmatched,
                    unread: Unread::of(&source.session),
                    ..of_bindings(bindings, by_column)?
                });
            };
            let choose = |asked: &Coverage| {
                let whole = Coverage { ignore: ignored, ..asked.clone() }.whole();
                place.coverage(&whole, baseline.map(|it| &it.coverage), schemas)
            };
            let source = options
                .connect_covering(source.as_deref(), Caller::of_comparison(), choose)
                .await?;
            let chosen = choose(&source.asked);
            let wanted = (wanted & baseline.map_or(Categories::ALL, |it| it.covers)) - ignored;
            describe(source, &chosen, wanted, &place.inward(schemas)).await
        };
        let mut database = load.await.context(place)?;
        database.allows_unmatched |= allows_unmatched;
        if let Form::Descriptions { baseline: Some(other), .. } = form {
            database.side.tables.rekey(|name| could_hold(other, &name).then_some(name));
        }
        Ok(database)
    }
}

/// A baseline that is not of the whole schema took some tables for a host's or an extension's by their names alone.
fn could_hold(Heading { engine, coverage, .. }: &Heading, table: &TableName) -> bool {
    let is_extensions = engine == "postgres"
        && matches!(&*table.schema, "cron" | "pglogical")
        && !coverage.filters.include_schemas.iter().any(|it| **it == *table.schema);
    let connector = engines::named(engine).and_then(|it| Connector::of(it).ok());
    let is_bookkeeping = connector.is_some_and(|it| (it.is_bookkeeping)(table));
    coverage.includes_bookkeeping || !(is_extensions || is_bookkeeping)
}

fn of_baseline(Baseline { heading, tables, objects }: Baseline) -> anyhow::Result<Database> {
    let engine = saved::engine_of(&heading)?;
    let (side, dialect) = (Side { tables, objects, ..Side::default() }, &engine.dialect);
    Ok(Database {
        side,
        dialect,
        product: heading.product,
        coverage: heading.coverage,
        covers: heading.covers,
        given: None,
        allows_unmatched: false,
        session: None,
        unread: Unread::default(),
    })
}

fn of_bindings(bindings: Bindings, by_column: bool) -> anyhow::Result<Database> {
    let known = |dialect| bindings.types_known_to(dialect);
    let [first, others @ ..] = ENGINES.map(|it| &it.dialect);
    let dialect =
        others.into_iter().fold(first, |best, it| if known(it) > known(best) { it } else { best });
    let (product, coverage, covers, given, allows_unmatched, session, unread) = Default::default();
    Ok(Database {
        side: bindings.into_side(by_column)?,
        dialect,
        product,
        coverage,
        covers,
        given,
        allows_unmatched,
        session,
        unread,
    })
}

async fn discover(Connected { session, capture, .. }: &Connected) -> anyhow::Result<Bindings> {
    let mut discovery = Discovery::start(session, capture.envelope.clone()).await?;
    let (mut progress, mut bindings) =
        (Progress::new(discovery.tally(), false), Bindings::default());
    while let Some(NamedBinding { binding, .. }) = discovery.next().await? {
        progress.count(binding.key_kind().is_some());
        bindings.add(&binding)?;
    }
    session.close().await;
    Ok(bindings)
}

async fn describe(
    Connected { engine, session, asked, .. }: Connected,
    chosen: &Coverage,
    wanted: Categories,
    inward: &SchemaMap,
) -> anyhow::Result<Database> {
    if chosen.filters.lacks_kinds_of(&asked.filters) {
        warn!(
            "the baseline decides which kinds of table are compared; to add views or others, save it again"
        );
    }
    let bounds = Filter::new(inward.filters(asked.explicit_filters()), Vec::new())?;
    session.go_on_after_failed_databases();
    let attempt = async || {
        let mut listing = session.list_focused(&chosen.focus).await?;
        listing.retain(|name| bounds.includes_name(name));
        let (mut progress, mut side) = (Progress::new(listing.tally(), false), Side::default());
        let covers = session.visible(wanted).await?;
        let mut tables = session.stream(listing, Depth::Structure(covers)).await?;
        while let Some(table) = tables.next().await? {
            progress.count(table.key.is_some());
            side.add(&table.into())?;
        }
        if chosen.focus.is_empty() {
            side.add_objects(
                session.objects(covers, None, |it| bounds.admits_objects_in(it, false)).await?,
            )
            .await?;
        }
        Ok((side, covers, session.product().await?.into()))
    };
    let (side, covers, product) = Retries::retry(&session, attempt).await?;
    session.close().await;
    let given = Some(asked.explicit_filters());
    let FilterSettings { include_views, include_unlogged, include_foreign, .. } = chosen.filters;
    let filters =
        FilterSettings { include_views, include_unlogged, include_foreign, ..asked.filters };
    Ok(Database {
        side,
        dialect: &engine.dialect,
        product,
        covers,
        coverage: Coverage { filters, ..asked },
        given,
        allows_unmatched: session.source().allows_unmatched,
        unread: Unread::of(&session),
        session: Some(session),
    })
}
