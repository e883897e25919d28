//! `diff`, between files and databases.

mod baselines;
mod bindings;
mod defaults;
mod gate;
mod sight;
mod spelling;
mod verdicts;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        baselines::trials(),
        bindings::trials(),
        defaults::trials(),
        spelling::trials(),
        sight::trials(),
        verdicts::trials(),
    ])
}
