//! What an outlet asks for.

use std::sync::Arc;

use discovery_core::{Failure, LogicalTable, Table, TableName};

use crate::CursorChoice;

pub struct Request<E> {
    /// The sink's own record of the request, such as an entry of a host's catalog.
    pub entry: E,
    pub subject: Subject,
    pub cursor: CursorChoice,
    /// The most rows to read of each table.
    pub limit: Option<u64>,
    pub resume: Resume,
}

impl<E> Request<E> {
    /// Asks for all rows, without a cursor.
    pub fn new(entry: E, subject: Subject) -> Self {
        Self { entry, subject, cursor: CursorChoice::None, limit: None, resume: Resume::Append }
    }
}

pub enum Subject {
    /// It is looked up when its turn comes.
    Named(TableName),
    /// Its details have just been fetched.
    Known(Box<Table>),
    /// Its members are read one after another. Any shortfall says which rows it is known to lack, and
    /// makes it fail after that.
    Logical { table: Arc<LogicalTable>, shortfall: Option<Failure> },
    /// It must not be read, and fails in its turn.
    Refused(TableName, Failure),
}

impl Subject {
    /// Leaves in its place what it takes to ask for the same rows again.
    #[must_use]
    pub fn take(&mut self) -> Self {
        let again = match self {
            Self::Named(_) | Self::Known(_) => Self::Named(self.name().clone()),
            Self::Logical { table, shortfall } => {
                Self::Logical { table: table.clone(), shortfall: shortfall.clone() }
            }
            Self::Refused(name, failure) => Self::Refused(name.clone(), failure.clone()),
        };
        std::mem::replace(self, again)
    }

    /// The names of the real tables, so members in place of their logical table.
    pub fn tables(&self) -> &[TableName] {
        match self {
            Self::Logical { table, .. } => &table.members,
            other => std::slice::from_ref(other.name()),
        }
    }

    pub fn name(&self) -> &TableName {
        match self {
            Self::Named(name) | Self::Refused(name, _) => name,
            Self::Known(table) => &table.name,
            Self::Logical { table, .. } => table.name(),
        }
    }
}

/// What the destination does with the rows of earlier runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resume {
    /// They stay at the destination. Each table goes on by itself, and may start again at any time.
    Append,
    /// Without a cursor, a finished read replaces the destination's table, together with the rows that
    /// earlier runs gave towards it. Those must not go stale, so a read that is bound to fail saves no
    /// position, and one that has to start again fails first.
    Replace,
}
