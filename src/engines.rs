//! The engines that this binary knows.

use clap::ValueEnum;
use discovery_core::Engine;

use crate::interrupt::Interruptible;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum EngineName {
    #[value(alias = "postgresql")]
    Postgres,
    #[value(alias = "mariadb")]
    Mysql,
    #[value(alias = "mssql")]
    Sqlserver,
}

impl EngineName {
    /// An engine's URL schemes are its name and aliases.
    pub fn from_scheme(scheme: &str) -> Option<Self> {
        Self::from_str(scheme, true).ok()
    }

    pub fn engine(self) -> impl Engine {
        Interruptible::<&dyn Engine>(match self {
            Self::Postgres => &connector_postgres::Postgres,
            Self::Mysql => &connector_mysql::Mysql,
            Self::Sqlserver => &connector_sqlserver::SqlServer,
        })
    }
}
