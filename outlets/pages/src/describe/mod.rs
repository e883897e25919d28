//! The formats of `describe`.

mod dbt;
mod dictionary;
mod document;
mod facts;
mod json_schema;
mod markdown;
mod mermaid;
mod objects;
mod report;
mod text;

pub use dictionary::Dictionary;
pub use document::{Context, Document, Format};
