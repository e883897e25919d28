//! Which database this is, and which line of its history.

use discovery_core::DatabaseId;

use crate::errors::where_allowed;
use crate::link::{Link, Row};

pub(crate) async fn name(link: &Link) -> anyhow::Result<String> {
    let names = link.rows("SELECT DB_NAME()", &[], |row| Ok(row.get::<&str>(0)?.to_owned()));
    Ok(names.await?.concat())
}

/// Replicas and restored copies are of their origin's family.
pub(crate) async fn of_database(link: &Link) -> anyhow::Result<DatabaseId> {
    Ok(DatabaseId::new(Some(name(link).await?), recovery_status(link, "family_guid").await?))
}

/// A restore keeps each table's id, and takes the count of writes back. It also starts a new fork.
pub(crate) async fn fork(link: &Link) -> anyhow::Result<String> {
    Ok(recovery_status(link, "recovery_fork_guid").await?.unwrap_or_default())
}

/// `None` where the view is absent, or hides the database from this login.
async fn recovery_status(link: &Link, column: &str) -> anyhow::Result<Option<String>> {
    let sql = format!(
        "SELECT CAST({column} AS nvarchar(36)) FROM sys.database_recovery_status WHERE database_id = DB_ID()"
    );
    let decode = |row: &Row| Ok(row.optional::<&str>(0)?.map(String::from));
    Ok(where_allowed(link.rows(&sql, &[], decode).await)?.into_iter().flatten().flatten().next())
}
