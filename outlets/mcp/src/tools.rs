//! The tools and their arguments. An assistant pays for these descriptions in each conversation.

use anyhow::Context;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub(crate) enum Question {
    Overview { schema: Option<String>, offset: Option<usize> },
    Search { word: String, schema: Option<String>, offset: Option<usize> },
    Describe { table: String, offset: Option<usize> },
    Joins { from: String, to: String, offset: Option<usize> },
}

impl Question {
    pub fn parse(tool: &str, arguments: JsonObject) -> anyhow::Result<Self> {
        let call = JsonObject::from_iter([(tool.into(), arguments.into())]);
        serde_json::from_value(call.into()).context("the call does not fit the list of tools")
    }
}

pub(crate) fn all() -> Vec<Tool> {
    const TABLE: &str = "name or schema.name";
    vec![
        tool(
            "overview",
            "Lists the schemas and their sizes. For one schema, or a small database, lists the tables.",
            &[],
            &[("schema", "List this schema's tables")],
        ),
        tool(
            "search",
            "Finds a word in the names of tables, views, routines and columns, and in comments, enum \
             labels and definitions. Best matches first. Case, snake_case, CamelCase and plurals do not matter.",
            &[("word", "One word or short phrase, not a pattern")],
            &[("schema", "Only in this schema")],
        ),
        tool(
            "describe",
            "Shows a table's or view's columns, key, indexes and foreign keys in both directions, or a \
             routine's definition.",
            &[("table", TABLE)],
            &[],
        ),
        tool(
            "joins",
            "Gives the shortest ways to join two tables, as SQL. Where no foreign key is declared, it \
             guesses from names, and says so.",
            &[("from", TABLE), ("to", TABLE)],
            &[],
        ),
    ]
}

/// Each argument is a string, and has a name and a description.
fn tool(
    name: &'static str,
    description: &'static str,
    required: &[(&str, &str)],
    optional: &[(&str, &str)],
) -> Tool {
    let string = |&(name, text): &(&str, &str)| {
        (name.into(), json!({"type": "string", "description": text}))
    };
    let mut properties: JsonObject = required.iter().chain(optional).map(string).collect();
    properties.insert("offset".into(), json!({"type": "integer", "description": "Lines to skip"}));
    let required = required.iter().map(|it| it.0).collect();
    let schema =
        [("type", "object".into()), ("properties", properties.into()), ("required", required)];
    let schema: JsonObject = schema.into_iter().map(|(name, it)| (name.into(), it)).collect();
    Tool::new(name, description, schema).with_annotations(ToolAnnotations::new().read_only(true))
}
