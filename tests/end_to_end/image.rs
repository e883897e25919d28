//! Builds what is shipped: the package, and the images, which are driven as their hosts drive them.

use std::env;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::sqlserver::stand_in::StandIn;
use crate::support::capture::Capture;
use crate::support::database::Database;
use crate::support::flow::{Codec, Request, discovered, logs};
use crate::support::run::Run;
use crate::support::server::{Engine, Server};
use crate::support::{assert_contains, is_complete_run, on_servers, only_if};

const CONTAINER_ENGINE: &str = "TEST_CONTAINER_ENGINE";
/// A folder that `scripts/image-root` has filled.
const IMAGE_ROOT: &str = "TEST_IMAGE_ROOT";
const COMPOSE: &str = "TEST_COMPOSE";
const NETWORK: &str = "TEST_NETWORK";
const SERVICES: &str = "TEST_SERVICES";
const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

pub fn trials() -> Vec<Trial> {
    let is_set = |name| env::var_os(name).is_some();
    let has_images = is_complete_run() || is_set(CONTAINER_ENGINE) && is_set(IMAGE_ROOT);
    itertools::concat([
        on_servers(
            &name_of!(an_image_serves_flow_on_the_compose_network),
            &Engine::ALL,
            |server| has_images && service_of(server).is_some(),
            an_image_serves_flow_on_the_compose_network,
        ),
        on_servers(
            &name_of!(an_image_starts_as_airbyte_starts_it),
            &Engine::ALL,
            |server| has_images && service_of(server).is_some(),
            an_image_starts_as_airbyte_starts_it,
        ),
        only_if(has_images, on_stand_in![the_sql_server_image_discovers]),
        only_if(has_images, on_any_postgres![an_image_can_spool]),
        only_if(has_images && is_set(COMPOSE), offline![the_demo_needs_only_compose]),
        only_if(is_set(IMAGE_ROOT), on_any_postgres![a_package_works_outside_the_checkout]),
    ])
}

/// The server's name on the compose network, if it is there.
fn service_of(server: &Server) -> Option<String> {
    let (services, prefix) = (env::var(SERVICES).ok()?, format!("{}=", server.url.port()?));
    services.split_whitespace().find_map(|it| it.strip_prefix(&prefix)).map(String::from)
}

fn an_image_serves_flow_on_the_compose_network(db: &Database) {
    let image = build(db.server.engine);
    let inspected = Run::of(command_in(CONTAINER_ENGINE).args(["image", "inspect", &image]), b"");
    let details = serde_json::from_str::<Value>(inspected.text()).unwrap()[0].take();
    assert_eq!(details["Config"]["Labels"]["FLOW_RUNTIME_PROTOCOL"], "capture");
    assert_eq!(details["Config"]["Labels"]["FLOW_RUNTIME_CODEC"], "proto");
    assert_eq!(details["Config"]["User"], "65532:65532");
    // That binary is at least as large as the one that the Dockerfile compiles.
    let binary = Path::new(&env::var(IMAGE_ROOT).unwrap()).join("usr/bin/sql-discover");
    assert!(details["Size"].as_u64().unwrap() < binary.metadata().unwrap().len() + (2 << 20));

    db.create_numbers(12_000);
    let (config, expected) =
        (db.config(json!({"address": service_of(&db.server)})), db.discover(&[]));
    let mut capture = Capture::new(db.server.engine, config.clone(), &expected.0);
    let requests = [
        Request::Spec,
        Request::Discover(config.clone()),
        Request::Validate(config, vec![expected.0[0]["resourceConfig"].clone()]),
        capture.request(),
    ];
    let mut replies = converse(&image, &env::var(NETWORK).unwrap(), Codec::Protobuf, &requests);
    assert_eq!(replies[0]["spec"]["protocol"], 3_032_023);
    assert_eq!(discovered(&replies[1]), expected);
    assert_eq!(
        replies[2]["validated"]["bindings"],
        json!([{"resourcePath": [db.schema(), "numbers"]}])
    );
    capture.commit(replies.split_off(3), usize::MAX);
    assert!(capture.documents[0] == db.command(&["read"]).json_lines());
}

/// The platform ignores the entry point, and has a shell evaluate a variable.
fn an_image_starts_as_airbyte_starts_it(db: &Database) {
    db.create_numbers(3);
    let stream = json!({"name": "numbers", "namespace": db.schema()});
    let catalog = json!({"streams": [{"stream": stream, "sync_mode": "full_refresh"}]});
    let config = db.config(json!({"address": service_of(&db.server)}));
    let script = format!(
        r#"test "$HOME" = /airbyte; echo '{config}' > draft; mv draft config; echo '{catalog}' > catalog
           sleep 0; eval "$AIRBYTE_ENTRYPOINT read --config config --catalog catalog""#
    );
    let image = build_stage(&format!("airbyte-{}", db.server.engine.name()));
    let mut command = command_in(CONTAINER_ENGINE);
    command.args(["run", "--rm", "--user", "1000:1000", "--network", &env::var(NETWORK).unwrap()]);
    let run = run_container(command.args(["--entrypoint", "sh", &image, "-ec", &script]), b"");
    assert_eq!(run.json_lines().iter().filter(|it| it["type"] == "RECORD").count(), 3);

    let spec = Run::of(command_in(CONTAINER_ENGINE).args(["run", "--rm", &image, "spec"]), b"");
    assert_eq!(spec.json_lines()[0]["type"], "SPEC");
}

