//! An index, unique or not.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::terms::{ColumnNames, ConstraintState, HIDDEN, Timing, is_default, list};
use super::{Options, option_words};

/// The lists after `columns` run beside it, and end after their last entry that says something.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "they are the catalog's own flags")]
pub struct Index {
    pub name: String,
    pub columns: ColumnNames,
    #[serde(skip_serializing_if = "is_default")]
    pub expressions: Vec<Option<String>>,
    #[serde(skip_serializing_if = "is_default")]
    pub prefix_lengths: Vec<Option<u32>>,
    #[serde(skip_serializing_if = "is_default")]
    pub descending: Vec<bool>,
    /// Whether nulls sort at the other end than they usually do in that direction.
    #[serde(skip_serializing_if = "is_default")]
    pub nulls_reversed: Vec<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub collations: Vec<Option<String>>,
    #[serde(skip_serializing_if = "is_default")]
    pub operator_classes: Vec<Option<String>>,
    pub unique: bool,
    pub primary: bool,
    /// Whether it is a unique constraint, and not just a unique index.
    #[serde(skip_serializing_if = "is_default")]
    pub constraint: bool,
    pub partial: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub predicate: Option<String>,
    /// The columns that it only carries along.
    #[serde(skip_serializing_if = "is_default")]
    pub included: ColumnNames,
    /// `None` for the usual B-tree.
    #[serde(skip_serializing_if = "is_default")]
    pub method: Option<String>,
    /// If it refuses rows that overlap or otherwise conflict: the operator for each column.
    #[serde(skip_serializing_if = "is_default")]
    pub exclusion: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub timing: Timing,
    #[serde(skip_serializing_if = "is_default")]
    pub nulls_not_distinct: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub state: Option<ConstraintState>,
    #[serde(skip_serializing_if = "is_default")]
    pub options: Options,
    #[serde(skip_serializing_if = "is_default")]
    pub comment: Option<String>,
}

#[derive(Default)]
pub struct IndexPart {
    pub column: Option<String>,
    pub expression: Option<String>,
    pub prefix_length: Option<u32>,
    pub is_descending: bool,
    pub has_nulls_reversed: bool,
    pub collation: Option<String>,
    pub operator_class: Option<String>,
}

impl Index {
    pub fn push(&mut self, part: IndexPart) {
        fn set<T: Default + PartialEq>(list: &mut Vec<T>, position: usize, value: T) {
            if !is_default(&value) {
                list.resize_with(position, T::default);
                list.push(value);
            }
        }
        let position = self.columns.len();
        self.columns.push(part.column);
        set(&mut self.expressions, position, part.expression);
        set(&mut self.prefix_lengths, position, part.prefix_length);
        set(&mut self.descending, position, part.is_descending);
        set(&mut self.nulls_reversed, position, part.has_nulls_reversed);
        set(&mut self.collations, position, part.collation);
        set(&mut self.operator_classes, position, part.operator_class);
    }

    pub(super) fn forget_options(&mut self) {
        (self.nulls_reversed, self.collations, self.operator_classes) = Default::default();
        (self.constraint, self.options) = Default::default();
    }

    /// Its columns, if no two rows can have the same values in them, nulls aside.
    pub fn unique_columns(&self) -> Option<Vec<&str>> {
        let is_guarantee = self.unique && !self.partial && self.state.is_none();
        self.columns.iter().map(Option::as_deref).collect::<Option<_>>().filter(|_| is_guarantee)
    }

    fn part(&self, position: usize) -> String {
        let expression = self.expressions.get(position).and_then(Option::as_ref);
        let subject = self.columns[position].as_ref().or(expression).map_or(HIDDEN, |it| it);
        let prefix = self.prefix_lengths.get(position).copied().flatten();
        let prefix = prefix.map(|length| format!("({length})")).unwrap_or_default();
        let is_set = |flags: &[bool]| flags.get(position) == Some(&true);
        let order = match (is_set(&self.descending), is_set(&self.nulls_reversed)) {
            (false, false) => "",
            (false, true) => " nulls first",
            (true, false) => " desc",
            (true, true) => " desc nulls last",
        };
        let named = |lead, names: &[Option<String>]| {
            names.get(position).into_iter().flatten().map(|name| format!("{lead}{name}")).join("")
        };
        let (collation, class) =
            (named(" collate ", &self.collations), named(" ", &self.operator_classes));
        format!("{subject}{prefix}{collation}{class}{order}")
    }
}

/// All of it but its name.
impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({})", (0..self.columns.len()).map(|it| self.part(it)).format(", "))?;
        let traits = [
            self.primary.then(|| "primary".into()),
            (self.unique && !self.primary)
                .then(|| if self.constraint { "unique constraint" } else { "unique" }.into()),
            self.nulls_not_distinct.then(|| "nulls not distinct".into()),
            (!self.exclusion.is_empty())
                .then(|| format!("exclusion by {}", self.exclusion.join(" and "))),
            self.timing.remark(),
            self.method.clone(),
            (!self.included.is_empty()).then(|| format!("includes {}", list(&self.included))),
            self.predicate.as_ref().map(|predicate| format!("partial, where {predicate}")),
            self.state.map(|state| state.to_string()),
        ];
        let options =
            self.options.iter().map(|(name, value)| format!("{} {value}", option_words(name)));
        traits.into_iter().flatten().chain(options).try_for_each(|text| write!(f, ", {text}"))
    }
}
