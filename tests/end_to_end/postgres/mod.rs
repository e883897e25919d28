//! What is particular to PostgreSQL.

mod encodings;
mod filters;
mod inheritance;
mod publications;
mod schemas;
mod user_types;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        encodings::trials(),
        filters::trials(),
        inheritance::trials(),
        publications::trials(),
        schemas::trials(),
        user_types::trials(),
    ])
}
