//! JSON pointers, as in RFC 6901.

use std::fmt;
use std::str::FromStr;

/// Keeps recursion over a document's layout shallow.
const MAX_DEPTH: usize = 32;

/// A location inside a document, as the names of the properties that lead to it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pointer(Vec<String>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PointerError {
    #[error("a pointer starts with a slash, as in /address/city")]
    NoSlash,
    #[error("in a pointer, a tilde is written ~0 and a slash within a name ~1")]
    BadEscape,
    #[error("a pointer can be at most {MAX_DEPTH} names deep")]
    TooDeep,
}

impl Pointer {
    pub fn to_property(name: &str) -> Self {
        Self(vec![name.into()])
    }

    pub(crate) fn join(&self, name: &str) -> Self {
        Self([&self.0[..], &[name.into()]].concat())
    }

    /// Never empty.
    pub fn names(&self) -> &[String] {
        &self.0
    }

    /// Whether `other` is this location, or inside it.
    pub fn contains(&self, other: &Self) -> bool {
        other.0.starts_with(&self.0)
    }
}

impl FromStr for Pointer {
    type Err = PointerError;

    fn from_str(text: &str) -> Result<Self, PointerError> {
        let text = text.strip_prefix('/').ok_or(PointerError::NoSlash)?;
        if !text.split('~').skip(1).all(|escaped| escaped.starts_with(['0', '1'])) {
            return Err(PointerError::BadEscape);
        }
        let names: Vec<_> =
            text.split('/').map(|name| name.replace("~1", "/").replace("~0", "~")).collect();
        if names.len() > MAX_DEPTH { Err(PointerError::TooDeep) } else { Ok(Self(names)) }
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escaped = |name: &str| name.replace('~', "~0").replace('/', "~1");
        self.0.iter().try_for_each(|name| write!(f, "/{}", escaped(name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_go_both_ways() {
        let pointer: Pointer = "/a~1b/~01".parse().unwrap();
        assert_eq!(pointer.names(), ["a/b", "~1"]);
        assert_eq!(pointer.to_string(), "/a~1b/~01");
    }

    #[test]
    fn bad_pointers_are_refused() {
        assert_eq!("".parse::<Pointer>(), Err(PointerError::NoSlash));
        assert_eq!("/a~".parse::<Pointer>(), Err(PointerError::BadEscape));
        assert_eq!("/a".repeat(33).parse::<Pointer>(), Err(PointerError::TooDeep));
    }
}
