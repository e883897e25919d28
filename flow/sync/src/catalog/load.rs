//! Follows a catalog's imports, and the files that hold its schemas and resources.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use flow_binding::Pointer;
use itertools::Itertools;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use text_edit::{Document, Parsed, SyntaxError, TextFile};
use url::Url;

use super::files::{CONNECTOR, File, shown};
use super::model::SECTIONS;
use super::walk::{entries, items};
use super::{Catalog, Place};

const MAX_FILE_MIB: usize = 512;
const MAX_IMPORT_DEPTH: usize = 100;

struct Loader {
    catalog: Catalog,
    by_path: HashMap<PathBuf, usize>,
    /// The files whose imports are being read, from the root down.
    chain: Vec<usize>,
    is_imported: Vec<bool>,
}

impl Catalog {
    pub fn load(root: &Path) -> anyhow::Result<Self> {
        let catalog = Self::default();
        let mut loader =
            Loader { catalog, by_path: HashMap::new(), chain: Vec::new(), is_imported: Vec::new() };
        let url = Url::from_file_path(std::path::absolute(root)?)
            .map_err(|()| anyhow!("{} is not a file", root.display()))?;
        let root = loader.read(url)?;
        loader.import(root)?;
        loader.catalog.check_names()?;
        Ok(loader.catalog)
    }

    /// The file that the string at a place names, if it is such a string.
    pub fn file_named_at(&self, place: &Place) -> anyhow::Result<Option<PathBuf>> {
        is_file_name(self.get(place)).then(|| local_path(&self.url_at(place)?)).transpose()
    }

    fn url_at(&self, place: &Place) -> anyhow::Result<Url> {
        let reference = self.get(place).as_str().context("it must be the name of a file")?;
        self.files[place.file].url.join(reference).context("it is not the name of a file")
    }

    fn check_names(&self) -> anyhow::Result<()> {
        let mut seen = HashMap::new();
        for (&file, section) in self.specs.iter().cartesian_product(SECTIONS) {
            let place = |file, name| Place::root(file).join(section).join(name);
            for (name, _) in entries(&self.files[file].document.value()[section]) {
                if let Some(first) = seen.insert((section, name), file) {
                    let [first, second] = [first, file].map(|file| self.locate(&place(file, name)));
                    bail!("{second}: {name} is already defined in {first}; keep one");
                }
            }
        }
        Ok(())
    }
}

impl Loader {
    fn read(&mut self, url: Url) -> anyhow::Result<usize> {
        let path = local_path(&url)?;
        let cannot_read = || format!("cannot read {}", shown(&path));
        let path = fs::canonicalize(&path).with_context(cannot_read)?;
        if let Some(&known) = self.by_path.get(&path) {
            return Ok(known);
        }
        ensure!(path.is_file(), "{}: it is not an ordinary file", cannot_read());
        let TextFile { text, encoding } =
            TextFile::read(&path, MAX_FILE_MIB).with_context(cannot_read)?;
        let file = self.catalog.files.len();
        let (document, configs) = Document::parse_with(text, Some(CONNECTOR), |parsed, value| {
            inline_configs(file, parsed, value)
        })
        .map_err(|error| anyhow!("{}, {error}", shown(&path)))?;
        self.catalog.inline_configs.extend(configs);
        self.by_path.insert(path.clone(), file);
        self.catalog.files.push(File { url, path, encoding, document, is_new: false });
        self.is_imported.push(false);
        Ok(file)
    }

    fn read_named_at(&mut self, place: &Place) -> anyhow::Result<(usize, Url)> {
        let file = self.catalog.url_at(place).and_then(|url| Ok((self.read(url.clone())?, url)));
        file.with_context(|| self.catalog.locate(place))
    }

