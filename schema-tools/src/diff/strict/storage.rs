//! How a destination stores a type.

use discovery_core::Capacity;

/// The same rule, for a baseline, which has types but no JSON Schemas.
pub fn can_follow_retyping(old: &Capacity, new: &Capacity) -> bool {
    Storage::for_type(old).can_become(Storage::for_type(new))
}

/// The kind of column that a destination keeps a field in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Bigint,
    Numeric,
    Double,
    Boolean,
    Date,
    Timestamp,
    Time,
    Uuid,
    Binary,
    Text,
    Json,
}

impl Storage {
    fn for_type(capacity: &Capacity) -> Self {
        match capacity {
            Capacity::Boolean => Self::Boolean,
            Capacity::Integer { .. } => Self::Bigint,
            Capacity::Decimal { .. } => Self::Numeric,
            Capacity::Float { .. } => Self::Double,
            Capacity::Date => Self::Date,
            Capacity::Time { .. } => Self::Time,
            Capacity::Timestamp { .. } => Self::Timestamp,
            Capacity::Uuid => Self::Uuid,
            Capacity::Binary { .. } => Self::Binary,
            Capacity::Text { .. } | Capacity::Bits { .. } | Capacity::Other => Self::Text,
            Capacity::Json | Capacity::Array(_) => Self::Json,
        }
    }

    /// The migrations that Flow's PostgreSQL destination makes in place.
    pub fn can_become(self, new: Self) -> bool {
        use Storage::{Bigint, Date, Double, Numeric, Text, Time, Timestamp};
        self == new
            || matches!(
                (self, new),
                (Bigint, Numeric)
                    | (Bigint | Numeric, Double)
                    | (Bigint | Numeric | Double | Date | Timestamp | Time, Text)
            )
    }
}
