//! Which changes of a column could make an application fail.

use discovery_core::structure::{Identity, mentions};
use discovery_core::{Length, SqlType};
use itertools::Itertools;

use super::old_writers::OldWriters;
use crate::description::Column;
use crate::diff::{ColumnChange, Equivalence, Tables};

pub(super) fn addition_breaks(tables: Tables<'_>, added: &Column) -> bool {
    let writers = OldWriters::of(tables);
    // A formula that refuses null is a new rule for each nullable column in it.
    let is_new_rule =
        added.traits.generated.as_ref().filter(|_| added.refuses_null()).is_some_and(|formula| {
            let nullable =
                tables.old.columns.iter().filter(|it| it.nullable).map(|it| it.name.clone());
            mentions(formula, &nullable.collect_vec())
        });
    added.is_required() || is_new_rule || !writers.pass_domain(added) || !writers.can_fill(added)
}

pub(super) fn change_breaks(
    tables: Tables<'_>,
    old: &Column,
    new: &Column,
    change: ColumnChange<'_>,
) -> bool {
    let (writers, equivalence) = (OldWriters::of(tables), tables.equivalence);
    let is_left_required = old.traits.fills_itself() && new.is_required();
    match change {
        ColumnChange::Type => !is_widened(old, new, equivalence),
        ColumnChange::LabelRemoved(_) | ColumnChange::DomainCheckAdded(_) => true,
        ColumnChange::Nullability => !new.nullable,
        ColumnChange::Default => is_left_required || !writers.can_leave_out(new),
        ColumnChange::Identity => is_left_required || new.traits.identity == Some(Identity::Always),
        ColumnChange::Formula => match (&old.traits.generated, &new.traits.generated) {
            (None, _) => true,
            (_, None) => is_left_required,
            (Some(before), Some(after)) => {
                !equivalence.of_expressions(before, after)
                    && (!writers.can_fill(new) || writers.is_constrained(new))
            }
        },
        ColumnChange::Collation => !has_wider_collation(old, new, writers),
        // A value in another reference system is refused, and `SELECT *` lacks an invisible column.
        ColumnChange::Option(name) => {
            matches!(name, "srid" | "invisible") && new.traits.options.contains_key(name)
        }
        ColumnChange::Readability => new.unreadable,
        ColumnChange::LabelAdded(_)
        | ColumnChange::LabelOrder
        | ColumnChange::DomainCheckRemoved(_)
        | ColumnChange::OnUpdate
        | ColumnChange::Protection
        | ColumnChange::Comment => false,
    }
}

fn is_widened(old: &Column, new: &Column, equivalence: Equivalence<'_>) -> bool {
    let (spelling, ty) = (old.underlying_type(), new.sql_type(equivalence.new));
    match &old.traits.labels {
        _ if equivalence.of_expressions(spelling, new.underlying_type()) => {
            // A binding shows nothing of a domain's base type but its form in documents.
            old.document_type == new.document_type
                || !matches!(ty.element(), SqlType::Unknown { .. })
        }
        Some(labels) => {
            let lengths = labels.iter().map(|label| label.chars().count());
            let longest = if old.traits.is_set {
                lengths.map(|length| length + 1).sum()
            } else {
                lengths.max().unwrap_or(0)
            };
            let length = longest.try_into().map_or(Length::Unlimited, Length::Declared);
            !spelling.ends_with("[]") && ty.holds(&SqlType::text(length, false))
        }
        None => ty.holds(&old.sql_type(equivalence.old)),
    }
}

fn has_wider_collation(old: &Column, new: &Column, writers: OldWriters<'_>) -> bool {
    let (Some(before), Some(after)) = (&old.traits.collation, &new.traits.collation) else {
        return false;
    };
    // Another character set can take more bytes for a letter, and its collation can equate other letters.
    let is_in_bytes = matches!(new.sql_type(writers.dialect), SqlType::Text { length: Length::Bytes(size), .. } if size < u32::MAX);
    let was_utf8 = before.starts_with("utf8");
    let keeps_rules = was_utf8 && before.split('_').skip(1).eq(after.split('_').skip(1));
    let equates_more = writers.is_unique(new) && before.ends_with("_ci") && !keeps_rules;
    (writers.dialect.widens_collation)(before, after) && !equates_more && (was_utf8 || !is_in_bytes)
}
