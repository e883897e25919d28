//! Other names for columns whose own would make Flow refuse a whole catalog.

use super::collection_schema::allowance;
use super::rules::{FLOW_DOCUMENT, FLOW_PUBLISHED_AT, MERGE_KEY, META};
use super::{Binding, Collection, Pointer};
use crate::model::{Column, Table};

/// The name that documents use for a column.
#[derive(Clone)]
pub(super) struct Alias {
    column: &'static str,
    property: String,
}

impl Alias {
    /// Adds underscores for as long as a real column has the name. `None` if there is no such column.
    pub fn new(column: &'static str, table: &Table) -> Option<Self> {
        let is_taken = |name: &str| table.details.columns.iter().any(|it| it.name == name);
        let mut names = (0..).map(|underscores| format!("{column}{}", "_".repeat(underscores)));
        let property = is_taken(column).then(|| names.find(|name| !is_taken(name)))??;
        Some(Self { column, property })
    }
}

impl Binding {
    /// For a binding that goes into a catalog. Otherwise only `_meta` is renamed.
    pub fn avoid_reserved_names(&mut self, collection: &Collection) {
        let aliases = [META, FLOW_PUBLISHED_AT, FLOW_DOCUMENT, MERGE_KEY];
        let aliases = aliases.into_iter().filter_map(|name| Alias::new(name, &self.table));
        self.aliases = aliases.filter(|alias| self.needs(alias, collection)).collect();
    }

    fn needs(&self, Alias { column, property }: &Alias, collection: &Collection) -> bool {
        let is_known = |name| {
            let location = Pointer::to_property(name);
            collection.key.contains(&location.to_string())
                || allowance(&collection.schema, &location).is_declared()
        };
        match *column {
            META => true,
            _ if is_known(column) && collection.may_use(column) => false,
            FLOW_DOCUMENT => {
                let mut key = self.key_columns.iter().map(|&it| &self.table.details.columns[it]);
                key.any(|it| it.name == *column)
                    || collection.has_refused_key()
                    || is_known(property)
            }
            _ => true,
        }
    }

    /// The columns that documents call by another name, because Flow reserves theirs.
    pub fn renamed_columns(&self) -> impl Iterator<Item = &str> {
        let columns = self.table.columns().map(|(_, column)| column);
        columns.filter(|it| self.property_name(it) != it.name).map(|it| it.name.as_str())
    }

    pub(super) fn property_name<'a>(&'a self, column: &'a Column) -> &'a str {
        let alias = self.aliases.iter().find(|alias| alias.column == column.name);
        alias.map_or(&column.name, |alias| &alias.property)
    }
}

impl Collection {
    /// Whether Flow would refuse to publish it for a name in its key. If so, it holds no documents.
    pub fn has_refused_key(&self) -> bool {
        let is_in_key = |name| self.key.contains(&Pointer::to_property(name).to_string());
        [FLOW_PUBLISHED_AT, FLOW_DOCUMENT, MERGE_KEY]
            .into_iter()
            .any(|it| is_in_key(it) && !self.may_use(it))
    }

    /// A projection can give one of Flow's own fields another name, which frees the usual one.
    fn may_use(&self, reserved: &str) -> bool {
        let is_projected = |location: &str| self.projections.values().any(|it| it == location);
        self.is_published
            || reserved == FLOW_DOCUMENT && is_projected("")
            || reserved == FLOW_PUBLISHED_AT && is_projected("/_meta/uuid/date-time")
    }
}
