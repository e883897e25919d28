//! Puts each change in words, and in the values that programs read.

mod objects;

use std::fmt::Display;

use discovery_core::TableName;
use discovery_core::structure::{ColumnTraits, ObjectKind, option_words};
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::differ::Constraint;
use super::{
    Change, ChangeKind as Kind, ColumnChange, ConstraintChange, Difference, TableChange, Tables,
    Verdict,
};
use crate::description::Column;

impl Difference {
    /// `name` and `kind` are those of the table, or of the object that belongs to none.
    pub(super) fn new(
        name: &TableName,
        kind: ObjectKind,
        change: Change<'_>,
        verdict: Verdict,
    ) -> Self {
        let words = match change {
            Change::TableAdded(_) if verdict.security => {
                Words::new(Kind::TableAdded, format!("{kind} added, with grants"))
            }
            Change::TableAdded(_) => Words::new(Kind::TableAdded, format!("{kind} added")),
            Change::TableRemoved(_) => Words::new(Kind::TableRemoved, format!("{kind} removed")),
            Change::Object(change) => objects::words(change),
            Change::Visibility { is_lost, is_whole: true } => access(is_lost, "see it"),
            Change::Visibility { is_lost, .. } => access(is_lost, "see all of its columns"),
            Change::Within(tables, change) => of_table(tables, change),
        };
        let (table, Verdict { breaking, security }) = (name.clone(), verdict);
        let Words { kind: change, sentence, column, name, property, old, new, lines } = words;
        Self {
            table,
            kind,
            change,
            column,
            name,
            property,
            old,
            new,
            breaking,
            security,
            sentence,
            lines,
        }
    }
}

struct Words {
    kind: Kind,
    sentence: String,
    column: Option<String>,
    name: Option<String>,
    property: Option<String>,
    old: Value,
    new: Value,
    lines: Vec<String>,
}

impl Words {
    fn new(kind: Kind, sentence: impl Into<String>) -> Self {
        let (column, name, property, old, new, lines) = Default::default();
        Self { kind, sentence: sentence.into(), column, name, property, old, new, lines }
    }

    fn between(self, old: impl Serialize, new: impl Serialize) -> Self {
        Self { old: json!(old), new: json!(new), ..self }
    }

    fn of_property(self, name: &str) -> Self {
        Self { property: Some(name.into()), ..self }
    }

    fn in_column(self, Column { name, .. }: &Column) -> Self {
        Self {
            sentence: format!("column {name} {}", self.sentence),
            column: Some(name.clone()),
            ..self
        }
    }
}

fn of_table(Tables { old, new, .. }: Tables<'_>, change: TableChange<'_>) -> Words {
    match change {
        TableChange::Readability => access(new.unreadable, "read it"),
        TableChange::DefinitionAccess => {
            access(new.hides_definitions, "see its expressions and actions")
        }
        TableChange::Kind => {
            Words::new(Kind::KindChanged, format!("changed from {} to {}", old.kind, new.kind))
                .between(old.kind, new.kind)
        }
        TableChange::RowSecurity => {
            let state = if new.row_security { "on" } else { "off" };
            Words::new(Kind::RowSecurityChanged, format!("row-level security is now {state}"))
                .between(old.row_security, new.row_security)
        }
        TableChange::Key => {
            let [before, after] = [old.key_columns(), new.key_columns()];
            let [from, to] = [before, after]
                .map(|key| key.map_or("none".into(), |it| format!("({})", it.join(", "))));
            Words::new(Kind::KeyChanged, format!("key changed from {from} to {to}"))
                .between(before, after)
        }
        TableChange::Comment => {
            Words::new(Kind::CommentChanged, "comment changed").between(&old.comment, &new.comment)
        }
        TableChange::ColumnAdded(column) => {
            let note = if column.is_required() { ", and required" } else { "" };
            let added =
                Words::new(Kind::ColumnAdded, format!("added, as {}{note}", column.source_type));
            added.between((), &column.source_type).in_column(column)
        }
        TableChange::ColumnRemoved(column) => Words::new(Kind::ColumnRemoved, "removed")
            .between(&column.source_type, ())
            .in_column(column),
        TableChange::Column { old, new, change } => of_column(old, new, change),
        TableChange::ColumnOrder => {
            let [old, new] =
                [old, new].map(|it| it.columns.iter().map(|it| &it.name).collect_vec());
            Words::new(Kind::ColumnsReordered, "columns are in another order").between(old, new)
        }
        TableChange::Index(change) => of_constraint(
            change,
            "index",
            [Kind::IndexAdded, Kind::IndexRemoved, Kind::IndexChanged, Kind::IndexRenamed],
        ),
        TableChange::ForeignKey(change) => of_constraint(
            change,
            "foreign key",
            [
                Kind::ForeignKeyAdded,
                Kind::ForeignKeyRemoved,
                Kind::ForeignKeyChanged,
                Kind::ForeignKeyRenamed,
            ],
        ),
        TableChange::Check(change) => of_constraint(
            change,
            "check",
            [Kind::CheckAdded, Kind::CheckRemoved, Kind::CheckChanged, Kind::CheckRenamed],
        ),
    }
}

