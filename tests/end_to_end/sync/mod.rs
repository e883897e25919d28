//! `sql-discover sync`

mod adoption;
mod files;
mod grants;
mod inference;
pub mod project;
mod published;
mod running;
pub mod runtime;
mod story;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        adoption::trials(),
        files::trials(),
        grants::trials(),
        inference::trials(),
        published::trials(),
        running::trials(),
        story::trials(),
    ])
}
