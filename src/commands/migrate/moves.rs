//! Which settings move, and what the configuration must say afterwards.

use anyhow::Context;
use discovery_core::settings::as_flag;
use itertools::Itertools;
use serde_json::{Map, Value};
use text_edit::Document;

use crate::source::config_file;

const OLD_SECTION: &str = "advanced";
const NEW_SECTION: &str = "discoveryFilters";

/// Combines the values that a setting has in the old place and the new.
type Unite = fn(&[&Value]) -> Option<Value>;

const TWINS: [(&str, &str, Unite); 3] = [
    ("discover_schemas", "include_schemas", union),
    ("discover_unpublished_tables", "discover_unpublished_tables", either),
    ("discover_only_enabled", "discover_only_enabled", either),
];

pub struct Move {
    pub from: &'static str,
    pub to: &'static str,
    /// The combined value.
    value: Value,
    unite: Unite,
}

pub struct Migration {
    pub moves: Vec<Move>,
    untouched: Map<String, Value>,
}

impl Migration {
    pub fn for_config(config: Map<String, Value>) -> anyhow::Result<Self> {
        let mut moves = Vec::new();
        for (from, to, unite) in TWINS {
            let Some(old) = setting(&config, OLD_SECTION, from) else { continue };
            let given = setting(&config, NEW_SECTION, to).into_iter().chain([old]);
            let value = unite(
                &given.filter(|value| is_set(value)).collect_vec(),
            )
            .with_context(|| {
                format!(
                    "{OLD_SECTION}.{from} or {NEW_SECTION}.{to} has the wrong type; fix it first"
                )
            })?;
            moves.push(Move { from, to, value, unite });
        }
        Ok(Self { untouched: without_twins(config, &moves), moves })
    }

    /// `None` if the text cannot be edited.
    pub fn apply(&self, text: String) -> Option<String> {
        let mut document = Document::parse(text).ok()?;
        for it in &self.moves {
            document = document.move_setting([OLD_SECTION, it.from], [NEW_SECTION, it.to])?;
            // Where both places had a value, the new one is left, and may have to grow.
            if !it.is_done_in(&config_file::parse(document.text()).ok()?) {
                document.set(&[NEW_SECTION, it.to], it.value.clone());
            }
        }
        if document.get(&[OLD_SECTION]).as_object().is_none_or(Map::is_empty) {
            document.remove(&[OLD_SECTION]);
        }
        document.into_text()
    }

    pub fn is_met_by(&self, config: &Map<String, Value>) -> bool {
        self.moves.iter().all(|it| it.is_done_in(config))
            && without_twins(config.clone(), &self.moves) == self.untouched
    }
}

impl Move {
    fn is_done_in(&self, config: &Map<String, Value>) -> bool {
        let new = setting(config, NEW_SECTION, self.to).filter(|value| is_set(value));
        setting(config, OLD_SECTION, self.from).is_none()
            && (self.unite)(new.as_slice()).as_ref() == Some(&self.value)
    }
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && value != ""
}

fn setting<'c>(config: &'c Map<String, Value>, section: &str, name: &str) -> Option<&'c Value> {
    config.get(section)?.get(name)
}

fn without_twins(mut config: Map<String, Value>, moves: &[Move]) -> Map<String, Value> {
    for (section, name) in
        moves.iter().flat_map(|it| [(OLD_SECTION, it.from), (NEW_SECTION, it.to)])
    {
        let Some(settings) = config.get_mut(section) else { continue };
        settings.as_object_mut().map(|settings| settings.remove(name));
        if settings.is_null() || settings.as_object().is_some_and(Map::is_empty) {
            config.remove(section);
        }
    }
    config
}

fn union(lists: &[&Value]) -> Option<Value> {
    let entries = lists
        .iter()
        .flat_map(|&list| list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice));
    entries.map(Value::as_str).unique().collect()
}

fn either(flags: &[&Value]) -> Option<Value> {
    flags.iter().try_fold(false, |any, flag| Some(as_flag(flag.as_str()?)? || any)).map(Value::from)
}
