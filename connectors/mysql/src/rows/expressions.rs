//! The SQL that selects, sorts and compares one column.

use anyhow::ensure;
use discovery_core::backend::{Page, Threshold};
use discovery_core::{Column, Length, SqlType};
use itertools::Itertools;

use crate::enum_labels;
use crate::targeting::{identifier, text_literal};
use crate::type_map::SPATIAL;

/// The most bytes of a key that an index holds.
const LONGEST_INDEXED: u32 = 3072;
/// Starts a position that was taken in the order of bytes, where a collation would give another.
pub(super) const BY_BYTES: &str = "0x";

pub(super) struct Expressions<'a> {
    column: &'a Column,
    /// Only known for a part of the key.
    collation: &'a str,
    /// Whether the session's time zone is another than UTC.
    is_local: bool,
    by_bytes: bool,
    /// Whether a range of an enum's labels may be spelt as a list.
    lists_labels: bool,
}

/// How a value goes to the client and back without changing its place in the order.
enum Exact {
    Number,
    /// An enum or set sorts by its number, but compares with text as text.
    Ordinal,
    /// The server prints only six digits of a `float`.
    Double,
    /// Text may not survive a change of character set. A hexadecimal literal takes the column's
    /// own, and its collation.
    Bytes,
    /// A `timestamp` is shown in the session's zone, where one hour a year can occur twice.
    Instant,
    Text,
}

impl<'a> Expressions<'a> {
    pub fn of_column(column: &'a Column, is_local: bool) -> Self {
        Self { column, collation: "", is_local, by_bytes: false, lists_labels: false }
    }

    /// For a cursor, which is compared in the order that its position was taken in.
    pub fn of_threshold(threshold: &'a Threshold<'_>, is_local: bool) -> Self {
        let Threshold { column, collation, value, .. } = threshold;
        let by_bytes = value.starts_with(BY_BYTES) && may_sort_by_bytes(column);
        Self { collation, by_bytes, ..Self::of_column(column, is_local) }
    }

    pub fn of_key(page: &'a Page<'_>, is_local: bool, by_bytes: bool) -> Vec<Self> {
        let part = |(at, column)| Self {
            collation: page.collations.get(at).map_or("", String::as_str),
            by_bytes: by_bytes && may_sort_by_bytes(column),
            lists_labels: !by_bytes,
            ..Self::of_column(column, is_local)
        };
        page.key_columns().enumerate().map(part).collect()
    }

    /// What a document's value is made from.
    pub fn value(&self) -> String {
        match self.base() {
            "bit" | "float" | "double" | "timestamp" => self.position(),
            base if SPATIAL.contains(&base) => as_text(&self.reference()),
            _ => self.reference(),
        }
    }

    /// Digits that no other value gives. In digits, or on MariaDB in a cast, a long value would
    /// outgrow `max_allowed_packet`.
    pub fn for_fingerprint(&self) -> String {
        let bytes = format!("CAST({} AS BINARY)", self.value());
        if is_long(self.column) {
            format!("IFNULL(SHA2({}, 256), 'null')", self.value())
        } else if self.column.ty.sql.is_untyped() {
            format!("IFNULL(SHA2({bytes}, 256), 'null')")
        } else {
            format!("IFNULL(HEX({bytes}), 'null')")
        }
    }

    /// What a bookmark keeps.
    pub fn position(&self) -> String {
        let value = self.reference();
        match self.exact() {
            Exact::Number | Exact::Text => value,
            Exact::Ordinal if self.base() == "bit" => format!("CAST({value} AS UNSIGNED)"),
            Exact::Ordinal => number_of(&value),
            Exact::Double => format!("{value} * 1e0"),
            Exact::Bytes if self.by_bytes => {
                format!("CONCAT('{BY_BYTES}', HEX({}))", self.sorted())
            }
            Exact::Bytes => format!("HEX({})", self.sorted()),
            Exact::Instant => format!(
                "IF({value} = 0, CONCAT({value}), \
                 TIMESTAMP'1970-01-01 00:00:00' + INTERVAL UNIX_TIMESTAMP({value}) SECOND)"
            ),
        }
    }

