//! The differences between two versions of one table.

use discovery_core::structure::Kind;

use super::likeness::Likeness;
use super::storage::can_follow_retyping;
use super::{columns, constraints};
use crate::description::Description;
use crate::diff::{ChangeKind, Difference};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    Strict,
    /// Only the differences that bindings would show, with Flow's verdicts.
    Flow,
}

pub fn compare(
    old: &Description,
    new: &Description,
    likeness: Likeness<'_>,
    policy: Policy,
) -> Vec<Difference> {
    let masked;
    let (old, new) = if old.hides_definitions == new.hides_definitions {
        (old, new)
    } else {
        masked = [old, new].map(Description::without_definitions);
        (&masked[0], &masked[1])
    };
    let mut found: Vec<_> = of_the_whole(old, new).collect();
    found.extend(columns::compare(old, new, likeness));
    found.extend(constraints::compare(old, new, likeness));
    if policy == Policy::Flow {
        found.retain_mut(|it| {
            flows_verdict(it, old, new, likeness).map(|verdict| it.breaking = verdict).is_some()
        });
    }
    found
}

fn of_the_whole(old: &Description, new: &Description) -> impl Iterator<Item = Difference> {
    let of = |kind, sentence: String| Difference::new(&new.name, kind, sentence);
    let access = |was_denied: bool, is_denied: bool, what: &str| {
        (was_denied != is_denied).then(|| Difference::of_access(&new.name, is_denied, what))
    };
    let kind = (old.kind != new.kind).then(|| {
        // A write to one of these may fail.
        let is_indirect = matches!(new.kind, Kind::View | Kind::MaterializedView | Kind::Foreign);
        let changed =
            of(ChangeKind::KindChanged, format!("changed from {} to {}", old.kind, new.kind));
        changed.between(old.kind, new.kind).breaking_if(is_indirect)
    });
    let security = (old.row_security != new.row_security).then(|| {
        let state = if new.row_security { "on" } else { "off" };
        let changed =
            of(ChangeKind::RowSecurityChanged, format!("row-level security is now {state}"));
        changed.between(old.row_security, new.row_security).breaking_if(new.row_security)
    });
    let comment = (old.comment != new.comment).then(|| {
        of(ChangeKind::CommentChanged, "comment changed".into()).between(&old.comment, &new.comment)
    });
    [
        access(old.unreadable, new.unreadable, "read it"),
        access(old.hides_definitions, new.hides_definitions, "see its expressions and actions"),
        kind,
        security,
        constraints::compare_keys(old, new),
        comment,
    ]
    .into_iter()
    .flatten()
}

/// `None` for a difference that bindings would not show.
fn flows_verdict(
    difference: &Difference,
    old: &Description,
    new: &Description,
    likeness: Likeness<'_>,
) -> Option<bool> {
    match difference.change {
        ChangeKind::KeyChanged => Some(true),
        ChangeKind::ColumnRetyped => {
            let name = difference.column.as_deref()?;
            let old = (likeness.old.capacity)(old.column(name)?.underlying_type());
            let new = (likeness.new.capacity)(new.column(name)?.underlying_type());
            Some(!can_follow_retyping(&old, &new))
        }
        ChangeKind::ColumnAdded | ChangeKind::ColumnRemoved | ChangeKind::NullabilityChanged => {
            Some(false)
        }
        _ => None,
    }
}
