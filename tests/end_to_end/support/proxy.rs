//! Loopback listeners that stand between the binary and a server, or play one.

use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::{io, thread};

/// Handles each connection on a thread of its own, until the tests end.
pub fn listen(
    address: impl ToSocketAddrs,
    handle: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static,
) -> SocketAddr {
    let listener = TcpListener::bind(address).unwrap();
    let address = listener.local_addr().unwrap();
    let handle = Arc::new(handle);
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let handle = handle.clone();
            thread::spawn(move || client.set_nodelay(true).and_then(|()| handle(client)));
        }
    });
    address
}

/// Joins a client to a server. Each function copies one direction, and the first to return ends both.
pub fn join(
    client: &TcpStream,
    server: impl ToSocketAddrs,
    requests: impl FnOnce(&TcpStream, &TcpStream) -> io::Result<()> + Send,
    replies: impl FnOnce(&TcpStream, &TcpStream) -> io::Result<()>,
) -> io::Result<()> {
    let server = &TcpStream::connect(server)?;
    server.set_nodelay(true)?;
    let end = |_| [client, server].map(|stream| stream.shutdown(Shutdown::Both).ok());
    thread::scope(|scope| {
        scope.spawn(|| end(requests(client, server)));
        end(replies(server, client));
    });
    Ok(())
}

pub fn unchanged(mut from: &TcpStream, mut to: &TcpStream) -> io::Result<()> {
    io::copy(&mut from, &mut to).map(drop)
}
