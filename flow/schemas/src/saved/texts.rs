//! A list in a saved binding that is never long, so a long one is refused before it is held.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};

/// At most `MAX` strings. As in a schema's `type`, a lone one needs no brackets.
pub(crate) struct Texts<const MAX: usize>(pub Vec<String>);

impl<'de, const MAX: usize> Deserialize<'de> for Texts<MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de, const MAX: usize> Visitor<'de> for Texts<MAX> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at most {MAX} strings")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        Ok(Self(vec![text.into()]))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut texts: A) -> Result<Self, A::Error> {
        while let Some(text) = texts.next_element()? {
            if self.0.len() == MAX {
                return Err(de::Error::invalid_length(MAX + 1, &self));
            }
            self.0.push(text);
        }
        Ok(self)
    }
}
