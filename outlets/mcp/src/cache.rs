//! Keeps what is known of the schema as fresh as it can be, without making each call read it all.

use std::time::{Duration, Instant};

use discovery_core::FailureKind;
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use tokio::time::timeout;
use tracing::warn;

use crate::answers::Answer;
use crate::knowledge::Knowledge;
use crate::origin::{Check, Origin, Version};
use crate::tools::Question;

/// A check that is this quick is made for every call.
const QUICK: Duration = Duration::from_millis(60);
/// After a slower one, calls go unchecked for this many times as long.
const REST: u32 = 5;
/// Otherwise each call would wait for the same lock.
const REST_WHEN_LOCKED: Duration = Duration::from_secs(10);
/// With more, a check takes long after any write to the server, so a call waits only for a moment.
const TABLES_TO_WAIT_FOR: usize = 5000;
const MOMENT: Duration = Duration::from_millis(40);
/// What is known of more is dropped before it is read again, so that two never take memory at once.
const TABLES_TO_KEEP: usize = 30_000;

pub(crate) struct Cache {
    origin: Origin,
    known: Option<Known>,
    /// It may outlast the call that it was begun for.
    pending: Option<LocalBoxFuture<'static, anyhow::Result<Check>>>,
}

struct Known {
    knowledge: Knowledge,
    version: Version,
    /// When it was last found to be right.
    as_of: Instant,
    next_check: Instant,
    /// How long a call waits for a check.
    patience: Duration,
}

impl Cache {
    pub fn new(origin: Origin) -> Self {
        let pending = Some(origin.check(None).boxed_local());
        Self { origin, known: None, pending }
    }

    pub async fn answer(&mut self, question: &Question) -> anyhow::Result<String> {
        let (asked, known) = (Instant::now(), self.known.as_ref());
        if self.pending.is_none() && known.is_none_or(|it| it.next_check <= asked) {
            let earlier = known.map(|it| it.version.clone());
            self.pending = Some(self.origin.check(earlier).boxed_local());
        }
        let mut outcome = Ok(());
        if let Some(pending) = &mut self.pending {
            let patience = known.map_or(Duration::MAX, |it| it.patience);
            let check = match timeout(patience, &mut *pending).await {
                Ok(check) => check,
                Err(_) => match self.known.as_mut().and_then(|it| it.answer_unchecked(question)) {
                    Some(text) => return Ok(text),
                    None => pending.await,
                },
            };
            self.pending = None;
            outcome = self.absorb(check).await;
        }
        let (known, remark) = match (outcome, self.known.as_mut()) {
            (Ok(()), Some(known)) => (known, ""),
            // A migration holds its locks until it is done.
            (Err(error), Some(known)) if FailureKind::of(&error) == FailureKind::TimedOut => {
                known.next_check = Instant::now() + REST_WHEN_LOCKED;
                (known, ", since the catalog is locked or slow just now")
            }
            (outcome, _) => return outcome.map(|()| String::new()),
        };
        let (Answer::Found(text) | Answer::Nothing(text)) = known.knowledge.answer(question)?;
        let is_old = known.as_of + Duration::from_secs(1) <= asked || !remark.is_empty();
        Ok(if is_old { text + &known.remark(remark) } else { text })
    }

    /// Waits for the pending check, or for ever if there is none. It is safe to cancel.
    pub async fn checked(&mut self) -> anyhow::Result<Check> {
        let Some(pending) = &mut self.pending else { return std::future::pending().await };
        let check = pending.await;
        self.pending = None;
        check
    }

    /// Takes a check that no call waits for. If it has failed, the next call waits for its own.
    pub async fn absorb_unasked(&mut self, check: anyhow::Result<Check>) {
        if let Err(error) = self.absorb(check).await {
            warn!("{error:#}");
            self.known.iter_mut().for_each(|it| it.patience = Duration::MAX);
        }
    }

    async fn absorb(&mut self, check: anyhow::Result<Check>) -> anyhow::Result<()> {
        let Check { began, version, session } = check?;
        let checking = (!matches!(version, Version::Unknown)).then(|| began.elapsed());
        let knowledge = if let Some(known) = self.known.take_if(|it| it.version.is_same(&version)) {
            known.knowledge
        } else {
            self.known.take_if(|it| it.knowledge.summaries.len() > TABLES_TO_KEEP);
            self.origin.learn(session).await?
        };
        let cost = checking.unwrap_or_else(|| began.elapsed());
        let next_check = Instant::now() + if cost > QUICK { cost * REST } else { Duration::ZERO };
        let patience =
            if knowledge.summaries.len() > TABLES_TO_WAIT_FOR { MOMENT } else { Duration::MAX };
        self.known = Some(Known { knowledge, version, as_of: began, next_check, patience });
        Ok(())
    }
}

impl Known {
    /// `None` if it finds nothing, since a migration may just have made the very thing.
    fn answer_unchecked(&mut self, question: &Question) -> Option<String> {
        let Ok(Answer::Found(text)) = self.knowledge.answer(question) else { return None };
        Some(text + &self.remark("; ask again for any changes since then"))
    }

    fn remark(&self, more: &str) -> String {
        format!("[As of {} s ago{more}.]\n", self.as_of.elapsed().as_secs())
    }
}
