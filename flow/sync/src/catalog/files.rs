//! A catalog's files, and the edits that have been made to them.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::Value;
use text_edit::packed::unpack_all;
use text_edit::{Document, Replacement, SyntaxError, TextEncoding};
use url::Url;

use super::Place;

/// The definition that holds a table's schema. These are most of a catalog, so they are kept
/// [packed](text_edit::packed).
pub const CONNECTOR: &str = "flow://connector-schema";

#[derive(Default)]
pub(crate) struct Catalog {
    /// Whether new collections go in files of their own, even where none has so far.
    pub splits: bool,
    pub(super) files: Vec<File>,
    /// The root and all that it imports. The other files hold schemas and resources.
    pub(super) specs: Vec<usize>,
    /// From a string that names a file, to what it stands for.
    pub(super) links: HashMap<Place, Place>,
    /// The captures' inline configurations, read by the same rules as a configuration file.
    pub(super) inline_configs: HashMap<Place, Result<Value, SyntaxError>>,
}

pub(super) struct File {
    /// As it was referred to, which is what its own references are relative to.
    pub url: Url,
    /// With symbolic links resolved.
    pub path: PathBuf,
    pub encoding: TextEncoding,
    pub document: Document,
    /// Whether this run is to create it.
    pub is_new: bool,
}

impl Catalog {
    /// Null where there is nothing.
    pub fn get(&self, place: &Place) -> &Value {
        self.files[place.file].document.get(&place.path)
    }

    pub(super) fn is_removed(&self, place: &Place) -> bool {
        self.files[place.file].document.is_removed(&place.path)
    }

    /// A capture's inline configuration, with each scalar as it was written.
    pub fn inline_config(&self, place: &Place) -> Result<&Value, SyntaxError> {
        match (self.get(place), self.inline_configs.get(place)) {
            // The checksum of sops covers the types of values too.
            (typed, _) if typed["sops"].is_object() => Ok(typed),
            (typed, as_written) => {
                as_written.map_or(Ok(typed), |it| it.as_ref().map_err(Clone::clone))
            }
        }
    }

    /// The place itself, unless it holds the name of a file.
    pub fn follow(&self, place: Place) -> Place {
        self.links.get(&place).cloned().unwrap_or(place)
    }

    /// A copy of a schema for another place, with its relative references adjusted to that file.
    pub fn copy_schema(&self, from: &Place, to: &Place) -> Value {
        let mut schema = unpack_all(self.get(from)).into_owned();
        if from.file != to.file {
            rebase(&mut schema, &self.files[from.file].url, &self.files[to.file].url);
        }
        schema
    }

    pub fn file_of(&self, place: &Place) -> String {
        shown(&self.files[place.file].path)
    }

    /// The file and line, for a message. It parses the file again, so it is not for loops.
    pub fn locate(&self, place: &Place) -> String {
        let line = self.files[place.file].document.line_of(&place.path);
        format!("{}, line {line}", self.file_of(place))
    }

    /// Undoes every edit.
    pub fn revert(&mut self) {
        self.files.retain(|file| !file.is_new);
        self.specs.retain(|&file| file < self.files.len());
        self.files.iter_mut().for_each(|file| file.document.revert());
    }

    /// Every file as it was read, and as it is to be if that differs.
    pub fn into_replacements(self) -> anyhow::Result<Vec<Replacement>> {
        self.files.into_iter().map(File::into_replacement).collect()
    }
}

impl File {
    fn into_replacement(self) -> anyhow::Result<Replacement> {
        let Self { path, encoding, document, is_new, .. } = self;
        let shown = shown(&path);
        ensure!(
            !(document.is_edited() && document.value()["sops"].is_object()),
            "{shown} is encrypted with sops as a whole, and any edit would break its checksum; \
             encrypt only the configurations"
        );
        let (original, edited) = document.into_versions().with_context(|| {
            format!(
                "the layout of {shown} cannot be edited safely, so nothing was written; look for tags, \
                 explicit keys, anchors on keys or a block of text that ends the file, and write them plainly"
            )
        })?;
        let before = (!is_new).then(|| encoding.encode(original));
        let after = edited.map(|text| encoding.encode(text));
        let after = after.filter(|after| before.as_ref() != Some(after));
        Ok(Replacement { path, before, after })
    }
}

/// A path as a message should give it: relative to the working folder, if it is inside that.
pub(super) fn shown(path: &Path) -> String {
    let relative = env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    relative.unwrap_or(path).display().to_string()
}

pub(crate) fn is_relative_file(reference: &str) -> bool {
    !reference.starts_with('#') && Url::parse(reference).is_err()
}

fn rebase(schema: &mut Value, from: &Url, to: &Url) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(|item| rebase(item, from, to)),
        // References under an `$id` start from that.
        Value::Object(keywords) if !keywords.contains_key("$id") => {
            let reference =
                keywords.get("$ref").and_then(Value::as_str).filter(|it| is_relative_file(it));
            if let Some(rebased) = reference.and_then(|it| to.make_relative(&from.join(it).ok()?)) {
                keywords["$ref"] = rebased.into();
            }
            keywords.values_mut().for_each(|value| rebase(value, from, to));
        }
        _ => {}
    }
}

#[cfg(test)]
impl Catalog {
    pub fn of(value: &Value) -> Self {
        let file = File {
            url: "file:///flow.json".parse().unwrap(),
            path: "/flow.json".into(),
            encoding: TextEncoding::default(),
            document: Document::parse_with(format!("{value:#}"), Some(CONNECTOR), |_, _| ())
                .unwrap()
                .0,
            is_new: false,
        };
        Self { files: vec![file], specs: vec![0], ..Self::default() }
    }

    pub fn into_value(self) -> Value {
        let Replacement { before, after, .. } = self.into_replacements().unwrap().remove(0);
        serde_json::from_slice(&after.or(before).unwrap()).unwrap()
    }
}
