//! The kinds of declaration that a description can leave out.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    Views,
    Routines,
    Triggers,
    Policies,
    Grants,
    Owners,
    Sequences,
    Types,
    Partitions,
    Extensions,
    Comments,
    /// Those of schemas, tables, columns and indexes, such as a storage engine or an operator class.
    Options,
}

impl Category {
    pub const ALL: [(Self, &str); 12] = [
        (Self::Views, "views"),
        (Self::Routines, "routines"),
        (Self::Triggers, "triggers"),
        (Self::Policies, "policies"),
        (Self::Grants, "grants"),
        (Self::Owners, "owners"),
        (Self::Sequences, "sequences"),
        (Self::Types, "types"),
        (Self::Partitions, "partitions"),
        (Self::Extensions, "extensions"),
        (Self::Comments, "comments"),
        (Self::Options, "options"),
    ];
}

/// A set, which files hold as a list of names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "BTreeSet<Category>", into = "BTreeSet<Category>")]
pub struct Categories(u16);

impl Categories {
    pub const ALL: Self = Self((1 << Category::ALL.len()) - 1);
    /// Comments cost no query beyond those for columns and constraints.
    pub const BASIC: Self = Self::of(Category::Comments);

    pub const fn of(category: Category) -> Self {
        Self(1 << category as u16)
    }

    pub fn has(self, category: Category) -> bool {
        !(self & Self::of(category)).is_empty()
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether it has any that costs more queries.
    pub fn is_more_than_basic(self) -> bool {
        !(self - Self::BASIC).is_empty()
    }

    fn members(self) -> impl Iterator<Item = (Category, &'static str)> {
        Category::ALL.into_iter().filter(move |it| self.has(it.0))
    }
}

impl BitAnd for Categories {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Categories {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Sub for Categories {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<Category> for Categories {
    fn from_iter<I: IntoIterator<Item = Category>>(categories: I) -> Self {
        categories.into_iter().map(Self::of).fold(Self::default(), BitOr::bitor)
    }
}

impl From<BTreeSet<Category>> for Categories {
    fn from(categories: BTreeSet<Category>) -> Self {
        categories.into_iter().collect()
    }
}

impl From<Categories> for BTreeSet<Category> {
    fn from(categories: Categories) -> Self {
        categories.members().map(|it| it.0).collect()
    }
}

impl fmt::Display for Categories {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.members().map(|it| it.1).format(", ").fmt(f)
    }
}
