//! `sql-discover sync`

mod adoption;
mod files;
mod inference;
pub mod project;
mod published;
mod running;
mod runtime;
mod story;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        adoption::trials(),
        files::trials(),
        inference::trials(),
        published::trials(),
        running::trials(),
        story::trials(),
    ])
}
