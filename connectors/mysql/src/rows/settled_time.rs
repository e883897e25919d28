//! The server's time, less the age of its oldest transaction.

use anyhow::Context;
use discovery_core::FailureKind;
use discovery_core::backend::SettledTime;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use mysql_async::Conn;

use super::exchange::ask;

/// `zone` is the configured one. Only a login with `PROCESS` sees transactions.
pub(super) async fn fetch(
    connection: &mut Conn,
    zone: Option<&TimeZone>,
) -> anyhow::Result<SettledTime> {
    // A time is set by the statement that writes it, so a transaction that has written nothing does not count.
    const AGE: &str = "SELECT COALESCE(MAX(TIMESTAMPDIFF(SECOND, trx_started, NOW())) + 2, 0) \
        FROM information_schema.innodb_trx WHERE trx_rows_modified > 0 OR trx_state = 'LOCK WAIT'";
    let clocks =
        ask(connection, &["SET time_zone = DEFAULT", "SELECT UTC_TIMESTAMP(6), NOW(6)"]).await?;
    let clocks = clocks[1].first().context("the server did not give the time")?;
    let age = match ask(connection, &["SET time_zone = 'SYSTEM'", AGE]).await {
        Ok(answers) => answers[1].iter().find_map(|row| row.number(0).ok()).unwrap_or(0),
        Err(error) if FailureKind::of(&error) == FailureKind::Refused => 0,
        Err(error) => return Err(error),
    };
    let age = SignedDuration::from_secs(age.into());
    let instant: Timestamp = format!("{}Z", clocks.text(0)).parse()?;
    let local: DateTime = clocks.text(1).parse()?;
    let time = SettledTime::new(instant.checked_sub(age)?, local.checked_sub(age)?);
    Ok(zone.map_or(time, |zone| time.or_earlier_in(zone)))
}
