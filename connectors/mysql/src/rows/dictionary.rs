//! Notices changed tables on MySQL 8 and later, where a transaction sees the catalog of its snapshot.
//! A second connection sees today's.

use anyhow::ensure;
use discovery_core::FailureKind;
use itertools::Itertools;
use mysql_async::Conn;

use super::ddl_counts::DdlCounts;
use super::exchange::ask;
use super::lookup::{COLUMN_PLACES, Lookup, VIEW_QUERIES};
use super::relation::{Relation, STORAGE};
use super::twins::Twins;
use super::zones::UTC;
use crate::connect::Dialer;
use crate::row::Row;

pub(super) struct Dictionary {
    /// It is opened when it is first needed.
    pub outside: Option<Conn>,
    twins: Twins,
}

impl Dictionary {
    pub fn new(outside: Option<Conn>) -> Self {
        Self { outside, twins: Twins::default() }
    }

    /// Call this if any table on the server may have been changed since the snapshot began.
    pub async fn check(
        &mut self,
        connection: &mut Conn,
        dialer: &Dialer,
        lookup: Lookup,
        relations: &mut [Relation],
        ddl: DdlCounts,
    ) -> anyhow::Result<()> {
        let tables = relations.iter().map(|it| &it.name).unique().collect_vec();
        let [storage, columns, views] =
            [STORAGE, COLUMN_PLACES, VIEW_QUERIES].map(|it| lookup.query(it, &tables));
        let mut statements = vec![format!("SET time_zone = '{UTC}'"), storage, columns, views];
        let first_of_files = statements.len();
        let partitioned =
            relations.iter().filter(|it| it.is_partitioned()).map(|it| &it.name).collect_vec();
        if !partitioned.is_empty() {
            let files = lookup.partition_files(&partitioned);
            ensure!(files.is_some() || ddl.alters == 0, FailureKind::outdated());
            statements.extend(files);
        }
        let outside = match self.outside.take() {
            Some(outside) => outside,
            None => dialer.connect().await?.0,
        };
        let (then, now) = futures::join!(
            ask(connection, &statements),
            ask(self.outside.insert(outside), &statements)
        );
        let (then, now) = (then?, now?);
        ensure!(shape(&then) == shape(&now), FailureKind::outdated());

        if ddl.may_have_swapped() || ddl.alters > 1 {
            let files = then[first_of_files..].concat();
            let is_doubtful =
                |it: &&Relation| !(it.is_view() || it.lacks_snapshots() || it.has_own_file(&files));
            let doubtful = relations.iter().filter(is_doubtful).collect_vec();
            self.twins.check(connection, lookup, &doubtful).await?;
        }
        for relation in relations {
            let is_unchanged = |today: &Row| {
                relation
                    .storage
                    .iter()
                    .any(|then| [0, 1, 4].iter().all(|&at| then.text(at) == today.text(at)))
            };
            if !now[1].iter().any(is_unchanged) {
                relation.mark_altered(ddl)?;
            }
        }
        Ok(())
    }
}

/// The engines and files, the columns with their places, the views' queries, and the partitions' files.
fn shape(answers: &[Vec<Row>]) -> Vec<[String; 5]> {
    let facts = |row: &Row| [0, 1, 2, 3, 6].map(|at| row.text(at).into_owned());
    answers.iter().flatten().map(facts).sorted().collect()
}
