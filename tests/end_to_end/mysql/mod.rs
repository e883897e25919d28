//! What is particular to MySQL and MariaDB.

mod catalog;
mod own_server;
mod sessions;
mod text_keys;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        catalog::trials(),
        own_server::trials(),
        sessions::trials(),
        text_keys::trials(),
    ])
}