    /// `ORDER BY` and `WHERE` both use this, so that they agree.
    pub fn sorted(&self) -> String {
        let value = self.reference();
        match self.base() {
            // A sort sees only the start of a long value. No index could give this order anyway.
            _ if is_long(self.column) => format!(
                "CONCAT(RPAD(CAST({value} AS BINARY), 256, X'00'), UNHEX(SHA2({value}, 256)))"
            ),
            _ if self.by_bytes => format!("CAST({value} AS BINARY)"),
            // By itself, a set with many members would be compared as a double, and lose bits.
            "set" => number_of(&value),
            // MariaDB's index sorts these with their padding, but its comparisons do without.
            // Its `0900` collations are among them, and `definition.sql` marks those.
            "char" if self.collation.contains("_nopad_") => format!("CONCAT({value})"),
            _ => value,
        }
    }

    pub fn sorts_as_indexed(&self) -> bool {
        self.sorted() == self.reference()
            && !(self.base() == "enum" && may_sort_by_bytes(self.column))
    }

    /// A position comes from a checkpoint, so it is checked before it becomes SQL.
    pub fn check(&self, position: &str) -> anyhow::Result<()> {
        let fits = match self.exact() {
            Exact::Number | Exact::Ordinal | Exact::Double => {
                position.parse().is_ok_and(f64::is_finite)
            }
            Exact::Bytes => {
                let digits = position.trim_start_matches(BY_BYTES);
                digits.len().is_multiple_of(2) && hex::check_raw(digits)
            }
            Exact::Instant | Exact::Text => true,
        };
        ensure!(fits, "the saved position does not fit the table's key; start the table afresh");
        Ok(())
    }

    pub fn compare(&self, operator: &str, position: &str) -> String {
        if let Some(later) = self.later_labels(operator, position) {
            return later;
        }
        let literal = match self.exact() {
            Exact::Double if !position.contains('e') => format!("{position}e0"),
            Exact::Number | Exact::Ordinal | Exact::Double => position.into(),
            Exact::Bytes => format!("X'{}'", position.trim_start_matches(BY_BYTES)),
            Exact::Instant => return self.compare_in_utc(operator, position),
            Exact::Text => text_literal(position),
        };
        format!("{} {operator} {literal}", self.sorted())
    }

    /// An index on an enum serves only equality, so a range is spelt as a list of numbers.
    fn later_labels(&self, operator: &str, position: &str) -> Option<String> {
        let labels = enum_labels::count(&self.column.ty).filter(|_| self.lists_labels)?;
        let first = match operator {
            ">=" => position.parse().ok()?,
            ">" => position.parse::<usize>().ok()?.checked_add(1)?,
            _ => return None,
        };
        let numbers = (first..=labels).join(", ");
        Some(if numbers.is_empty() {
            "FALSE".into()
        } else {
            format!("{} IN ({numbers})", self.reference())
        })
    }

    /// For an enum that leads a key: a condition that no row meets, on another of its values. With only
    /// one value left, the server would sort the page itself, and only an index keeps text in order.
    pub fn other_label(&self, next: &Self, position: &str) -> Option<String> {
        enum_labels::count(&self.column.ty).filter(|_| self.lists_labels)?;
        let [after, before] = [">", "<"].map(|operator| next.compare(operator, position));
        Some(format!("{} = 0 AND {after} AND {before}", self.reference()))
    }

    /// No index serves the exact comparison, so a looser one in local time goes with it.
    fn compare_in_utc(&self, operator: &str, position: &str) -> String {
        let literal = text_literal(position);
        let exact = format!("{} {operator} {literal}", self.position());
        // The server converts nothing before 1970.
        if position < "1971" || operator.starts_with('<') {
            return exact;
        }
        let earlier = format!("CONVERT_TZ({literal} - INTERVAL 2 HOUR, '+00:00', @@time_zone)");
        format!("({} >= {earlier} AND {exact})", self.reference())
    }

