//! The facts that a comparison finds, before any verdict.

use discovery_core::structure::{Check, ForeignKey, Index};

use super::Equivalence;
use crate::description::{Column, Description};

pub struct Policy {
    /// Whether a change is breaking. `None` for one that is not worth reporting.
    pub judge: fn(Change<'_>) -> Option<bool>,
    /// What "breaking" means, for a report whose reader would not expect it.
    pub legend: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub enum Change<'a> {
    TableAdded,
    TableRemoved,
    /// On one side, the server may be hiding the table from the login, or else some of its columns.
    Visibility {
        is_lost: bool,
        is_whole: bool,
    },
    Within(Tables<'a>, TableChange<'a>),
}

/// Two versions of one table.
#[derive(Clone, Copy)]
pub struct Tables<'a> {
    pub old: &'a Description,
    pub new: &'a Description,
    pub equivalence: Equivalence<'a>,
}

/// A variant without values names what differs between the two [`Tables`].
#[derive(Clone, Copy)]
pub enum TableChange<'a> {
    Readability,
    /// Whether the login can see expressions and the actions of foreign keys.
    DefinitionAccess,
    Kind,
    RowSecurity,
    Key,
    Comment,
    ColumnAdded(&'a Column),
    ColumnRemoved(&'a Column),
    Column {
        old: &'a Column,
        new: &'a Column,
        change: ColumnChange<'a>,
    },
    ColumnOrder,
    Index(ConstraintChange<'a, Index>),
    ForeignKey(ConstraintChange<'a, ForeignKey>),
    Check(ConstraintChange<'a, Check>),
}

#[derive(Clone, Copy)]
pub enum ColumnChange<'a> {
    Type,
    LabelRemoved(&'a str),
    LabelAdded(&'a str),
    LabelOrder,
    DomainCheckRemoved(&'a str),
    DomainCheckAdded(&'a str),
    Nullability,
    Default,
    OnUpdate,
    Identity,
    Formula,
    Collation,
    Protection,
    Comment,
    Readability,
}

pub enum ConstraintChange<'a, C> {
    Added(&'a C),
    Removed(&'a C),
    Changed(&'a C, &'a C),
    Renamed(&'a C, &'a C),
}

impl<C> Copy for ConstraintChange<'_, C> {}

impl<C> Clone for ConstraintChange<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, C> ConstraintChange<'a, C> {
    /// The old one and the new one.
    pub fn sides(self) -> [Option<&'a C>; 2] {
        match self {
            Self::Added(new) => [None, Some(new)],
            Self::Removed(old) => [Some(old), None],
            Self::Changed(old, new) | Self::Renamed(old, new) => [Some(old), Some(new)],
        }
    }
}
