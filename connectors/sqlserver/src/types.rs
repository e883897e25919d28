//! The database's types, read once, and the way from a column's type ids to its system type.

use std::collections::HashMap;

use discovery_core::{ColumnType, SqlType};

use crate::link::{Link, Row};
use crate::type_map::{TypeUse, USERS_CLR_TYPE, spelling, sql_type};

enum Type {
    BuiltIn(String),
    /// Another name for a system type.
    Alias(String),
    /// A CLR type of the user's.
    Assembly(String),
}

#[derive(Default)]
pub(crate) struct Types {
    by_id: HashMap<i32, Type>,
    /// Whether `sys.columns` has the columns that describe vectors.
    pub has_vectors: bool,
}

impl Types {
    pub async fn fetch(link: &Link) -> anyhow::Result<Self> {
        let sql = concat!(
            include_str!("../sql/types.sql"),
            ";\n",
            include_str!("../sql/has_vectors.sql")
        );
        let accept = |types: &mut Self, statement, row: &Row| {
            match statement {
                0 => types.by_id.extend([decode(row)?]),
                _ => types.has_vectors = row.flag(0)?,
            }
            Ok(())
        };
        link.query(sql, &[], accept).await
    }

    pub fn resolve(&self, column: &TypeUse) -> ColumnType {
        let built_in = |name| {
            let spelling = spelling(name, column);
            ColumnType::new(&spelling, &spelling, sql_type(&spelling))
        };
        let untyped = |name: &str| {
            ColumnType::new(name, USERS_CLR_TYPE, SqlType::Unknown { is_string: false })
        };
        let system_type = || match self.by_id.get(&column.system_type_id) {
            Some(Type::BuiltIn(name)) => built_in(name),
            _ => untyped("unknown"),
        };
        match self.by_id.get(&column.user_type_id) {
            // Microsoft's CLR types share one system type id, so the user type has to come first.
            Some(Type::BuiltIn(name)) => built_in(name),
            Some(Type::Alias(name)) => ColumnType { spelling: name.clone(), ..system_type() },
            Some(Type::Assembly(name)) => untyped(name),
            None => system_type(),
        }
    }
}

fn decode(row: &Row) -> anyhow::Result<(i32, Type)> {
    let name: &str = row.get(1)?;
    let qualified =
        row.optional::<&str>(2)?.map_or_else(|| name.into(), |schema| format!("{schema}.{name}"));
    let ty = match (row.flag(3)?, row.flag(4)?) {
        (false, _) => Type::BuiltIn(name.into()),
        (true, false) => Type::Alias(qualified),
        (true, true) => Type::Assembly(qualified),
    };
    Ok((row.get(0)?, ty))
}
