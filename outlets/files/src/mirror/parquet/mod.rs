//! Turns documents into Parquet files. `docs/mirror.md` has the table of types.

mod column;
mod field;
mod file;
mod values;

pub use self::column::RowGroup;
pub use self::field::{Field, style};
pub use self::file::FileWriter;
