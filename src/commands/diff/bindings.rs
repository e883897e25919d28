//! Compares bindings, saved or freshly discovered.

use anyhow::{Context, bail, ensure};
use discovery_core::backend::{Caller, Grammar};
use discovery_core::filter::{Filter, FilterSettings};
use discovery_core::{Capacity, Retries, Session};
use flow_binding::{CaptureSettings, Discovery, NamedBinding};
use flow_schemas::diff as flow;
use flow_schemas::diff::DatabaseShape;
use flow_schemas::saved::Saved;
use schema_tools::baseline::Coverage;
use schema_tools::diff::SchemaMap;
use schema_tools::diff::strict::{
    Likeness, Policy, Side, {self},
};
use tracing::warn;

use super::report::{NOTHING_TO_COMPARE, Report};
use super::sides::{Input, Origin};
use crate::engines::CONNECTORS;
use crate::exit::Ending;
use crate::source::Connected;
use crate::terminal::Progress;

pub async fn compare(
    [old, new]: [Input; 2],
    schemas: &SchemaMap,
    flags: FilterSettings,
    report: &Report,
) -> anyhow::Result<Ending> {
    let (mut old, old_connector) = load(old, schemas, &flags).await?;
    let (mut new, new_connector) = load(new, schemas, &flags).await?;
    schemas.check_against(old.names())?;
    old.rename(schemas);
    new.keep_counterparts(&schemas.reversed());
    ensure!(!(old.is_empty() && new.is_empty()), NOTHING_TO_COMPARE);
    if report.policy == Policy::Flow {
        return report.write(flow::differences(&old, &new).map(Ok));
    }

    warn!(
        "bindings have no defaults, indexes or constraints, so only columns and keys are compared; \
         for the rest, save a baseline with `describe --format json`"
    );
    let connector = old_connector.or(new_connector);
    let grammar = connector.map_or_else(|| likeliest_grammar(&new), |it| &it.grammar);
    let side = |shape: DatabaseShape| {
        let mut side = Side::default();
        shape.descriptions().try_for_each(|table| side.add(&table)).map(|()| side)
    };
    let unmapped = SchemaMap::default();
    let likeness = Likeness::within(grammar, &unmapped);
    report.write(strict::differences(side(old)?, side(new)?, likeness, Policy::Strict))
}

/// Bindings do not name their engine, so this takes the one that knows most of their types.
fn likeliest_grammar(shape: &DatabaseShape) -> &'static Grammar {
    let known = |grammar: &&Grammar| {
        shape.types().filter(|it| (grammar.capacity)(it) != Capacity::Other).count()
    };
    let [first, others @ ..] = CONNECTORS.map(|it| &it.engine.grammar);
    others.into_iter().fold(first, |best, it| if known(&it) > known(&best) { it } else { best })
}

async fn load(
    Input { place, origin }: Input,
    schemas: &SchemaMap,
    flags: &FilterSettings,
) -> anyhow::Result<(DatabaseShape, Option<&'static discovery_core::Engine>)> {
    let inward = place.inward(schemas);
    let load = async {
        match origin {
            Origin::File(Saved::Bindings(mut shape)) => {
                shape.narrow(&Filter::new(inward.filters(flags.clone()), Vec::new())?);
                Ok((shape, None))
            }
            Origin::File(Saved::Baseline(_)) => bail!("a baseline has no bindings"),
            Origin::Database(source, options) => {
                let choose = |asked: &Coverage| Coverage {
                    filters: inward.filters(asked.filters.clone()),
                    ..asked.clone()
                };
                let caller = flow_binding::with_publication(Caller::default());
                let Connected { engine, session, capture, .. } =
                    options.connect_covering(source.as_deref(), caller, choose).await?;
                let shape = Retries::persist(&session, async || discover(&capture, &session).await);
                Ok((shape.await?, Some(engine)))
            }
        }
    };
    load.await.context(place)
}

async fn discover(capture: &CaptureSettings, session: &Session) -> anyhow::Result<DatabaseShape> {
    let mut discovery = Discovery::start(session, capture.envelope.clone()).await?;
    let mut progress = Progress::new(discovery.tally(), false);
    let mut shape = DatabaseShape::default();
    while let Some(NamedBinding { binding, .. }) = discovery.next().await? {
        progress.count(binding.key_kind().is_some());
        shape.add(&binding)?;
    }
    session.close().await;
    Ok(shape)
}
