//! Servers that speak just enough of a protocol to ask for a login that no server here has.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::{Arc, Mutex};

use rustls::version::TLS13;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::server::Engine;
use crate::support::tools::Workshop;
use crate::support::{certificates, proxy};

trait Wire: Read + Write {}

impl<T: Read + Write> Wire for T {}

type Tls = Option<Arc<ServerConfig>>;

fn secured(client: TcpStream, tls: &Tls) -> Box<dyn Wire> {
    match tls {
        Some(tls) => {
            Box::new(StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), client))
        }
        None => Box::new(client),
    }
}

/// Asks for the password as plain text, as a cloud's database does, and refuses it by quoting it.
pub struct TokenTaker {
    pub address: SocketAddr,
    pub heard: Arc<Mutex<Vec<String>>>,
}

impl TokenTaker {
    /// It speaks TLS if it has an authority's certificate.
    pub fn start(engine: Engine, authority: Option<&Workshop>) -> Self {
        let tls = authority.map(|it| Arc::new(certificates::server_config(it, &TLS13)));
        let heard = Arc::<Mutex<Vec<String>>>::default();
        let shared = heard.clone();
        let refusal = move |token: &[u8]| {
            let token = String::from_utf8_lossy(token).trim_end_matches('\0').to_owned();
            shared.lock().unwrap().push(token.clone());
            format!("{token} is no good")
        };
        let address = proxy::listen("127.0.0.1:0", move |client| {
            if engine == Engine::Postgres {
                return ask_as_postgres(client, &tls, &refusal);
            }
            let mut mysql = Mysql::greet(client, &tls)?;
            let token = mysql.switch_to("mysql_clear_password", b"")?;
            mysql.fail(1045, &refusal(&token))
        });
        Self { address, heard }
    }
}

fn ask_as_postgres(
    mut client: TcpStream,
    tls: &Tls,
    refusal: impl Fn(&[u8]) -> String,
) -> io::Result<()> {
    fn read_body(wire: &mut dyn Wire) -> io::Result<Vec<u8>> {
        let mut length = [0; 4];
        wire.read_exact(&mut length)?;
        let mut body = vec![0; u32::from_be_bytes(length) as usize - 4];
        wire.read_exact(&mut body).map(|()| body)
    }
    read_body(&mut client)?;
    client.write_all(if tls.is_some() { b"S" } else { b"N" })?;
    let wire = &mut *secured(client, tls);
    read_body(wire)?;
    wire.write_all(b"R\0\0\0\x08\0\0\0\x03")?;
    wire.read_exact(&mut [0])?;
    let fields = format!("SFATAL\0C28P01\0M{}\0\0", refusal(&read_body(wire)?));
    let length = u32::try_from(fields.len() + 4).unwrap().to_be_bytes();
    wire.write_all(&[b"E", &length[..], fields.as_bytes()].concat())
}

/// The server's side of a MySQL connection.
pub struct Mysql {
    wire: Box<dyn Wire>,
    sequence: u8,
}

impl Mysql {
    /// Runs the script for each client, once that has sent its login.
    pub fn serve(
        script: impl Fn(&mut Self) -> io::Result<()> + Send + Sync + 'static,
    ) -> SocketAddr {
        proxy::listen("127.0.0.1:0", move |client| script(&mut Self::greet(client, &None)?))
    }

    fn greet(client: TcpStream, tls: &Tls) -> io::Result<Self> {
        // Version 4.1 of the protocol, with a database, a plugin, and perhaps TLS.
        let [a, b, c, d] = (0x0028_8209_u32 | if tls.is_some() { 0x800 } else { 0 }).to_le_bytes();
        let greeting = [
            &b"\x0a8.0.0\0\x01\0\0\0nonce-01\0"[..],
            &[a, b, 45, 2, 0, c, d, 21],
            &[0; 10],
            b"nonce-part-2\0mysql_native_password\0",
        ];
        let mut plain = Self { wire: Box::new(client.try_clone()?), sequence: 0 };
        plain.exchange(&greeting.concat())?;
        let mut mysql = Self { wire: secured(client, tls), sequence: plain.sequence };
        if tls.is_some() {
            mysql.receive()?;
        }
        Ok(mysql)
    }

    pub fn switch_to(&mut self, plugin: &str, challenge: &[u8]) -> io::Result<Vec<u8>> {
        self.exchange(&[b"\xfe", plugin.as_bytes(), b"\0", challenge].concat())
    }

    /// Accepts the login, and waits for the first query.
    pub fn admit(&mut self) -> io::Result<()> {
        self.exchange(&[0, 0, 0, 2, 0, 0, 0]).map(drop)
    }

    pub fn fail(&mut self, code: u16, message: &str) -> io::Result<()> {
        self.send(&[&[0xff][..], &code.to_le_bytes(), b"#HY000", message.as_bytes()].concat())
    }

    /// Waits for a query, and answers it with one value.
    pub fn answer(&mut self, text: &str) -> io::Result<()> {
        const COLUMN: &[u8] = b"\x03def\0\0\0\x01v\0\x0c\x2d\0\xff\0\0\0\xfd\0\0\0\0\0";
        const END: &[u8] = b"\xfe\0\0\x02\0";
        self.receive()?;
        let row = [&[u8::try_from(text.len()).unwrap()], text.as_bytes()].concat();
        [&[1], COLUMN, END, &row, END].iter().try_for_each(|packet| self.send(packet))
    }

    pub fn exchange(&mut self, packet: &[u8]) -> io::Result<Vec<u8>> {
        self.send(packet).and_then(|()| self.receive())
    }

    fn send(&mut self, packet: &[u8]) -> io::Result<()> {
        let [a, b, c, _] = u32::try_from(packet.len()).unwrap().to_le_bytes();
        self.sequence += 1;
        self.wire.write_all(&[&[a, b, c, self.sequence - 1], packet].concat())
    }

    fn receive(&mut self) -> io::Result<Vec<u8>> {
        let mut header = [0; 4];
        self.wire.read_exact(&mut header)?;
        let [a, b, c, sequence] = header;
        self.sequence = sequence + 1;
        let mut packet = vec![0; u32::from_le_bytes([a, b, c, 0]) as usize];
        self.wire.read_exact(&mut packet).map(|()| packet)
    }
}
