//! Settings that have not been checked yet.

use serde_json::{Map, Value};

/// An endpoint configuration, or a section of one.
pub type RawSettings = Map<String, Value>;

/// A section of the configuration, made if it is absent. `None` if something else is in its place.
pub fn section<'c>(config: &'c mut RawSettings, name: &str) -> Option<&'c mut RawSettings> {
    let section = config.entry(name).or_insert(Value::Null);
    if !is_given(Some(section)) {
        *section = Map::new().into();
    }
    section.as_object_mut()
}

pub fn has_password(config: &RawSettings) -> bool {
    is_given(config.get("password"))
        || is_given(config.get("credentials").and_then(|it| it.get("password")))
}

/// Forms write an empty string for a field that was cleared.
pub fn is_given(value: Option<&Value>) -> bool {
    value.is_some_and(|value| !value.is_null() && value != "")
}

/// Where the part of a text starts that could be a password: a URL's login, or a setting such as
/// `password=` or `"token":` in a connection string, JSON or YAML.
pub fn password_start(text: &str) -> Option<usize> {
    const NAMES: [&str; 6] = ["password", "pwd", "secret", "token", "privatekey", "_key"];
    let lower = text.to_ascii_lowercase();
    let is_assigned = |&(at, name): &(usize, &str)| {
        let rest = lower[at + name.len()..].trim_start_matches([' ', '"', '\'', '\\']);
        ["=", ":", "%3d"].iter().any(|sign| rest.starts_with(sign))
    };
    let mentions = NAMES.into_iter().flat_map(|name| lower.match_indices(name));
    let named = mentions.filter(is_assigned).map(|(at, _)| at).min();
    let after_scheme = lower.find("://").map_or(0, |at| at + "://".len());
    let colon = lower[after_scheme..].find(':').map(|at| after_scheme + at);
    let login = colon.filter(|&colon| lower[colon..].contains('@'));
    named.into_iter().chain(login).min()
}
