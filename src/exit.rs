//! Exit codes.

use std::process::ExitCode;

pub const FAILURE: u8 = 2;

/// How a command that did its work came out.
#[derive(Clone, Copy)]
pub enum Ending {
    Success,
    /// `diff` found differences, or `verify` found violations.
    Findings,
}

impl From<Ending> for ExitCode {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Success => Self::SUCCESS,
            Ending::Findings => Self::from(1),
        }
    }
}
