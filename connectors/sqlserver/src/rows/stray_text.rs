//! Text that is not valid in its encoding, as when `LEFT` has cut an emoji in half. It arrives with a
//! substitute for what is invalid, so a page also selects what tells it from text that really has one.

use connector_common::stray_bytes;

/// What takes the place of an invalid character in the code pages of two bytes.
pub(super) const SUBSTITUTES: [char; 3] = ['?', '\u{30FB}', char::REPLACEMENT_CHARACTER];

/// The encodings of Unicode.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Utf16,
    Utf8,
}

impl Encoding {
    pub fn of(family: &str, collation: &str) -> Option<Self> {
        match family {
            "nchar" | "nvarchar" | "ntext" | "sysname" | "sql_variant" => Some(Self::Utf16),
            "char" | "varchar" if collation.ends_with("_UTF8") => Some(Self::Utf8),
            _ => None,
        }
    }

    /// The bytes of a text that has a surrogate or U+FFFD, and otherwise null.
    pub fn suspect_bytes(self, value: &str) -> String {
        let unicode = format!("CAST({value} AS nvarchar(max))");
        // An `ntext` cannot be cast straight to bytes.
        let stored = if self == Self::Utf16 { &unicode } else { value };
        // This collation compares 16 bits at a time.
        format!(
            "CASE WHEN {unicode} COLLATE Latin1_General_BIN2 \
             LIKE N'%[^\t-\u{D7FF}\u{E000}-\u{FFFC}]%' THEN CAST({stored} AS varbinary(max)) END"
        )
    }

    /// The exact form of a text that arrived with U+FFFD. `None` if these are not its bytes: beneath a
    /// view, they can be those of a mask.
    pub fn restore(self, text: &str, bytes: &[u8]) -> Option<String> {
        if self == Self::Utf8 {
            let is_same = str::from_utf8(bytes).ok().is_none_or(|valid| valid == text);
            return is_same.then(|| stray_bytes::decode_utf8(bytes));
        }
        let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
        (String::from_utf16_lossy(&units) == text).then(|| stray_bytes::decode_utf16(units))
    }
}

/// Whether a column is in a code page of two bytes, unless it has an [`Encoding`].
pub(super) fn is_double_byte(family: &str, collation: &str) -> bool {
    matches!(family, "char" | "varchar" | "text")
        && ["Chinese_", "Japanese_", "Korean_"].iter().any(|it| collation.starts_with(it))
}

/// 1 if the text would not convert back from Unicode to the stored bytes. A cast keeps the collation
/// of its input, and so converts back to the column's own code page.
pub(super) fn is_lossy(value: &str) -> String {
    let bytes = |text: &str| format!("CAST(CAST({text} AS varchar(max)) AS varbinary(max))");
    let converted_back = bytes(&format!("CAST({value} AS nvarchar(max))"));
    format!("CAST(CASE WHEN {converted_back} <> {} THEN 1 ELSE 0 END AS int)", bytes(value))
}
