//! Measures JSON text before it is parsed, since a parsed value can take fifty times its bytes.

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
    fn keys_and_values_are_counted_and_punctuation_in_text_is_not() {
        for (json, values) in
            [("12", 1), ("[ ]", 1), (r#"{"a": [1, {}]}"#, 5), (r#"["\",[\\", 1]"#, 3)]
        {
            let has_more = |limit| has_more_values(json.as_bytes(), limit);
            assert!(has_more(values - 1) && !has_more(values), "{json}");
        }
    }
}
