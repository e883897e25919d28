//! The differences between two tables' columns.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use discovery_core::structure::{ColumnTraits, Identity, mentions};
use discovery_core::{Capacity, TableName};
use itertools::{EitherOrBoth, Itertools};
use serde::Serialize;

use super::likeness::{Likeness, from_to};
use super::old_writers::OldWriters;
use super::pairing::Pairing;
use crate::description::{Column, Description};
use crate::diff::{ChangeKind, Difference};

pub(super) fn compare(
    old: &Description,
    new: &Description,
    likeness: Likeness<'_>,
) -> Vec<Difference> {
    let (table, writers) = (&new.name, OldWriters { old, new, grammar: likeness.new });
    let mut unmatched: HashMap<_, _> =
        old.columns.iter().enumerate().map(|(at, it)| (&it.name, (at, it))).collect();
    let (mut found, mut old_positions) = (Vec::new(), Vec::new());
    for column in &new.columns {
        let Some((position, before)) = unmatched.remove(&column.name) else {
            let note = if column.is_required() { ", and required" } else { "" };
            let added = Difference::new(
                table,
                ChangeKind::ColumnAdded,
                format!("added, as {}{note}", column.source_type),
            );
            let added = added.between((), &column.source_type).breaking_if(
                column.is_required()
                    || is_new_demand(column, old)
                    || !writers.pass_domain(column)
                    || !writers.can_fill(column),
            );
            found.push(added.in_column(&column.name));
            continue;
        };
        old_positions.push(position);
        found.extend(Pair { table, old: before, new: column, likeness, writers }.differences());
    }
    for column in old.columns.iter().filter(|it| unmatched.contains_key(&it.name)) {
        let removed = Difference::new(table, ChangeKind::ColumnRemoved, "removed");
        found.push(
            removed.between(&column.source_type, ()).breaking_if(true).in_column(&column.name),
        );
    }
    if !old_positions.is_sorted() {
        let [old, new] = [old, new].map(|it| it.columns.iter().map(|it| &it.name).collect_vec());
        let reordered =
            Difference::new(table, ChangeKind::ColumnsReordered, "columns are in another order");
        found.push(reordered.between(old, new));
    }
    found
}

/// Whether it is a generated column that refuses null, and is made of a column that does not.
fn is_new_demand(added: &Column, old: &Description) -> bool {
    added.traits.generated.as_ref().filter(|_| added.refuses_null()).is_some_and(|formula| {
        let nullable = old.columns.iter().filter(|it| it.nullable).map(|it| it.name.clone());
        mentions(formula, &nullable.collect_vec())
    })
}

struct Pair<'a> {
    table: &'a TableName,
    old: &'a Column,
    new: &'a Column,
    likeness: Likeness<'a>,
    writers: OldWriters<'a>,
}

