//! The formats of strings that inference detects and validation enforces.

use std::sync::LazyLock;

use anyhow::anyhow;
use jiff::civil::Date;
use jsonschema::Validator;
use regex::Regex;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Integer,
    Number,
    DateTime,
    Date,
    Uuid,
    Sha256,
}

/// In the order of detection. Patterns admit only what every validator does.
const FORMATS: [(Format, &str, &str); 6] = [
    (Format::Integer, "integer", r"-?\d+"),
    (Format::Number, "number", r"-?\d+(\.\d+)?([eE][-+]?\d+)?|NaN|-?Infinity"),
    (
        Format::DateTime,
        "date-time",
        r"\d{4}-\d\d-\d\dT([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(Z|[-+]([01]\d|2[0-3]):[0-5]\d)",
    ),
    (Format::Date, "date", r"\d{4}-\d\d-\d\d"),
    (Format::Uuid, "uuid", r"[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}"),
    (Format::Sha256, "sha256", r"sha256:[[:xdigit:]]{64}"),
];

static PATTERNS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
    FORMATS.map(|(.., pattern)| {
        Regex::new(&format!("^(?-u:{pattern})$")).expect("the pattern is valid")
    })
});

impl Format {
    pub fn detect(text: &str) -> Option<Self> {
        FORMATS.iter().map(|&(format, ..)| format).find(|format| format.admits(text))
    }

    pub fn named(name: &str) -> Option<Self> {
        FORMATS.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    pub fn name(self) -> &'static str {
        FORMATS[self as usize].1
    }

    pub fn admits(self, text: &str) -> bool {
        let has_real_date = || text[..10].parse::<Date>().is_ok_and(|date| date.year() > 0);
        PATTERNS[self as usize].is_match(text)
            && (!matches!(self, Self::Date | Self::DateTime) || has_real_date())
    }

    /// The narrowest format that admits the strings of both.
    pub fn union(self, other: Self) -> Option<Self> {
        match (self, other) {
            _ if self == other => Some(self),
            (Self::Integer, Self::Number) | (Self::Number, Self::Integer) => Some(Self::Number),
            _ => None,
        }
    }
}

/// It enforces formats, including those that Flow adds to JSON Schema.
pub(crate) fn validator_for(schema: &Value) -> anyhow::Result<Validator> {
    let options = jsonschema::draft202012::options().should_validate_formats(true);
    let options = [Format::Integer, Format::Number, Format::Sha256]
        .into_iter()
        .fold(options, |options, format| {
            options.with_format(format.name(), move |text: &str| format.admits(text))
        });
    options.build(schema).map_err(|error| anyhow!("its schema is invalid: {error}"))
}
