//! Builds what is shipped: the package, and the images, which are driven as Flow's discover job does.

use std::env;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::support::database::Database;
use crate::support::flow::{Codec, Request, discovered, logs};
use crate::support::run::Run;
use crate::support::server::{Engine, Server};
use crate::support::{on_servers, on_two_versions};

const CONTAINER_ENGINE: &str = "TEST_CONTAINER_ENGINE";
/// A folder that `scripts/image-root` has filled.
const IMAGE_ROOT: &str = "TEST_IMAGE_ROOT";
const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

pub fn trials() -> Vec<libtest_mimic::Trial> {
    let suits =
        |_: &Server| [CONTAINER_ENGINE, IMAGE_ROOT].iter().all(|name| env::var_os(name).is_some());
    itertools::concat([
        on_two_versions(on_servers(
            &name_of!(an_image_discovers_for_flow),
            &Engine::ALL,
            suits,
            an_image_discovers_for_flow,
        )),
        on_two_versions(on_servers(
            &name_of!(an_image_can_spool),
            &[Engine::Postgres],
            suits,
            an_image_can_spool,
        )),
        on_servers(
            &name_of!(a_package_works_outside_the_checkout),
            &[Engine::Postgres],
            |server| {
                env::var_os(IMAGE_ROOT).is_some() && server.url == Engine::Postgres.servers()[0].url
            },
            a_package_works_outside_the_checkout,
        ),
    ])
}

fn an_image_discovers_for_flow(db: &Database) {
    let image = build(db.server.engine);
    let inspected = Run::of(container_engine().args(["image", "inspect", &image]), b"");
    let details = serde_json::from_str::<Value>(inspected.text()).unwrap()[0].take();
    assert_eq!(details["Config"]["Labels"]["FLOW_RUNTIME_PROTOCOL"], "capture");
    assert_eq!(details["Config"]["Labels"]["FLOW_RUNTIME_CODEC"], "proto");
    assert_eq!(details["Config"]["User"], "65532:65532");
    // That binary is at least as large as the one that the Dockerfile compiles.
    let binary = Path::new(&env::var(IMAGE_ROOT).unwrap()).join("usr/bin/sql-discover");
    assert!(details["Size"].as_u64().unwrap() < binary.metadata().unwrap().len() + (2 << 20));

    db.run("CREATE TABLE orders (id int PRIMARY KEY, note varchar(9))");
    // A name, because a static binary has to resolve it without the system's libraries.
    let config = db.config(json!({"address": format!("localhost:{}", db.port())}));
    let replies = converse(&image, Codec::Protobuf, &[Request::Spec, Request::Discover(config)]);
    assert_eq!(replies[0]["spec"]["protocol"], 3_032_023);
    assert_eq!(discovered(&replies[1]), db.discover(&[]));
}

fn an_image_can_spool(db: &Database) {
    db.run(&format!("CREATE TABLE t (); COMMENT ON TABLE t IS '{}'", "x".repeat(5 << 20)));
    let replies =
        converse(&build(db.server.engine), Codec::Json, &[Request::Discover(db.config(json!({})))]);
    assert_eq!(discovered(&replies[0]).tables(), ["public.t"]);
}

fn a_package_works_outside_the_checkout(db: &Database) {
    db.create_tables(2);
    let prefix = tempfile::tempdir().unwrap();
    let mut package = Command::new(format!("{PROJECT}/scripts/package"));
    let packaged = Run::of(package.arg(prefix.path()).arg(env::var(IMAGE_ROOT).unwrap()), b"");
    Run::of(Command::new("tar").args(["xf", packaged.text().trim()]).current_dir(&prefix), b"")
        .succeeded();

    let mut installed = Command::new(prefix.path().join("bin/sql-discover"));
    installed.env_clear().current_dir(&prefix).args(["discover", db.url.as_str()]);
    assert_eq!(Run::of(&mut installed, b"").bindings(), db.discover(&[]));
}

fn container_engine() -> Command {
    let setting = env::var(CONTAINER_ENGINE).unwrap();
    let mut words = setting.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(PROJECT);
    command
}

/// Builds an engine's image once, and returns its tag.
fn build(engine: Engine) -> String {
    static BUILT: Mutex<Vec<Engine>> = Mutex::new(Vec::new());
    let tag = format!("localhost/sql-discover-{}:test", engine.name());
    let mut built = BUILT.lock().unwrap();
    if !built.contains(&engine) {
        let mut command = container_engine();
        command.args(["build", "--file", "Dockerfile", "--target", engine.name(), "--tag", &tag]);
        // Compose servers prove that base images can be pulled.
        if env::var("SERVERS").is_ok_and(|servers| servers == "compose") {
            command.arg(".");
        } else {
            command.args(["--build-arg", "ROOT=prebuilt", &env::var(IMAGE_ROOT).unwrap()]);
        }
        Run::of(&mut command, b"").succeeded();
        built.push(engine);
    }
    tag
}

fn converse(image: &str, codec: Codec, requests: &[Request]) -> Vec<Value> {
    let mut command = container_engine();
    command
        .args(["run", "--rm", "--interactive", "--network", "host", "--memory", "256m"])
        .args(["--ulimit", "nofile=1024:1024", "--ulimit", "nproc=1024:1024"])
        .args(["--env", "LOG_FORMAT=json", "--env", "LOG_LEVEL=info", image]);
    let run = Run::of(&mut command, &codec.encode(requests));
    assert_eq!(logs(run.succeeded())[0].0, "info");
    codec.decode(&run.stdout)
}
