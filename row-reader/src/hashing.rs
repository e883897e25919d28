//! Hashes a column's values, and encrypts those that a bookmark has to keep.

use std::borrow::Cow;

use anyhow::Context;
use aws_lc_rs::aead::{AES_256_GCM_SIV, Aad, LessSafeKey, Nonce, UnboundKey};
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use discovery_core::HashKey;
use discovery_core::backend::Slices;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::json::{Style, spell_unquoted};

/// A value is padded to a multiple of this before it is encrypted, which hides most of its length.
const BLOCK_BYTES: usize = 64;
/// It is not UTF-8, so no value has it.
const NO_TEXT: u8 = 0xFF;

type Digits = hex::Buffer<32>;

#[derive(Clone)]
pub(crate) struct Hasher(Hmac<Sha256>);

impl Hasher {
    pub fn new(key: &HashKey) -> Self {
        Self(Hmac::new_from_slice(key.expose()).expect("an HMAC takes a key of any length"))
    }

    /// Takes a value as JSON. Null has no hash.
    pub fn hash(&self, json: &[u8]) -> Option<Digits> {
        let value: Cow<'_, [u8]> = match json {
            b"null" => return None,
            [b'"', text @ .., b'"'] if !text.contains(&b'\\') => text.into(),
            json => serde_json::from_slice(json)
                .map_or(json.into(), |it: String| it.into_bytes().into()),
        };
        Some(digits_of(self.0.clone().chain_update(value)))
    }

    /// Gives the same hash, and whether the value was exact.
    pub fn hash_slices(&self, value: &Slices<'_>) -> anyhow::Result<(Option<Digits>, bool)> {
        let mut hmac = None;
        let is_exact = spell_unquoted(value, Style::default(), |stretch| {
            hmac.get_or_insert_with(|| self.0.clone()).update(stretch);
            Ok(())
        })?;
        Ok((hmac.map(digits_of), is_exact))
    }

    /// A secret for another purpose, which no row's hash can equal.
    pub fn derive(&self, purpose: &str) -> [u8; 32] {
        self.0.clone().chain_update([NO_TEXT]).chain_update(purpose).finalize().into_bytes().into()
    }

    /// The same value always gives the same text, so a run that finds nothing new leaves its state as it was.
    pub fn encrypt(&self, value: &str) -> anyhow::Result<String> {
        let mut bytes = value.as_bytes().to_vec();
        bytes.resize((bytes.len() + 1).next_multiple_of(BLOCK_BYTES), NO_TEXT);
        let sealed = self.cipher()?.seal_in_place_append_tag(nonce(), Aad::empty(), &mut bytes);
        sealed.ok().context("cannot encrypt a position")?;
        Ok(BASE64_STANDARD.encode(bytes))
    }

    pub fn decrypt(&self, text: &str) -> anyhow::Result<String> {
        let mut bytes = BASE64_STANDARD.decode(text)?;
        let opened = self.cipher()?.open_in_place(nonce(), Aad::empty(), &mut bytes);
        let value = opened.ok().and_then(|it| it.split(|&byte| byte == NO_TEXT).next());
        Ok(str::from_utf8(value.context("cannot decrypt a position")?)?.into())
    }

    fn cipher(&self) -> anyhow::Result<LessSafeKey> {
        let key = UnboundKey::new(&AES_256_GCM_SIV, &self.derive("positions"));
        key.map(LessSafeKey::new).ok().context("cannot make the key for positions")
    }
}

fn digits_of(hmac: Hmac<Sha256>) -> Digits {
    let mut digits = Digits::new();
    digits.format(&hmac.finalize().into_bytes().into());
    digits
}

/// GCM-SIV is made for a nonce that repeats. It then shows only whether two values are equal, as their hashes do.
fn nonce() -> Nonce {
    Nonce::assume_unique_for_key([0; _])
}
