//! Which schema of the new side stands for which of the old.

use anyhow::ensure;
use discovery_core::TableName;
use discovery_core::filter::FilterSettings;
use itertools::Itertools;

/// Pairs of an old name and a new one. Any other schema has the same name on both sides.
#[derive(Clone, Debug, Default)]
pub struct SchemaMap(Vec<(String, String)>);

impl SchemaMap {
    pub fn new(pairs: Vec<(String, String)>) -> anyhow::Result<Self> {
        ensure!(
            pairs.iter().map(|(old, _)| old).all_unique()
                && pairs.iter().map(|(_, new)| new).all_unique(),
            "--map-schema names a schema twice on one side; pair each with just one other"
        );
        Ok(Self(pairs))
    }

    pub fn one(old: &str, new: &str) -> Self {
        Self(vec![(old.into(), new.into())])
    }

    pub fn pairs(&self) -> &[(String, String)] {
        &self.0
    }

    #[must_use]
    pub fn reversed(&self) -> Self {
        Self(self.0.iter().cloned().map(|(old, new)| (new, old)).collect())
    }

    pub fn schema<'n>(&'n self, old: &'n str) -> &'n str {
        self.0.iter().find(|pair| pair.0 == old).map_or(old, |(_, new)| new)
    }

    /// `None` if another schema takes the name of the table's, so that it has no counterpart.
    pub fn table(&self, old: TableName) -> Option<TableName> {
        match self.0.iter().find(|pair| *pair.0 == *old.schema) {
            Some((_, new)) => Some(TableName::new(&**new, old.table)),
            None => self.0.iter().all(|pair| *pair.1 != *old.schema).then_some(old),
        }
    }

    /// Whether the text has the name of a schema that is mapped.
    pub fn bears_on(&self, text: &str) -> bool {
        // In SQL, a quote within a name is doubled.
        self.0.iter().any(|(old, _)| text.contains(old) || old.contains(['"', '\'', '`', ']']))
    }

    /// For text that may start with a schema and a dot, such as a glob or a type.
    pub fn qualified(&self, text: &str) -> String {
        let renamed = |(old, new): &(String, String)| {
            Some(format!("{new}.{}", text.strip_prefix(old)?.strip_prefix('.')?))
        };
        self.0.iter().find_map(renamed).unwrap_or_else(|| text.into())
    }

    pub fn filters(&self, mut filters: FilterSettings) -> FilterSettings {
        for schema in filters.include_schemas.iter_mut().chain(&mut filters.exclude_schemas) {
            *schema = self.schema(schema).into();
        }
        filters.table_globs.iter_mut().for_each(|glob| *glob = self.qualified(glob));
        filters
    }
}
