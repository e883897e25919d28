//! `diff`, between files and databases.

mod baselines;
mod bindings;
mod defaults;
mod digests;
mod dumps;
mod during_ddl;
pub mod gate;
mod sight;
mod spelling;
mod verdicts;
pub mod whole;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        baselines::trials(),
        bindings::trials(),
        defaults::trials(),
        digests::trials(),
        dumps::trials(),
        spelling::trials(),
        sight::trials(),
        verdicts::trials(),
        whole::trials(),
        during_ddl::trials(),
    ])
}
