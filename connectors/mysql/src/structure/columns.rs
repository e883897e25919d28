//! Defaults, generated columns and labels.

use discovery_core::SqlType;
use discovery_core::structure::{ColumnTraits, Identity, Structure};

use crate::dialect::Dialect;
use crate::enum_labels;
use crate::row::Row;
use crate::type_map::sql_type;

pub(super) fn add(structure: &mut Structure, row: &Row, dialect: Dialect) {
    let (spelling, extra) = (row.text(4), row.text(6));
    let generated = row.optional_text(7).map(|text| dialect.expression(&text));
    let on_update =
        extra.split_once("on update ").and_then(|(_, rest)| rest.split([' ', ',']).next());
    let labels = ["enum", "set"].into_iter().find_map(|name| spelling.strip_prefix(name));
    let traits = ColumnTraits {
        labels: labels.filter(|it| !enum_labels::is_garbled(it)).and_then(enum_labels::declared),
        is_set: spelling.starts_with("set("),
        // Older servers have only the shorter name for it.
        collation: row.optional_text(8).map(|name| name.replace("utf8_", "utf8mb3_")),
        default: row.bytes(5).and_then(|_| default(&row.text(5), &spelling, &extra, dialect)),
        on_update: on_update.map(Into::into),
        identity: extra.contains("auto_increment").then_some(Identity::ByDefault),
        is_virtual: generated.is_some() && extra.contains("VIRTUAL"),
        generated,
        options: row.named(9).collect(),
        ..ColumnTraits::default()
    };
    structure.traits.insert(row.text(3).into(), traits);
}

/// MariaDB's catalog has SQL. MySQL's has the bare value, unless that is an expression.
fn default(text: &str, spelling: &str, extra: &str, dialect: Dialect) -> Option<String> {
    if dialect == Dialect::MariaDb {
        return (text != "NULL").then(|| dialect.expression(text));
    }
    let is_sql = match sql_type(spelling) {
        SqlType::Integer { .. } | SqlType::Decimal(_) | SqlType::Float { .. } => true,
        SqlType::Timestamp { .. } => text.starts_with("CURRENT_TIMESTAMP"),
        // The catalog cuts these at a zero byte, so the table's definition is asked for the rest.
        SqlType::Binary { .. } => text.starts_with("0x"),
        _ => false,
    };
    Some(if is_sql || extra.contains("DEFAULT_GENERATED") {
        dialect.expression(text)
    } else {
        format!("'{}'", text.replace('\\', r"\\").replace('\'', "''"))
    })
}
