//! Changes a document's text so that it holds an edited value.
//!
//! A catalog can need tens of thousands of edits, so they are not applied to the text one by one.
//! They are made to the value, and one pass then compares that with the text's tree.

mod carry;
mod document;
mod removals;
mod render;
mod rewrite;
mod splices;
#[cfg(test)]
mod tests;

pub use document::Document;
pub use render::count_lines;
