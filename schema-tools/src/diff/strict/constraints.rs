//! The differences between two tables' keys, indexes, foreign keys and checks.
//!
//! A new rule breaks writers, unless it bears only on columns that they do not know yet.

use std::fmt::Display;

use discovery_core::backend::Grammar;
use discovery_core::structure::{Action, Check, ForeignKey, Index, Lapse, list};
use itertools::{EitherOrBoth, Itertools};

use super::failing;
use super::likeness::{Likeness, from_to};
use super::old_writers::OldWriters;
use super::pairing::Pairing;
use crate::description::Description;
use crate::diff::{ChangeKind, Difference};

pub(super) fn compare(
    old: &Description,
    new: &Description,
    likeness: Likeness<'_>,
) -> Vec<Difference> {
    let tables = Tables { old, new, likeness };
    let (before, after) = (&old.constraints, &new.constraints);
    let mut found = tables.compare(&before.indexes, &after.indexes);
    found.extend(tables.compare(&before.foreign_keys, &after.foreign_keys));
    found.extend(tables.compare(&before.checks, &after.checks));
    found
}

pub(super) fn compare_keys(old: &Description, new: &Description) -> Option<Difference> {
    let [before, after] = [old, new].map(|it| it.key.as_ref().map(|key| &key.columns));
    if before == after {
        return None;
    }
    let is_lost = before.is_some_and(|columns| {
        let refuses_null = |name: &String| new.column(name).is_some_and(|it| !it.nullable);
        !(columns.iter().all(refuses_null) && keeps_unique(new, columns))
    });
    let is_new_rule = after.is_some_and(|columns| {
        !keeps_unique(old, columns) && columns.iter().all(|name| old.column(name).is_some())
    });
    let [from, to] =
        [before, after].map(|key| key.map_or("none".into(), |it| format!("({})", it.join(", "))));
    let changed = Difference::new(
        &new.name,
        ChangeKind::KeyChanged,
        format!("key changed from {from} to {to}"),
    );
    Some(changed.between(before, after).breaking_if(is_lost || is_new_rule))
}

/// Whether no two rows of the table can have the same values in these columns.
fn keeps_unique(table: &Description, columns: &[impl AsRef<str>]) -> bool {
    let key = table.key.iter().map(|key| key.columns.iter().map(String::as_str).collect());
    let indexes = table.constraints.indexes.iter().filter_map(Index::unique_columns);
    let is_among = |name: &&str| columns.iter().any(|column| column.as_ref() == *name);
    key.chain(indexes).any(|unique: Vec<_>| unique.iter().all(is_among))
}

#[derive(Clone, Copy)]
struct Tables<'a> {
    old: &'a Description,
    new: &'a Description,
    likeness: Likeness<'a>,
}

trait Constraint: Display {
    const NOUN: &str;
    /// Added, removed, changed and renamed.
    const KINDS: [ChangeKind; 4];

