//! Spells a value that comes in slices, without holding it whole.

use discovery_core::backend::{Cell, Slices};

use super::{JsonWriter, Style};

/// Hands on the value's JSON a stretch at a time, but a string without its quotes and escapes, and
/// nothing for null. Returns whether that is exact.
pub fn spell_unquoted(
    value: &Slices<'_>,
    style: Style,
    mut take: impl FnMut(&[u8]) -> anyhow::Result<()>,
) -> anyhow::Result<bool> {
    let (mut json, mut is_exact, mut is_list) = (Vec::new(), true, false);
    value(&mut |slice: &Cell<'_>| {
        json.clear();
        let mut writer = JsonWriter::new(&mut json, false, style);
        slice(&mut writer)?;
        is_exact &= writer.is_exact();
        match &json[..] {
            b"null" => Ok(()),
            [b'"', ..] => take(serde_json::from_slice::<String>(&json)?.as_bytes()),
            [b'[', elements @ .., b']'] => {
                take(if is_list { b"," } else { b"[" })?;
                is_list = true;
                take(elements)
            }
            other => take(other),
        }
    })?;
    if is_list {
        take(b"]")?;
    }
    Ok(is_exact)
}
