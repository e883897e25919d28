//! What is particular to PostgreSQL.

mod filters;
mod publications;
mod schemas;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([filters::trials(), publications::trials(), schemas::trials()])
}
