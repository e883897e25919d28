//! `sql-discover tenants`

use std::sync::Arc;

use anyhow::{Context, ensure};
use discovery_core::backend::{Caller, Grammar};
use discovery_core::filter::Reason;
use discovery_core::{Depth, Listing, Retries, Session, TableName};
use itertools::Itertools;
use outlet_files::output::{
    Output, {self},
};
use outlet_pages::tenants::{Format, Report, Verdict};
use schema_tools::baseline::Coverage;
use schema_tools::diff::strict::{
    Census, Group, Likeness, Policy, Side, {self},
};
use schema_tools::diff::{Difference, SchemaMap};

use crate::exit::Ending;
use crate::source::{Connected, SourceArgs};
use crate::terminal::Progress;

const EXAMPLES: &str = r"Exits with 1 if any schema differs from the template.

Examples:
  sql-discover tenants postgres://me@localhost/app --include-schema-pattern 'tenant_\d+'
  sql-discover tenants mysql://me@localhost --exclude-schema shared --template blueprint";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The schema that the others should be like [default: the first of the largest group]
    #[arg(long, value_name = "SCHEMA")]
    template: Option<String>,

    /// How to print the groups
    #[arg(long, default_value = "text")]
    format: Format,

    #[command(flatten)]
    source: SourceArgs,
}

pub async fn run(args: Args) -> anyhow::Result<Ending> {
    let template = args.template.as_deref();
    let Connected { engine, session, .. } =
        args.source.connect_covering(Caller::default(), |it| cover(it, template)).await?;
    let grammar = &engine.grammar;
    let report =
        Retries::persist(&session, async || survey(&session, grammar, template).await).await?;
    session.close().await;

    let mut output = Output::stdout()?;
    output::despite_closed_pipe(
        report.write(args.format, output.writer()).and_then(|()| output.finish()),
    )?;
    Ok(Ending::findings_if(report.groups.len() > 1))
}

/// The database in a MySQL URL is only one tenant, and the template need not be named like one.
fn cover(asked: &Coverage, template: Option<&str>) -> Coverage {
    let mut filters = asked.explicit_filters();
    if filters.picks_schemas() {
        filters.include_schemas.extend(template.map(String::from));
    }
    Coverage { filters, ..asked.clone() }
}

async fn survey(
    session: &Session,
    grammar: &Grammar,
    template: Option<&str>,
) -> anyhow::Result<Report> {
    let listing = session.list(discovery_core::Coverage::IncludedSchemas).await?;
    ensure!(
        listing.tally().included() > 0,
        "no table is selected, so there is nothing to compare; check the filters"
    );
    let expected = expected_schemas(session, &listing).await?;
    let mut progress = Progress::new(listing.tally(), false);
    let (mut tables, mut census) =
        (session.stream(listing, Depth::Structure).await?, Census::new(grammar));
    while let Some(table) = tables.next().await? {
        progress.count(table.key.is_some());
        census.add(table.into());
    }
    let mut groups = census.into_groups(expected);
    let is_model = |group: &Group| {
        group.table_count() > 0
            && template.is_none_or(|name| group.schemas.iter().any(|it| **it == *name))
    };
    let position = groups.iter().position(is_model).with_context(|| {
        format!(
            "the template {:?} has no selected table; check its name and the filters",
            template.unwrap_or_default()
        )
    })?;
    ensure!(
        groups.len() > 1 || groups[0].schemas.len() > 1,
        "only one schema is selected, so there is nothing to compare; check the filters"
    );
    groups[..=position].rotate_right(1);
    let template: Arc<str> = template.map_or_else(|| groups[0].schemas[0].clone(), Into::into);
    let mut verdicts = Vec::new();
    for group in &groups {
        let changes = changes(
            session,
            grammar,
            [&template, &group.schemas[0]],
            &groups[0].tables_unlike(group),
        )
        .await?;
        verdicts.push(Verdict {
            schemas: group.schemas.clone(),
            changes,
            table_count: group.table_count(),
        });
    }
    Ok(Report { template, groups: verdicts })
}

/// A tenant that lacks every selected table has drifted too, though no table speaks of it.
async fn expected_schemas(
    session: &Session,
    listing: &Listing<'_>,
) -> anyhow::Result<Vec<Arc<str>>> {
    let picked =
        session.schemas().await?.into_iter().filter(|it| session.source().filter.picks_schema(it));
    let with_other_tables =
        listing.verdicts().filter(|(_, it)| it.reason == Reason::NoPatternMatched);
    let with_other_tables = with_other_tables.map(|(table, _)| table.name.schema.clone()).dedup();
    Ok(picked.map(Into::into).chain(with_other_tables).collect())
}

/// Describes these tables again, since the census may have kept those of any schema.
async fn changes(
    session: &Session,
    grammar: &Grammar,
    [template, schema]: [&Arc<str>; 2],
    tables: &[&str],
) -> anyhow::Result<Vec<Difference>> {
    let describe = async |schema: &Arc<str>| {
        let names = tables.iter().map(|&table| TableName::new(schema.clone(), table));
        let mut side = Side::default();
        for table in session.look_up(names, Depth::Structure).await?.into_values() {
            side.add(&table.into())?;
        }
        anyhow::Ok(side)
    };
    let (mut old, mut new) = (describe(template).await?, describe(schema).await?);
    let schemas = SchemaMap::one(template, schema);
    new.hidden = session.obscured(new.doubtful(&mut old, &schemas)?).await?;
    old.rename(&schemas);
    Ok(strict::differences(old, new, Likeness::within(grammar, &schemas), Policy::Strict)
        .try_collect()?)
}
