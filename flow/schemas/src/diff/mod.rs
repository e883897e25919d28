//! Compares bindings, by the rules of Flow's SQL destinations.

mod changes;
mod column_schema;
mod compatibility;
mod load;
mod shape;
mod wording;

pub use changes::Change;
pub use column_schema::ColumnShape;
pub use compatibility::is_breaking;
pub use shape::DatabaseShape;
pub use wording::differences;
