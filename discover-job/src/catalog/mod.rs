//! A Flow catalog: its files as values, and the edits that have been made to them.

mod entities;
mod load;
mod model;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use serde_json::{Map, Value};
use url::Url;

pub(crate) use self::entities::{
    Capture, CaptureBinding, CollectionDef, Materialization, MaterializationBinding, is_set,
};
pub(crate) use self::model::Model;
use crate::store::{Replacement, TextFile};
use crate::yaml;

pub(crate) struct Catalog {
    files: Vec<File>,
    /// The root and all that it imports. The other files hold schemas and resources.
    specs: Vec<usize>,
    /// From a string that names a file, to what it stands for.
    links: HashMap<Place, Place>,
}

struct File {
    /// As it was referred to, which is what its own references are relative to.
    url: Url,
    /// With symbolic links resolved.
    path: PathBuf,
    original: TextFile,
    value: Value,
    is_edited: bool,
}

/// A value in one of the files, by the keys and indexes that lead to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    file: usize,
    path: Vec<String>,
}

impl Place {
    fn root(file: usize) -> Self {
        Self { file, path: Vec::new() }
    }

    pub fn join(&self, step: impl std::fmt::Display) -> Self {
        Self {
            file: self.file,
            path: self.path.iter().cloned().chain([step.to_string()]).collect(),
        }
    }

    /// Where a collection of this name belongs, in the same file.
    pub fn collection_nearby(&self, name: &str) -> Self {
        Self::root(self.file).join("collections").join(name)
    }
}

/// No edit moves an entry, so places stay valid.
#[derive(Debug)]
pub(crate) enum Edit {
    /// Makes the mappings on the way, where there are none.
    Set(Place, Value),
    Append(Place, Value),
    Remove(Place),
    Rename(Place, &'static str),
}

impl Catalog {
    /// Null where there is nothing.
    pub fn get(&self, place: &Place) -> &Value {
        place.path.iter().fold(&self.files[place.file].value, |value, step| match value {
            Value::Array(_) => &value[step.parse().unwrap_or(usize::MAX)],
            _ => &value[step],
        })
    }

    /// The place itself, unless it holds the name of a file.
    pub fn follow(&self, place: Place) -> Place {
        self.links.get(&place).cloned().unwrap_or(place)
    }

    /// A schema, fit to be put at another place: its references to files still lead to the same ones.
    pub fn copy_schema(&self, from: &Place, to: &Place) -> Value {
        let mut schema = self.get(from).clone();
        if from.file != to.file {
            rebase(&mut schema, &self.files[from.file].url, &self.files[to.file].url);
        }
        schema
    }

    pub fn file_of(&self, place: &Place) -> String {
        load::shown(&self.files[place.file].path)
    }

    /// The file and line, for a message. It parses the file again, so it is not for loops.
    pub fn locate(&self, place: &Place) -> String {
        let line = yaml::line_of(&self.files[place.file].original.text, &place.path);
        format!("{}, line {line}", self.file_of(place))
    }

    pub fn apply(&mut self, edits: Vec<Edit>) {
        for edit in edits {
            self.apply_one(edit);
        }
    }

    fn apply_one(&mut self, edit: Edit) {
        match edit {
            Edit::Set(place, value) => *self.make(&place) = value,
            Edit::Remove(place) => *self.make(&place) = yaml::removed(),
            Edit::Append(place, item) => match self.make(&place) {
                Value::Array(items) => items.push(item),
                other => *other = vec![item].into(),
            },
            Edit::Rename(mut place, new) => {
                let old = place.path.pop().unwrap_or_default();
                if let Value::Object(entries) = self.make(&place) {
                    let rename = |(key, value)| (if key == old { new.into() } else { key }, value);
                    *entries = std::mem::take(entries).into_iter().map(rename).collect();
                }
                if let Some(target) = self.links.get(&place.join(old)) {
                    self.links.insert(place.join(new), target.clone());
                }
            }
        }
    }

    fn make(&mut self, place: &Place) -> &mut Value {
        let file = &mut self.files[place.file];
        file.is_edited = true;
        place.path.iter().fold(&mut file.value, |value, step| {
            let length = value.as_array().map_or(0, Vec::len);
            if let Some(index) = step.parse::<usize>().ok().filter(|&index| index < length) {
                return &mut value[index];
            }
            if !value.is_object() {
                *value = Map::new().into();
            }
            &mut value[step]
        })
    }

    /// Undoes every edit.
    pub fn revert(&mut self) {
        for file in self.files.iter_mut().filter(|file| file.is_edited) {
            file.value = yaml::parse(&file.original.text).expect("it was parsed before");
            file.is_edited = false;
        }
    }

    /// Every file as it was read, and as it is to be if that differs.
    pub fn into_replacements(self) -> anyhow::Result<Vec<Replacement>> {
        let replacement = |File { path, original, value, is_edited, .. }| {
            let before = Some(original.encode(&original.text));
            if !is_edited {
                return Ok(Replacement { path, before, after: None });
            }
            let shown = load::shown(&path);
            ensure!(
                !value["sops"].is_object(),
                "{shown} is encrypted with sops as a whole, and any edit would break its checksum; \
                 encrypt only the configurations"
            );
            let text = yaml::rewrite(&original.text, value).with_context(|| {
                format!("the layout of {shown} cannot be edited safely, so nothing was written; look for \
                     tags, explicit keys, anchors on keys or a block of text that ends the file, \
                     and write them plainly")
            })?;
            Ok(Replacement {
                path,
                before,
                after: (text != original.text).then(|| original.encode(&text)),
            })
        };
        self.files.into_iter().map(replacement).collect()
    }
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
        let original = TextFile::decode(format!("{value:#}").as_bytes()).unwrap();
        let url = "file:///flow.json".parse().unwrap();
        let file = File {
            url,
            path: "/flow.json".into(),
            original,
            value: value.clone(),
            is_edited: false,
        };
        Self { files: vec![file], specs: vec![0], links: HashMap::new() }
    }

    pub fn into_value(self) -> Value {
        let Replacement { before, after, .. } = self.into_replacements().unwrap().remove(0);
        serde_json::from_slice(&after.or(before).unwrap()).unwrap()
    }
}