    fn import(&mut self, file: usize) -> anyhow::Result<()> {
        self.check_shape(file)?;
        self.is_imported[file] = true;
        self.catalog.specs.push(file);
        self.chain.push(file);
        for place in self.references(file) {
            let (file, url) = self.read_named_at(&place)?;
            let fragment =
                percent_decode_str(url.fragment().unwrap_or_default()).decode_utf8_lossy();
            // A fragment that is not a JSON pointer is not followed, so its target is never edited.
            let path = if fragment.is_empty() {
                Some(Vec::new())
            } else {
                fragment.parse().ok().map(|it: Pointer| it.names().into())
            };
            self.catalog.links.extend(path.map(|path| (place, Place { file, path })));
        }
        for index in 0..items(&self.catalog.files[file].document.value()["import"]).count() {
            let place = Place::root(file).join("import").join(index);
            let (imported, _) = self.read_named_at(&place)?;
            if self.chain.contains(&imported) || self.chain.len() == MAX_IMPORT_DEPTH {
                let files = self
                    .chain
                    .iter()
                    .chain([&imported])
                    .map(|&file| shown(&self.catalog.files[file].path));
                bail!(
                    "{}: the imports form a cycle, or go on too long ({}); remove one of them",
                    self.catalog.locate(&place),
                    files.format(" imports ")
                );
            }
            if !self.is_imported[imported] {
                self.import(imported)?;
            }
        }
        self.chain.pop();
        Ok(())
    }

    /// An edit would overwrite a value of the wrong type on its way, so that is refused first.
    fn check_shape(&self, file: usize) -> anyhow::Result<()> {
        let expect = |place: &Place, is_right: fn(&Value) -> bool, what: &str| {
            let (value, name) =
                (self.catalog.get(place), place.path.last().map_or("a catalog", String::as_str));
            ensure!(
                value.is_null() || is_right(value),
                "{}: {name} must be {what}",
                self.catalog.locate(place)
            );
            Ok(())
        };
        let root = Place::root(file);
        expect(&root, Value::is_object, "a mapping, with sections such as captures")?;
        expect(&root.join("import"), Value::is_array, "a list of files")?;
        for section in
            ["captures", "collections", "materializations"].map(|section| root.join(section))
        {
            expect(&section, Value::is_object, "a mapping of names to specifications")?;
            for (name, _) in entries(self.catalog.get(&section)) {
                let is_list_of_mappings = |list: &Value| {
                    list.as_array().is_some_and(|list| list.iter().all(Value::is_object))
                };
                expect(&section.join(name), Value::is_object, "a mapping")?;
                expect(
                    &section.join(name).join("bindings"),
                    is_list_of_mappings,
                    "a list of mappings",
                )?;
            }
        }
        Ok(())
    }

    /// The schemas and resources that are given as the name of a file.
    fn references(&self, file: usize) -> Vec<Place> {
        let (root, value) = (Place::root(file), self.catalog.files[file].document.value());
        let mut places = Vec::new();
        for (name, collection) in entries(&value["collections"]) {
            let named = ["schema", "writeSchema", "readSchema"]
                .into_iter()
                .filter(|&key| collection[key].is_string());
            places.extend(named.map(|key| root.collection_nearby(name).join(key)));
        }
        for section in ["captures", "materializations"] {
            for (name, task) in entries(&value[section]) {
                let named = items(&task["bindings"])
                    .filter(|(_, binding)| is_file_name(&binding["resource"]));
                places.extend(named.map(|(index, _)| {
                    root.join(section).join(name).join("bindings").join(index).join("resource")
                }));
            }
        }
        places
    }
}

fn inline_configs(
    file: usize,
    parsed: &Parsed<'_>,
    value: &Value,
) -> Vec<(Place, Result<Value, SyntaxError>)> {
    let endpoints = entries(&value["captures"])
        .flat_map(|capture| [(capture, "connector"), (capture, "local")]);
    let inline =
        endpoints.filter(|((_, capture), kind)| capture["endpoint"][kind]["config"].is_object());
    let mut settings = parsed.inline_settings();
    let read = |((name, _), kind)| {
        let place = Place::root(file)
            .join("captures")
            .join(name)
            .join("endpoint")
            .join(kind)
            .join("config");
        let config = settings.at(&place.path);
        (place, config)
    };
    inline.map(read).collect()
}

/// For a configuration or a resource.
fn is_file_name(value: &Value) -> bool {
    value.as_str().is_some_and(|name| !name.contains(char::is_whitespace))
}

/// The URL is not quoted, since it could hold a token.
fn local_path(url: &Url) -> anyhow::Result<PathBuf> {
    let path = url.to_file_path().ok().filter(|_| url.scheme() == "file");
    path.context("only local files are followed; save a copy beside the catalog, and name that")
}
