//! Tells what a run did: in lines for people, and in the log.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Context;
use flow_sync::{Action, Event, Report};
use outlet_files::output::{self, Output};
use outlet_pages::grid::printable;
use serde::Serialize;
use text_edit::write_json_line;
use tracing::error;

use super::summary::sum_up;
use crate::redact::redact;

const LOG_VERSION: u32 = 1;

pub struct Reporter {
    log: Option<PathBuf>,
    dry_run: bool,
    shows_time: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    format_version: u32,
    /// The same for all lines of a run.
    ts: &'a str,
    dry_run: bool,
    #[serde(flatten)]
    event: Event,
}

impl Reporter {
    /// Fails now if the log cannot be written, rather than after the catalog has changed.
    pub fn new(log: Option<PathBuf>, dry_run: bool, shows_time: bool) -> anyhow::Result<Self> {
        let reporter = Self { log, dry_run, shows_time };
        reporter.log(&[]).map(|()| reporter)
    }

    /// The file is opened for each run, so that it can be rotated.
    pub fn log(&self, events: &[Event]) -> anyhow::Result<()> {
        let Some(path) = &self.log else { return Ok(()) };
        let append = || {
            let mut file = File::options().read(true).append(true).create(true).open(path)?;
            let (mut lines, mut last) = (Vec::new(), [b'\n']);
            // A kill or a full disk can leave half a line, which must not spoil the next.
            if let Some(offset) = file.metadata()?.len().checked_sub(1) {
                file.read_exact_at(&mut last, offset)?;
            }
            lines.extend((last != [b'\n']).then_some(b'\n'));
            let ts = &now();
            for Event { action, subject, detail } in events {
                let event = action.on(&redact(subject), redact(detail));
                write_json_line(
                    &mut lines,
                    &Line { format_version: LOG_VERSION, ts, dry_run: self.dry_run, event },
                )?;
            }
            file.write_all(&lines)
        };
        append().with_context(|| format!("cannot write to {}", path.display()))
    }

    /// A closed pipe must not stop the job, or change its exit code.
    pub fn print(&self, report: &Report) -> anyhow::Result<()> {
        let (failures, others): (Vec<_>, Vec<_>) =
            report.events().iter().partition(|event| event.action == Action::Failed);
        let time = if self.shows_time { now() + " " } else { String::new() };
        let mut text = String::new();
        for line in sum_up(others, |it| format!("{}: {}", it.subject, it.detail)) {
            text.extend([&time, &*printable(&line), "\n"]);
        }
        if self.dry_run && report.has_changes() {
            text.push_str("This is a dry run: none of it was written.\n");
        }
        let mut output = Output::stdout()?;
        let written = output.writer().write_all(text.as_bytes()).and_then(|()| output.finish());
        let explain = |Event { subject, detail, .. }: &Event| {
            if detail.starts_with(subject) {
                detail.clone()
            } else {
                format!("{subject}: {detail}")
            }
        };
        for line in sum_up(failures, explain) {
            error!("{time}{line}");
        }
        output::despite_closed_pipe(written)
    }
}

fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}
