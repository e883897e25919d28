//! Reads an endpoint configuration from a JSON or YAML file.

use std::path::Path;

use anyhow::bail;
use discovery_core::settings::RawSettings;
use serde_json::Value;
use text_edit::{Limits, Parsed, TextFile};

use super::sops;

pub const MAX_FILE_MIB: usize = 16;
const LIMITS: Limits = Limits { values: 250_000, aliased_values: 500_000, depth: 64 };

pub fn read(path: &Path) -> anyhow::Result<RawSettings> {
    let file = TextFile::read(path, MAX_FILE_MIB)?;
    sops::decrypt(&file.text, parse(&file.text)?)
}

/// For a configuration that is part of a larger file.
pub fn decrypt_inline(config: RawSettings) -> anyhow::Result<RawSettings> {
    sops::decrypt(&serde_json::to_string(&config)?, config)
}

pub fn parse(text: &str) -> anyhow::Result<RawSettings> {
    match Parsed::new(text, LIMITS)?.settings()? {
        // YAML reads a /* comment */ as the start of the next setting's name, which would hide that setting.
        config if has_quote_in_a_name(&config) => {
            bail!("JSON cannot hold comments; remove them, or use YAML")
        }
        Value::Object(config) => Ok(config),
        _ => bail!("it must hold a mapping of settings, such as address and user"),
    }
}

fn has_quote_in_a_name(value: &Value) -> bool {
    value
        .as_object()
        .into_iter()
        .flatten()
        .any(|(name, value)| name.contains('"') || has_quote_in_a_name(value))
}