impl Pair<'_> {
    fn differences(&self) -> Vec<Difference> {
        let (old, new) = (self.old, self.new);
        let mut found = Vec::from_iter(self.retyping());
        found.extend(self.labels());
        found.extend(self.domain_checks());
        if old.nullable != new.nullable {
            let sentence = if new.nullable { "is now nullable" } else { "is no longer nullable" };
            let changed = self.of(ChangeKind::NullabilityChanged, sentence);
            found.push(changed.between(old.nullable, new.nullable).breaking_if(!new.nullable));
        }
        found.extend(self.filling());
        found.extend(self.collation());
        if old.protection != new.protection {
            let changed =
                self.of(ChangeKind::ProtectionChanged, "is masked or encrypted in another way");
            found.push(changed.between(old.protection, new.protection));
        }
        if old.comment != new.comment {
            let changed = self.of(ChangeKind::CommentChanged, "has another comment");
            found.push(changed.between(&old.comment, &new.comment));
        }
        if old.unreadable != new.unreadable {
            let access = Difference::of_access(
                self.table,
                new.unreadable,
                &format!("read column {}", new.name),
            );
            found.push(Difference { column: Some(new.name.clone()), ..access });
        }
        found
    }

    fn of(&self, kind: ChangeKind, sentence: impl Into<String>) -> Difference {
        Difference::new(self.table, kind, sentence).in_column(&self.new.name)
    }

    fn retyping(&self) -> Option<Difference> {
        if self.likeness.of_types(self.old, self.new) {
            return None;
        }
        let [from, to] = [self.old, self.new].map(|column| match &column.traits.base_type {
            Some(base) => format!("{} ({base})", column.source_type),
            None => column.source_type.clone(),
        });
        let retyped = self.of(ChangeKind::ColumnRetyped, format!("retyped{}", from_to(&from, &to)));
        Some(retyped.between(from, to).breaking_if(!self.is_widened()))
    }

    fn is_widened(&self) -> bool {
        let (old, new) = (self.old.underlying_type(), self.new.underlying_type());
        let capacity = (self.likeness.new.capacity)(new);
        match &self.old.traits.labels {
            _ if self.likeness.of_expressions(old, new) => true,
            Some(labels) => {
                let lengths = labels.iter().map(|label| label.chars().count() as u64);
                let longest = if self.old.traits.is_set {
                    lengths.map(|length| length + 1).sum()
                } else {
                    lengths.max().unwrap_or(0)
                };
                !old.ends_with("[]") && capacity.holds(&Capacity::text(longest, false))
            }
            None => capacity.holds(&(self.likeness.old.capacity)(old)),
        }
    }

    fn labels(&self) -> Vec<Difference> {
        let (Some(old), Some(new)) = (&self.old.traits.labels, &self.new.traits.labels) else {
            return Vec::new();
        };
        let [in_old, in_new] = [old, new].map(|labels| labels.iter().collect::<HashSet<_>>());
        let (old_order, removed): (Vec<_>, Vec<_>) = old.iter().partition(|it| in_new.contains(it));
        let (new_order, added): (Vec<_>, Vec<_>) = new.iter().partition(|it| in_old.contains(it));
        let removed = removed.into_iter().map(|label| {
            self.of(ChangeKind::LabelRemoved, format!("lost the label '{label}'"))
                .between(label, ())
                .breaking_if(true)
        });
        let added = added.into_iter().map(|label| {
            self.of(ChangeKind::LabelAdded, format!("gained the label '{label}'"))
                .between((), label)
        });
        let reordered = (old_order != new_order).then(|| {
            self.of(ChangeKind::LabelsReordered, "has its labels in another order")
                .between(old, new)
        });
        removed.chain(added).chain(reordered).collect()
    }

    fn domain_checks(&self) -> impl Iterator<Item = Difference> {
        let likeness = self.likeness;
        let mut checks =
            Pairing::new(&self.old.traits.domain_checks, &self.new.traits.domain_checks);
        checks.pair(
            |old| vec![likeness.outline(old, likeness.old)],
            |new| likeness.outline(new, likeness.new),
            |old, new| likeness.of_expressions(old, new),
        );
        checks.finish().filter_map(|pair| match pair {
            EitherOrBoth::Both(..) => None,
            EitherOrBoth::Left(check) => {
                let sentence = format!("lost its domain's check ({check})");
                Some(self.of(ChangeKind::CheckRemoved, sentence).between(check, ()))
            }
            EitherOrBoth::Right(check) => {
                let sentence = format!("has a new check from its domain ({check})");
                Some(self.of(ChangeKind::CheckAdded, sentence).between((), check).breaking_if(true))
            }
        })
    }

    /// The ways in which the server gives the column a value.
    fn filling(&self) -> impl Iterator<Item = Difference> {
        let (old, new) = (&self.old.traits, &self.new.traits);
        let is_alike = |old: &Option<String>, new: &Option<String>| {
            self.likeness.of_optional(old.as_ref(), new.as_ref())
        };
        let is_left_required = old.fills_itself() && self.new.is_required();
        // The server makes up the name of a serial's sequence.
        let are_serial = [old, new].iter().all(|it| it.identity == Some(Identity::Serial));
        let default = (!are_serial && !is_alike(&old.default, &new.default)).then(|| {
            self.setting(
                ChangeKind::DefaultChanged,
                "default",
                [old, new].map(|it| it.default.as_ref()),
            )
            .breaking_if(is_left_required || !self.writers.can_leave_out(self.new))
        });
        let on_update = (!is_alike(&old.on_update, &new.on_update)).then(|| {
            self.setting(
                ChangeKind::OnUpdateChanged,
                "value on update",
                [old, new].map(|it| it.on_update.as_ref()),
            )
        });
        let identity = (old.identity != new.identity).then(|| {
            self.setting(ChangeKind::IdentityChanged, "numbering", [old.identity, new.identity])
                .breaking_if(is_left_required || new.identity == Some(Identity::Always))
        });
        let is_same_formula =
            is_alike(&old.generated, &new.generated) && old.is_virtual == new.is_virtual;
        let generated = (!is_same_formula).then(|| {
            let formulas = [old, new].map(ColumnTraits::formula);
            self.setting(ChangeKind::GeneratedChanged, "formula", formulas).breaking_if(
                is_left_required
                    || old.generated.is_none()
                    || new.generated.is_some()
                        && !is_alike(&old.generated, &new.generated)
                        && (!self.writers.can_fill(self.new)
                            || self.writers.is_constrained(self.new)),
            )
        });
        [default, on_update, identity, generated].into_iter().flatten()
    }

    fn collation(&self) -> Option<Difference> {
        let [old, new] = [self.old, self.new].map(|it| it.traits.collation.as_ref());
        // A type that has no collation has its own difference.
        let is_comparable =
            old.is_some() && new.is_some() || self.likeness.of_types(self.old, self.new);
        (self.likeness.is_same_product && old != new && is_comparable).then(|| {
            let is_wider = old
                .zip(new)
                .is_some_and(|(old, new)| (self.likeness.new.widens_collation)(old, new));
            self.setting(ChangeKind::CollationChanged, "collation", [old, new])
                .breaking_if(!is_wider || self.narrows_in_effect())
        })
    }

    /// Another character set can take more bytes for a letter, and its collation can equate other letters.
    fn narrows_in_effect(&self) -> bool {
        let old = self.old.traits.collation.as_deref().unwrap_or_default();
        let capacity = (self.likeness.new.capacity)(self.new.underlying_type());
        let is_in_bytes =
            matches!(capacity, Capacity::Text { is_in_bytes: true, length: ..0xFFFF_FFFF, .. });
        !old.starts_with("utf8")
            && (is_in_bytes || self.writers.is_unique(self.new) && old.ends_with("_ci"))
    }

    fn setting(
        &self,
        kind: ChangeKind,
        noun: &str,
        [old, new]: [Option<impl Display + Serialize>; 2],
    ) -> Difference {
        let sentence = match (&old, &new) {
            (Some(old), Some(new)) => format!("changed its {noun}{}", from_to(old, new)),
            (Some(old), None) => format!("lost its {noun}, {old}"),
            (None, new) => format!("gained a {noun}, {}", new.iter().format("")),
        };
        self.of(kind, sentence).between(old, new)
    }
}
