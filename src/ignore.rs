//! The flag that leaves kinds of declaration out of a description or a comparison.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use discovery_core::structure::{Categories, Category};

#[derive(clap::Args)]
pub struct IgnoreArgs {
    /// Leave out this kind of declaration; repeatable, and a baseline remembers it
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = parser())]
    ignore: Vec<Category>,
}

impl IgnoreArgs {
    pub fn categories(&self) -> Categories {
        self.ignore.iter().copied().collect()
    }
}

fn parser() -> impl TypedValueParser<Value = Category> {
    PossibleValuesParser::new(Category::ALL.map(|(_, name)| name))
        .try_map(|name| serde_json::from_value(name.into()))
}
