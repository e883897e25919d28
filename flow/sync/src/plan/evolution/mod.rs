//! What happens downstream when a collection changes in a way that its readers cannot follow.

mod readers;
mod recreation;

pub(super) use self::readers::protect_readers;
pub(super) use self::recreation::Recreation;
