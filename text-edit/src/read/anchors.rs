//! Counts what aliases stand for while a text is parsed, before any value is built.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

/// Text of this many bytes takes about as much memory as a value.
const BYTES_PER_VALUE: usize = 64;

pub(super) struct Anchors<'t> {
    /// The anchors whose nodes have ended.
    defined: HashMap<usize, Anchor<'t>>,
    /// The anchors that an alias refers to.
    pub used: HashSet<usize>,
    /// The keys and values so far, with every alias expanded.
    size: usize,
    /// How many more may be copied.
    allowance: usize,
}

struct Anchor<'t> {
    size: usize,
    /// If it is on a scalar, since an alias can be a key.
    text: Option<Cow<'t, str>>,
}

impl<'t> Anchors<'t> {
    pub fn new(allowance: usize) -> Self {
        Self { defined: HashMap::new(), used: HashSet::new(), size: 0, allowance }
    }

    /// To be taken where a node starts, and given to [`Self::end_node`].
    pub fn size(&self) -> usize {
        self.size
    }

    /// Counts a key or a value that is written out. `anchor` is zero for none.
    pub fn end_node(&mut self, size_before: usize, anchor: usize, text: Option<&Cow<'t, str>>) {
        self.size += 1 + text.map_or(0, |text| text.len() / BYTES_PER_VALUE);
        // A large file may copy more than a small one.
        self.allowance += 1;
        if anchor != 0 {
            self.defined
                .insert(anchor, Anchor { size: self.size - size_before, text: text.cloned() });
        }
    }

    /// Counts an alias. `None` if it stands for too much.
    pub fn copy(&mut self, anchor: usize) -> Option<()> {
        let size = self.defined.get(&anchor).map_or(0, |anchor| anchor.size);
        // The first alias also makes the reader keep a copy for the others.
        let copies = if self.used.insert(anchor) { 2 } else { 1 };
        self.allowance = self.allowance.checked_sub(size * copies)?;
        self.size += size;
        Some(())
    }

    pub fn text(&self, anchor: usize) -> Option<Cow<'t, str>> {
        self.defined.get(&anchor)?.text.clone()
    }
}
