//! The name that documents use for a column whose own is reserved.

use discovery_core::Table;

#[derive(Clone)]
pub(crate) struct Alias {
    pub column: &'static str,
    pub property: String,
}

impl Alias {
    /// Adds underscores for as long as a real column has the name. `None` if there is no such column.
    pub fn new(column: &'static str, table: &Table) -> Option<Self> {
        let is_taken = |name: &str| table.details.columns.iter().any(|it| it.name == name);
        let mut names = (0..).map(|underscores| format!("{column}{}", "_".repeat(underscores)));
        let property = is_taken(column).then(|| names.find(|name| !is_taken(name)))??;
        Some(Self { column, property })
    }
}
