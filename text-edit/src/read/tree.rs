//! A document's structure, with the place of each part in its text.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

/// How large a document may be. A larger one is refused before it has used much memory.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Keys and values that are written out.
    pub values: usize,
    /// Keys and values that aliases copy, beyond as many as are written out. Aliases of aliases can
    /// make a small file stand for millions.
    pub aliased_values: usize,
    pub depth: usize,
}

impl Limits {
    pub const DEFAULT: Self = Self { values: usize::MAX, aliased_values: 2_000_000, depth: 255 };
}

pub(crate) struct Tree<'t> {
    pub root: Node<'t>,
    /// In order.
    pub comments: Vec<Range<usize>>,
    /// The anchors that an alias refers to.
    pub used_anchors: HashSet<usize>,
}

pub(crate) struct Node<'t> {
    /// It ends with the node's last token.
    pub span: Range<usize>,
    /// Zero for none.
    pub anchor: usize,
    pub tag: Tag,
    pub kind: Kind<'t>,
}

/// Only the tags that make a difference to us.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tag {
    None,
    Text,
    Binary,
    /// One that YAML itself does not define, as the password `!abc` seems to be.
    Foreign,
}

pub(crate) enum Kind<'t> {
    Scalar {
        text: Cow<'t, str>,
        is_plain: bool,
    },
    Alias(usize),
    Mapping {
        entries: Box<[Entry<'t>]>,
        is_flow: bool,
    },
    Sequence {
        entries: Box<[Entry<'t>]>,
        is_flow: bool,
    },
    /// A mapping of which only the [packed](super::packed) value is kept. [`Node::reopen`] gives its entries.
    Packed {
        value: Box<str>,
        is_flow: bool,
    },
}

pub(crate) struct Entry<'t> {
    /// The key or the dash. Empty for an item between brackets.
    pub head: Range<usize>,
    pub key: Option<Cow<'t, str>>,
    pub node: Node<'t>,
}

impl<'t> Node<'t> {
    /// Empty for a scalar, an alias or a packed mapping.
    pub fn entries(&self) -> &[Entry<'t>] {
        match &self.kind {
            Kind::Mapping { entries, .. } | Kind::Sequence { entries, .. } => entries,
            Kind::Scalar { .. } | Kind::Alias(_) | Kind::Packed { .. } => &[],
        }
    }

    /// The entry with this key or index, if it is written out here.
    pub fn entry(&self, step: &str) -> Option<&Entry<'t>> {
        match &self.kind {
            Kind::Sequence { entries, .. } => entries.get(step.parse::<usize>().ok()?),
            _ => self.entries().iter().find(|entry| entry.key.as_deref() == Some(step)),
        }
    }
}
