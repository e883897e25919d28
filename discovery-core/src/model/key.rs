//! Key choice. A key is offered only if no two rows can share it.

use itertools::Itertools;

use super::{
    Column, Exposure, KeyFlaw, KeyOrigin, KeyPart, Protection, SqlType, TableDetails, UniqueKey,
};

/// Says which types may be part of a key. Each outlet has limits of its own.
pub type KeyTypes = fn(&SqlType) -> bool;

/// What guarantees that a key is unique. The primary key is preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum KeyKind {
    Primary,
    UniqueIndex,
}

impl From<&KeyOrigin> for KeyKind {
    fn from(origin: &KeyOrigin) -> Self {
        match origin {
            KeyOrigin::Primary => Self::Primary,
            KeyOrigin::Index(_) => Self::UniqueIndex,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub kind: KeyKind,
    /// Indexes into the table's columns, in key order.
    pub columns: Vec<usize>,
}

impl Key {
    pub(crate) fn choose(table: &TableDetails, fits: KeyTypes) -> Option<Self> {
        review_keys(table, fits).find_map(|(origin, verdict)| {
            Some(Self { kind: origin.into(), columns: verdict.ok()? })
        })
    }

    /// These columns as a key, if each can be part of one and together they cover a unique key.
    pub fn guaranteed(table: &TableDetails, columns: Vec<usize>, fits: KeyTypes) -> Option<Self> {
        if columns.iter().any(|&index| check_part(KeyPart::Column(index), table, fits).is_err()) {
            return None;
        }
        let is_covered = |key: &&UniqueKey| {
            usable_columns(key, table, fits)
                .is_ok_and(|unique| unique.iter().all(|column| columns.contains(column)))
        };
        let kind =
            table.unique_keys.iter().filter(is_covered).map(|key| (&key.origin).into()).min()?;
        Some(Self { kind, columns })
    }
}

/// Why a primary key or unique index is not the key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Objection<'t> {
    #[error("it is invalid, disabled or not enforced")]
    NotEnforced,
    #[error("it covers only some rows")]
    Partial,
    #[error("it has an expression, or a column that this login cannot see")]
    Opaque,
    #[error("one of its columns is excluded")]
    Excluded,
    #[error("this login cannot read its column {0}")]
    Unreadable(&'t str),
    #[error("its column {0} is masked")]
    Masked(&'t str),
    #[error("its column {0} is computed, perhaps from a masked column")]
    MaybeMasked(&'t str),
    #[error("its column {0} is encrypted")]
    Encrypted(&'t str),
    #[error("its column {0} can be null")]
    Nullable(&'t str),
    #[error("its column {0} is not an integer, string or boolean in JSON")]
    UnfitType(&'t str),
    #[error(
        "it could be the key, but another is preferred: the primary key, then unique indexes by name"
    )]
    Outranked,
}

impl Objection<'_> {
    /// A name for programs, which never changes.
    pub fn code(self) -> &'static str {
        match self {
            Self::NotEnforced => "not_enforced",
            Self::Partial => "partial",
            Self::Opaque => "expression",
            Self::Excluded => "excluded_column",
            Self::Unreadable(_) => "unreadable_column",
            Self::Masked(_) | Self::MaybeMasked(_) => "masked_column",
            Self::Encrypted(_) => "encrypted_column",
            Self::Nullable(_) => "nullable_column",
            Self::UnfitType(_) => "unfit_type",
            Self::Outranked => "outranked",
        }
    }
}

/// Judges the primary key, and then the unique indexes in order of name. The first that qualifies
/// is the key, and comes with the indexes of its columns.
pub fn review_keys(
    table: &TableDetails,
    fits: KeyTypes,
) -> impl Iterator<Item = (&KeyOrigin, Result<Vec<usize>, Objection<'_>>)> {
    let mut is_chosen = false;
    table.unique_keys.iter().sorted_by_key(|key| &key.origin).map(move |key| {
        let claim = |columns| {
            if std::mem::replace(&mut is_chosen, true) {
                Err(Objection::Outranked)
            } else {
                Ok(columns)
            }
        };
        (&key.origin, usable_columns(key, table, fits).and_then(claim))
    })
}

fn usable_columns<'t>(
    key: &UniqueKey,
    table: &'t TableDetails,
    fits: KeyTypes,
) -> Result<Vec<usize>, Objection<'t>> {
    match key.flaw {
        Some(KeyFlaw::NotEnforced) => Err(Objection::NotEnforced),
        Some(KeyFlaw::Partial) => Err(Objection::Partial),
        None if key.parts.is_empty() => Err(Objection::Opaque),
        None => {
            let parts = key.parts.iter().map(|&part| check_part(part, table, fits));
            parts.process_results(|indexes| indexes.unique().collect())
        }
    }
}

fn check_part(part: KeyPart, table: &TableDetails, fits: KeyTypes) -> Result<usize, Objection<'_>> {
    let KeyPart::Column(index) = part else { return Err(Objection::Opaque) };
    let Column { name, ty, nullable, exposure, .. } =
        table.columns.get(index).ok_or(Objection::Opaque)?;
    match exposure {
        Exposure::Excluded => Err(Objection::Excluded),
        Exposure::Unreadable | Exposure::Misnamed => Err(Objection::Unreadable(name)),
        Exposure::Protected(Protection::Masked | Protection::Unmasked) => {
            Err(Objection::Masked(name))
        }
        Exposure::Protected(Protection::MaybeMasked) => Err(Objection::MaybeMasked(name)),
        Exposure::Protected(Protection::Encrypted) => Err(Objection::Encrypted(name)),
        Exposure::Readable if *nullable => Err(Objection::Nullable(name)),
        Exposure::Readable if !fits(&ty.sql) => Err(Objection::UnfitType(name)),
        Exposure::Readable => Ok(index),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::model::ColumnType;

    const A: KeyPart = KeyPart::Column(0);
    const B: KeyPart = KeyPart::Column(1);
    const NULLABLE: KeyPart = KeyPart::Column(2);
    const JSON: KeyPart = KeyPart::Column(3);
    const UNREADABLE: KeyPart = KeyPart::Column(4);
    const EXCLUDED: KeyPart = KeyPart::Column(5);

    fn choose(unique_keys: Vec<UniqueKey>) -> Option<(KeyKind, Vec<usize>)> {
        let column = |value, nullable, exposure| Column {
            name: String::new(),
            ty: Arc::new(ColumnType::new("", "", value)),
            nullable,
            is_generated: false,
            exposure,
            comment: None,
        };
        let columns = vec![
            column(SqlType::signed(32), false, Exposure::Readable),
            column(SqlType::TEXT, false, Exposure::Readable),
            column(SqlType::signed(32), true, Exposure::Readable),
            column(SqlType::Json(None), false, Exposure::Readable),
            column(SqlType::signed(32), false, Exposure::Unreadable),
            column(SqlType::signed(32), false, Exposure::Excluded),
        ];
        let table = TableDetails { columns, unique_keys, ..TableDetails::default() };
        Key::choose(&table, SqlType::is_scalar).map(|key| (key.kind, key.columns))
    }

    fn primary(parts: &[KeyPart]) -> UniqueKey {
        UniqueKey { origin: KeyOrigin::Primary, parts: parts.to_vec(), flaw: None }
    }

    fn index(name: &str, parts: &[KeyPart]) -> UniqueKey {
        UniqueKey { origin: KeyOrigin::Index(name.into()), ..primary(parts) }
    }

    #[test]
    fn the_primary_key_wins_in_its_declared_order() {
        assert_eq!(
            choose(vec![index("a", &[A]), primary(&[B, A])]),
            Some((KeyKind::Primary, vec![1, 0]))
        );
    }

    #[test]
    fn indexes_are_tried_in_byte_order_of_their_names() {
        let keys = vec![index("a", &[A]), index("Z", &[B]), index("A", &[NULLABLE])];
        assert_eq!(choose(keys), Some((KeyKind::UniqueIndex, vec![1])));
    }

    #[test]
    fn a_repeated_column_counts_once() {
        assert_eq!(choose(vec![index("i", &[B, A, B])]), Some((KeyKind::UniqueIndex, vec![1, 0])));
    }

    #[test]
    fn one_unfit_part_spoils_the_whole_key() {
        for part in [NULLABLE, JSON, UNREADABLE, EXCLUDED, KeyPart::Opaque, KeyPart::Column(99)] {
            assert_eq!(choose(vec![primary(&[A, part])]), None, "{part:?}");
        }
    }

    #[test]
    fn flawed_and_empty_keys_are_passed_over() {
        let flawed = |flaw| UniqueKey { flaw: Some(flaw), ..primary(&[A]) };
        for key in [flawed(KeyFlaw::Partial), flawed(KeyFlaw::NotEnforced), primary(&[])] {
            assert_eq!(choose(vec![key, index("z", &[B])]), Some((KeyKind::UniqueIndex, vec![1])));
        }
    }
}
