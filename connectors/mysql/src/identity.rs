//! Which server this is, as far as a login without privileges can tell.

use discovery_core::DatabaseId;

use crate::dialect::Dialect;
use crate::errors::QueryError;
use crate::pool::Pool;

/// Each gives whether the server may be a replica, and then its own identifiers.
const MYSQL: &str =
    "SELECT @@read_only OR @@innodb_read_only, @@server_uuid, @@global.gtid_executed";
const MARIADB: &str = "SELECT @@read_only NOT IN ('0', 'OFF') OR @@gtid_slave_pos <> '', CONCAT(@@hostname, ' ', @@datadir)";

/// Without GTIDs nothing ties a replica to its primary, so a replica has no marks at all.
pub(crate) async fn of_server(pool: &Pool) -> anyhow::Result<DatabaseId> {
    let is_mariadb = pool.dialect == Dialect::MariaDb;
    let sql = if is_mariadb { MARIADB } else { MYSQL };
    let row = match pool.run(vec![sql.into()], Vec::new()).await {
        Ok(mut rows) => rows.pop(),
        // A proxy need not know these variables.
        Err(QueryError::Refused(_)) => None,
        Err(QueryError::Fatal(error)) => return Err(error),
    };
    let Some(row) = row.filter(|row| !row.flag(0)) else { return Ok(DatabaseId::default()) };
    let transactions = row.text(2);
    let origins = transactions.split(',').filter_map(|set| set.trim().split_once(':'));
    let mut marks = vec![row.text(1).into_owned()];
    marks.extend(origins.map(|(server, _)| server.to_owned()));
    // MariaDB stores no identifier, and a container gets another host name each time it is made.
    marks.extend(is_mariadb.then(|| pool.dialer.server.address.to_string()));
    Ok(DatabaseId::new(None, marks))
}
