//! The time zone that `datetime` values are in, and the server's name for it.
//!
//! Stored values need no zone on the server, so they are read in UTC. But a view or a virtual column
//! can compute a local time, as with `FROM_UNIXTIME`, and the server does that in the session's zone.

use discovery_core::backend::parse_zone;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use mysql_async::Conn;
use mysql_async::prelude::Queryable;

use crate::row::Row;
use crate::targeting::text_literal;

pub(super) const UTC: &str = "+00:00";

pub(super) struct Zones {
    /// The zone that `datetime` values are in, if it is known.
    pub of_values: Option<TimeZone>,
    /// What the session is set to for computed values.
    pub for_computing: String,
    /// Whether that is only today's offset, because the server does not know the zone.
    pub is_approximate: bool,
}

impl Zones {
    pub async fn ask(
        connection: &mut Conn,
        configured: Option<TimeZone>,
    ) -> mysql_async::Result<Self> {
        let Some(zone) = configured else {
            let global = first_text(connection, include_str!("../../sql/time_zone.sql")).await?;
            let global = global.unwrap_or_default();
            let of_values = parse_zone(&global).ok();
            return Ok(Self { of_values, for_computing: global, is_approximate: false });
        };
        let now = Timestamp::now();
        let offset = now.to_zoned_datetime(zone.clone()).strftime("%:z").to_string();
        let agrees = |moment: Timestamp| {
            let text = |zone| moment.to_zoned_datetime(zone).strftime("%F %T").to_string();
            let (utc, local) = (text(TimeZone::UTC), text(zone.clone()));
            format!("CONVERT_TZ('{utc}', '{UTC}', name) = '{local}'")
        };
        let months = (0..12).map(|month| agrees(now + (month * 30 * 24).hours()));
        let sql = include_str!("../../sql/same_zone.sql")
            .replace(
                "{name}",
                &text_literal(zone.iana_name().filter(|&it| it != "UTC").unwrap_or(&offset)),
            )
            .replace("{offset}", &text_literal(&offset))
            .replace("{agrees}", &months.collect::<Vec<_>>().join(" AND "));
        let known = first_text(connection, &sql).await?;
        Ok(Self {
            of_values: Some(zone),
            is_approximate: known.is_none(),
            for_computing: known.unwrap_or(offset),
        })
    }
}

async fn first_text(connection: &mut Conn, sql: &str) -> mysql_async::Result<Option<String>> {
    Ok(connection.query_first(sql).await?.map(|row| Row(row).text(0).into()))
}
