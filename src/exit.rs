//! Exit codes.

use std::process::ExitCode;

pub const FAILURE: u8 = 2;

/// How a command that did its work came out.
#[derive(Clone, Copy)]
pub enum Ending {
    Success,
    /// `diff` found differences, `verify` found violations, or a `--check` found work to do.
    Findings,
}

impl Ending {
    pub fn findings_if(has_findings: bool) -> Self {
        if has_findings { Self::Findings } else { Self::Success }
    }
}

impl From<Ending> for ExitCode {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Success => Self::SUCCESS,
            Ending::Findings => Self::from(1),
        }
    }
}
