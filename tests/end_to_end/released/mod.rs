//! Holds this version to what released ones printed and stored. See `tests/released/README.md`.

mod catalogs;
mod commands;
mod connector;
mod descriptions;
mod exceptions;
mod hosts;
mod recording;
mod shop;
mod states;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        catalogs::trials(),
        commands::trials(),
        connector::trials(),
        descriptions::trials(),
        exceptions::trials(),
        hosts::trials(),
        recording::trials(),
        states::trials(),
    ])
}
