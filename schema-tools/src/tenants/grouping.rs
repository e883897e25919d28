//! Sorts schemas into groups, within which a strict comparison finds no difference.
//!
//! It keeps one description of each *variant* of a table. A schema's shape is the list of its variants.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use discovery_core::backend::SqlDialect;
use itertools::Itertools;

use crate::description::Description;
use crate::diff::{Equivalence, SchemaMap, are_alike};

pub struct SchemaGrouper<'g> {
    dialect: &'g SqlDialect,
    variants: Vec<Description>,
    /// Indexes into `variants`, by a hash of the names of the table and its columns.
    by_names: HashMap<u64, Vec<usize>>,
    /// The schema whose tables are coming in, and its shape so far.
    current: Option<(Arc<str>, Vec<usize>)>,
    groups: HashMap<Vec<usize>, Vec<Arc<str>>>,
}

pub struct Group {
    /// In order, and never empty.
    pub schemas: Vec<Arc<str>>,
    /// Each table's name and variant, in order.
    tables: Vec<(Box<str>, usize)>,
}

impl<'g> SchemaGrouper<'g> {
    pub fn new(dialect: &'g SqlDialect) -> Self {
        Self {
            dialect,
            variants: Vec::new(),
            by_names: HashMap::new(),
            current: None,
            groups: HashMap::new(),
        }
    }

    /// Tables must come in order of name.
    pub fn add(&mut self, table: Description) {
        if self.current.as_ref().is_none_or(|(schema, _)| *schema != table.name.schema) {
            self.begin(Some(table.name.schema.clone()));
        }
        let variant = self.variant_of(table);
        self.current.iter_mut().for_each(|(_, shape)| shape.push(variant));
    }

    /// `expected` schemas that had no table make a group too. The largest group comes first.
    pub fn into_groups(mut self, expected: impl IntoIterator<Item = Arc<str>>) -> Vec<Group> {
        self.begin(None);
        let seen = self.groups.values().flatten().sorted().collect_vec();
        let empty = expected
            .into_iter()
            .filter(|it| seen.binary_search(&it).is_err())
            .sorted()
            .dedup()
            .collect_vec();
        let group = |(shape, schemas): (Vec<usize>, _)| Group {
            schemas,
            tables: shape
                .into_iter()
                .map(|it| (self.variants[it].name.table.clone(), it))
                .collect(),
        };
        let shapes =
            self.groups.into_iter().chain((!empty.is_empty()).then(|| (Vec::new(), empty)));
        let rank = |it: &Group| {
            (usize::MAX - it.schemas.len(), it.tables.is_empty(), it.schemas[0].clone())
        };
        shapes.map(group).sorted_by_key(rank).collect()
    }

    fn begin(&mut self, schema: Option<Arc<str>>) {
        if let Some((schema, shape)) =
            std::mem::replace(&mut self.current, schema.map(|it| (it, Vec::new())))
        {
            self.groups.entry(shape).or_default().push(schema);
        }
    }

    fn variant_of(&mut self, table: Description) -> usize {
        let mut hasher = DefaultHasher::new();
        table.name.table.hash(&mut hasher);
        table.columns.iter().for_each(|column| column.name.hash(&mut hasher));
        let candidates = self.by_names.entry(hasher.finish()).or_default();
        let is_alike = |known: &Description| {
            let schemas = &SchemaMap::one(&known.name.schema, &table.name.schema);
            known.name.table == table.name.table
                && are_alike(known, &table, Equivalence::within(self.dialect, schemas))
        };
        if let Some(&known) = candidates.iter().find(|&&it| is_alike(&self.variants[it])) {
            return known;
        }
        candidates.push(self.variants.len());
        self.variants.push(table);
        self.variants.len() - 1
    }
}

impl Group {
    /// The tables that one of the two lacks, or that they have different variants of.
    pub fn tables_unlike<'g>(&'g self, other: &'g Self) -> Vec<&'g str> {
        let unmatched =
            self.tables.iter().merge_join_by(&other.tables, Ord::cmp).filter(|it| !it.is_both());
        unmatched.map(|it| &*it.reduce(|own, _| own).0).dedup().collect()
    }

    pub fn table_count(&self) -> usize {
        self.tables.len()
    }
}
