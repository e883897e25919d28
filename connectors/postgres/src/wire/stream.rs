//! A connection whose incoming messages go through a [`Slicer`], with or without TLS.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::BytesMut;
use connector_common::Stream;
use futures::future::{MapOk, TryFutureExt};
use tokio::io::{AsyncRead, AsyncWrite, BufReader, ReadBuf};
use tokio_postgres::tls::{ChannelBinding, TlsConnect, TlsStream};
use tokio_util::io::poll_read_buf;

use super::slicer::Slicer;

/// The driver would ask the system for only 8 KiB at a time, and TLS for even less.
const READ_BYTES: usize = 256 << 10;

pub(crate) struct Sliced<S> {
    stream: S,
    slicer: Slicer,
    input: BytesMut,
    output: BytesMut,
}

/// Messages can only be followed once they are decrypted, so this puts its TLS beneath the slicer.
pub(crate) struct SlicedTls<T>(pub T);

impl<S> Sliced<S> {
    /// A server that is asked for TLS first answers with a single byte.
    pub fn new(stream: S, is_asked_for_tls: bool) -> Self {
        let (input, output) = Default::default();
        Self { stream, slicer: Slicer::after(is_asked_for_tls.into()), input, output }
    }
}

impl<T: TlsConnect<Box<dyn Stream>>> TlsConnect<Sliced<Box<dyn Stream>>> for SlicedTls<T> {
    type Stream = Sliced<T::Stream>;
    type Error = T::Error;
    type Future = MapOk<T::Future, fn(T::Stream) -> Self::Stream>;

    /// Any plain text that came after the server's answer is dropped, since anyone could have sent it.
    fn connect(self, plain: Sliced<Box<dyn Stream>>) -> Self::Future {
        let stream = Box::new(BufReader::with_capacity(READ_BYTES, plain.stream));
        self.0.connect(stream).map_ok(|encrypted| Sliced::new(encrypted, false))
    }
}

impl<S: TlsStream + Unpin> TlsStream for Sliced<S> {
    fn channel_binding(&self) -> ChannelBinding {
        self.stream.channel_binding()
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Sliced<S> {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let Self { stream, slicer, input, output } = self.get_mut();
        while output.is_empty() {
            *output = slicer.next(input);
            if output.is_empty() {
                // The output would share the input's memory, and so keep that from being used again.
                *output = BytesMut::new();
                input.reserve(READ_BYTES);
                if ready!(poll_read_buf(Pin::new(&mut *stream), context, input))? == 0 {
                    break;
                }
            }
        }
        buffer.put_slice(&output.split_to(output.len().min(buffer.remaining())));
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Sliced<S> {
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
