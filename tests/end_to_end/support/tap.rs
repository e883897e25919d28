//! A proxy that shows a test the traffic, and lets it interfere.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use serde_json::{Value, json};

use super::proxy;

#[derive(Default)]
pub struct Traffic {
    pub connections: usize,
    pub requests: Vec<u8>,
    pub replies: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Request,
    Reply,
}

/// What to do once the bytes at hand have been passed on.
pub enum Then {
    GoOn,
    Cut,
    Stall,
}

pub struct Tap {
    pub port: u16,
    traffic: Arc<Mutex<Traffic>>,
}

impl Tap {
    pub fn watching(server_port: u16) -> Self {
        Self::new(server_port, |_, _, _| Then::GoOn)
    }

    /// `meddle` may change each piece of traffic. It is also shown the traffic before that piece.
    pub fn new(
        server_port: u16,
        meddle: impl Fn(Direction, &mut Vec<u8>, &Mutex<Traffic>) -> Then + Send + Sync + 'static,
    ) -> Self {
        let traffic = Arc::<Mutex<Traffic>>::default();
        let shared = traffic.clone();
        let address = proxy::listen("127.0.0.1:0", move |client| {
            shared.lock().unwrap().connections += 1;
            let copy = |direction, mut from: &TcpStream, mut to: &TcpStream| loop {
                let mut piece = vec![0; 1 << 16];
                let length = from.read(&mut piece)?;
                piece.truncate(length);
                let then = meddle(direction, &mut piece, &shared);
                shared.lock().unwrap().of(direction).extend(&piece);
                to.write_all(&piece)?;
                match then {
                    Then::GoOn if length > 0 => {}
                    Then::Stall => loop {
                        thread::park();
                    },
                    _ => return io::Result::Ok(()),
                }
            };
            let server = ("127.0.0.1", server_port);
            proxy::join(
                &client,
                server,
                |a, b| copy(Direction::Request, a, b),
                |a, b| copy(Direction::Reply, a, b),
            )
        });
        Self { port: address.port(), traffic }
    }

    /// Settings that lead through the tap, in the clear.
    pub fn settings(&self, statement_timeout: &str) -> Value {
        let advanced = json!({"sslmode": "disable", "statement_timeout": statement_timeout, "connect_timeout": statement_timeout});
        json!({"address": format!("127.0.0.1:{}", self.port), "advanced": advanced})
    }

    pub fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.traffic.lock().unwrap()
    }
}

impl Traffic {
    fn of(&mut self, direction: Direction) -> &mut Vec<u8> {
        match direction {
            Direction::Request => &mut self.requests,
            Direction::Reply => &mut self.replies,
        }
    }
}

pub fn occurrences(bytes: &[u8], text: &str) -> Vec<usize> {
    let windows = bytes.windows(text.len()).enumerate();
    windows.filter(|(_, window)| *window == text.as_bytes()).map(|(start, _)| start).collect()
}
