//! Finding the server behind a gateway's redirect, or by an instance's name.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::{Arc, OnceLock};
use std::thread;

use serde_json::json;

use super::stand_in::StandIn;
use super::tds::{Message, NO_TLS, utf16};
use crate::support::{assert_contains, proxy};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_stand_in![
        a_redirect_is_followed,
        endless_redirects_are_refused,
        an_instance_is_found_by_name
    ]
}

fn server() -> StandIn {
    StandIn::from_json(
        json!([{"name": "dbo", "objects": [{"name": "t", "columns": [{"name": "id"}]}]}]),
    )
}

/// Answers each login as Azure's gateway does, with a routing change (MS-TDS 2.2.7.9).
fn gateway(destination: impl Fn() -> SocketAddr + Send + Sync + 'static) -> SocketAddr {
    const ENVIRONMENT_CHANGE: u8 = 0xE3;
    const ROUTING: u8 = 20;
    const DONE: [u8; 13] = [0xFD, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    let length = |count: usize| u16::try_from(count).unwrap().to_le_bytes();

    proxy::listen("127.0.0.1:0", move |client| {
        Message::read(&client)?;
        Message::encryption_offer(NO_TLS).write(&client)?;
        Message::read(&client)?;
        let host = utf16(&format!(r"{}\node", destination().ip()));
        let route = [&[0][..], &destination().port().to_le_bytes(), &length(host.len() / 2), &host]
            .concat();
        let change = [&[ROUTING][..], &length(route.len()), &route, &[0, 0]].concat();
        Message::reply([&[ENVIRONMENT_CHANGE][..], &length(change.len()), &change, &DONE].concat())
            .write(&client)
    })
}

fn a_redirect_is_followed() {
    let server = server();
    let destination = server.address;
    let address = gateway(move || destination).to_string();
    assert_eq!(server.configured(json!({"address": address}), &["tables"]).text(), "dbo.t\n");
}

fn endless_redirects_are_refused() {
    let itself = Arc::new(OnceLock::new());
    let address = gateway({
        let itself = itself.clone();
        move || *itself.wait()
    });
    itself.set(address).unwrap();
    let run = server().configured(json!({"address": address.to_string()}), &["tables"]);
    assert_contains(run.error(), &["redirected the login more than 3 times"]);
}

/// SQL Server Browser has a fixed port, so it gets a loopback address of its own.
fn an_instance_is_found_by_name() {
    let server = server();
    let [.., high, low] = std::process::id().to_be_bytes();
    let ip = Ipv4Addr::new(127, 14, high, low);
    let destination = server.address;
    let instance = proxy::listen((ip, 0), move |client| {
        proxy::join(&client, destination, proxy::unchanged, proxy::unchanged)
    });

    let browser = UdpSocket::bind((ip, 1434)).unwrap();
    thread::spawn(move || {
        let mut request = [0; 64];
        while let Ok((length, client)) = browser.recv_from(&mut request) {
            if request[1..length].starts_with(b"DEV") {
                let answer = format!(
                    "ServerName;DB;InstanceName;DEV;IsClustered;No;Version;16.0;tcp;{};;",
                    instance.port()
                );
                let length = u16::try_from(answer.len()).unwrap().to_le_bytes();
                browser.send_to(&[&[5][..], &length, answer.as_bytes()].concat(), client).unwrap();
            }
        }
    });

    let tables =
        |instance| server.configured(json!({"address": format!(r"{ip}\{instance}")}), &["tables"]);
    assert_eq!(tables("DEV").text(), "dbo.t\n");
    assert_contains(
        tables("OTHER").error(),
        &[r#"cannot find the instance "OTHER""#, "SQL Server Browser"],
    );
}
