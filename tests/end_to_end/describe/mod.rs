//! `describe`.

mod consumers;
mod folder;
mod formats;
mod schemas;
mod selection;
mod structure;

use crate::support::on_two_versions;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    let others = itertools::concat([consumers::trials(), folder::trials(), selection::trials()]);
    itertools::concat([
        formats::trials(),
        on_two_versions(schemas::trials()),
        structure::trials(),
        on_two_versions(others),
    ])
}
