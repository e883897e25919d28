//! What each built-in SQL Server type becomes in a document, and how it is spelt.

use discovery_core::{ColumnType, ValueType};

/// Stands for the base of any CLR type but Microsoft's.
pub(crate) const USERS_CLR_TYPE: &str = "assembly";

/// How a column uses a type.
pub(crate) struct TypeUse {
    pub user_type_id: i32,
    pub system_type_id: i32,
    /// In bytes, or -1 for `max`.
    pub max_length: i32,
    pub precision: i32,
    pub scale: i32,
    pub vector: Option<Vector>,
}

pub(crate) struct Vector {
    pub dimensions: i32,
    pub is_half_precision: bool,
}

/// The name of a type's system type, without its length or precision.
pub(crate) fn family(ty: &ColumnType) -> &str {
    ty.base.split('(').next().unwrap_or_default()
}

/// What a client without the keys gets from a column under Always Encrypted.
pub(crate) fn ciphertext(plain: &ColumnType) -> ColumnType {
    ColumnType::new(
        format!("{} encrypted", plain.spelling),
        "varbinary(max)",
        ValueType::Binary { max_bytes: None },
    )
}

/// For values that the declared length may not hold.
pub(crate) fn without_limit(ty: &ColumnType) -> ColumnType {
    let value = match &ty.value {
        ValueType::Text { .. } => ValueType::TEXT,
        ValueType::Binary { .. } => ValueType::Binary { max_bytes: None },
        other => other.clone(),
    };
    ColumnType { value, ..ty.clone() }
}

pub(crate) fn value_type(name: &str, column: &TypeUse) -> ValueType {
    match name {
        "tinyint" | "smallint" | "int" | "bigint" => ValueType::Integer,
        "bit" => ValueType::Boolean,
        "decimal" | "numeric" | "money" | "smallmoney" => ValueType::Decimal,
        "real" | "float" => ValueType::Float { non_finite: false },
        "char" | "varchar" | "nchar" | "nvarchar" | "sysname" => {
            ValueType::Text { max_chars: length(name, column) }
        }
        // The old large types give the size of a pointer as their length.
        "text" | "ntext" | "xml" | "time" => ValueType::TEXT,
        "image" => ValueType::Binary { max_bytes: None },
        // `timestamp` is the catalog's name for `rowversion`.
        "binary" | "varbinary" | "timestamp" | "rowversion" | "hierarchyid" => {
            ValueType::Binary { max_bytes: length(name, column) }
        }
        "date" => ValueType::Date,
        "datetime" | "datetime2" | "smalldatetime" | "datetimeoffset" => ValueType::Timestamp,
        "uniqueidentifier" => ValueType::Uuid,
        _ => ValueType::UNTYPED,
    }
}

pub(crate) fn spelling(name: &str, column: &TypeUse) -> String {
    let TypeUse { precision, scale, .. } = column;
    match name {
        "char" | "varchar" | "nchar" | "nvarchar" | "binary" | "varbinary" => {
            match length(name, column) {
                Some(length) => format!("{name}({length})"),
                None => format!("{name}(max)"),
            }
        }
        "decimal" | "numeric" => format!("{name}({precision},{scale})"),
        "time" | "datetime2" | "datetimeoffset" => format!("{name}({scale})"),
        "vector" => match column.vector {
            Some(Vector { dimensions, is_half_precision: false }) => {
                format!("vector({dimensions})")
            }
            Some(Vector { dimensions, is_half_precision: true }) => {
                format!("vector({dimensions},float16)")
            }
            None => name.into(),
        },
        _ => name.into(),
    }
}

/// The declared length, or `None` for `max`.
fn length(name: &str, column: &TypeUse) -> Option<u32> {
    let bytes = u32::try_from(column.max_length).ok()?;
    Some(if matches!(name, "nchar" | "nvarchar" | "sysname") { bytes / 2 } else { bytes })
}
