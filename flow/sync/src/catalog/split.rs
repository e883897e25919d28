//! Puts new collections in imported files, by schema. Those of `flow.yaml` are in the folder
//! `flow.collections`, as `sales.yaml`, then `sales.2.yaml` and so on.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use text_edit::{Document, TextEncoding, count_lines};
use url::Url;

use super::Catalog;
use super::files::File;

/// A file gets no collection that would take it past this. Reviewers' tools still show one of this size.
const MAX_LINES: usize = 19_000;
const MAX_NAME_BYTES: usize = 100;
const FOLDER_EXTENSION: &str = "collections";
const NEW_FILE: &str = "collections: {}\n";

/// What one round of edits has learnt of the files.
#[derive(Default)]
pub(super) struct Placement {
    /// By the file that a collection would otherwise go in.
    layouts: HashMap<usize, Option<Layout>>,
    lines: HashMap<usize, usize>,
}

struct Layout {
    importer: usize,
    /// The files that are in its folder.
    parts: HashMap<PathBuf, usize>,
}

impl Placement {
    pub fn file_for(
        &mut self,
        catalog: &mut Catalog,
        near: usize,
        schema: &str,
        spec: &Value,
    ) -> usize {
        let layout = self.layouts.entry(near).or_insert_with(|| Layout::around(catalog, near));
        let Some(layout) = layout else { return near };
        let (needed, folder) = (count_lines(spec), folder_of(&catalog.files[layout.importer].path));
        let mut number = 0;
        loop {
            number += 1;
            let path = folder.join(file_name(schema, number));
            let file = match layout.parts.get(&path) {
                Some(&file) => file,
                None if path.exists() => continue,
                None => layout.add(catalog, path),
            };
            let lines = self
                .lines
                .entry(file)
                .or_insert_with(|| catalog.files[file].document.text().lines().count());
            if *lines + needed <= MAX_LINES || *lines <= NEW_FILE.lines().count() {
                *lines += needed;
                return file;
            }
        }
    }
}

impl Layout {
    /// `None` if the file is not split, is not part of one that is, and is not to be.
    fn around(catalog: &Catalog, near: usize) -> Option<Self> {
        let paths = || catalog.specs.iter().map(|&file| (catalog.files[file].path.clone(), file));
        let own_folder = catalog.files[near].path.parent();
        let importer = paths()
            .find(|(path, _)| Some(&*folder_of(path)) == own_folder)
            .map_or(near, |(_, file)| file);
        let folder = folder_of(&catalog.files[importer].path);
        let parts: HashMap<_, _> =
            paths().filter(|(path, _)| path.parent() == Some(&folder)).collect();
        (catalog.splits || !parts.is_empty()).then_some(Self { importer, parts })
    }

    fn add(&mut self, catalog: &mut Catalog, path: PathBuf) -> usize {
        let importer = &mut catalog.files[self.importer];
        let url = Url::from_file_path(&path).expect("a catalog's paths are absolute");
        let reference = importer.url.make_relative(&url).unwrap_or_else(|| url.to_string());
        importer.document.append(&["import"], reference.into());

        let document = Document::parse(NEW_FILE.into()).expect("it is valid");
        let file = catalog.files.len();
        self.parts.insert(path.clone(), file);
        catalog.files.push(File {
            url,
            path,
            encoding: TextEncoding::default(),
            document,
            is_new: true,
        });
        catalog.specs.push(file);
        file
    }
}

fn folder_of(importer: &Path) -> PathBuf {
    importer.with_extension(FOLDER_EXTENSION)
}

/// Schemas whose names differ only in case or punctuation share a file.
fn file_name(schema: &str, number: usize) -> String {
    let mut name = schema.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    name.truncate(MAX_NAME_BYTES);
    if number == 1 { format!("{name}.yaml") } else { format!("{name}.{number}.yaml") }
}
