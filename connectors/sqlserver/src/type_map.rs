//! Spells each built-in type of SQL Server, and reads that spelling.

use discovery_core::sql::split_type;
use discovery_core::{ColumnType, Decimal, Length, SqlType};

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
    ColumnType::new(format!("{} encrypted", plain.spelling), "varbinary(max)", SqlType::BYTES)
}

/// The same type without its declared length, for values that may exceed it.
pub(crate) fn without_limit(ty: &ColumnType) -> ColumnType {
    let mut ty = ty.clone();
    if let SqlType::Text { length, .. } | SqlType::Binary { length, .. } = &mut ty.sql {
        *length = Length::Unlimited;
    }
    ty
}

pub(crate) fn sql_type(spelling: &str) -> SqlType {
    let (name, numbers) = split_type(spelling);
    let length = Length::of(&numbers);
    let digits = length.declared().unwrap_or(0);
    let money =
        |precision| SqlType::Decimal(Decimal { is_full: false, ..Decimal::new(precision, 4) });
    let float = |is_double| SqlType::Float { is_double, non_finite: false, is_restricted: false };
    let local = |digits, first_year| SqlType::Timestamp { digits, is_zoned: false, first_year };
    let bytes = |length| SqlType::Binary { length: Length::Declared(length), is_padded: true };
    match (&*name, &*numbers) {
        ("bit", _) => SqlType::Boolean,
        ("tinyint", _) => SqlType::unsigned(8),
        ("smallint", _) => SqlType::signed(16),
        ("int", _) => SqlType::signed(32),
        ("bigint", _) => SqlType::signed(64),
        ("decimal" | "numeric", &[precision, scale]) => {
            SqlType::Decimal(Decimal::new(precision, scale))
        }
        ("smallmoney", _) => money(10),
        ("money", _) => money(19),
        ("real", _) => float(false),
        ("float", _) => float(true),
        ("char" | "varchar" | "text" | "nchar" | "nvarchar" | "ntext", _) => SqlType::Text {
            length,
            is_padded: matches!(&*name, "char" | "nchar"),
            is_unicode: name.starts_with('n'),
        },
        ("sysname", _) => SqlType::text(Length::Declared(128), false),
        ("binary" | "varbinary" | "image", _) => {
            SqlType::Binary { length, is_padded: name == "binary" }
        }
        // `timestamp` is the catalog's name for `rowversion`.
        ("timestamp" | "rowversion", _) => bytes(8),
        ("hierarchyid", _) => bytes(892),
        ("date", _) => SqlType::Date,
        ("time", _) => SqlType::NaiveTime { digits },
        ("smalldatetime", _) => local(0, 1900),
        ("datetime", _) => local(3, 1753),
        ("datetime2", _) => local(digits, 1),
        ("datetimeoffset", _) => SqlType::Timestamp { digits, is_zoned: true, first_year: 1 },
        ("uniqueidentifier", _) => SqlType::Uuid,
        ("json", _) => SqlType::Json(None),
        ("xml", _) => SqlType::Other,
        (name, _) => SqlType::Unknown { is_string: matches!(name, "geometry" | "geography") },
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
    Some(if matches!(name, "nchar" | "nvarchar") { bytes / 2 } else { bytes })
}
