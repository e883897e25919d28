//! Defaults, identities, and what lies beneath the names of users' types.

use std::collections::HashMap;

use discovery_core::structure::{ColumnTraits, Grant, Identity, Options};
use itertools::Itertools;

use super::expressions::{Expressions, Role};
use crate::objects::acl::Acl;
use crate::row::Row;
use crate::transaction::Transaction;

pub(super) struct Rows {
    by_table: HashMap<u32, Vec<ColumnRow>>,
    by_type: HashMap<u32, ColumnTraits>,
}

struct ColumnRow {
    number: i16,
    name: String,
    /// `pg_attribute`'s letters, which are zero for most columns.
    identity: u8,
    generated: u8,
    users_type: Option<u32>,
    collation: Option<String>,
    uses_its_own_sequence: bool,
    acl: Option<Acl>,
    options: Options,
}

/// A domain, an array, or the type beneath those.
struct Layer {
    /// `pg_type.typtype`.
    class: u8,
    is_in_array: bool,
    spelling: String,
    labels: Vec<String>,
    checks: Vec<String>,
    is_not_null: bool,
    default: Option<String>,
}

impl Rows {
    pub async fn fetch(transaction: &Transaction, ids: &[u32]) -> anyhow::Result<Self> {
        let sql = transaction.for_this_version(include_str!("../../sql/column_traits.sql"));
        let columns: Vec<_> = transaction.query_chunk(&sql, ids, column).await?;
        let types = columns.iter().filter_map(|(_, it)| it.users_type).unique().collect_vec();
        let layers: Vec<_> = if types.is_empty() {
            Vec::new()
        } else {
            transaction
                .query_chunk(include_str!("../../sql/type_traits.sql"), &types, layer)
                .await?
        };
        let layers = layers.into_iter().into_group_map();
        Ok(Self {
            by_table: columns.into_iter().into_group_map(),
            by_type: layers.into_iter().map(|(id, layers)| (id, traits_of_type(layers))).collect(),
        })
    }

    pub fn grants(&self, table: u32) -> Vec<Grant> {
        let of_column = |row: &ColumnRow| {
            let grants =
                row.acl.iter().flat_map(|acl| acl.grants(&Acl::default(), &Acl::default()));
            grants.map(|grant| Grant { column: Some(row.name.clone()), ..grant }).collect_vec()
        };
        self.by_table.get(&table).into_iter().flatten().flat_map(of_column).collect()
    }

    pub fn take(
        &mut self,
        table: u32,
        expressions: &mut Expressions,
    ) -> HashMap<String, ColumnTraits> {
        let traits = |row: ColumnRow| {
            let of_type = row.users_type.and_then(|id| self.by_type.get(&id));
            let mut traits = of_type.cloned().unwrap_or_default();
            let expression =
                expressions.take(table, Role::Default, row.number.unsigned_abs().into());
            let is_next_value = expression.as_ref().is_some_and(|it| it.starts_with("nextval("));
            traits.identity = match row.identity {
                b'a' => Some(Identity::Always),
                b'd' => Some(Identity::ByDefault),
                _ => (row.uses_its_own_sequence && is_next_value).then_some(Identity::Serial),
            };
            if row.generated == 0 {
                traits.default = expression.or(traits.default).filter(|it| !is_null(it));
            } else {
                (traits.default, traits.generated) = (None, expression);
            }
            traits.is_virtual = row.generated == b'v';
            (traits.collation, traits.options) = (row.collation, row.options);
            (row.name, traits)
        };
        self.by_table.remove(&table).into_iter().flatten().map(traits).collect()
    }
}

/// The server keeps `DEFAULT NULL` only for some types, and it is the same as no default.
fn is_null(default: &str) -> bool {
    default.starts_with("NULL::") && !default.contains(['\'', '(', '|'])
}

/// Takes the layers from the outermost down.
fn traits_of_type(layers: Vec<Layer>) -> ColumnTraits {
    let mut traits = ColumnTraits::default();
    let is_opaque = layers.iter().any(|layer| matches!(layer.class, b'd' | b'c'));
    for layer in layers {
        traits.domain_checks.extend(layer.checks);
        if !layer.is_in_array {
            traits.domain_checks.extend(layer.is_not_null.then(|| ColumnTraits::NOT_NULL.into()));
            traits.default = traits.default.or(layer.default);
        }
        let brackets = if layer.is_in_array { "[]" } else { "" };
        traits.base_type = is_opaque.then(|| layer.spelling + brackets);
        traits.is_range = matches!(layer.class, b'r' | b'm');
        traits.labels = (layer.class == b'e').then_some(layer.labels);
    }
    traits
}

fn column(row: &Row) -> anyhow::Result<(u32, ColumnRow)> {
    let column = ColumnRow {
        number: row.get(1)?,
        name: row.text(2)?.into(),
        identity: row.letter(3)?,
        generated: row.letter(4)?,
        users_type: row.get(5)?,
        collation: row.optional_text(6)?,
        uses_its_own_sequence: row.get(7)?,
        acl: row.acl(8)?,
        options: row.options(9)?,
    };
    Ok((row.get(0)?, column))
}

fn layer(row: &Row) -> anyhow::Result<(u32, Layer)> {
    let layer = Layer {
        class: row.letter(1)?,
        is_in_array: row.get(2)?,
        spelling: row.text(3)?.into(),
        labels: row.texts(4)?,
        checks: row.texts(5)?,
        is_not_null: row.get(6)?,
        default: row.optional_text(7)?,
    };
    Ok((row.get(0)?, layer))
}
