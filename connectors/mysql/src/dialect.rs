//! Which kind of server this is, decided once for a session.

use std::iter;

use anyhow::{Context, ensure};
use connector_common::advice;
use discovery_core::sql::unescape;

use crate::sql_dialect::QUOTING;

/// Each has its name in its version.
const LOOK_ALIKES: [(&str, &str); 3] =
    [("TiDB", "TiDB"), ("Vitess", "Vitess"), ("PlanetScale", "PlanetScale's Vitess")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// MySQL 8 and later, whose catalog is indexed tables.
    Dictionary {
        ignores_case: bool,
        has_checks: bool,
    },
    /// MySQL 5.7. Like MariaDB, it answers catalog queries by reading a file for each table.
    Mysql57,
    MariaDb,
}

impl Dialect {
    pub fn detect(version: &str, lower_case_table_names: u32) -> anyhow::Result<Self> {
        refuse_look_alike(version)?;
        if version.contains("MariaDB") {
            return Ok(Self::MariaDb);
        }
        let mut numbers = version.split(['.', '-']).map_while(|part| part.parse::<u32>().ok());
        let release = numbers.next().zip(numbers.next());
        let release = release
            .with_context(|| format!("the server's version, {version:?}, is not MySQL's"))?;
        ensure!(
            release >= (5, 7),
            "the server is version {version}, and only 5.7 and later are supported"
        );
        Ok(match release {
            (5, _) => Self::Mysql57,
            _ => Self::Dictionary {
                ignores_case: lower_case_table_names != 0,
                has_checks: release > (8, 0) || numbers.next().is_none_or(|patch| patch >= 16),
            },
        })
    }

    /// For a query of a table itself, which unlike one of the catalog waits for `LOCK TABLES`.
    pub fn impatient_select(self) -> &'static str {
        match self {
            Self::MariaDb => "SET STATEMENT lock_wait_timeout = 5 FOR SELECT",
            Self::Dictionary { .. } => "SELECT /*+ SET_VAR(lock_wait_timeout = 5) */",
            Self::Mysql57 => "SELECT",
        }
    }

    /// An expression from the catalog, as SQL. MySQL 8 escapes it once more, and takes its bytes for characters.
    pub fn expression(self, stored: &str) -> String {
        if !matches!(self, Self::Dictionary { .. }) {
            return QUOTING.without_parentheses(stored).into();
        }
        let mut chars = stored.chars();
        let next = || {
            chars.next().and_then(|c| if c == '\\' { chars.next().map(unescape) } else { Some(c) })
        };
        let text: String = iter::from_fn(next).collect();
        let bytes = text.chars().map(|c| u8::try_from(c).ok()).collect::<Option<_>>();
        let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or(text);
        QUOTING.without_parentheses(&text).into()
    }
}

pub(crate) fn refuse_look_alike(version: &str) -> anyhow::Result<()> {
    match LOOK_ALIKES.iter().find(|(sign, _)| version.contains(sign)) {
        Some((_, product)) => Err(advice::look_alike(product, "MySQL")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_tell_the_dialect() {
        let detect = |version| Dialect::detect(version, 1).ok();
        assert_eq!(detect("5.5.5-10.11.6-MariaDB-log"), Some(Dialect::MariaDb));
        assert_eq!(detect("5.7.44-log"), Some(Dialect::Mysql57));
        assert_eq!(
            detect("8.0.mysql_aurora.3.05.2"),
            Some(Dialect::Dictionary { ignores_case: true, has_checks: true })
        );
        assert_eq!([detect("5.6.51"), detect("")], [None, None]);
    }
}
