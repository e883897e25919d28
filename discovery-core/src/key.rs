//! Key choice. A key is offered only if no two rows can share it.

use itertools::Itertools;

use crate::{Column, Exposure, KeyOrigin, KeyPart, TableDetails, UniqueKey};

/// What guarantees that a binding's key is unique.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    Primary,
    UniqueIndex,
    /// Nothing in the table does, so documents are keyed by their position in the source.
    Position,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Key {
    pub kind: KeyKind,
    /// Positions in the table's columns, in key order. Empty for a position key.
    pub columns: Vec<usize>,
}

impl Key {
    /// Picks the primary key, else the first unique index by name, among those that qualify.
    pub fn choose(table: &TableDetails) -> Self {
        let best = table
            .unique_keys
            .iter()
            .filter_map(|key| Some((&key.origin, usable_columns(key, &table.columns)?)))
            .min();
        match best {
            Some((KeyOrigin::Primary, columns)) => Self { kind: KeyKind::Primary, columns },
            Some((KeyOrigin::Index(_), columns)) => Self { kind: KeyKind::UniqueIndex, columns },
            None => Self { kind: KeyKind::Position, columns: Vec::new() },
        }
    }
}

fn usable_columns(key: &UniqueKey, columns: &[Column]) -> Option<Vec<usize>> {
    if key.flaw.is_some() || key.parts.is_empty() {
        return None;
    }
    let usable = |part: &KeyPart| {
        let KeyPart::Column(position) = *part else { return None };
        let column = columns.get(position)?;
        (!column.nullable && column.exposure == Exposure::Readable && column.ty.value.can_be_key())
            .then_some(position)
    };
    key.parts.iter().map(usable).unique().collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{ColumnType, KeyFlaw, ValueType};

    const A: KeyPart = KeyPart::Column(0);
    const B: KeyPart = KeyPart::Column(1);
    const NULLABLE: KeyPart = KeyPart::Column(2);
    const JSON: KeyPart = KeyPart::Column(3);
    const UNREADABLE: KeyPart = KeyPart::Column(4);
    const EXCLUDED: KeyPart = KeyPart::Column(5);

    fn choose(unique_keys: Vec<UniqueKey>) -> (KeyKind, Vec<usize>) {
        let column = |value, nullable, exposure| Column {
            name: String::new(),
            ty: Arc::new(ColumnType { spelling: String::new(), value }),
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
