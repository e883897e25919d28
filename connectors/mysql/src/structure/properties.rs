//! A table's triggers, partitions and grants, and a view's query.

use std::collections::HashSet;

use discovery_core::TableName;
use discovery_core::sql::{Token, TokenKind};
use discovery_core::structure::{Categories, Category, Dependency, HIDDEN, ObjectKind, Structure};
use itertools::Itertools;

use super::Statement;
use crate::dialect::Dialect;
use crate::objects;
use crate::pool::Pool;
use crate::row::Row;
use crate::sql_dialect::QUOTING;
use crate::targeting::Template;

const TRIGGERS: Template = Template::new(include_str!("../../sql/objects/triggers.sql"))
    .with_columns("event_object_schema", "event_object_table")
    .with_long_text();
const TABLE_GRANTS: Template =
    Template::new(include_str!("../../sql/objects/table_grants.sql")).with_schema_column("db");
const COLUMN_GRANTS: Template =
    Template::new(include_str!("../../sql/objects/column_grants.sql")).with_schema_column("db");
pub(super) const VIEWS: Statement =
    (Template::new(include_str!("../../sql/objects/views.sql")).with_long_text(), view);
pub(super) const PARTITIONS: Statement =
    (Template::new(include_str!("../../sql/objects/partitions.sql")).with_long_text(), partition);

/// Those that apply to every kind of table.
pub(super) fn statements(wanted: Categories) -> impl Iterator<Item = Statement> {
    let all: [(_, Statement); 3] = [
        (Category::Triggers, (TRIGGERS, trigger)),
        (Category::Grants, (TABLE_GRANTS, grant)),
        (Category::Grants, (COLUMN_GRANTS, grant)),
    ];
    all.into_iter().filter(move |it| wanted.has(it.0)).map(|it| it.1)
}

pub(super) async fn restore_sources<'t>(
    pool: &Pool,
    tables: impl Iterator<Item = (&'t TableName, &'t mut Structure)>,
) -> anyhow::Result<()> {
    let mut definitions = Vec::new();
    for (table, Structure { properties, .. }) in tables {
        definitions
            .extend(properties.definition.as_mut().map(|it| (ObjectKind::View, table.clone(), it)));
        for object in &mut properties.objects {
            let name = TableName::new(table.schema.clone(), &*object.name);
            definitions
                .extend(object.properties.definition.as_mut().map(|it| (object.kind, name, it)));
        }
    }
    objects::sources::restore(pool, definitions).await
}

fn trigger(structure: &mut Structure, row: &Row, _: Dialect) {
    structure.properties.objects.push(objects::object(
        ObjectKind::Trigger,
        row.text(3).into(),
        row,
        4,
    ));
}

fn partition(Structure { properties, .. }: &mut Structure, row: &Row, _: Dialect) {
    let mut partition = objects::object(ObjectKind::Partition, row.text(3).into(), row, 4);
    properties.options.extend(partition.properties.options.remove_entry("partitionKey"));
    properties.objects.push(partition);
}

fn grant(structure: &mut Structure, row: &Row, _: Dialect) {
    let Some(mut grant) = objects::grant(row, 4) else { return };
    grant.column = row.optional_text(6);
    structure.properties.grants.push(grant);
}

fn view(structure: &mut Structure, row: &Row, _: Dialect) {
    let (own, properties) = (
        objects::object(ObjectKind::View, String::new(), row, 4).properties,
        &mut structure.properties,
    );
    structure.hides_definitions |= own.definition.is_none();
    properties.depends_on =
        own.definition.as_deref().map(|query| dependencies(&row.text(0), query));
    properties.definition = own.definition.or(Some(HIDDEN.into()));
    (properties.owner, properties.options) = (own.owner, own.options);
}

/// MariaDB and MySQL 5.7 do not record them, but every server prints a table with its database.
pub(crate) fn dependencies(own_schema: &str, query: &str) -> Vec<Dependency> {
    let is_name = |token: &Token<'_>| token.kind == TokenKind::Name;
    let mut tokens = QUOTING.read(query);
    tokens.push(Token::new(TokenKind::Symbol, ";"));
    let is_alias =
        |pair: &&[Token<'_>]| (is_name(&pair[0]) || pair[0].is(")")) && is_name(&pair[1]);
    let aliases: HashSet<_> =
        tokens.windows(2).filter(is_alias).map(|pair| &pair[1].text).collect();
    let dependency = |(at, run): (usize, &[Token<'_>])| {
        let [schema, dot, name, next] = run else { return None };
        let before = tokens[..at].iter().rfind(|it| !it.is("("))?;
        if !(is_name(schema) && dot.is(".") && is_name(name)) || next.is(".") || before.is(".") {
            return None;
        }
        if next.is("(") {
            return Some(Dependency::Routine {
                schema: schema.text.to_string(),
                routine: name.text.to_string(),
            });
        }
        // `extract(year from o.at)` has an alias in the place of a database.
        let is_source = ["join", "straight_join"].iter().any(|it| before.is(it))
            || before.is("from") && !(aliases.contains(&schema.text) && next.is(")"));
        is_source.then(|| Dependency::Table(TableName::new(&*schema.text, &*name.text)))
    };
    let own_routines = own_routines(query)
        .map(|routine| Dependency::Routine { schema: own_schema.into(), routine });
    tokens.windows(4).enumerate().filter_map(dependency).chain(own_routines).collect()
}

/// A call of a function in the view's own database may be printed without that.
fn own_routines(query: &str) -> impl Iterator<Item = String> {
    let calls = QUOTING.split(query).tuple_windows().filter(|(before, name, after)| {
        !before.is(".") && name.kind == TokenKind::Name && after.is("(")
    });
    calls.filter_map(|(_, name, _)| QUOTING.read(&name.text).pop().map(|it| it.text.into_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_names_its_tables() {
        let query = "select extract(year from `o`.`at`),`g`(1),`s`.`f`(`s`.`b`.`x`) from (`s`.`a` `o` join `s`.`b`)";
        assert_eq!(dependencies("own", query).iter().join(" "), "s.f() s.a s.b own.g()");
    }
}
