//! The ways of reaching a production server, and what is said when one fails.

mod refusals;
mod routes;
mod tls;
mod tunnel;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([refusals::trials(), routes::trials(), tls::trials(), tunnel::trials()])
}