/// For machines whose compose network has no SQL Server.
fn the_sql_server_image_discovers() {
    let server = StandIn::from_json(
        json!([{"name": "dbo", "objects": [{"name": "t", "columns": [{"name": "id"}]}]}]),
    );
    let requests = [Request::Discover(server.config(json!({})))];
    let replies = converse(&build(Engine::SqlServer), "host", Codec::Protobuf, &requests);
    assert_eq!(discovered(&replies[0]).tables(), ["dbo.t"]);
}

fn an_image_can_spool(db: &Database) {
    db.run(&format!("CREATE TABLE t (); COMMENT ON TABLE t IS '{}'", "x".repeat(5 << 20)));
    let requests = [Request::Discover(db.config(json!({})))];
    let replies = converse(&build(db.server.engine), "host", Codec::Json, &requests);
    assert_eq!(discovered(&replies[0]).tables(), ["public.t"]);
}

fn the_demo_needs_only_compose() {
    let mut compose = command_in(COMPOSE);
    compose.env("DEMO_IMAGE", build(Engine::Postgres)).args(["run", "--rm", "demo"]);
    let run = Run::of(&mut compose, b"");
    let page = include_str!("../../docs/hosts/flow-bindings.md");
    assert_contains(page, &[run.text(), "docker compose run --rm demo"]);
    assert_contains(run.text(), &["shop.orders"]);
}

fn a_package_works_outside_the_checkout(db: &Database) {
    db.create_tables(2);
    let prefix = tempfile::tempdir().unwrap();
    let mut package = Command::new(format!("{PROJECT}/scripts/package"));
    let packaged = Run::of(package.arg(prefix.path()).arg(env!("CARGO_BIN_EXE_sql-discover")), b"");
    Run::of(Command::new("tar").args(["xf", packaged.text().trim()]).current_dir(&prefix), b"")
        .succeeded();

    let mut installed = Command::new(prefix.path().join("bin/sql-discover"));
    installed.env_clear().current_dir(&prefix).args(["discover", db.url.as_str()]);
    assert_eq!(Run::of(&mut installed, b"").bindings(), db.discover(&[]));
    let about =
        Run::of(Command::new(prefix.path().join("bin/tap-sql-discover-mysql")).arg("--about"), b"");
    assert_contains(about.text(), &["MySQL"]);
}

fn command_in(variable: &str) -> Command {
    let setting = env::var(variable).unwrap();
    let mut words = setting.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(PROJECT);
    command
}

fn build(engine: Engine) -> String {
    build_stage(engine.name())
}

/// Builds a stage of the Dockerfile once, and returns its tag.
fn build_stage(stage: &str) -> String {
    static BUILT: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let tag = format!("localhost/sql-discover-{stage}:test");
    let mut built = BUILT.lock().unwrap();
    if built.contains(&tag) {
        return tag;
    }
    let (mut command, copy) = (command_in(CONTAINER_ENGINE), tempfile::tempdir().unwrap());
    command.args(["build", "--file", "Dockerfile", "--target", stage, "--tag", &tag]);
    if env::var_os("TEST_CAN_PULL").is_some() {
        command.arg(".");
    } else {
        let root = copy.path().join("root");
        Run::of(
            Command::new("cp").args(["--archive", &env::var(IMAGE_ROOT).unwrap()]).arg(&root),
            b"",
        )
        .succeeded();
        if stage.starts_with("airbyte") {
            Run::of(Command::new(format!("{PROJECT}/scripts/airbyte-root")).arg(&root), b"")
                .succeeded();
        }
        command.args(["--build-arg", "ROOT=prebuilt"]).arg(root);
    }
    Run::of(&mut command, b"").succeeded();
    built.push(tag.clone());
    tag
}

fn converse(image: &str, network: &str, codec: Codec, requests: &[Request]) -> Vec<Value> {
    let mut command = command_in(CONTAINER_ENGINE);
    command
        .args(["run", "--rm", "--interactive", "--network", network, "--memory", "256m"])
        .args(["--env", "LOG_FORMAT=json", "--env", "LOG_LEVEL=info", image]);
    let run = run_container(&mut command, &codec.encode(requests));
    assert_eq!(logs(run.succeeded())[0].0, "info");
    codec.decode(&run.stdout)
}

/// On a busy machine, podman's name server can fail a container that has only just started.
fn run_container(command: &mut Command, input: &[u8]) -> Run {
    const LOOKUP_FAILURE: &str = "failed to lookup address";
    let run = Run::of(command, input);
    let has_failed = run.stderr.contains(LOOKUP_FAILURE)
        || String::from_utf8_lossy(&run.stdout).contains(LOOKUP_FAILURE);
    if has_failed { Run::of(command, input) } else { run }
}
