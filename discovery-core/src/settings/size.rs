//! Measures JSON text before it is parsed, since a parsed value can take fifty times its bytes.

use std::io::{self, BufRead, Read};

/// Reads a line and its newline, but no more than `limit` bytes. Unlike `read_until` alone, it does
/// not double a large buffer for the sake of its last bytes.
pub fn read_line(input: &mut impl BufRead, limit: usize) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    while line.len() < limit && !line.ends_with(b"\n") {
        let room = line.len().clamp(1 << 10, 16 << 20).min(limit - line.len());
        line.reserve_exact(room);
        if input.take(room as u64).read_until(b'\n', &mut line)? == 0 {
            break;
        }
    }
    Ok(line)
}

/// Whether the text holds more than this many keys and values. It need not be valid.
pub fn has_more_values(json: &[u8], limit: usize) -> bool {
    if json.len() <= limit {
        return false;
    }
    let (mut values, mut awaits_value) = (0, true);
    let mut bytes = json.iter();
    while let Some(&byte) = bytes.next() {
        if byte.is_ascii_whitespace() {
            continue;
        }
        values += usize::from(awaits_value && !matches!(byte, b']' | b'}'));
        if values > limit {
            return true;
        }
        awaits_value = matches!(byte, b'[' | b'{' | b',' | b':');
        if byte == b'"' {
            while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(&b'\\') {
                bytes.next();
            }
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_without_end_takes_no_more_memory_than_its_limit() {
        let mut endless = io::BufReader::new(b"a\n".chain(io::repeat(b'b')));
        assert_eq!(read_line(&mut endless, 4097).unwrap(), b"a\n");
        let line = read_line(&mut endless, 4097).unwrap();
        assert_eq!((line.len(), line.capacity()), (4097, 4097));
    }

    #[test]
    fn keys_and_values_are_counted_and_punctuation_in_text_is_not() {
        for (json, values) in
            [("12", 1), ("[ ]", 1), (r#"{"a": [1, {}]}"#, 5), (r#"["\",[\\", 1]"#, 3)]
        {
            let has_more = |limit| has_more_values(json.as_bytes(), limit);
            assert!(has_more(values - 1) && !has_more(values), "{json}");
        }
    }
}
