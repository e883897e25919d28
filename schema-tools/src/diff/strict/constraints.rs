//! Which changes of keys, indexes, foreign keys and checks could make an application fail.
//!
//! A new rule breaks writers, unless it bears only on columns that they do not know yet.
//! Each function takes the old and the new constraint, of which one may be missing.

use discovery_core::structure::{Action, Check, ConstraintState, ForeignKey, Index};
use itertools::Itertools;

use super::failing::may_fail;
use super::fitting::Formula;
use super::old_writers::OldWriters;
use crate::description::Description;
use crate::diff::Tables;

pub(super) fn key_breaks(Tables { old, new, .. }: Tables<'_>) -> bool {
    let is_lost = old.key_columns().is_some_and(|columns| {
        let refuses_null = |name: &String| new.column(name).is_some_and(|it| !it.nullable);
        !(columns.iter().all(refuses_null) && keeps_unique(new, columns))
    });
    let is_new_rule = new.key_columns().is_some_and(|columns| {
        !keeps_unique(old, columns) && columns.iter().all(|name| old.column(name).is_some())
    });
    is_lost || is_new_rule
}

/// Whether no two rows of the table can have the same values in these columns.
fn keeps_unique(table: &Description, columns: &[impl AsRef<str>]) -> bool {
    let key = table.key.iter().map(|key| key.columns.iter().map(String::as_str).collect());
    let indexes = table.constraints.indexes.iter().filter_map(Index::unique_columns);
    let is_among = |name: &&str| columns.iter().any(|column| column.as_ref() == *name);
    key.chain(indexes).any(|unique: Vec<_>| unique.iter().all(is_among))
}

pub(super) fn index_breaks(tables: Tables<'_>, [old, new]: [Option<&Index>; 2]) -> bool {
    let mut expressions =
        new.iter().flat_map(|it| it.expressions.iter().chain([&it.predicate])).flatten();
    let dialect = tables.equivalence.new;
    old.is_some_and(|old| is_missed(tables, old))
        || new.is_some_and(|new| is_new_rule(tables, new))
        || expressions
            .any(|it| may_fail(it, dialect) || Formula::new(it, tables.new, dialect).may_overflow())
}

/// An upsert needs a unique index on just the columns that it names, or the constraint that it names.
/// `MATCH` needs its full-text index.
fn is_missed(tables: Tables<'_>, old: &Index) -> bool {
    let columns = |it: &Index| {
        it.unique_columns().map(|names| names.into_iter().map(String::from).sorted().collect_vec())
    };
    let replaces = |new: &Index| {
        tables.equivalence.of_indexes(old, new)
            || columns(old).is_some() && (columns(old), old.timing) == (columns(new), new.timing)
    };
    let is_still_a_constraint = |new: &Index| (new.constraint || new.primary) && replaces(new);
    old.method.as_deref() == Some("fulltext")
        || old.constraint && !tables.new.constraints.indexes.iter().any(is_still_a_constraint)
        || old.unique && old.state.is_none() && !tables.new.constraints.indexes.iter().any(replaces)
}

fn is_new_rule(tables: Tables<'_>, new: &Index) -> bool {
    let columns = new.columns.iter().flatten().collect_vec();
    // These make a unique index refuse more than equal values. One by GiST is `WITHOUT OVERLAPS`.
    let is_stricter = new.method.as_deref() == Some("gist")
        || !new.exclusion.is_empty()
        || new.nulls_not_distinct
        || !new.prefix_lengths.is_empty();
    (new.unique || !new.exclusion.is_empty())
        && new.state != Some(ConstraintState::Disabled)
        && !tables.old.constraints.indexes.iter().any(|old| tables.equivalence.of_indexes(old, new))
        && (is_stricter || !keeps_unique(tables.old, &columns))
        && !are_kept_apart(OldWriters::of(tables), new)
}

/// Whether the rows of old writers can never clash in a new unique index.
fn are_kept_apart(writers: OldWriters<'_>, index: &Index) -> bool {
    let differs = |name: &String| {
        writers.leave_unique(name) || writers.keeps_nulls_apart(index) && writers.leave_null(name)
    };
    index.columns.iter().flatten().any(differs)
        || index.predicate.as_ref().is_some_and(|predicate| writers.stay_outside(predicate))
}

pub(super) fn foreign_key_breaks(tables: Tables<'_>, sides: [Option<&ForeignKey>; 2]) -> bool {
    let [old, Some(new)] =
        sides.map(|it| it.filter(|it| it.state != Some(ConstraintState::Disabled)))
    else {
        return false;
    };
    let Some(old) = old.filter(|old| tables.equivalence.of_links(old, new)) else {
        // One null waives the key, unless it is `MATCH FULL`. A value that the server makes up refers to nothing.
        let is_null = |name: &Option<String>| {
            name.as_ref().is_some_and(|it| OldWriters::of(tables).leave_null(it))
        };
        let mut columns = new.columns.iter();
        return !if new.match_full { columns.all(is_null) } else { columns.any(is_null) };
    };
    let refuses = |action| matches!(action, Some(Action::NoAction | Action::Restrict));
    let actions = [(old.on_update, new.on_update), (old.on_delete, new.on_delete)];
    new.timing < old.timing
        || new.match_full && !old.match_full
        || old.on_delete_columns != new.on_delete_columns
        || actions.into_iter().any(|(old, new)| !refuses(old) && refuses(new))
}

pub(super) fn check_breaks(tables: Tables<'_>, sides: [Option<&Check>; 2]) -> bool {
    let [old, Some(new)] =
        sides.map(|it| it.filter(|it| it.state != Some(ConstraintState::Disabled)))
    else {
        return false;
    };
    !OldWriters::of(tables).pass_check(&new.expression)
        && !old
            .is_some_and(|old| tables.equivalence.of_expressions(&old.expression, &new.expression))
}
