//! Turns rows into Parquet files. `docs/reference/mirror.md` has the table of types.

mod column;
mod field;
mod file;
mod joining;
mod large_row;
mod numbers;
mod packing;
mod page;

pub use self::column::RowGroup;
pub use self::field::Field;
pub use self::file::FileWriter;
pub use self::large_row::EncodedRow;
pub use self::packing::Packing;
