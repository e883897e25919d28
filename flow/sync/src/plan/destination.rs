//! The resource that a materialization needs for a collection: its shape, and the names in it.

use anyhow::{Context, bail};
use serde_json::{Map, Value};

use super::origin::last_two;
use crate::catalog::{Materialization, MaterializationBinding, estuary_image, is_set};

/// Estuary's SQL destinations, by the last word of their images' names, and the field of each that names a schema.
const SQL_DESTINATIONS: [(&str, Option<&str>); 12] = [
    ("alloydb", Some("schema")),
    ("timescaledb", Some("schema")),
    ("mariadb", None),
    ("postgres", Some("schema")),
    ("sqlserver", Some("schema")),
    ("snowflake", Some("schema")),
    ("redshift", Some("schema")),
    ("databricks", Some("schema")),
    ("motherduck", Some("schema")),
    ("bigquery", Some("dataset")),
    ("mysql", None),
    ("sqlite", None),
];
const USUAL_TABLE_FIELDS: [&str; 6] = ["table", "topic", "index", "collection", "stream", "name"];
const USUAL_SCHEMA_FIELDS: [&str; 3] = ["schema", "dataset", "namespace"];

pub(super) struct Destination<'c> {
    form: ResourceForm<'c>,
    naming: Naming<'c>,
}

struct ResourceForm<'c> {
    table_field: &'c str,
    /// Where names are paths, what comes before the last part.
    folder: &'c str,
    schema_field: Option<&'c str>,
    /// Settings that every new resource has.
    common: Map<String, Value>,
}

impl<'c> Destination<'c> {
    pub fn of(task: &Materialization<'c>) -> anyhow::Result<Self> {
        let form = ResourceForm::of_image(task)
            .or_else(|| task.bindings.iter().find_map(ResourceForm::of_sibling));
        let form =
            form.context("the shape of its resources is unknown; write one binding as an example")?;
        Ok(Self { form, naming: Naming::of(task)? })
    }

    pub fn resource_for(&self, collection: &str) -> Value {
        let ResourceForm { table_field, folder, schema_field, common } = &self.form;
        let (schema, table) = self.naming.apply(collection);
        let mut resource =
            Map::from_iter([((*table_field).into(), format!("{folder}{table}").into())]);
        resource.extend(common.clone());
        resource
            .extend(schema_field.zip(schema).map(|(field, schema)| (field.into(), schema.into())));
        resource.into()
    }

    /// Equal for resources that may name the same table. Many destinations ignore case.
    pub fn identity(&self, resource: &Value) -> [Option<String>; 2] {
        [self.form.schema_field, Some(self.form.table_field)]
            .map(|field| Some(resource[field?].as_str()?.to_lowercase()))
    }
}

impl<'c> ResourceForm<'c> {
    fn of_image(task: &Materialization<'c>) -> Option<Self> {
        let image = estuary_image(&task.spec["endpoint"])?
            .strip_prefix("materialize-")?
            .rsplit('-')
            .next()?;
        let &(_, schema_field) = SQL_DESTINATIONS.iter().find(|(name, _)| *name == image)?;
        let has_deltas = is_set(&task.link()["deltaUpdates"]) && image != "sqlite";
        let common =
            has_deltas.then(|| ("delta_updates".into(), true.into())).into_iter().collect();
        Some(Self { table_field: "table", folder: "", schema_field, common })
    }

    /// The table's field has a usual name, or ends as the collection's name does, or is the only text.
    fn of_sibling(sibling: &MaterializationBinding<'c>) -> Option<Self> {
        let (resource, source) = (sibling.resource.as_object()?, sibling.source?);
        let (schema, table) = last_two(source).unwrap_or(("", source));
        let texts =
            || resource.iter().filter_map(|(field, value)| Some((field.as_str(), value.as_str()?)));
        let usual = |fields: &[&'static str]| {
            fields.iter().copied().find(|field| texts().any(|(name, _)| name == *field))
        };
        let table_field = texts().find(|(_, text)| text.ends_with(table)).map(|(field, _)| field);
        let only_text = texts().next().filter(|_| texts().count() == 1).map(|(field, _)| field);
        let table_field = usual(&USUAL_TABLE_FIELDS).or(table_field).or(only_text)?;

        let derived = texts()
            .find(|&(field, text)| field != table_field && text == schema)
            .map(|(field, _)| field);
        // Fields that end in _sql hold statements about the sibling's own table, so they are not copied.
        let is_common =
            |field: &str| field != "_meta" && field != table_field && !field.ends_with("_sql");
        let common = resource
            .iter()
            .filter(|(field, _)| is_common(field))
            .map(|(field, value)| (field.clone(), value.clone()));
        let path = resource[table_field].as_str()?;
        Some(Self {
            table_field,
            folder: path.rfind('/').map_or("", |slash| &path[..=slash]),
            schema_field: usual(&USUAL_SCHEMA_FIELDS).or(derived),
            common: common.collect(),
        })
    }
}

/// Templates, in which `{{schema}}` and `{{table}}` stand for the last two parts of a collection's name.
struct Naming<'c> {
    schema: Option<&'c str>,
    table: &'c str,
    prefix: Prefix,
}

/// When a table's name starts with its schema's.
enum Prefix {
    Never,
    UnlessDefault,
    Always,
}

impl<'c> Naming<'c> {
    fn of(task: &Materialization<'c>) -> anyhow::Result<Self> {
        const OWN_SCHEMA: &str = "{{schema}}";
        let (strategy, link) = (&task.spec["targetNaming"], task.link());
        let older = link["targetNaming"].as_str().or(link["targetSchema"].as_str());
        let (schema, prefix) = match strategy["strategy"].as_str().or(strategy.as_str()).or(older) {
            Some("matchSourceStructure") => {
                (Some(strategy["schemaTemplate"].as_str().unwrap_or(OWN_SCHEMA)), Prefix::Never)
            }
            Some("singleSchema") => (strategy["schema"].as_str(), Prefix::Never),
            Some("prefixTableNames") if is_set(&strategy["skipCommonDefaults"]) => {
                (strategy["schema"].as_str(), Prefix::UnlessDefault)
            }
            Some("prefixTableNames") => (strategy["schema"].as_str(), Prefix::Always),
            None | Some("prefixNonDefaultSchema") => (None, Prefix::UnlessDefault),
            Some("prefixSchema") => (None, Prefix::Always),
            Some("withSchema" | "fromSourceName") => (Some(OWN_SCHEMA), Prefix::Never),
            Some("noSchema" | "leaveEmpty") => (None, Prefix::Never),
            Some(other) => bail!("its target naming, {other:?}, is unknown; check the spelling"),
        };
        Ok(Self {
            schema,
            table: strategy["tableTemplate"].as_str().unwrap_or("{{table}}"),
            prefix,
        })
    }

    fn apply(&self, collection: &str) -> (Option<String>, String) {
        let (schema, table) = last_two(collection).unwrap_or(("", collection));
        let table = match self.prefix {
            Prefix::Never => table.into(),
            Prefix::UnlessDefault if ["public", "dbo"].contains(&schema) => table.into(),
            Prefix::UnlessDefault | Prefix::Always => format!("{schema}_{table}"),
        };
        (
            self.schema.map(|template| template.replace("{{schema}}", schema)),
            self.table.replace("{{table}}", &table),
        )
    }
}
