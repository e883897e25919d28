//! Where the schema comes from, and how to tell whether it has changed there.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use anyhow::{Context, bail};
use discovery_core::backend::SqlDialect;
use discovery_core::{CatalogVersion, FailureKind, Session, Source};
use futures::future::{self, Either};
use schema_tools::explore::Subject;
use tracing::error;

use crate::knowledge::Knowledge;

type Opened = (Subject, &'static SqlDialect);

pub enum Origin {
    Database(Arc<Source>, &'static SqlDialect),
    /// A file or a folder, and how to read it.
    Baseline(PathBuf, Box<dyn Fn() -> anyhow::Result<Opened>>),
}

#[derive(Clone)]
pub(crate) enum Version {
    Catalog(CatalogVersion),
    /// When a baseline was written.
    File(SystemTime),
    /// Only reading it all again can tell of a change.
    Unknown,
}

pub(crate) struct Check {
    pub began: Instant,
    pub version: Version,
    /// Its catalog is no older than the version.
    pub session: Option<Box<Session>>,
}

impl Version {
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Catalog(a), Self::Catalog(b)) => a.is_same(b),
            (Self::File(a), Self::File(b)) => a == b,
            _ => false,
        }
    }
}

impl Origin {
    pub(crate) fn check(
        &self,
        earlier: Option<Version>,
    ) -> impl Future<Output = anyhow::Result<Check>> + use<> {
        let began = Instant::now();
        match self {
            Self::Database(source, _) => {
                let session = Box::new(Session::new(source.clone()));
                Either::Left(async move {
                    let earlier = match &earlier {
                        Some(Version::Catalog(earlier)) => Some(earlier),
                        _ => None,
                    };
                    let version = session.catalog_version(earlier).await?;
                    let version = version.map_or(Version::Unknown, Version::Catalog);
                    Ok(Check { began, version, session: Some(session) })
                })
            }
            Self::Baseline(path, _) => {
                let written = fs::metadata(path).and_then(|it| it.modified());
                let check =
                    written.map(|it| Check { began, version: Version::File(it), session: None });
                Either::Right(future::ready(check.context("cannot read the baseline")))
            }
        }
    }

    /// Takes the session of a check.
    pub(crate) async fn learn(&self, session: Option<Box<Session>>) -> anyhow::Result<Knowledge> {
        let outcome = async {
            let (mut subject, dialect) = match self {
                Self::Database(source, dialect) => {
                    let session = session.unwrap_or_else(|| Session::new(source.clone()).into());
                    (Subject::Live(session), *dialect)
                }
                Self::Baseline(_, open) => open()?,
            };
            subject.refuse_slips().await?;
            let knowledge = Knowledge::of(&mut subject, dialect).await?;
            subject.close().await.map(|()| knowledge)
        };
        match outcome.await {
            // The message may name what a filter was meant to withhold.
            Err(error) if FailureKind::of(&error) == FailureKind::Configuration => {
                error!("{error:#}");
                bail!("this server's filters need to be corrected; its log says how")
            }
            outcome => outcome,
        }
    }
}
