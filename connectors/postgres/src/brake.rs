//! Keeps the driver from reading ahead. It would hold several more rows, however large they are.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, ready};

use futures::task::AtomicWaker;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// After so many, other tasks get a turn, in which they can take a hold.
const BYTES_IN_ONE_GO: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Brake {
    holds: AtomicUsize,
    reader: AtomicWaker,
}

/// Nothing is read from the connection until this is dropped.
pub(crate) struct Hold(Arc<Brake>);

pub(crate) struct Braked<S> {
    stream: S,
    brake: Arc<Brake>,
    bytes_in_this_go: usize,
}

impl Brake {
    pub fn fit<S>(self: &Arc<Self>, stream: S) -> Braked<S> {
        Braked { stream, brake: self.clone(), bytes_in_this_go: 0 }
    }

    pub fn hold(self: &Arc<Self>) -> Hold {
        self.holds.fetch_add(1, Ordering::SeqCst);
        Hold(self.clone())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.holds.fetch_sub(1, Ordering::SeqCst);
        self.0.reader.wake();
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Braked<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.brake.reader.register(context.waker());
        if self.brake.holds.load(Ordering::SeqCst) > 0 {
            return Poll::Pending;
        }
        if self.bytes_in_this_go >= BYTES_IN_ONE_GO {
            self.bytes_in_this_go = 0;
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
        self.bytes_in_this_go += buffer.filled().len() - before;
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Braked<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