    /// If two values of a key's column can reach the client as the same text: the condition that is
    /// true of a value which does not get its own.
    pub fn doubt(&self) -> Option<String> {
        let (value, ty) = (self.reference(), &self.column.ty);
        let conversion = self.changes_in_conversion(self.collation);
        // WKT writes a negative zero as zero.
        let shape = SPATIAL.contains(&self.base()).then(|| {
            format!("ST_AsBinary(ST_GeomFromText(ST_AsText({value}))) <> ST_AsBinary({value})")
        });
        let doubts = [enum_labels::is_ambiguous(&value, ty), conversion, shape];
        doubts.into_iter().flatten().reduce(|first, second| format!("{first} OR {second}"))
    }

    /// For any other column: the condition that the server sends `?` for a character that has no form in Unicode.
    pub fn loses_characters(&self, collation: &str) -> Option<String> {
        let has_gaps = !["latin1_", "ucs2_", "utf"].iter().any(|it| collation.starts_with(it));
        let changes = self.changes_in_conversion(collation).filter(|_| has_gaps)?;
        Some(format!(
            "INSTR(CAST(CONVERT({} USING utf8mb4) AS BINARY), X'3F') AND {changes}",
            self.reference()
        ))
    }

    fn changes_in_conversion(&self, collation: &str) -> Option<String> {
        let (value, (charset, _)) = (self.reference(), collation.split_once('_')?);
        (self.column.ty.sql.is_text() && !charset.starts_with("utf8")).then(|| {
            let round_trip =
                format!("CONVERT(CONVERT({value} USING utf8mb4) USING {})", identifier(charset));
            format!("HEX({round_trip}) <> HEX(CONCAT({value}))")
        })
    }

    fn exact(&self) -> Exact {
        match (self.base(), &self.column.ty.sql) {
            _ if self.by_bytes => Exact::Bytes,
            ("bit" | "enum" | "set", _) => Exact::Ordinal,
            (_, SqlType::Integer { .. } | SqlType::Decimal(_)) => Exact::Number,
            (_, SqlType::Float { .. }) => Exact::Double,
            ("timestamp", _) if self.is_local => Exact::Instant,
            ("time" | "inet4" | "inet6", _)
            | (_, SqlType::Date | SqlType::Timestamp { .. } | SqlType::Uuid) => Exact::Text,
            _ => Exact::Bytes,
        }
    }

    fn base(&self) -> &str {
        &self.column.ty.base
    }

    pub fn reference(&self) -> String {
        format!("t.{}", identifier(&self.column.name))
    }
}

pub(super) fn may_sort_by_bytes(column: &Column) -> bool {
    match &*column.ty.base {
        "char" | "varchar" => !is_long(column),
        // The catalog would not show that such labels had changed places, so their numbers are no guide.
        "enum" | "set" => enum_labels::is_garbled(&column.ty.spelling),
        _ => false,
    }
}

/// Of an enum or a set. Through a view or a subquery, a cast on MySQL 5.7 would parse its text instead.
fn number_of(value: &str) -> String {
    format!("({value} | 0)")
}

fn is_long(column: &Column) -> bool {
    let base = &*column.ty.base;
    match column.ty.sql {
        SqlType::Text { length: Length::Declared(length), .. }
        | SqlType::Binary { length: Length::Declared(length), .. } => length > LONGEST_INDEXED,
        _ => base.ends_with("text") || base.ends_with("blob") || SPATIAL.contains(&base),
    }
}

/// WKT with the longitude first, after `SRID=n;` unless that is zero. MariaDB fills a new `NOT NULL`
/// column with an empty value, which is no geometry and becomes the empty string.
fn as_text(geometry: &str) -> String {
    format!(
        "CASE WHEN LENGTH({geometry}) = 0 THEN '' ELSE CONCAT(\
         IF(ST_SRID({geometry}) = 0, '', CONCAT('SRID=', ST_SRID({geometry}), ';')), \
         ST_AsText({geometry} /*!80001 , 'axis-order=long-lat' */)) END"
    )
}
