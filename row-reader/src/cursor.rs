//! The column that tells which of a table's rows are new or changed.

use std::time::Duration;

use anyhow::ensure;
use discovery_core::backend::CursorSettings;
use discovery_core::{Column, Exposure, FailureKind, SqlType, Table};
use jiff::civil::{Date, DateTime};

use crate::Resume;
use crate::bookmark::name_and_type;

/// Which cursor a request wants.
#[derive(Clone)]
pub enum CursorChoice {
    None,
    /// The first of the configuration's cursors that the table has, if it has any.
    Configured,
    /// The first of them, which it must have.
    Required,
    Named(String),
}

impl CursorChoice {
    pub fn resolve<'t>(
        &self,
        table: &'t Table,
        configured: &CursorSettings,
        resume: Resume,
    ) -> anyhow::Result<Option<Cursor<'t>>> {
        let mut names = match self {
            Self::None => return Ok(None),
            Self::Configured | Self::Required => configured.columns.clone(),
            Self::Named(name) => vec![name.clone()],
        };
        // A host that sees neither a key nor a cursor replaces the table with each run's rows.
        let has_key = || table.key_among(SqlType::is_scalar).is_some();
        if matches!(self, Self::Configured) && resume == Resume::Replace && !has_key() {
            names.retain(|name| Some(&**name) != table.details.hidden_cursor);
        }
        let (name, invalid) = (&table.name, FailureKind::Configuration);
        match (Cursor::first_of(table, &names).map_err(|it| invalid.because(it))?, self) {
            (None, Self::Named(cursor)) => Err(invalid.with_fix(
                format!("{name} has no column {cursor:?} to use as its cursor"),
                "choose another, and check that no filter excludes it",
            )),
            (None, Self::Required) => Err(invalid.with_fix(
                format!("{name} is to be read incrementally, but has no cursor"),
                "choose one for the stream, or name one of its columns in advanced.cursors",
            )),
            (cursor, _) => Ok(cursor),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Cursor<'t> {
    Column(&'t Column),
    /// One that the server keeps for every row, such as `xmin`.
    Hidden(&'static str),
}

impl<'t> Cursor<'t> {
    /// The first of the named columns that the table has. A filter's exclusion hides a column here too.
    fn first_of(table: &'t Table, names: &[String]) -> anyhow::Result<Option<Self>> {
        let find = |name: &String| {
            let column = table.columns().find(|(_, column)| column.name == *name);
            let hidden = table.details.hidden_cursor.filter(|hidden| hidden == name);
            column.map(|(_, column)| Self::Column(column)).or(hidden.map(Self::Hidden))
        };
        let cursor = names.iter().find_map(find);
        let stored = cursor.map(|it| it.within(table.as_stored()));
        if let Some(Self::Column(Column { name, ty, exposure, .. })) = stored {
            let table = &table.name;
            ensure!(
                ty.sql.is_scalar(),
                "the column {name:?} of {table} cannot be a cursor, because rows cannot be paged by \
                 the type {}; name another column first, or exclude the table",
                ty.spelling
            );
            ensure!(
                *exposure == Exposure::Readable,
                "the column {name:?} of {table} cannot be a cursor, because it is unreadable, masked \
                 or encrypted; name another column first, or exclude the table"
            );
        }
        Ok(cursor)
    }

    /// The same cursor in another version of its table.
    pub(crate) fn within(self, table: &'t Table) -> Self {
        let Self::Column(Column { name, .. }) = self else { return self };
        table.details.columns.iter().find(|it| it.name == *name).map_or(self, Self::Column)
    }

    pub fn name(self) -> &'t str {
        match self {
            Self::Column(column) => &column.name,
            Self::Hidden(name) => name,
        }
    }

    pub(crate) fn name_and_type(self) -> [String; 2] {
        match self {
            Self::Column(column) => name_and_type(column),
            Self::Hidden(name) => [name.into(), String::new()],
        }
    }
}

/// Moves a position back in time. Every engine starts one with the date and time as ISO 8601 has
/// them, so the fraction and the offset can stay as they are.
///
/// `None` for what is no real time, such as infinity or the first day that a type can hold.
pub(crate) fn earlier(position: &str, lookback: Duration) -> Option<String> {
    const DAY: usize = "2000-01-01".len();
    const SECOND: usize = "2000-01-01 00:00:00".len();
    let (head, tail) = position.split_at_checked(position.len().min(SECOND))?;
    let moment: DateTime = head.parse().ok().filter(|_| !position.ends_with("BC"))?;
    let whole_seconds =
        Duration::from_secs(lookback.as_secs() + u64::from(lookback.subsec_nanos() > 0));
    let floor = DateTime::from(Date::constant(1900, 1, 1)).min(moment);
    let moment = moment.checked_sub(whole_seconds).map_or(floor, |moment| moment.max(floor));
    Some(match head.get(DAY..=DAY) {
        None => moment.date().to_string(),
        Some(separator) => format!("{}{separator}{}{tail}", moment.date(), moment.time()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_goes_back_in_each_engines_spelling() {
        for (position, expected) in [
            ("2024-03-01 00:04:59.25+05:30", Some("2024-02-29 23:59:59.25+05:30")),
            ("2024-03-01T10:00:00", Some("2024-03-01T09:55:00")),
            ("2024-03-01", Some("2024-02-29")),
            ("1753-01-01T00:00:00", Some("1753-01-01T00:00:00")),
            ("0000-00-00 00:00:00", None),
            ("0044-03-15 00:00:00+00 BC", None),
            ("-infinity", None),
        ] {
            assert_eq!(earlier(position, Duration::from_mins(5)).as_deref(), expected);
        }
    }
}
