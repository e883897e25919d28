//! Holds this version to what released ones printed and stored. See `tests/released/README.md`.

mod catalogs;
mod commands;
mod connector;
mod recording;
mod shop;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        catalogs::trials(),
        commands::trials(),
        connector::trials(),
        recording::trials(),
    ])
}
