//! Takes apart the text of an array, such as `[0:1][1:2]={{a,"b c"},{NULL,"\""}}`.

use std::borrow::Cow;

pub(super) enum Piece<'t> {
    Open,
    /// `None` is null.
    Element(Option<Cow<'t, str>>),
    Close,
}

pub(super) fn pieces(text: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut rest = text.find('{').map_or("", |start| &text[start..]);
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(',');
        let piece;
        (piece, rest) = match rest.split_at_checked(1) {
            Some(("{", after)) => (Piece::Open, after),
            Some(("}", after)) => (Piece::Close, after),
            Some(("\"", after)) => unquote(after)
                .map(|(element, after)| (Piece::Element(Some(element.into())), after))?,
            _ => {
                let (element, after) = rest.split_at(rest.find([',', '}'])?);
                (Piece::Element((element != "NULL").then_some(element.into())), after)
            }
        };
        Some(piece)
    })
}

/// Reads up to the closing quote, and also returns what follows it.
fn unquote(text: &str) -> Option<(String, &str)> {
    let (mut element, mut chars) = (String::new(), text.chars());
    loop {
        match chars.next()? {
            '"' => return Some((element, chars.as_str())),
            '\\' => element.push(chars.next()?),
            other => element.push(other),
        }
    }
}

/// How an array's text is written.
#[derive(Clone, Copy)]
pub(super) enum Brackets {
    Braces,
    Json,
}

impl Brackets {
    pub fn around(self, elements: &str) -> String {
        match self {
            Self::Braces => format!("{{{elements}}}"),
            Self::Json => format!("[{elements}]"),
        }
    }

    /// Where the last comma between its outermost elements is, or else 0. Those start at the second byte.
    pub fn last_comma(self, text: &[u8]) -> usize {
        let (mut bytes, mut depth, mut is_quoted, mut last) =
            (text.iter().enumerate().skip(1), 0, false, 0);
        while let Some((index, byte)) = bytes.next() {
            match (byte, self) {
                (b'"', _) => is_quoted = !is_quoted,
                (b'\\', _) => drop(bytes.next()),
                _ if is_quoted => {}
                (b'{', _) | (b'[', Self::Json) => depth += 1,
                (b'}', _) | (b']', Self::Json) => depth -= 1,
                (b',', _) if depth == 0 => last = index,
                _ => {}
            }
        }
        last
    }
}
