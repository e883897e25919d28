//! Takes apart the text of an array, such as `[0:1][1:2]={{a,"b c"},{NULL,"\""}}`.

use std::borrow::Cow;

/// The elements of all dimensions, in order. `None` is null.
pub(super) fn elements(text: &str) -> impl Iterator<Item = Option<Cow<'_, str>>> {
    let mut rest = text.find('{').map_or("", |start| &text[start..]);
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(['{', '}', ',']);
        if let Some(quoted) = rest.strip_prefix('"') {
            let element;
            (element, rest) = unquote(quoted)?;
            return Some(Some(element.into()));
        }
        let element;
        (element, rest) = rest.split_at(rest.find([',', '}'])?);
        Some((element != "NULL").then_some(element.into()))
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
