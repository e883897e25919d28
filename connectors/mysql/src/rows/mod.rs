//! Reads rows in the text protocol.

mod conditions;
mod ddl_counts;
mod decode;
mod dictionary;
mod engines;
mod exchange;
mod expressions;
mod large;
mod lookup;
mod new_columns;
mod probes;
mod query;
mod receiver;
mod relation;
mod settled_time;
mod slicing;
mod snapshot;
mod table_ids;
mod text_order;
mod transaction;
mod twins;
mod view_digests;
mod zones;

use anyhow::anyhow;
use async_trait::async_trait;
use discovery_core::TableName;
use discovery_core::backend::{Connection, PageTransaction, Reader, SettledTime};
use jiff::tz::TimeZone;
use mysql_async::prelude::Queryable;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

use self::lookup::Lookup;
use self::snapshot::Snapshot;
use self::transaction::{Link, MysqlPageTransaction, Settings};
use self::zones::{UTC, Zones};
use crate::connect::Dialer;
use crate::errors;

pub(crate) struct MysqlReader {
    /// `None` once it is closed.
    link: Mutex<Option<Link>>,
    connection_id: u32,
    settings: Settings,
}

impl MysqlReader {
    pub async fn open(
        dialer: Dialer,
        zone: Option<TimeZone>,
        expects_views: bool,
    ) -> anyhow::Result<Self> {
        let (mut connection, dialect) = dialer.connect().await?;
        let sql = include_str!("../../sql/row_session.sql");
        let prepare = async {
            connection.query_drop(sql).await.map_err(errors::of_rows)?;
            let zones = Zones::ask(&mut connection, zone).await.map_err(errors::of_rows)?;
            Ok((
                Lookup::new(&mut connection, dialect, zones.for_computing == UTC, expects_views)
                    .await?,
                zones,
            ))
        };
        let (lookup, zones) = dialer.server.in_time(prepare).await?;
        Ok(Self {
            connection_id: connection.id(),
            link: Some(Link::new(connection)).into(),
            settings: Settings { lookup, zones, watchdog: dialer.server.watchdog(), dialer },
        })
    }

    async fn link(&self) -> anyhow::Result<MappedMutexGuard<'_, Link>> {
        MutexGuard::try_map(self.link.lock().await, Option::as_mut)
            .map_err(|_| anyhow!("the connection is closed"))
    }
}

#[async_trait]
impl Reader for MysqlReader {
    async fn begin_snapshot(&self, _: Option<&str>) -> anyhow::Result<()> {
        let Link { connection, snapshot, .. } = &mut *self.link().await?;
        let begin = Snapshot::begin(connection, self.settings.lookup, snapshot.take());
        *snapshot = Some(self.settings.watchdog.guard(begin).await??);
        Ok(())
    }

    async fn abandon_page(&self) -> anyhow::Result<()> {
        let Link { connection, .. } = &mut *self.link().await?;
        let roll_back = async {
            // The driver first takes what is left of the page, and reports any error that is in there.
            if connection.query_drop(snapshot::END_OF_PAGE).await.is_err() {
                connection.query_drop(snapshot::END_OF_PAGE).await?;
            }
            Ok(())
        };
        self.settings.watchdog.guard(roll_back).await?
    }

    async fn settled_time(&self) -> anyhow::Result<SettledTime> {
        let Settings { watchdog, zones, .. } = &self.settings;
        let Link { connection, .. } = &mut *self.link().await?;
        watchdog.guard(settled_time::fetch(connection, zones.of_values.as_ref())).await?
    }

    async fn begin_page(
        &self,
        tables: &[&TableName],
    ) -> anyhow::Result<Box<dyn PageTransaction + '_>> {
        let begin = MysqlPageTransaction::begin(&self.settings, self.link().await?, tables);
        Ok(Box::new(self.settings.watchdog.guard(begin).await??))
    }
}

#[async_trait]
impl Connection for MysqlReader {
    async fn cancel(&self) -> anyhow::Result<()> {
        self.settings.dialer.interrupt(&[self.connection_id]).await
    }

    async fn close(&self) {
        let Some(Link { connection, snapshot, .. }) = self.link.lock().await.take() else { return };
        for connection in
            snapshot.and_then(|it| it.dictionary.outside).into_iter().chain([connection])
        {
            let _ = connection.disconnect().await;
        }
    }
}
