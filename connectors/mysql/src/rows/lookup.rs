//! Asks the catalog about the tables of a page, and about those beneath a view.

use std::collections::HashSet;

use discovery_core::filter::names_in;
use discovery_core::structure::Dependency;
use discovery_core::{FailureKind, TableName};
use itertools::Itertools;
use mysql_async::Conn;

use super::exchange::ask;
use super::relation::{COLUMNS, INDEX_PARTS, PARTITIONS, Relation, STORAGE};
use crate::dialect::Dialect;
use crate::row::Row;
use crate::sql_dialect::QUOTING;
use crate::structure::dependencies;
use crate::targeting::{Targeting, Template, text_literal};

pub(super) const COLUMN_PLACES: Template =
    Template::new(include_str!("../../sql/column_places.sql"));
pub(super) const VIEW_QUERIES: Template = Template::new(include_str!("../../sql/view_queries.sql"));
const TABLESPACES: &str = "information_schema.innodb_tablespaces_brief";

#[derive(Clone, Copy)]
pub(super) struct Lookup {
    pub dialect: Dialect,
    pub expects_views: bool,
    /// Whether the session computes local times in UTC.
    is_in_utc: bool,
    /// MySQL 8 keeps a table's time of creation through a rename, so only the number of its file
    /// tells it from one that was made in the same second.
    shows_tablespaces: bool,
}

/// The tables and views that a view reads, at any depth.
#[derive(Default)]
pub(super) struct Sources {
    pub relations: Vec<Relation>,
    /// Whether there may be others, since the login cannot see a query or a table, or a routine reads them.
    pub has_unknown: bool,
}

impl Lookup {
    pub async fn new(
        connection: &mut Conn,
        dialect: Dialect,
        is_in_utc: bool,
        expects_views: bool,
    ) -> anyhow::Result<Self> {
        // MySQL's manual says that this needs PROCESS, although no server that we tried asks for it.
        let shows_tablespaces = matches!(dialect, Dialect::Dictionary { .. })
            && if_allowed(
                ask(connection, &[format!("SELECT 1 FROM {TABLESPACES} LIMIT 0")]).await,
            )?
            .is_some();
        Ok(Self { dialect, expects_views, is_in_utc, shows_tablespaces })
    }

    pub fn query(self, template: Template, tables: &[&TableName]) -> String {
        let tablespace =
            if self.shows_tablespaces { include_str!("../../sql/tablespace.sql") } else { "NULL" };
        let targeting = Targeting { dialect: self.dialect, schema_sizes: None };
        targeting.query(template, tables).replace("{tablespace}", tablespace)
    }

    /// A query for the numbers of the files of some tables' partitions, if the server shows those.
    pub fn partition_files(self, tables: &[&TableName]) -> Option<String> {
        let is_own = |TableName { schema, table, .. }: &&TableName| {
            let [first, last] =
                ['#', '$'].map(|end| text_literal(&format!("{schema}/{table}{end}")));
            format!(
                "name BETWEEN CONVERT({first} USING utf8) COLLATE utf8_bin AND CONVERT({last} USING utf8) COLLATE utf8_bin"
            )
        };
        let condition = tables.iter().map(is_own).join(" OR ");
        self.shows_tablespaces
            .then(|| format!("SELECT name, space FROM {TABLESPACES} WHERE {condition}"))
    }

    /// The `preliminaries` go first in the same round trip. The answer to the last of them is returned too.
    pub async fn relations(
        self,
        connection: &mut Conn,
        preliminaries: &[String],
        tables: &[&TableName],
    ) -> anyhow::Result<(Vec<Relation>, Vec<Row>)> {
        let distinct = tables.iter().copied().unique().collect_vec();
        let queries = [COLUMNS, INDEX_PARTS, STORAGE].map(|it| self.query(it, &distinct));
        let mut earlier = ask(connection, &[preliminaries, &queries].concat()).await?;
        let answers = earlier.split_off(preliminaries.len());
        let mut relations =
            tables.iter().map(|it| Relation::among(&answers, it, self.is_in_utc)).collect_vec();

        let partitioned = relations.iter_mut().filter(|it| it.is_partitioned()).collect_vec();
        if !partitioned.is_empty() {
            let names = partitioned.iter().map(|it| &it.name).unique().collect_vec();
            let rows = ask(connection, &[self.query(PARTITIONS, &names)]).await?.concat();
            for relation in partitioned {
                relation.learn_partitions(&rows);
            }
        }
        Ok((relations, earlier.pop().unwrap_or_default()))
    }

