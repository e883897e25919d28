//! Reads JSON that a user or a host has stored, which may be any file at all.

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::has_more_values;

/// The position of a merged stream of 30,000 schemas still fits.
const MAX_VALUES: usize = 2_000_000;
const TOO_LARGE: &str = "one of its entries holds more than 2,000,000 keys and values";

/// One entry of a file, which is measured before it is parsed.
#[derive(Default, Serialize)]
pub struct Bounded<T>(pub T);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Bounded<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Box::<RawValue>::deserialize(deserializer)?;
        if has_more_values(text.get().as_bytes(), MAX_VALUES) {
            return Err(D::Error::custom(TOO_LARGE));
        }
        serde_json::from_str(text.get()).map(Self).map_err(D::Error::custom)
    }
}

/// What to say if the error is that a [`Bounded`] entry is too large.
pub fn excess(error: &serde_json::Error) -> Option<&'static str> {
    error.to_string().starts_with(TOO_LARGE).then_some(TOO_LARGE)
}

/// The message of an error without the value that it quotes, since the file may hold a password.
pub fn without_values(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let quotes_a_value = ["invalid ", "unknown "].iter().any(|it| message.starts_with(it));
    match message.rsplit_once(", expected ").filter(|_| quotes_a_value) {
        Some((_, expected)) => format!("expected {expected}"),
        None => message,
    }
}
