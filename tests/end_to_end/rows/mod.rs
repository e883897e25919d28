//! Reading rows, and all that is built on it.

mod capture;
mod changes;
mod for_flow;
mod infer;
mod keys;
mod large_values;
mod oddities;
mod projections;
pub mod read;
mod setbacks;
mod values;
mod verify;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    [
        capture::trials,
        changes::trials,
        for_flow::trials,
        infer::trials,
        keys::trials,
        large_values::trials,
        oddities::trials,
        projections::trials,
        read::trials,
        setbacks::trials,
        values::trials,
        verify::trials,
    ]
    .iter()
    .flat_map(|suite| suite())
    .collect()
}
