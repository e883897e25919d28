//! Cloud identities and `--password-command`. No real cloud is involved.

use serde_json::{Value, json};

use super::mocks::TokenTaker;
use super::tls::start_with_certificate;
use crate::support::database::Database;
use crate::support::flow::{Codec, Request};
use crate::support::own_server::Programs;
use crate::support::process::{free_port, wait_until};
use crate::support::run::{Run, tables};
use crate::support::server::Engine;
use crate::support::tools::{Workshop, needing};
use crate::support::{assert_contains, certificates};
use crate::sync::project::Project;

const MARKER: &str = "Zq7marker";

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!([Engine::Postgres, Engine::Mysql], [a_command_is_run_for_each_connection]),
        on_any_postgres![sync_runs_a_command_for_captures_without_a_password],
        needing(&["openssl"], offline![a_token_is_sent_only_under_tls_and_never_printed]),
        needing(&["openssl"], on_own_servers!([Engine::Postgres], [a_long_token_logs_in])),
        offline![
            a_command_that_goes_wrong_is_explained,
            a_cloud_login_outside_flow_names_what_it_lacks
        ],
    ])
}

fn a_command_is_run_for_each_connection(db: &Database) {
    db.create_numbers(1);
    let workshop = Workshop::new();
    let command = db.fill(&format!(
        "echo $SQL_DISCOVER_USER@$SQL_DISCOVER_HOST:$SQL_DISCOVER_PORT >> {}; printf '<PASSWORD>\\r\\n'",
        workshop.path("runs")
    ));
    let run =
        db.configured(json!({"password": "stale"}), &["read", "--password-command", &command]);
    assert_eq!(run.json_lines().len(), 1);
    // One for the catalog, and one for the rows.
    assert_eq!(workshop.read("runs"), db.fill("<USER>@127.0.0.1:<PORT>\n").repeat(2));

    let wrong = db.command(&["tables", "--password-command", "echo wrong"]);
    assert_contains(wrong.error(), &["the password came from --password-command"]);

    // No setting runs anything.
    let touch = format!("touch {}", workshop.path("ran"));
    db.configured(
        json!({"password_command": touch, "advanced": {"password_command": touch}}),
        &["tables"],
    )
    .succeeded();
    assert!(!std::fs::exists(workshop.path("ran")).unwrap());
}

fn sync_runs_a_command_for_captures_without_a_password(db: &Database) {
    db.create_tables(1);
    let project = Project::new(db);
    let sync = |command: &str| {
        Run::of(&mut project.command(&["--dry-run", "--password-command", command]), b"")
    };
    sync("exit 1").succeeded();
    project.write("config.json", &db.config(json!({"password": null})).to_string());
    assert_contains(sync(&db.fill("echo <PASSWORD>")).text(), &["t000"]);
}

fn a_token_is_sent_only_under_tls_and_never_printed() {
    let authority = certificates::issue();
    let token = MARKER.repeat(3);
    let command = format!("echo {token}");
    let aws = json!({
        "auth_type": "AWSIAM", "aws_region": "eu-west-1", "aws_role_arn": "arn",
        "aws_access_key_id": "AKID", "aws_secret_access_key": "key", "aws_session_token": token,
    });
    for engine in [Engine::Postgres, Engine::Mysql] {
        for (credentials, flags) in [
            (aws.clone(), &[][..]),
            (json!({"auth_type": "GCPIAM", "gcp_access_token": token}), &[]),
            (json!({"azure_client_id": "id", "azure_access_token": token}), &[]),
            (json!({"auth_type": "AzureIAM"}), &["--password-command", &command]),
            (Value::Null, &["--password-command", &command]),
        ] {
            let log_in = |server: &TokenTaker, sslmode: &str| {
                let config = json!({"address": server.address, "user": "me", "credentials": credentials, "advanced": {"sslmode": sslmode}});
                let run = Run::with_config(
                    engine,
                    config.to_string().as_bytes(),
                    &[&["tables", "-v"], flags].concat(),
                );
                assert!(!run.error().contains(MARKER), "{}", run.stderr);
                (run.stderr, server.heard.lock().unwrap().pop())
            };
            let (messages, heard) = log_in(&TokenTaker::start(engine, None), "prefer");
            assert_contains(&messages, &["never sent", "without TLS"]);
            assert_eq!(heard, None);

            let secure = TokenTaker::start(engine, Some(&authority));
            let (messages, heard) = log_in(&secure, "prefer");
            assert_contains(&messages, &["*** is no good"]);
            if credentials == aws {
                let start = format!("{}/?Action=connect&DBUser=me&", secure.address);
                assert_contains(
                    &heard.unwrap(),
                    &[&start, "%2Feu-west-1%2Frds-db%2F", &token, "X-Amz-Signature="],
                );
            } else {
                assert_eq!(heard.unwrap(), token);
            }
            if !credentials.is_null() {
                assert_eq!(log_in(&secure, "disable").1, None);
            }
        }
    }
}

