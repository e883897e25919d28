//! Where results go: standard output, or a file that is replaced only on success.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::path::Path;

use anyhow::Context;
use discovery_core::{Retries, Session};
use text_edit::Draft;

use crate::claim;

/// The size of a pipe's buffer on Linux.
pub const BUFFER_BYTES: usize = 1 << 16;
/// After so many, a pipe is given a larger buffer, so that we seldom wait for its reader.
const LONG_STREAM_BYTES: u64 = 64 << 20;

pub struct Output {
    writer: BufWriter<Sink>,
    draft: Option<Draft>,
}

impl Output {
    pub fn stdout() -> anyhow::Result<Self> {
        // The standard handle would scan everything for line ends, and write at each.
        let file = io::stdout().as_fd().try_clone_to_owned()?.into();
        Ok(Self::new(file, "standard output".into(), None))
    }

    pub fn file_or_stdout(path: Option<&Path>) -> anyhow::Result<Self> {
        path.map_or_else(Self::stdout, Self::file)
    }

    pub fn file(path: &Path) -> anyhow::Result<Self> {
        claim::check_replaceable(path)?;
        Self::open(path).with_context(|| format!("cannot write to {}", path.display()))
    }

    /// Writes straight to the end of a file that is open already.
    pub fn continuing(file: File, path: &Path, length: u64) -> Self {
        let mut output = Self::new(file, path.display().to_string(), None);
        let sink = output.writer.get_mut();
        (sink.length, sink.is_history) = (length, true);
        output
    }

    fn open(path: &Path) -> io::Result<Self> {
        let name = path.display().to_string();
        // A device or a pipe cannot be replaced.
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return Ok(Self::new(File::options().write(true).open(path)?, name, None));
        }
        let (draft, file) = Draft::beside(path)?;
        Ok(Self::new(file, name, Some(draft)))
    }

    fn new(file: File, name: String, draft: Option<Draft>) -> Self {
        let sink = Sink { file, name, length: 0, is_history: false };
        Self { writer: BufWriter::with_capacity(BUFFER_BYTES, sink), draft }
    }

    pub fn writer(&mut self) -> &mut impl Write {
        &mut self.writer
    }

    pub(crate) fn as_file(&self) -> &File {
        &self.writer.get_ref().file
    }

    /// Returns once all that was written is on the disk, or in the pipe.
    pub fn secure(&mut self) -> io::Result<()> {
        self.writer.flush()?;
        let sink = self.writer.get_ref();
        if sink.file.metadata()?.is_file() {
            sink.file.sync_data().map_err(|error| sink.explain(&error))?;
        }
        Ok(())
    }

    /// Tries again after a transient failure, for as long as no one can have seen any of the output.
    pub async fn retry<T>(
        &mut self,
        session: &Session,
        mut attempt: impl AsyncFnMut(&mut Self) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let mut retries = Retries::new(session);
        loop {
            match attempt(self).await {
                Err(error) if self.can_cut_to(0) => {
                    retries.wait_after(error).await?;
                    self.cut_to(0)?;
                }
                outcome => return outcome,
            }
        }
    }

    /// How many bytes it holds, or has been given.
    pub(crate) fn length(&self) -> u64 {
        self.writer.get_ref().length + self.writer.buffer().len() as u64
    }

    /// Whether no one else can have taken the bytes past this length.
    pub(crate) fn can_cut_to(&self, length: u64) -> bool {
        let sink = self.writer.get_ref();
        self.draft.is_some() || sink.is_history || sink.length <= length
    }

    pub(crate) fn cut_to(&mut self, length: u64) -> io::Result<()> {
        let sink = self.writer.get_mut();
        if sink.length > length {
            sink.file.set_len(length).and_then(|()| sink.file.seek(SeekFrom::Start(length)))?;
            sink.length = length;
        }
        let copy = Sink { file: sink.file.try_clone()?, name: sink.name.clone(), ..*sink };
        let kept = usize::try_from(length - sink.length).unwrap_or(usize::MAX);
        let kept = self.writer.buffer().iter().take(kept).copied().collect::<Vec<_>>();
        // Merely dropping the old writer would flush it.
        drop(
            std::mem::replace(&mut self.writer, BufWriter::with_capacity(BUFFER_BYTES, copy))
                .into_parts(),
        );
        self.writer.write_all(&kept)
    }

    /// Declares the result complete.
    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()?;
        let Some(draft) = self.draft else { return Ok(()) };
        let sink = self.writer.get_ref();
        draft.finish(&sink.file).map_err(|error| sink.explain(&error))
    }
}

/// A file whose errors say which file it is.
struct Sink {
    file: File,
    name: String,
    length: u64,
    /// After a kill, the next run has to tell our last rows from what someone else has added.
    is_history: bool,
}

impl Sink {
    fn explain(&self, error: &io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("cannot write to {}: {error}", self.name))
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.is_history {
            claim::announce_length(&self.file, self.length + bytes.len() as u64);
        }
        let written = self.file.write(bytes).map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => io::Error::new(error.kind(), ReaderLeft),
            _ => self.explain(&error),
        })?;
        if (self.length..self.length + written as u64).contains(&LONG_STREAM_BYTES) {
            // It may be no pipe, or the system may allow no more.
            #[cfg(target_os = "linux")]
            let _ = rustix::pipe::fcntl_setpipe_size(&self.file, 16 * BUFFER_BYTES);
        }
        self.length += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Marks a broken pipe as our output's, as after `| head`. One to the database is a real failure.
#[derive(Debug, thiserror::Error)]
#[error("the reader of the output has left")]
struct ReaderLeft;

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let from_writing = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
    matches!(from_writing, Some(cause) if cause.is::<ReaderLeft>())
}

/// For a command whose exit code must not change just because the reader has left.
pub fn despite_closed_pipe(written: Result<(), impl Into<anyhow::Error>>) -> anyhow::Result<()> {
    written
        .map_err(Into::into)
        .or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
}

/// A person leaves when they have seen enough, but a host takes exit code 0 for a whole reply.
pub fn for_host(outcome: anyhow::Result<()>) -> anyhow::Result<()> {
    anyhow::ensure!(
        !outcome.as_ref().is_err_and(is_closed_pipe),
        "the host stopped reading before the reply was complete; see the host's log"
    );
    outcome
}
