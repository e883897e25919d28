//! Other names for columns whose own would make Flow refuse a whole catalog.

use crate::alias::Alias;
use crate::collection_schema::allowance;
use crate::rules::{FLOW_DOCUMENT, FLOW_PUBLISHED_AT, MERGE_KEY, META};
use crate::{Binding, Collection, Pointer};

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
