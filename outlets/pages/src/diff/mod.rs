//! The formats of `diff` that are for people.

pub mod markdown;
pub mod text;
