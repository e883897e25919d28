//! One transaction at the level `SNAPSHOT`. It keeps no lock from one statement to the next, and the
//! server refuses to read a table that has been altered or emptied since it began.

use anyhow::Context;
use discovery_core::backend::SettledTime;
use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::errors::where_allowed;
use crate::link::{Link, Row};

const IS_OFF: &str = "is in a database without snapshot isolation; run ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON";
const IS_IN_MEMORY: &str = "is in a database with memory-optimized tables, which refuse snapshot isolation; \
    read a database snapshot instead";

pub(super) enum Snapshot {
    /// With the oldest active rowversion from just before it. A later one would pass over rows that it does not show.
    Open {
        horizon: u64,
        began: String,
    },
    Impossible(&'static str),
}

impl Snapshot {
    pub async fn begin(link: &Link, last: Option<&Self>) -> anyhow::Result<Self> {
        let obstacle = match last {
            Some(Self::Impossible(obstacle)) => Some(*obstacle),
            Some(Self::Open { .. }) => None,
            None => obstacle(link).await?,
        };
        if let Some(obstacle) = obstacle {
            return Ok(Self::Impossible(obstacle));
        }
        let (horizon, [_, began]) = (oldest_active_rowversion(link).await?, clocks(link).await?);
        link.execute(
            "IF @@TRANCOUNT > 0 ROLLBACK; SET TRANSACTION ISOLATION LEVEL SNAPSHOT; BEGIN TRANSACTION",
        )
        .await?;
        Ok(Self::Open { horizon, began })
    }
}

async fn obstacle(link: &Link) -> anyhow::Result<Option<&'static str>> {
    let decode = |row: &Row| Ok((row.flag(0)?, row.flag(1)?));
    let found = where_allowed(
        link.rows(include_str!("../../sql/snapshot_support.sql"), &[], decode).await,
    )?;
    Ok(match found.unwrap_or_default()[..] {
        [(true, false)] => None,
        [(true, true)] => Some(IS_IN_MEMORY),
        _ => Some(IS_OFF),
    })
}

/// Any error ends the transaction.
pub(super) async fn check_open(link: &Link) -> anyhow::Result<()> {
    let is_open = link.rows("SELECT CAST(@@TRANCOUNT AS int)", &[], |row| row.flag(0)).await?;
    anyhow::ensure!(is_open == [true], "the server has ended the transaction");
    Ok(())
}

/// `@@DBTS` would pass over the rows of transactions that are still open.
pub(super) async fn oldest_active_rowversion(link: &Link) -> anyhow::Result<u64> {
    let decode = |row: &Row| Ok(u64::from_be_bytes(row.get::<&[u8]>(0)?.try_into()?));
    let mut values = link.rows("SELECT MIN_ACTIVE_ROWVERSION()", &[], decode).await?;
    values.pop().context("the server did not give its oldest active rowversion")
}

/// `zone` is the configured one.
pub(super) async fn settled_time(link: &Link, zone: &TimeZone) -> anyhow::Result<SettledTime> {
    let [utc, local] = clocks(link).await?;
    let (utc, local): (DateTime, DateTime) = (utc.parse()?, local.parse()?);
    let decode = |row: &Row| Ok(row.optional::<i32>(0)?.unwrap_or(0));
    let ages = where_allowed(
        link.rows(include_str!("../../sql/oldest_transaction.sql"), &[], decode).await,
    )?;
    let age = SignedDuration::from_secs(ages.into_iter().flatten().max().unwrap_or(0).into());
    let instant = TimeZone::UTC.to_timestamp(utc.checked_sub(age)?)?;
    Ok(SettledTime::new(instant, local.checked_sub(age)?).or_earlier_in(zone))
}

/// UTC and the server's own time, in ISO 8601.
async fn clocks(link: &Link) -> anyhow::Result<[String; 2]> {
    let sql = "SELECT CONVERT(nvarchar(30), SYSUTCDATETIME(), 126), CONVERT(nvarchar(30), SYSDATETIME(), 126)";
    let decode = |row: &Row| Ok([row.get::<&str>(0)?.into(), row.get::<&str>(1)?.into()]);
    link.rows(sql, &[], decode).await?.pop().context("the server did not give the time")
}
