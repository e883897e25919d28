//! The choices in writing a value on which hosts disagree.

use super::Intervals;

/// By default, no digit depends on the reader's parser, and every time has an offset.
#[derive(Clone, Copy, Default)]
pub struct Style {
    /// Decimals, and floats in a key, are numbers rather than strings. What a JSON number cannot
    /// hold, such as NaN, becomes null.
    pub prefers_numbers: bool,
    /// A decimal that is too long for common parsers becomes null too.
    pub limits_numbers: bool,
    /// JSON that parsers refuse is [mended](super::mend).
    pub mends_json: bool,
    pub offsets: Offsets,
    pub intervals: Intervals,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Offsets {
    /// As the server gives them, or else those of the configured time zone.
    #[default]
    Kept,
    /// Timestamps are in UTC, and so stay right in a destination that drops offsets.
    Zero,
    /// Times are written as the server holds them. It is for a column that
    /// [has no zone](discovery_core::SqlType::is_zoneless).
    Omitted,
}
