//! Cuts a value that is too large for memory into slices, each of which can be decoded by itself.

use std::io::Read;

/// A value that is no longer is not cut.
pub const SLICE_BYTES: usize = 512 << 10;

/// `end_in` says where a slice may end among the bytes that have been read, or 0 if more are needed.
pub fn cut(
    mut value: impl Read,
    end_in: impl Fn(&[u8]) -> usize,
    mut take: impl FnMut(&[u8]) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut bytes = Vec::new();
    loop {
        let wanted = SLICE_BYTES.max(bytes.len());
        if value.by_ref().take(wanted as u64).read_to_end(&mut bytes)? < wanted {
            return take(&bytes);
        }
        if let end @ 1.. = end_in(&bytes) {
            take(&bytes[..end])?;
            bytes.drain(..end);
        }
    }
}

/// Base64 takes three bytes at a time.
pub fn between_triples(bytes: &[u8]) -> usize {
    bytes.len() / 3 * 3
}

/// For UTF-8, which need not be valid.
pub fn between_characters(bytes: &[u8]) -> usize {
    let is_continuation = |at: usize| bytes[at] & 0xC0 == 0x80;
    (0..bytes.len()).rev().take(4).find(|&at| !is_continuation(at)).unwrap_or(bytes.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stray_bytes::decode_utf8;

    #[test]
    fn slices_of_text_decode_as_the_whole_does() {
        let unit = b"\xF0\x9F\x98\x80\xED\xA0\x80\x80\x80\x80\x80\xC3\xA9\xE2\x82";
        for shift in 0..unit.len() {
            let value = [&vec![b'a'; SLICE_BYTES - shift][..], &unit.repeat(2)].concat();
            let mut slices = Vec::new();
            let take = |slice: &[u8]| {
                slices.push(decode_utf8(slice));
                Ok(())
            };
            cut(&value[..], between_characters, take).unwrap();
            assert_eq!(slices.len(), 2);
            assert!(slices.concat() == decode_utf8(&value), "{shift}");
        }
    }
}
