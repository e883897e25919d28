//! What proves who the user is: a password, a cloud's token, or what a command prints.

mod command;
mod credential;
mod rds;
mod settings;

pub(crate) use credential::Credential;
pub use credential::{Secret, SecretKind};
pub use settings::Cloud;
pub(crate) use settings::LoginSettings;
