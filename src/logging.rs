//! Messages on standard error: lines for people, or JSON for Flow.

use std::fmt::{self, Write as _};
use std::io::{self, Write as _};
use std::time::SystemTime;

use serde_json::json;
use tracing::field::Field;
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

use crate::redact::redact;
use crate::terminal;

/// Drivers log too, and nothing keeps secrets out of what they say.
const OWN_CRATES: [&str; 3] = ["sql_discover", "discovery_core", "connector_"];

pub fn init_for_people(level: Level) {
    tracing_subscriber::registry().with(Logger { level, format: line_for_people }).init();
}

pub fn init_for_flow() {
    let level = match std::env::var("LOG_LEVEL").as_deref() {
        Ok("warning") => Level::WARN,
        name => name.ok().and_then(|name| name.parse().ok()).unwrap_or(Level::INFO),
    };
    tracing_subscriber::registry().with(Logger { level, format: line_for_flow }).init();
}

struct Logger {
    level: Level,
    format: fn(Level, &str) -> String,
}

impl<S: Subscriber> Layer<S> for Logger {
    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, S>) -> bool {
        *metadata.level() <= self.level
            && OWN_CRATES.iter().any(|name| metadata.target().starts_with(name))
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut message = String::new();
        event.record(&mut |_: &Field, value: &dyn fmt::Debug| {
            let _ = write!(message, "{value:?}");
        });
        let line = (self.format)(*event.metadata().level(), &redact(&message)) + "\n";
        // With standard error closed, there is nowhere left to complain.
        terminal::clear_of_progress(|| drop(io::stderr().write_all(line.as_bytes())));
    }
}

fn line_for_people(level: Level, message: &str) -> String {
    let label = terminal::label(level);
    let lines: Vec<_> = message.split('\n').map(crate::grid::printable).collect();
    format!("{label}{}", lines.join("\n"))
}

fn line_for_flow(level: Level, message: &str) -> String {
    let now = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
    json!({"ts": now, "level": level.as_str().to_lowercase(), "message": message, "fields": {}})
        .to_string()
}
