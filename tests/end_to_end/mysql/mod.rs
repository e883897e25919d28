//! What is particular to MySQL and MariaDB.

mod catalog;
mod own_server;
mod sessions;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([catalog::trials(), own_server::trials(), sessions::trials()])
}
