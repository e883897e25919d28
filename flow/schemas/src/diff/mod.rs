//! Makes bindings a side of a comparison, and judges changes by the rules of Flow's SQL destinations.

mod bindings;
mod column_schema;
mod policy;

pub use bindings::Bindings;
pub use column_schema::ColumnShape;
pub use policy::FLOW;
