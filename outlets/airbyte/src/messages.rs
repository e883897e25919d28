//! The lines of standard output.

use std::io::Write;

use discovery_core::FailureKind;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tracing::Level;

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Descriptor {
    pub name: String,
    pub namespace: Option<String>,
}

/// Each message is one write, so that a buffer is emptied only between lines, where a log line can go.
pub struct Messages<W> {
    pub(crate) output: W,
    redact: fn(&str) -> String,
}

impl<W: Write> Messages<W> {
    /// `redact` takes secrets out of the text of an error.
    pub fn new(output: W, redact: fn(&str) -> String) -> Self {
        Self { output, redact }
    }

    /// The last message of a command that fails.
    pub fn fail(&mut self, error: &anyhow::Error) -> anyhow::Result<()> {
        self.error(error, None)
    }

    pub(crate) fn error(
        &mut self,
        error: &anyhow::Error,
        stream: Option<&Descriptor>,
    ) -> anyhow::Result<()> {
        use FailureKind as Kind;
        let failure_type = match Kind::of(error) {
            Kind::Configuration | Kind::NoPassword | Kind::Login | Kind::Permission => {
                "config_error"
            }
            Kind::Transient | Kind::TimedOut | Kind::ChangedMeanwhile | Kind::Outdated => {
                "transient_error"
            }
            Kind::Refused | Kind::Other => "system_error",
        };
        let mut content = json!({"message": self.describe(error), "failure_type": failure_type});
        if let Some(stream) = stream {
            content["stream_descriptor"] = json!(stream);
        }
        self.trace("ERROR", &content)
    }

    pub(crate) fn describe(&self, error: &anyhow::Error) -> String {
        (self.redact)(&format!("{error:#}"))
    }

    pub(crate) fn status(&mut self, stream: &Descriptor, status: &str) -> anyhow::Result<()> {
        self.trace("STREAM_STATUS", &json!({"stream_descriptor": stream, "status": status}))
    }

    pub(crate) fn trace(&mut self, kind: &str, content: &Value) -> anyhow::Result<()> {
        let trace = json!({"type": kind, "emitted_at": now(), kind.to_lowercase(): content});
        self.send(&json!({"type": "TRACE", "trace": trace}))
    }

    pub(crate) fn send(&mut self, message: &Value) -> anyhow::Result<()> {
        self.output.write_all(format!("{message}\n").as_bytes())?;
        Ok(self.output.flush()?)
    }
}

pub(crate) fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

pub fn log_line(level: Level, message: &str) -> String {
    json!({"type": "LOG", "log": {"level": level.as_str(), "message": message}}).to_string()
}
