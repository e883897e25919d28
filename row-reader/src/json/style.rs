//! The choices in writing a value on which hosts disagree.

use super::Intervals;

/// By default, no value is changed, no digit depends on the reader's parser, and every time has an offset.
#[derive(Clone, Copy, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent choices")]
pub struct Style {
    /// Decimals, and floats in a key, are numbers rather than strings. What a JSON number cannot
    /// hold, such as NaN, becomes null.
    pub prefers_numbers: bool,
    /// A decimal that is too long for common parsers becomes null too.
    pub limits_numbers: bool,
    /// JSON that parsers refuse is [mended](super::mend).
    pub mends_json: bool,
    /// JSON is a string that holds its text.
    pub quotes_json: bool,
    /// Money is written as the server's locale shows it, and not as a decimal.
    pub localizes_money: bool,
    pub fidelity: Fidelity,
    pub offsets: Offsets,
    pub intervals: Intervals,
}

/// What becomes of a value that its usual form cannot hold, such as a date of `infinity`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Fidelity {
    /// It takes whatever form keeps it apart from all others, or else it is an error.
    #[default]
    Lossless,
    /// It is the server's text, since its schema takes any string. An array is flattened.
    ServerText,
    /// It is the nearest value that fits. An array is flattened.
    Nearest,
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
