//! Other programs that tests run, from the folder that `TEST_TOOLS` names.

use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use libtest_mimic::Trial;
use tempfile::TempDir;

use super::is_complete_run;
use super::run::Run;

const NOBODY: u32 = 65534;
pub const DAEMON: u32 = 1;

pub fn folder() -> PathBuf {
    env::var_os("TEST_TOOLS").unwrap_or_default().into()
}

/// Unless all of these tools are there, the trials are skipped, or in a complete run they fail.
pub fn needing(tools: &[&str], trials: Vec<Trial>) -> Vec<Trial> {
    let Some(tool) = tools.iter().find(|tool| !folder().join(tool).is_file()) else {
        return trials;
    };
    let lacking = |trial: Trial| {
        let problem = format!("{tool} is not in TEST_TOOLS");
        Trial::test(trial.name(), || Err(problem.into()))
            .with_ignored_flag(trial.has_ignored_flag() || !is_complete_run())
    };
    trials.into_iter().map(lacking).collect()
}

/// A temporary folder that belongs to the account that servers run as.
pub struct Workshop {
    folder: TempDir,
    /// The user and group to act as, if we are root.
    account: Option<u32>,
}

impl Workshop {
    pub fn new() -> Self {
        Self::if_root_then_as(NOBODY)
    }

    pub fn if_root_then_as(account: u32) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let account = (folder.path().metadata().unwrap().uid() == 0).then_some(account);
        chown(&folder, account, account).unwrap();
        Self { folder, account }
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.path().join(name).to_str().unwrap().into()
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o644)).unwrap();
    }

    /// A tool, or a program by its full path, to run in this folder.
    pub fn command(&self, tool: impl AsRef<Path>, words: &str) -> Command {
        let mut command = Command::new(folder().join(tool));
        command.args(words.split_whitespace()).current_dir(&self.folder);
        if let Some(account) = self.account {
            command.uid(account).gid(account);
        }
        command
    }

    #[track_caller]
    pub fn run(&self, tool: &str, words: &str) -> String {
        Run::of(&mut self.command(tool, words), b"").text().trim().into()
    }
}
