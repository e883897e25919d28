//! The Parquet type of each column. Only those are used that all common readers take as they are.

use std::sync::Arc;

use discovery_core::{Column, ColumnType, Decimal, SqlType};
use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::errors::Result;
use parquet::schema::types::{Type, TypePtr};
use serde::Serialize;

/// Some readers take a longer decimal for a float.
const MOST_DIGITS: u8 = 38;
const DECIMAL_BYTES: u8 = 16;

#[derive(Clone, Serialize)]
pub struct Field {
    pub name: String,
    pub scalar: Scalar,
    pub is_list: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Scalar {
    Boolean,
    Integer { bits: i8 },
    Decimal { precision: u8, scale: u8 },
    Float,
    Double,
    Date,
    Time,
    Timestamp { is_zoned: bool },
    Binary,
    Text,
}

impl Field {
    pub fn of(Column { name, ty, .. }: &Column) -> Self {
        let scalar = Scalar::of(ty).unwrap_or(Scalar::Text);
        Self { name: name.clone(), scalar, is_list: matches!(ty.sql, SqlType::Array(_)) }
    }

    pub fn text(column: &Column) -> Self {
        Self { name: column.name.clone(), scalar: Scalar::Text, is_list: false }
    }

    /// Whether the column has numbers that no Parquet type could hold all of.
    pub fn is_too_wide(column: &Column) -> bool {
        Scalar::of(&column.ty).is_none()
    }

    /// All are optional, since a merged table's members may differ in that.
    pub fn schema(fields: &[Self]) -> Result<TypePtr> {
        let fields =
            fields.iter().map(|field| field.to_type().map(Arc::new)).collect::<Result<_>>()?;
        Ok(Type::group_type_builder("schema").with_fields(fields).build()?.into())
    }

    fn to_type(&self) -> Result<Type> {
        if !self.is_list {
            return self.scalar.to_type(&self.name);
        }
        let items = Type::group_type_builder("list")
            .with_repetition(Repetition::REPEATED)
            .with_fields(vec![self.scalar.to_type("element")?.into()]);
        Type::group_type_builder(&self.name)
            .with_repetition(Repetition::OPTIONAL)
            .with_logical_type(Some(LogicalType::List))
            .with_fields(vec![items.build()?.into()])
            .build()
    }
}

impl Scalar {
    fn of(ty: &ColumnType) -> Option<Self> {
        Some(match *ty.sql.element() {
            SqlType::Boolean => Self::Boolean,
            // Some readers have no unsigned types.
            SqlType::Integer { min, max } => {
                let fits =
                    |bits: &i8| min >= i64::MIN >> (64 - bits) && max <= u64::MAX >> (65 - bits);
                let narrowest = [8, 16, 32, 64].into_iter().find(fits);
                narrowest.map_or(Self::Decimal { precision: 20, scale: 0 }, |bits| Self::Integer {
                    bits,
                })
            }
            SqlType::Decimal(Decimal { whole_digits, scale, .. }) => {
                let scale = u8::try_from(scale.max(0)).ok()?;
                let precision = u8::try_from(whole_digits.max(0)).ok()?.checked_add(scale)?;
                (1..=MOST_DIGITS)
                    .contains(&precision)
                    .then_some(Self::Decimal { precision, scale })?
            }
            SqlType::Other if ty.base == "money" => Self::Decimal { precision: 19, scale: 2 },
            SqlType::Float { is_double: false, .. } => Self::Float,
            SqlType::Float { is_double: true, .. } => Self::Double,
            SqlType::Date => Self::Date,
            SqlType::Time { is_zoned: false, .. }
            | SqlType::NaiveTime { .. }
            | SqlType::Duration { .. } => Self::Time,
            SqlType::Timestamp { is_zoned, .. } => Self::Timestamp { is_zoned },
            SqlType::Binary { .. } => Self::Binary,
            _ => Self::Text,
        })
    }

    pub(super) fn physical(self) -> Physical {
        match self {
            Self::Boolean => Physical::BOOLEAN,
            Self::Integer { bits: ..=32 } | Self::Decimal { precision: ..=9, .. } | Self::Date => {
                Physical::INT32
            }
            Self::Decimal { precision: 19.., .. } => Physical::FIXED_LEN_BYTE_ARRAY,
            Self::Integer { .. } | Self::Decimal { .. } | Self::Time | Self::Timestamp { .. } => {
                Physical::INT64
            }
            Self::Float => Physical::FLOAT,
            Self::Double => Physical::DOUBLE,
            Self::Binary | Self::Text => Physical::BYTE_ARRAY,
        }
    }

    fn to_type(self, name: &str) -> Result<Type> {
        let mut ty = Type::primitive_type_builder(name, self.physical())
            .with_repetition(Repetition::OPTIONAL);
        if self.physical() == Physical::FIXED_LEN_BYTE_ARRAY {
            ty = ty.with_length(DECIMAL_BYTES.into());
        }
        let logical = match self {
            Self::Boolean | Self::Float | Self::Double | Self::Binary => return ty.build(),
            Self::Integer { bits } => LogicalType::integer(bits, true),
            Self::Decimal { precision, scale } => {
                ty = ty.with_precision(precision.into()).with_scale(scale.into());
                LogicalType::decimal(scale.into(), precision.into())
            }
            Self::Date => LogicalType::Date,
            Self::Time => LogicalType::time(false, TimeUnit::MICROS),
            Self::Timestamp { is_zoned } => LogicalType::timestamp(is_zoned, TimeUnit::MICROS),
            Self::Text => LogicalType::String,
        };
        ty.with_logical_type(Some(logical)).build()
    }
}
