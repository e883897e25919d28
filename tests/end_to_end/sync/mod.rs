//! `sql-discover sync`

mod files;
mod inference;
pub mod project;
mod running;
mod story;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([files::trials(), inference::trials(), running::trials(), story::trials()])
}
