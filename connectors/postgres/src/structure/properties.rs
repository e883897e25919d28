//! A table's kind, owner, grants and options, and the objects that belong to it.

use std::collections::HashMap;

use discovery_core::structure::{
    Categories, Category, Kind, Object, ObjectKind, Properties, Structure,
};
use itertools::Itertools;

use super::expressions::{Expressions, Role, split_list};
use crate::objects::{self, ObjectId};
use crate::row::Row;
use crate::transaction::Transaction;

/// Stands for an expression in a partition key.
const EXPRESSION: char = '\u{1f}';

pub(super) struct Rows {
    /// Each with whether it may have options.
    tables: HashMap<u32, (Structure, bool)>,
    attached: HashMap<u32, Vec<ObjectId>>,
    objects: HashMap<ObjectId, Object>,
}

impl Rows {
    /// Most tables have no options and no objects, so the queries for those run only where they do.
    pub async fn fetch(
        transaction: &Transaction,
        ids: &[u32],
        wanted: Categories,
    ) -> anyhow::Result<Self> {
        let attached = async {
            let decode = |row: &Row| Ok((row.get(0)?, (row.text(1)?.parse()?, row.get(2)?)));
            if !wanted.is_more_than_basic() {
                return Ok(Vec::new());
            }
            transaction
                .query_chunk(include_str!("../../sql/objects/attached.sql"), ids, decode)
                .await
        };
        let (tables, attached): (HashMap<_, _>, Vec<(u32, ObjectId)>) = futures::try_join!(
            transaction.query_chunk(include_str!("../../sql/kinds.sql"), ids, table),
            attached,
        )?;
        let own =
            tables.iter().flat_map(|(&id, (structure, has_options)): (_, &(Structure, bool))| {
                let is_view = structure.kind.object_kind() == ObjectKind::View;
                let options = (*has_options && wanted.is_more_than_basic())
                    .then_some((ObjectKind::Table, id));
                options.into_iter().chain(
                    (is_view && wanted.has(Category::Views)).then_some((ObjectKind::View, id)),
                )
            });
        let ids = own
            .chain(attached.iter().map(|it| it.1))
            .filter(|it| it.0.is_among(wanted))
            .collect_vec();
        let objects = objects::fetch(transaction, ids.into_iter()).await?;
        Ok(Self { tables, attached: attached.into_iter().into_group_map(), objects })
    }

    pub fn take(&mut self, table: u32, expressions: &mut Expressions) -> Structure {
        let (mut structure, _) = self.tables.remove(&table).unwrap_or_default();
        let properties = &mut structure.properties;
        for kind in [ObjectKind::Table, ObjectKind::View] {
            let Some(Object { properties: own, .. }) = self.objects.remove(&(kind, table)) else {
                continue;
            };
            properties.options.extend(own.options);
            (properties.definition, properties.depends_on) = (own.definition, own.depends_on);
        }
        if let Some(key) = properties.options.get_mut("partitionKey") {
            for part in
                expressions.take(table, Role::PartitionKey, 0).iter().flat_map(|it| split_list(it))
            {
                *key = key.replacen(EXPRESSION, &part, 1);
            }
        }
        for (kind, id) in self.attached.remove(&table).into_iter().flatten() {
            let Some(mut object) = self.objects.remove(&(kind, id)) else { continue };
            if kind == ObjectKind::Policy {
                for (name, role) in [("using", Role::PolicyUsing), ("check", Role::PolicyCheck)] {
                    object
                        .properties
                        .options
                        .extend(expressions.take(table, role, id).map(|it| (name.into(), it)));
                }
            }
            // A column's sequence has its table's owner.
            object.properties.owner.take_if(|_| kind == ObjectKind::Sequence);
            properties.objects.push(object);
        }
        structure
    }
}

fn table(row: &Row) -> anyhow::Result<(u32, (Structure, bool))> {
    let (is_unlogged, is_partition) = (row.get(2)?, row.get(3)?);
    let kind = match row.letter(1)? {
        b'v' => Kind::View,
        b'm' => Kind::MaterializedView,
        b'f' => Kind::Foreign,
        b'p' => Kind::Partitioned,
        _ if is_unlogged => Kind::Unlogged,
        _ if is_partition => Kind::Partition,
        _ => Kind::Table,
    };
    let grants = row.acl(6)?.zip(row.acl(7)?).map(|(acl, default)| acl.grants(&default, &default));
    let properties = Properties {
        owner: row.optional_text(5)?,
        grants: grants.unwrap_or_default(),
        ..Properties::default()
    };
    let structure =
        Structure { kind, has_row_security: row.get(4)?, properties, ..Structure::default() };
    Ok((row.get(0)?, (structure, row.get::<Option<bool>>(8)? == Some(true))))
}