fn a_long_token_logs_in(programs: &Programs) {
    let authority = certificates::issue();
    let own = start_with_certificate(programs, &authority, "server");
    let db = Database::create(&own.server, "token");
    let token = "t".repeat(900);
    db.create_tables(1);
    db.run(&format!(
        "CREATE USER cloud SUPERUSER PASSWORD '{token}';
         COPY (SELECT 'host all all all password') TO PROGRAM 'cat > pg_hba.conf'; SELECT pg_reload_conf()"
    ));
    let url = db.fill("postgres://cloud@127.0.0.1:<PORT>/<DB>?sslmode=disable");
    wait_until("the server asks for plain text", || {
        tables(&[&url, "--password-command", &format!("echo {token}")], &[])
            .stderr
            .contains("as plain text")
    });

    let credentials = json!({"auth_type": "GCPIAM", "gcp_service_account_to_impersonate": "x", "gcp_access_token": token});
    let config = db.config(json!({"user": "cloud", "credentials": credentials}));
    let run = Codec::Json.converse(Engine::Postgres, &[Request::Discover(config)]);
    assert_contains(run.text(), &["t000"]);
}

fn a_command_that_goes_wrong_is_explained() {
    let url = format!("postgres://me@127.0.0.1:{}/db?connect_timeout=2", free_port());
    for (command, expected) in [
        ("echo @; exit 3", "failed (exit status: 3)"),
        ("true @", "printed nothing"),
        ("@", "not the password itself"),
        ("x|@|@|@", "not the password itself"),
        ("x;@/y", "not the password itself"),
        ("x) @", "failed (exit status: 2)"),
        ("echo @; echo @", "more than one line"),
        (r"printf '@\377'", "other than UTF-8"),
        ("while echo @; do :; done 2>/dev/null", "64 KiB or more"),
        ("echo @; exec sleep 60", "did not end within 2s"),
    ] {
        let run = tables(&[&url, "-v", "--password-command", &command.replace('@', MARKER)], &[]);
        assert_contains(run.error(), &["--password-command", expected]);
        assert!(!run.stderr.contains(MARKER), "{}", run.stderr);
    }
    let asking = tables(&[&url, "--password-command", "echo Please sign in >&2; false"], &[]);
    assert!(asking.failure().starts_with("Please sign in\n"), "{}", asking.stderr);
    let config =
        json!({"address": "127.0.0.1:1", "user": "me", "credentials": {"auth_type": MARKER}});
    let run = Run::with_config(Engine::Postgres, config.to_string().as_bytes(), &["tables"]);
    assert_contains(run.error(), &["credentials.auth_type: the value is not supported"]);
}

fn a_cloud_login_outside_flow_names_what_it_lacks() {
    for (auth_type, program) in
        [("AWSIAM", "aws rds"), ("GCPIAM", "gcloud"), ("AzureIAM", "az account")]
    {
        let config = json!({"address": "127.0.0.1:1", "user": "me", "credentials": {"auth_type": auth_type}});
        let run = Run::with_config(Engine::Postgres, config.to_string().as_bytes(), &["tables"]);
        assert_contains(run.error(), &["the runtime adds", "--password-command", program]);
    }
}
