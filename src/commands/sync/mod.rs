//! `sql-discover sync`

mod report;
mod summary;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use discovery_core::Source;
use discovery_core::backend::{Caller, Locator};
use discovery_core::settings::has_password;
use flow_binding::{CaptureSettings, Connector, with_publication};
use flow_sync::{ConfigSource, Host, Job, Options, Report};
use tokio::signal::unix::{SignalKind, signal};

use self::report::Reporter;
use crate::cli::local_path;
use crate::engines::ENGINES;
use crate::exit::Ending;
use crate::interrupt;
use crate::redact::file_name;
use crate::source::{at_the_command_line, config_file};

const LOCK_INTERVAL: Duration = Duration::from_millis(500);

const EXAMPLES: &str =
    "It edits the catalog's files in place. Review the result, and publish it with flowctl.

Examples:
  sql-discover sync flow.yaml --capture acme/shop/source
  sql-discover sync flow.yaml --dry-run
  sql-discover sync flow.yaml --check
  sql-discover sync flow.yaml --infer --every 2h --log sync.jsonl";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent flags")]
pub struct Args {
    /// The root file of a Flow catalog, such as flow.yaml
    catalog: PathBuf,

    /// Discover only this capture, with or without autoDiscover, and add new bindings enabled
    #[arg(long, value_name = "NAME")]
    capture: Option<String>,

    /// Print the plan, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// A dry run that exits with 1 if anything would change
    #[arg(long, conflicts_with = "every")]
    check: bool,

    /// Remove the bindings and collections of tables that are gone or filtered out
    #[arg(long)]
    prune: bool,

    /// Also handle captures that run Estuary's connectors; they will then stop whenever a column is added, until you sync and publish
    #[arg(long)]
    adopt: bool,

    /// Read rows, and widen the inferred schemas that collections refer to
    #[arg(long)]
    infer: bool,

    /// Put new collections in imported files, by schema; later runs keep to that layout
    #[arg(long)]
    split: bool,

    /// Keep running, at an interval such as 2h; SIGHUP runs it now
    #[arg(long, value_name = "DURATION", value_parser = parse_interval)]
    every: Option<Duration>,

    /// Append what each run did to this file, as JSON lines
    #[arg(long, value_name = "FILE", value_parser = local_path())]
    log: Option<PathBuf>,

    /// A shell command that prints a password or token, for each capture that has no password
    #[arg(long, value_name = "CMD")]
    password_command: Option<String>,
}

fn parse_interval(text: &str) -> anyhow::Result<Duration> {
    let interval = humantime::parse_duration(text)
        .ok()
        .context("give a number and a unit, such as 30m or 2h")?;
    ensure!(
        !interval.is_zero() && interval <= Duration::from_hours(24 * 366),
        "it must be more than zero, and at most a year"
    );
    Ok(interval)
}

pub async fn run(args: Args) -> anyhow::Result<Ending> {
    let Args {
        catalog,
        capture,
        dry_run,
        check,
        prune,
        adopt,
        infer,
        split,
        every,
        log,
        password_command,
    } = args;
    let dry_run = dry_run || check;
    let mut hangups = every.map(|_| signal(SignalKind::hangup())).transpose()?;
    let reporter = Reporter::new(log, dry_run, every.is_some())?;
    let subject = file_name(&catalog).into_owned();
    let options = Options { catalog, capture, dry_run, check, prune, adopt, infer, split, every };
    let configure =
        Box::new(move |engine: &_, config| configure(engine, config, password_command.clone()));
    let connectors = ENGINES.into_iter().map(Connector::of).collect::<Result<_, _>>()?;
    let mut job = match Job::start(options, Host { connectors, configure }) {
        Ok(job) => job,
        Err(error) => {
            let mut report = Report::default();
            report.fail(&subject, &error);
            return reporter.log(report.events()).and(Err(error));
        }
    };

    loop {
        let run = job.prepare().await;
        // The files and the log must tell the same story.
        let report = interrupt::without_interruption(|| {
            let report = job.commit(run);
            reporter.log(report.events()).map(|()| report)
        });
        let report = report.await?;
        reporter.print(&report)?;

        let Some(hangups) = &mut hangups else {
            let failures = report.failures();
            ensure!(
                failures == 0,
                "the sync had {failures} failure{}",
                if failures == 1 { "" } else { "s" }
            );
            return Ok(Ending::findings_if(check && report.has_changes()));
        };
        while Instant::now() < job.next_run() {
            let wake = job.next_run().min(Instant::now() + LOCK_INTERVAL);
            tokio::select! {
                () = tokio::time::sleep_until(wake.into()) => job.keep_lock(),
                _ = hangups.recv() => job.hurry(),
            }
        }
    }
}

fn configure(
    connector: &Connector,
    config: ConfigSource,
    command: Option<String>,
) -> anyhow::Result<(Source, CaptureSettings)> {
    let config = match config {
        ConfigSource::Inline(config) => config_file::decrypt_inline(config)?,
        ConfigSource::File(path) => {
            config_file::read(&path).with_context(|| format!("cannot read {}", path.display()))?
        }
    };
    let command = command.filter(|_| !has_password(&config));
    let caller = at_the_command_line(&with_publication(Caller::of_rows()), command);
    connector.configure((connector.engine.client.complete)(Locator::File, config)?.into(), &caller)
}
