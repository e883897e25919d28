//! MySQL's and MariaDB's login plugins, and servers that only look like ours.

use std::net::SocketAddr;

use aws_lc_rs::pbkdf2;
use aws_lc_rs::signature::Ed25519KeyPair;
use serde_json::json;

use super::mocks::Mysql;
use crate::support::database::Database;
use crate::support::own_server::{OwnServer, Programs};
use crate::support::run::{Run, tables};
use crate::support::server::Engine;
use crate::support::tap::{Tap, Then, occurrences};
use crate::support::tools::{self, needing};
use crate::support::{assert_contains, on_servers};
use crate::sync::project::Project;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    let mut on_mariadb = on_own_servers!([Engine::Mysql], [ed25519_works]);
    on_mariadb.retain(|trial| trial.has_ignored_flag() || trial.name().ends_with("@mariadb"));
    itertools::concat([
        needing(&["auth_ed25519.so"], on_mariadb),
        on_servers(
            &name_of!(sha256_password_gets_advice),
            &[Engine::Mysql],
            |server| server.product == "mysql",
            sha256_password_gets_advice,
        ),
        on_any_postgres![
            a_drivers_panic_fails_only_its_own_capture,
            look_alikes_of_postgres_are_named
        ],
        offline![
            parsec_works,
            a_challenge_by_sha256_password_may_mean_a_typo,
            look_alikes_of_mysql_are_named
        ],
    ])
}

fn at(address: SocketAddr, login: &str) -> Run {
    tables(&[&format!("mysql://{login}@{address}")], &[])
}

fn ed25519_works(programs: &Programs) {
    let folder = format!("--plugin-dir={}", tools::folder().display());
    let own = OwnServer::start(programs, &[&folder, "--plugin-load-add=auth_ed25519"]);
    let db = Database::create(&own.server, "ed25519");
    db.create_tables(1);
    db.run(
        "CREATE USER me IDENTIFIED VIA ed25519 USING PASSWORD('right'); GRANT SELECT ON * TO me",
    );
    let with = |password| db.configured(json!({"user": "me", "password": password}), &["tables"]);
    db.assert_reached(&with("right"));
    assert_contains(with("wrong").error(), &["check the user and password"]);
    assert_contains(with("").error(), &["asks for a password"]);
}

/// The plugin came with MariaDB 11.6, so the mock checks the signature as that does.
fn parsec_works() {
    const NONCE: [u8; 32] = [7; 32];
    const SALT: [u8; 18] = [9; 18];
    let server = Mysql::serve(|client| {
        client.switch_to("parsec", &NONCE)?;
        let answer = client.exchange(&[&b"\x01P\0"[..], &SALT].concat())?;
        let (own_nonce, signature) = answer.split_at(32);
        let mut seed = [0; 32];
        pbkdf2::derive(
            pbkdf2::PBKDF2_HMAC_SHA512,
            1024.try_into().unwrap(),
            &SALT,
            b"right",
            &mut seed,
        );
        let key = Ed25519KeyPair::from_seed_unchecked(&seed).unwrap();
        if key.sign(&[&NONCE, own_nonce].concat()).as_ref() != signature {
            return client.fail(1045, "Access denied");
        }
        client.admit()?;
        client.fail(1064, "logged in, but there is no SQL here")
    });
    assert_contains(at(server, "me:right").error(), &["logged in"]);
    assert_contains(at(server, "me:wrong").error(), &["check the user and password"]);
    assert_contains(at(server, "me").error(), &["asks for a password"]);
}

const SHA256_ADVICE: [&str; 2] = ["check the user's name first", "caching_sha2_password"];

fn sha256_password_gets_advice(db: &Database) {
    let login = db.create_login();
    db.run(&format!("ALTER USER {login} IDENTIFIED WITH sha256_password BY '{login}'"));
    assert_contains(tables(&[db.url_as(&login).as_str()], &[]).error(), &SHA256_ADVICE);
}

fn a_challenge_by_sha256_password_may_mean_a_typo() {
    let server = Mysql::serve(|client| client.switch_to("sha256_password", &[1; 21]).map(drop));
    assert_contains(at(server, "mistyped:x").error(), &SHA256_ADVICE);
}

fn a_drivers_panic_fails_only_its_own_capture(db: &Database) {
    // The driver unwraps a nonce of the wrong length.
    let server = Mysql::serve(|client| {
        client.switch_to("parsec", b"short")?;
        client.exchange(&[&b"\x01P\0"[..], &[9; 18]].concat()).map(drop)
    });
    db.create_tables(1);
    let project = Project::new(db);
    let config = json!({"address": server, "user": "me", "password": "x"});
    let broken = json!({"endpoint": {"connector": {"image": "sql-discover-mysql", "config": config}}, "autoDiscover": {}, "bindings": []});
    let catalog = project.read("flow.yaml");
    project.write(
        "flow.yaml",
        &catalog.replace("captures:\n", &format!("captures:\n  acme/broken: {broken}\n")),
    );

    let messages = Run::of(&mut project.command(&[]), b"").failure();
    assert_contains(&messages, &["acme/broken", "internal error at", "1 failure"]);
    assert_contains(&project.read("flow.yaml"), &["t000"]);
}

fn look_alikes_of_mysql_are_named() {
    for (version, product) in [("8.0.11-TiDB-v8.5.0", "TiDB"), ("8.0.40-Vitess", "Vitess")] {
        let server = Mysql::serve(move |client| {
            client.admit()?;
            client.fail(1235, "function READ ONLY has only noop implementation")?;
            client.answer(version)
        });
        assert_contains(
            at(server, "me:x").error(),
            &[&format!("is {product}, which is not supported")],
        );
    }
}

fn look_alikes_of_postgres_are_named(db: &Database) {
    for (parameter, product) in [("crdb_version", "CockroachDB"), ("padb_version", "Redshift")] {
        let tap = Tap::new(db.port(), move |_, piece, _| {
            for start in occurrences(piece, "is_superuser") {
                piece[start..][..parameter.len()].copy_from_slice(parameter.as_bytes());
            }
            Then::GoOn
        });
        assert_contains(
            db.configured(tap.settings("1m"), &["tables"]).error(),
            &[product, "not supported"],
        );
    }
}
