//! The formats of `diff` that are for people.

pub mod markdown;
pub mod text;

use std::fmt;

use discovery_core::counted;
use discovery_core::structure::Categories;
use schema_tools::diff::Difference;

/// What a reader must know in order to trust a list of differences.
#[derive(Clone, Copy)]
pub struct Notes {
    /// What "breaking" means.
    pub legend: Option<&'static str>,
    pub left_out: Categories,
}

/// Says which kinds of declaration were not compared, if any.
pub(crate) fn omission(left_out: Categories) -> Option<String> {
    (!left_out.is_empty()).then(|| {
        format!("not compared, since a login cannot see them or a side lacks them: {left_out}")
    })
}

#[derive(Default)]
pub struct Counts {
    pub total: usize,
    pub breaking: usize,
    pub security: usize,
}

impl Counts {
    pub fn add(&mut self, difference: &Difference) {
        self.total += 1;
        self.breaking += usize::from(difference.breaking);
        self.security += usize::from(difference.security);
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.total == 0 {
            return f.write_str("no differences");
        }
        write!(f, "{}, {} breaking", counted(self.total, "change"), self.breaking)?;
        if self.security > 0 {
            write!(f, ", {} security", self.security)?;
        }
        Ok(())
    }
}
