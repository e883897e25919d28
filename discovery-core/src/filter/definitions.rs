//! Keeps what the filters exclude out of a table's or an object's properties.
//!
//! A definition that names an excluded column gives way to a digest, so a change still shows.

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::Filter;
use crate::backend::SqlDialect;
use crate::model::TableName;
use crate::model::sql::{TokenKind, comparisons_as_text, replace_schema};
use crate::model::structure::{HIDDEN, Object, ObjectKind, Properties};

const DIGEST_BYTES: usize = 8;

pub struct Concealer<'c> {
    pub filter: &'c Filter,
    pub dialect: &'c SqlDialect,
    /// That of the table or the object. It stays out of digests, so that tenants are alike.
    pub schema: &'c str,
    /// The table's own columns that are left out.
    pub excluded: &'c [String],
}

impl Concealer<'_> {
    /// `kind` is that of the properties' own table or object.
    pub fn apply(&self, kind: ObjectKind, properties: &mut Properties) {
        properties.objects.retain(|object| !self.is_excluded(object));
        if self.filter.excludes_any_column() {
            self.conceal(kind, properties, false);
        }
    }

    fn is_excluded(&self, object: &Object) -> bool {
        let schema = object.option("schema").unwrap_or(self.schema);
        object.kind == ObjectKind::Partition
            && self.filter.exclusion_of(&TableName::new(schema, &*object.name)).is_some()
    }

    /// The bounds of a partition are values of its table's key.
    fn conceal(&self, kind: ObjectKind, properties: &mut Properties, hides_bounds: bool) {
        let excludes = |column: Option<&str>| column.is_some_and(|it| self.excludes(it));
        for column in properties.grants.iter_mut().filter_map(|grant| grant.column.as_mut()) {
            if self.excludes(column) {
                *column = self.digest(column, true);
            }
        }
        properties.objects.retain(|it| {
            !excludes(it.option("column").or((it.kind == ObjectKind::Column).then_some(&*it.name)))
        });
        if let Some(text) = properties.definition.as_mut().filter(|it| self.names_a_column(it)) {
            *text = self.digest(text, self.dialect.as_written.contains(&kind));
        }
        for (name, text) in properties.options.iter_mut().filter(|it| Properties::is_sql(it.0)) {
            if hides_bounds && name == "bound" || self.names_a_column(text) {
                *text = self.digest(text, false);
            }
        }
        let is_hidden = |it: &Properties| {
            it.options
                .get("partitionKey")
                .is_some_and(|key| is_digest(key) || self.names_a_column(key))
        };
        let hides_bounds =
            is_hidden(properties) || properties.objects.iter().any(|it| is_hidden(&it.properties));
        for object in &mut properties.objects {
            self.conceal(object.kind, &mut object.properties, hides_bounds);
        }
    }

    fn excludes(&self, column: &str) -> bool {
        self.filter.excludes_column_anywhere(column) || self.excluded.iter().any(|it| it == column)
    }

    /// A body may spell a name in any case, and within a string.
    fn names_a_column(&self, text: &str) -> bool {
        let rules = &self.filter.exclude_column_patterns;
        let is_excluded = |name: &str| {
            !name.is_empty()
                && (self.excludes(name)
                    || self.filter.rules.exclude_anywhere(name)
                    || rules.near_matches(name.as_bytes()).next().is_some())
        };
        let tokens = self.dialect.quoting.read(text);
        text.split(|c: char| !c.is_alphanumeric() && c != '_').any(is_excluded)
            || tokens.iter().any(|it| it.kind != TokenKind::Text && is_excluded(&it.text))
    }

    fn digest(&self, text: &str, is_as_written: bool) -> String {
        if is_digest(text) {
            return text.into();
        }
        let SqlDialect { quoting, plain_expression, .. } = self.dialect;
        let plain = || {
            let tokens = quoting.read(text);
            let words = plain_expression(&tokens).iter().map(|it| &it.text).join(" ");
            format!("{words} {}", comparisons_as_text(&tokens))
        };
        let text = if is_as_written { text.into() } else { plain() };
        let digest = Sha256::digest(replace_schema(&text, self.schema, "\0", false));
        format!("{HIDDEN} {:02x}", digest.iter().take(DIGEST_BYTES).format(""))
    }
}

fn is_digest(text: &str) -> bool {
    text.starts_with(HIDDEN)
}
