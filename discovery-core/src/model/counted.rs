//! A number with its noun, for messages.

use std::fmt::Display;

/// Gives "1 row" or "2 rows". The noun must be one that takes an "s".
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}
