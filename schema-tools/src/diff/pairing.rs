//! Pairs the items of two lists in linear time, by a key that partners are sure to share.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use itertools::EitherOrBoth;

pub(super) struct Pairing<'i, T> {
    pairs: Vec<(&'i T, &'i T)>,
    old: Vec<&'i T>,
    new: Vec<&'i T>,
}

impl<'i, T> Pairing<'i, T> {
    pub fn new(old: &'i [T], new: &'i [T]) -> Self {
        Self { pairs: Vec::new(), old: old.iter().collect(), new: new.iter().collect() }
    }

    /// Gives each old item that has no partner yet the first new one that passes the test.
    pub fn pair<K: Eq + Hash>(
        &mut self,
        old_keys: impl Fn(&'i T) -> Vec<K>,
        new_key: impl Fn(&'i T) -> K,
        test: impl Fn(&T, &T) -> bool,
    ) {
        if self.old.is_empty() || self.new.is_empty() {
            return;
        }
        let mut by_key = HashMap::<K, VecDeque<usize>>::new();
        for (index, item) in self.new.iter().enumerate() {
            by_key.entry(new_key(item)).or_default().push_back(index);
        }
        let mut free: Vec<_> = self.new.drain(..).map(Some).collect();
        self.old.retain(|&old| {
            let partner = old_keys(old).iter().find_map(|key| {
                let candidates = by_key.get_mut(key)?;
                let place =
                    candidates.iter().position(|&it| free[it].is_some_and(|new| test(old, new)))?;
                free[candidates.remove(place)?].take()
            });
            self.pairs.extend(partner.map(|new| (old, new)));
            partner.is_none()
        });
        self.new.extend(free.into_iter().flatten());
    }

    /// The pairs, then the old items that are left, and then the new ones.
    pub fn finish(self) -> impl Iterator<Item = EitherOrBoth<&'i T>> {
        let pairs = self.pairs.into_iter().map(|(old, new)| EitherOrBoth::Both(old, new));
        let old = self.old.into_iter().map(EitherOrBoth::Left);
        pairs.chain(old).chain(self.new.into_iter().map(EitherOrBoth::Right))
    }
}