    /// The server does not say what a condition reads, so each of its words is taken for a name.
    pub async fn sources_of_conditions(
        self,
        connection: &mut Conn,
        conditions: impl Iterator<Item = &str>,
    ) -> anyhow::Result<Sources> {
        // The catalog refuses to be compared with a character that no name can have.
        let may_be_name = |word: &String| {
            word.contains(char::is_alphabetic) && word.chars().all(|it| it.len_utf8() < 4)
        };
        let words = conditions.flat_map(|it| names_in(it, QUOTING)).filter(may_be_name);
        let words = words.unique().collect_vec();
        if words.is_empty() {
            return Ok(Sources::default());
        }
        let list = words.iter().map(|it| text_literal(it)).join(", ");
        let is_in_reach = |column| format!("({column} = DATABASE() OR {column} IN ({list}))");
        let statements = [
            format!(
                "SELECT schema_name FROM information_schema.schemata WHERE {}",
                is_in_reach("schema_name")
            ),
            format!(
                "SELECT 1 FROM information_schema.routines WHERE routine_name IN ({list}) AND {}",
                is_in_reach("routine_schema")
            ),
        ];
        let answers = ask(connection, &statements).await?;
        let mut sources = Sources { relations: Vec::new(), has_unknown: !answers[1].is_empty() };
        let starts_query = |it: &String| ["select", "table"].contains(&&*it.to_lowercase());
        if answers[0].is_empty() || !words.iter().any(starts_query) {
            return Ok(sources);
        }
        let pairs = answers[0].iter().cartesian_product(&words);
        let names = pairs.map(|(row, word)| TableName::new(row.text(0), &**word)).collect_vec();
        let (found, _) = self.relations(connection, &[], &names.iter().collect_vec()).await?;
        for relation in found.into_iter().filter(|it| it.storage.is_some()) {
            if relation.is_view() {
                let beneath = self.sources(connection, &relation.name).await?;
                sources.relations.extend(beneath.relations);
                sources.has_unknown |= beneath.has_unknown;
            }
            sources.relations.push(relation);
        }
        Ok(sources)
    }

    /// The lock on a view covers its sources.
    pub async fn sources(self, connection: &mut Conn, view: &TableName) -> anyhow::Result<Sources> {
        let (mut sources, mut seen) = (Sources::default(), HashSet::new());
        let mut views = vec![view.clone()];
        while !views.is_empty() {
            let sql = self.query(VIEW_QUERIES, &views.iter().collect_vec());
            let queries = ask(connection, &[sql]).await?.concat();
            sources.has_unknown |=
                queries.len() < views.len() || queries.iter().any(|it| it.text(2).is_empty());
            let mut names = Vec::new();
            for dependency in queries.iter().flat_map(|it| dependencies(&it.text(0), &it.text(2))) {
                match dependency {
                    Dependency::Table(name) if seen.insert(name.clone()) => names.push(name),
                    Dependency::Table(_) => {}
                    Dependency::Routine { .. } => sources.has_unknown = true,
                }
            }
            if names.is_empty() {
                break;
            }
            let (mut found, _) =
                self.relations(connection, &[], &names.iter().collect_vec()).await?;
            found.retain(|it| it.storage.is_some());
            sources.has_unknown |= found.len() < names.len();
            views = found.iter().filter(|it| it.is_view()).map(|it| it.name.clone()).collect();
            sources.relations.extend(found);
        }
        Ok(sources)
    }
}

/// `None` if the server refused, as for want of a privilege.
pub(super) fn if_allowed<T>(answer: anyhow::Result<T>) -> anyhow::Result<Option<T>> {
    match answer {
        Err(error) if FailureKind::of(&error) == FailureKind::Transient => Err(error),
        answer => Ok(answer.ok()),
    }
}
