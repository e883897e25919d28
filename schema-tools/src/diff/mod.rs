//! Compares two discoveries, saved or live.

mod changes;
mod column_schema;
mod compatibility;
mod json;
mod load;
mod shape;

pub use changes::{Change, changes};
pub use column_schema::ColumnShape;
pub use compatibility::is_breaking;
pub use json::write_json;
pub use shape::DatabaseShape;
