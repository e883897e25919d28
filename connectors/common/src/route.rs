//! Opens byte streams to a server, directly or through a tunnel.

use std::net::{Ipv4Addr, SocketAddr};

use tokio::net::TcpListener;

use crate::tunnel::Tunnel;
use crate::{Address, Stream, socket};

/// The way to a server's network. It must outlive the streams that it opens.
pub struct Route(Option<Tunnel>);

impl Route {
    pub(crate) fn direct() -> Self {
        Self(None)
    }

    pub(crate) fn through(tunnel: Tunnel) -> Self {
        Self(Some(tunnel))
    }

    pub fn is_tunnel(&self) -> bool {
        self.0.is_some()
    }

    /// For a driver that insists on opening its own socket: a loopback address at which the first
    /// connection, and no other, leads to the server.
    pub async fn relay(&self, address: &Address) -> anyhow::Result<SocketAddr> {
        let mut server = self.connect(address).await?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let entrance = listener.local_addr()?;
        tokio::spawn(async move {
            let (mut driver, _) = listener.accept().await?;
            drop(listener);
            driver.set_nodelay(true)?;
            tokio::io::copy_bidirectional(&mut driver, &mut server).await
        });
        Ok(entrance)
    }

    pub async fn connect(&self, address: &Address) -> anyhow::Result<Box<dyn Stream>> {
        match (address, &self.0) {
            (Address::Tcp { host, port }, Some(tunnel)) => {
                Ok(Box::new(tunnel.open(host, *port).await?))
            }
            _ => socket::open(address).await,
        }
    }
}
