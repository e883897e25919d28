//! Key choice. A key is offered only if no two rows can share it.

use itertools::Itertools;

use crate::{Column, Exposure, KeyFlaw, KeyOrigin, KeyPart, TableDetails, UniqueKey};

/// What guarantees that a binding's key is unique.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    Primary,
    UniqueIndex,
    /// Nothing in the table does, so documents are keyed by their position in the source.
    Position,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    pub kind: KeyKind,
    /// Positions in the table's columns, in key order. Empty for a position key.
    pub columns: Vec<usize>,
}

impl Key {
    pub fn choose(table: &TableDetails) -> Self {
        match review_keys(table).find_map(|(origin, verdict)| Some((origin, verdict.ok()?))) {
            Some((KeyOrigin::Primary, columns)) => Self { kind: KeyKind::Primary, columns },
            Some((KeyOrigin::Index(_), columns)) => Self { kind: KeyKind::UniqueIndex, columns },
            None => Self { kind: KeyKind::Position, columns: Vec::new() },
        }
    }

    /// These columns as a key, if they are fit for one and include all of a usable unique key's.
    pub fn guaranteed(table: &TableDetails, columns: Vec<usize>) -> Option<Self> {
        let parts = columns.iter().copied().map(KeyPart::Column).collect();
        usable_columns(
            &UniqueKey { origin: KeyOrigin::Primary, parts, flaw: None },
            &table.columns,
        )
        .ok()?;
        let is_covered = |key: &&UniqueKey| {
            usable_columns(key, &table.columns)
                .is_ok_and(|unique| unique.iter().all(|column| columns.contains(column)))
        };
        let kind = match table.unique_keys.iter().filter(is_covered).map(|key| &key.origin).min()? {
            KeyOrigin::Primary => KeyKind::Primary,
            KeyOrigin::Index(_) => KeyKind::UniqueIndex,
        };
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
    #[error("its column {0} can be null")]
    Nullable(&'t str),
    #[error("its column {0} is not an integer, string or boolean in JSON")]
    UnfitType(&'t str),
    #[error("it would do, but the key comes before it")]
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
            Self::Nullable(_) => "nullable_column",
            Self::UnfitType(_) => "unfit_type",
            Self::Outranked => "outranked",
        }
    }
}

/// Judges the primary key, and then the unique indexes by name. The first that qualifies is the
/// key, and gets the positions of its columns.
pub fn review_keys(
    table: &TableDetails,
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
        (&key.origin, usable_columns(key, &table.columns).and_then(claim))
    })
}

fn usable_columns<'t>(key: &UniqueKey, columns: &'t [Column]) -> Result<Vec<usize>, Objection<'t>> {
    let usable = |part: &KeyPart| {
        let KeyPart::Column(position) = *part else { return Err(Objection::Opaque) };
        let column = columns.get(position).ok_or(Objection::Opaque)?;
        match column.exposure {
            Exposure::Excluded => Err(Objection::Excluded),
            Exposure::Unreadable => Err(Objection::Unreadable(&column.name)),
            Exposure::Readable if column.nullable => Err(Objection::Nullable(&column.name)),
            Exposure::Readable if !column.ty.value.can_be_key() => {
                Err(Objection::UnfitType(&column.name))
            }
            Exposure::Readable => Ok(position),
        }
    };
    match key.flaw {
        Some(KeyFlaw::NotEnforced) => Err(Objection::NotEnforced),
        Some(KeyFlaw::Partial) => Err(Objection::Partial),
        None if key.parts.is_empty() => Err(Objection::Opaque),
        None => {
            key.parts.iter().map(usable).process_results(|positions| positions.unique().collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{ColumnType, ValueType};

    const A: KeyPart = KeyPart::Column(0);
    const B: KeyPart = KeyPart::Column(1);
    const NULLABLE: KeyPart = KeyPart::Column(2);
    const JSON: KeyPart = KeyPart::Column(3);
    const UNREADABLE: KeyPart = KeyPart::Column(4);
    const EXCLUDED: KeyPart = KeyPart::Column(5);

    fn choose(unique_keys: Vec<UniqueKey>) -> (KeyKind, Vec<usize>) {
        let column = |value, nullable, exposure| Column {
            name: String::new(),
            ty: Arc::new(ColumnType { spelling: String::new(), base: String::new(), value }),
            nullable,
            exposure,
            comment: None,
        };
        let columns = vec![
            column(ValueType::Integer, false, Exposure::Readable),
            column(ValueType::TEXT, false, Exposure::Readable),
            column(ValueType::Integer, true, Exposure::Readable),
            column(ValueType::UNTYPED, false, Exposure::Readable),
            column(ValueType::Integer, false, Exposure::Unreadable),
            column(ValueType::Integer, false, Exposure::Excluded),
        ];
        let key = Key::choose(&TableDetails { columns, unique_keys, ..TableDetails::default() });
        (key.kind, key.columns)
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
            (KeyKind::Primary, vec![1, 0])
        );
    }

    #[test]
    fn indexes_are_tried_in_byte_order_of_their_names() {
        let keys = vec![index("a", &[A]), index("Z", &[B]), index("A", &[NULLABLE])];
        assert_eq!(choose(keys), (KeyKind::UniqueIndex, vec![1]));
    }

    #[test]
    fn a_repeated_column_counts_once() {
        assert_eq!(choose(vec![index("i", &[B, A, B])]), (KeyKind::UniqueIndex, vec![1, 0]));
    }

    #[test]
    fn one_unfit_part_spoils_the_whole_key() {
        for part in [NULLABLE, JSON, UNREADABLE, EXCLUDED, KeyPart::Opaque, KeyPart::Column(99)] {
            assert_eq!(choose(vec![primary(&[A, part])]), (KeyKind::Position, vec![]), "{part:?}");
        }
    }

    #[test]
    fn flawed_and_empty_keys_are_passed_over() {
        let flawed = |flaw| UniqueKey { flaw: Some(flaw), ..primary(&[A]) };
        for key in [flawed(KeyFlaw::Partial), flawed(KeyFlaw::NotEnforced), primary(&[])] {
            assert_eq!(choose(vec![key, index("z", &[B])]), (KeyKind::UniqueIndex, vec![1]));
        }
    }
}
