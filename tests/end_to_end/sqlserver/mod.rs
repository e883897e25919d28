//! SQL Server without SQL Server: the binary's own queries, run over real TDS by the iridium
//! emulator on stand-in catalog tables. That tests the SQL and the decoding, but not the catalog's rows.

mod catalog;
pub mod catalog_rows;
mod locating;
mod rows;
pub mod stand_in;
mod tds;
pub mod tls_front;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([catalog::trials(), locating::trials(), rows::trials()])
}