    fn name(&self) -> &str;
    fn is_like(&self, new: &Self, likeness: Likeness<'_>) -> bool;

    /// Text that it shares with any that it is like, or has become. `grammar` is its own side's.
    fn outline(&self, likeness: Likeness<'_>, grammar: &Grammar) -> String;
    /// Whether `new` is this one after a change, whatever their names.
    fn has_become(&self, _new: &Self, _: Likeness<'_>) -> bool {
        false
    }
    /// `None` is for one that was added, or removed.
    fn is_breaking(old: Option<&Self>, new: Option<&Self>, tables: Tables<'_>) -> bool;
}

impl<'a> Tables<'a> {
    fn compare<C: Constraint>(self, old: &[C], new: &[C]) -> Vec<Difference> {
        let [added, removed, changed, renamed] = C::KINDS;
        let difference = |pair: EitherOrBoth<&C>| {
            let (old, new) = pair.clone().left_and_right();
            let (kind, what) = match pair {
                EitherOrBoth::Left(old) => (removed, format!("removed: {old}")),
                EitherOrBoth::Right(new) => (added, format!("added: {new}")),
                EitherOrBoth::Both(old, new) if !old.is_like(new, self.likeness) => {
                    (changed, format!("changed{}", from_to(&old, &new)))
                }
                EitherOrBoth::Both(old, new) if self.is_renamed(old.name(), new.name()) => {
                    (renamed, format!("was named {}", old.name()))
                }
                EitherOrBoth::Both(..) => return None,
            };
            let name = new.or(old)?.name();
            let value = |it: &C| if kind == renamed { it.name().into() } else { it.to_string() };
            let found = Difference::new(&self.new.name, kind, format!("{} {name} {what}", C::NOUN))
                .between(old.map(value), new.map(value))
                .breaking_if(kind != renamed && C::is_breaking(old, new, self));
            Some(Difference { name: Some(name.into()), ..found })
        };
        self.pair(old, new).finish().filter_map(difference).collect()
    }

    /// Pairs by meaning before it pairs by name, since servers number the names that they make up.
    fn pair<'c, C: Constraint>(self, old: &'c [C], new: &'c [C]) -> Pairing<'c, C> {
        let likeness = self.likeness;
        let (old_names, new_name) =
            (|it: &C| likeness.names_for(it.name()), |it: &C| it.name().into());
        let old_outline = |it: &C| vec![it.outline(likeness, likeness.old)];
        let new_outline = |it: &C| it.outline(likeness, likeness.new);
        let mut pairing = Pairing::new(old, new);
        pairing.pair(old_names, new_name, |old, new| old.is_like(new, likeness));
        pairing.pair(old_outline, new_outline, |old, new| old.is_like(new, likeness));
        pairing.pair(old_outline, new_outline, |old, new| old.has_become(new, likeness));
        pairing.pair(old_names, new_name, |_, _| true);
        pairing
    }

    fn is_renamed(self, old: &str, new: &str) -> bool {
        !self.likeness.of_names(old, new)
            && !self.likeness.are_both_made_up([old, new], [self.old, self.new])
    }

    fn old_writers(self) -> OldWriters<'a> {
        OldWriters { old: self.old, new: self.new, grammar: self.likeness.new }
    }

    /// Whether the rows of old writers can never clash in a new unique index.
    fn are_kept_apart(self, index: &Index) -> bool {
        let writers = self.old_writers();
        let has_distinct_nulls = writers.grammar.has_distinct_nulls && !index.nulls_not_distinct;
        let differs = |name: &String| {
            writers.leave_unique(name) || has_distinct_nulls && writers.leave_null(name)
        };
        index.columns.iter().flatten().any(differs)
            || index.predicate.as_ref().is_some_and(|predicate| writers.stay_outside(predicate))
    }
}

impl Constraint for Index {
    const NOUN: &str = "index";
    const KINDS: [ChangeKind; 4] = [
        ChangeKind::IndexAdded,
        ChangeKind::IndexRemoved,
        ChangeKind::IndexChanged,
        ChangeKind::IndexRenamed,
    ];

    fn name(&self) -> &str {
        &self.name
    }

    fn is_like(&self, new: &Self, likeness: Likeness<'_>) -> bool {
        likeness.of_indexes(self, new)
    }

    fn outline(&self, likeness: Likeness<'_>, grammar: &Grammar) -> String {
        let expressions = self.expressions.iter().chain([&self.predicate]).flatten();
        list(&self.columns) + &expressions.map(|it| likeness.outline(it, grammar)).join(",")
    }

    fn is_breaking(old: Option<&Self>, new: Option<&Self>, tables: Tables<'_>) -> bool {
        // An upsert needs a unique index on just the columns that it names.
        let is_lost = old.is_some_and(|old| {
            let columns = |it: &Self| {
                it.unique_columns()
                    .map(|names| names.into_iter().map(String::from).sorted().collect_vec())
            };
            let replaces = |new: &Self| {
                tables.likeness.of_indexes(old, new)
                    || columns(old).is_some()
                        && (columns(old), old.timing) == (columns(new), new.timing)
            };
            old.unique
                && old.lapse.is_none()
                && !tables.new.constraints.indexes.iter().any(replaces)
        });
        let is_new_rule = new.is_some_and(|new| {
            let columns = new.columns.iter().flatten().collect_vec();
            // These make a unique index refuse more than equal values.
            let is_stricter = !new.exclusion.is_empty()
                || new.nulls_not_distinct
                || !new.prefix_lengths.is_empty();
            let had_it = tables
                .old
                .constraints
                .indexes
                .iter()
                .any(|old| tables.likeness.of_indexes(old, new));
            (new.unique || !new.exclusion.is_empty())
                && new.lapse != Some(Lapse::Disabled)
                && !had_it
                && (is_stricter || !keeps_unique(tables.old, &columns))
                && !tables.are_kept_apart(new)
        });
        // A search by MATCH fails without its index.
        let is_fulltext =
            |index: Option<&Self>| index.is_some_and(|it| it.method.as_deref() == Some("fulltext"));
        let mut expressions =
            new.iter().flat_map(|it| it.expressions.iter().chain([&it.predicate])).flatten();
        let may_fail = expressions.any(|it| failing::may_fail(it, tables.likeness.new));
        is_lost || is_new_rule || may_fail || is_fulltext(old)
    }
}

impl Constraint for ForeignKey {
    const NOUN: &str = "foreign key";
    const KINDS: [ChangeKind; 4] = [
        ChangeKind::ForeignKeyAdded,
        ChangeKind::ForeignKeyRemoved,
        ChangeKind::ForeignKeyChanged,
        ChangeKind::ForeignKeyRenamed,
    ];

    fn name(&self) -> &str {
        &self.name
    }

    fn is_like(&self, new: &Self, likeness: Likeness<'_>) -> bool {
        likeness.of_foreign_keys(self, new)
    }

    fn outline(&self, _: Likeness<'_>, _: &Grammar) -> String {
        list(&self.columns) + &self.references.table.table
    }

    fn has_become(&self, new: &Self, likeness: Likeness<'_>) -> bool {
        likeness.of_links(self, new)
    }

    fn is_breaking(old: Option<&Self>, new: Option<&Self>, tables: Tables<'_>) -> bool {
        let is_on = |it: &&Self| it.lapse != Some(Lapse::Disabled);
        let Some(new) = new.filter(is_on) else { return false };
        let Some(old) = old.filter(is_on).filter(|old| tables.likeness.of_links(old, new)) else {
            // One null waives the key, unless it is `MATCH FULL`. A value that the server makes up refers to nothing.
            let is_null = |name: &Option<String>| {
                name.as_ref().is_some_and(|it| tables.old_writers().leave_null(it))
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
}

impl Constraint for Check {
    const NOUN: &str = "check";
    const KINDS: [ChangeKind; 4] = [
        ChangeKind::CheckAdded,
        ChangeKind::CheckRemoved,
        ChangeKind::CheckChanged,
        ChangeKind::CheckRenamed,
    ];

    fn name(&self) -> &str {
        &self.name
    }

    fn is_like(&self, new: &Self, likeness: Likeness<'_>) -> bool {
        likeness.of_checks(self, new)
    }

    fn outline(&self, likeness: Likeness<'_>, grammar: &Grammar) -> String {
        likeness.outline(&self.expression, grammar)
    }

    fn is_breaking(old: Option<&Self>, new: Option<&Self>, tables: Tables<'_>) -> bool {
        let is_on = |it: &&Self| it.lapse != Some(Lapse::Disabled);
        let Some(new) = new.filter(is_on) else { return false };
        !tables.old_writers().pass_check(&new.expression)
            && !old
                .filter(is_on)
                .is_some_and(|old| tables.likeness.of_expressions(&old.expression, &new.expression))
    }
}
