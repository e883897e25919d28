//! Text in databases that can hold bytes with no form in Unicode.
//!
//! The server fails a whole query when it meets one such byte. So from these databases we ask for
//! text as it is stored, and decode it here, where a stray byte costs one character.

use std::borrow::Cow;
use std::error::Error;

use bytes::BytesMut;
use connector_common::stray_bytes;
use encoding_rs::{Encoding, UTF_8};
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};

#[derive(Clone, Copy)]
pub(crate) struct Charset {
    /// `None` where the conversion is left to the server.
    encoding: Option<&'static Encoding>,
    /// Whether the server can convert two different characters to the same one.
    pub has_twins: bool,
}

impl Charset {
    pub fn of(server_encoding: &str) -> Self {
        let encoding = match server_encoding {
            // This is no encoding at all: the server stores whatever bytes it is given.
            "SQL_ASCII" => Some(UTF_8),
            // These leave a few bytes without a character, and the server stores those too.
            name => (name.strip_prefix("WIN").filter(|&page| page != "866"))
                .and_then(|page| Encoding::for_label(format!("windows-{page}").as_bytes())),
        };
        Self { encoding, has_twins: server_encoding.starts_with("EUC_") }
    }

    pub fn is_decoded_here(self) -> bool {
        self.encoding.is_some()
    }

    /// The `client_encoding` under which the server sends what [`Self::decode`] takes.
    pub fn client_encoding(self) -> &'static str {
        if self.is_decoded_here() { "SQL_ASCII" } else { "UTF8" }
    }

    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        let encoding = self.encoding.unwrap_or(UTF_8);
        let (text, _) = encoding.decode_without_bom_handling(bytes);
        // The decoder follows browsers, which read a byte without a character as a control code.
        let is_unassigned = |character| matches!(character, '\u{80}'..='\u{9f}');
        if encoding != UTF_8 && text.contains(is_unassigned) {
            return text.replace(is_unassigned, "\u{fffd}").into();
        }
        text
    }

    /// Gives each stray byte a character of its own. Every encoding here but UTF-8 has one byte for a character.
    pub fn decode_exactly(self, bytes: &[u8]) -> String {
        if self.encoding == Some(UTF_8) {
            return stray_bytes::decode_utf8(bytes);
        }
        let exact = |(character, &byte)| {
            if character == char::REPLACEMENT_CHARACTER {
                stray_bytes::stand_in(byte)
            } else {
                character
            }
        };
        self.decode(bytes).chars().zip(bytes).map(exact).collect()
    }

    /// Whether decoded text may stand for other bytes than its own.
    pub fn has_garbled(self, text: &str) -> bool {
        self.is_decoded_here() && text.contains(char::REPLACEMENT_CHARACTER)
    }

    pub fn encode(self, text: &str) -> Encoded<'_> {
        Encoded(self.encoding.unwrap_or(UTF_8).encode(text).0)
    }

    pub fn encode_all<'t>(self, texts: impl IntoIterator<Item = &'t str>) -> Vec<Encoded<'t>> {
        texts.into_iter().map(|text| self.encode(text)).collect()
    }
}

/// A text parameter, in the connection's [`Charset::client_encoding`].
#[derive(Debug)]
pub(crate) struct Encoded<'t>(Cow<'t, [u8]>);

impl ToSql for Encoded<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        out.extend_from_slice(&self.0);
        Ok(IsNull::No)
    }

    fn accepts(ty: &Type) -> bool {
        *ty == Type::TEXT
    }

    to_sql_checked!();
}
