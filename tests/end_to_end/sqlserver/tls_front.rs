//! Puts TLS in front of a server, as SQL Server does it: version 1.2, with the handshake wrapped in
//! TDS messages. iridium's own offers version 1.3 there, which TDS 7 does not allow.

use std::io;
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::tds::{Message, TLS};
use crate::support::proxy;

pub fn start(server: SocketAddr, cert: &str, key: &str) -> SocketAddr {
    let chain = vec![CertificateDer::from_pem_slice(cert.as_bytes()).unwrap()];
    let config =
        ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_protocol_versions(&[&rustls::version::TLS12])
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, PrivateKeyDer::from_pem_slice(key.as_bytes()).unwrap());
    let config = Arc::new(config.unwrap());

    proxy::listen("127.0.0.1:0", move |client| {
        let server = TcpStream::connect(server)?;
        Message::read(&client)?.write(&server)?;
        Message::read(&server)?;
        Message::encryption_offer(TLS).write(&client)?;

        let mut tls = ServerConnection::new(config.clone()).unwrap();
        while tls.is_handshaking() {
            tls.read_tls(&mut &Message::read(&client)?.payload[..])?;
            tls.process_new_packets().map_err(io::Error::other)?;
            let mut flight = Vec::new();
            while tls.wants_write() {
                tls.write_tls(&mut flight)?;
            }
            Message::prelogin(flight).write(&client)?;
        }

        let mut client = StreamOwned::new(tls, client);
        loop {
            Message::read(&mut client)?.write(&server)?;
            Message::read(&server)?.write(&mut client)?;
        }
    })
}