fn of_column(old: &Column, new: &Column, change: ColumnChange<'_>) -> Words {
    let both = [&old.traits, &new.traits];
    let words = match change {
        ColumnChange::Type => retyping(old, new),
        ColumnChange::LabelRemoved(label) => {
            Words::new(Kind::LabelRemoved, format!("lost the label '{label}'")).between(label, ())
        }
        ColumnChange::LabelAdded(label) => {
            Words::new(Kind::LabelAdded, format!("gained the label '{label}'")).between((), label)
        }
        ColumnChange::LabelOrder => {
            Words::new(Kind::LabelsReordered, "has its labels in another order")
                .between(&old.traits.labels, &new.traits.labels)
        }
        ColumnChange::DomainCheckRemoved(check) => {
            Words::new(Kind::CheckRemoved, format!("lost its domain's check ({check})"))
                .between(check, ())
        }
        ColumnChange::DomainCheckAdded(check) => {
            Words::new(Kind::CheckAdded, format!("has a new check from its domain ({check})"))
                .between((), check)
        }
        ColumnChange::Nullability => {
            let sentence = if new.nullable { "is now nullable" } else { "is no longer nullable" };
            Words::new(Kind::NullabilityChanged, sentence).between(old.nullable, new.nullable)
        }
        ColumnChange::Default => {
            setting(Kind::DefaultChanged, "default", both.map(|it| it.default.as_ref()))
        }
        ColumnChange::OnUpdate => {
            setting(Kind::OnUpdateChanged, "value on update", both.map(|it| it.on_update.as_ref()))
        }
        ColumnChange::Identity => {
            setting(Kind::IdentityChanged, "numbering", both.map(|it| it.identity))
        }
        ColumnChange::Formula => {
            setting(Kind::GeneratedChanged, "formula", both.map(ColumnTraits::formula))
        }
        ColumnChange::Collation => {
            setting(Kind::CollationChanged, "collation", both.map(|it| it.collation.as_ref()))
        }
        ColumnChange::Protection => {
            Words::new(Kind::ProtectionChanged, "is masked or encrypted in another way")
                .between(old.protection, new.protection)
        }
        ColumnChange::Option(name) => option(
            Kind::OptionChanged,
            name,
            both.map(|it| it.options.get(name).map(String::as_str)),
        ),
        ColumnChange::Comment => Words::new(Kind::CommentChanged, "has another comment")
            .between(&old.comment, &new.comment),
        ColumnChange::Readability => {
            let words = access(new.unreadable, &format!("read column {}", new.name));
            return Words { column: Some(new.name.clone()), ..words };
        }
    };
    words.in_column(new)
}

fn retyping(old: &Column, new: &Column) -> Words {
    let with =
        |ty: &str, detail: Option<&String>| detail.map_or(ty.into(), |it| format!("{ty} ({it})"));
    let values = [old, new].map(|it| with(&it.source_type, it.traits.base_type.as_ref()));
    // A document's type can change while the spelling stays, as when a float joins the key.
    let [from, to] = [(old, &values[0]), (new, &values[1])].map(|(column, ty)| {
        with(ty, column.document_type.as_ref().filter(|_| values[0] == values[1]))
    });
    Words::new(Kind::ColumnRetyped, format!("retyped{}", from_to(&from, &to)))
        .between(&values[0], &values[1])
}

/// `kinds` are those of one that was added, removed, changed and renamed.
fn of_constraint<C: Constraint + Display>(
    change: ConstraintChange<'_, C>,
    noun: &str,
    kinds: [Kind; 4],
) -> Words {
    let (kind, named, what) = match change {
        ConstraintChange::Comment(_, new) => {
            (Kind::CommentChanged, new, "has another comment".into())
        }
        ConstraintChange::Added(new) => (kinds[0], new, format!("added: {new}")),
        ConstraintChange::Removed(old) => (kinds[1], old, format!("removed: {old}")),
        ConstraintChange::Changed(old, new) => {
            (kinds[2], new, format!("changed{}", from_to(old, new)))
        }
        ConstraintChange::Renamed(old, new) => (kinds[3], new, format!("was named {}", old.name())),
    };
    let value = |it: &C| match change {
        ConstraintChange::Renamed(..) => json!(it.name()),
        ConstraintChange::Comment(..) => json!(it.comment()),
        _ => json!(it.to_string()),
    };
    let ([old, new], name) = (change.sides().map(|side| side.map(value)), named.name());
    Words {
        name: Some(name.into()),
        ..Words::new(kind, format!("{noun} {name} {what}")).between(old, new)
    }
}

/// An option that is only on or off has the value `yes`.
fn option(kind: Kind, name: &str, values: [Option<&str>; 2]) -> Words {
    let noun = match name {
        "using" | "check" => format!("{} condition", name.to_uppercase()),
        "returns" => "result".into(),
        "inherits" | "partitionOf" => "parent".into(),
        "firesOn" => "timing".into(),
        "onReplicas" => "firing on replicas".into(),
        _ => option_words(name),
    };
    let sentence = match values {
        [None, Some("yes")] => format!("now has the option {noun}"),
        [Some("yes"), None] => format!("no longer has the option {noun}"),
        [None, Some(new)] => format!("now has its {noun} set to {new}"),
        _ => return setting(kind, &noun, values).of_property(name),
    };
    Words::new(kind, sentence).between(values[0], values[1]).of_property(name)
}

fn setting(kind: Kind, noun: &str, [old, new]: [Option<impl Display + Serialize>; 2]) -> Words {
    let sentence = match (&old, &new) {
        (Some(old), Some(new)) => format!("changed its {noun}{}", from_to(old, new)),
        (Some(old), None) => format!("lost its {noun}, {old}"),
        (None, new) => format!("gained a {noun}, {}", new.iter().format("")),
    };
    Words::new(kind, sentence).between(old, new)
}

/// `ability` is what the login could or can do, as in "read it".
fn access(is_lost: bool, ability: &str) -> Words {
    let (kind, when) =
        if is_lost { (Kind::AccessLost, "no longer") } else { (Kind::AccessGained, "now") };
    Words::new(kind, format!("this login can {when} {ability}"))
}

/// Ends a sentence about a change. What reads the same can still differ, by the schema that it names.
fn from_to(old: &impl Display, new: &impl Display) -> String {
    if old.to_string() == new.to_string() {
        format!(": both sides have {new}, so one of them uses another schema's object")
    } else {
        format!(" from {old} to {new}")
    }
}
