//! Masks, encryption and row-level security. iridium has none of them, so its tables hold what a
//! login would get.

use itertools::Itertools;
use serde_json::{Value, json};

use super::stand_in::StandIn;
use crate::support::assert_contains;
use crate::support::capture::Capture;
use crate::support::flow::failure;
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_stand_in![
        a_masked_key_is_passed_over_and_its_mask_is_kept,
        unmask_ends_the_warning_unless_the_column_is_denied_it,
        a_collection_keyed_by_a_mask_is_refused,
        a_mask_that_is_added_during_a_read_is_an_error,
        ciphertext_is_read_as_bytes,
        a_filter_policy_that_the_login_sees_is_a_warning,
    ]
}

const MASKED: &str = r#"dbo.t has columns that are masked for this login ("email")"#;

fn masked_emails() -> StandIn {
    let email = json!({"name": "email", "type": "varchar", "max_length": 40, "masked": true});
    let server =
        StandIn::with_objects([json!({"name": "t", "columns": [email], "primary_key": ["email"]})]);
    let mut admin = server.connect();
    admin.run("CREATE TABLE dbo.t (email varchar(40))");
    for _ in 0..2 {
        admin.run(&format!("INSERT INTO dbo.t VALUES {}", ["('aXXX@XXXX.com')"; 550].join(", ")));
    }
    server
}

fn description(server: &StandIn) -> Value {
    server.configured(json!({}), &["describe", "--format", "jsonl"]).json_lines().remove(0)
}

fn a_masked_key_is_passed_over_and_its_mask_is_kept() {
    let server = masked_emails();
    let run = server.configured(json!({}), &["read"]);
    assert_eq!(run.json_lines().len(), 1100);
    assert_contains(&run.stderr, &[MASKED, "grant UNMASK", "its column email is masked"]);
    assert!(server.was_sent("SELECT t.[email] FROM"));
    assert_eq!(server.configured(json!({}), &["verify"]).text(), "");

    let described = description(&server);
    assert_eq!(described["passedOver"][0]["reason"], "masked_column");
    assert_eq!(described["columns"][0]["protection"], "masked");
    assert_contains(
        server.configured(json!({}), &["describe"]).text(),
        &["the primary key: its column email is masked", "Masked         email"],
    );
}

fn unmask_ends_the_warning_unless_the_column_is_denied_it() {
    let server = masked_emails();
    let warnings = || server.configured(json!({}), &["discover"]).succeeded().stderr.clone();
    server.connect().run("INSERT INTO sim.unmaskings VALUES (NULL, NULL, 1)");
    assert!(!warnings().contains(MASKED));
    assert_contains(&warnings(), &["dbo.t cannot use its preferred key"]);

    server.connect().run("INSERT INTO sim.unmaskings VALUES (N'[dbo].[t]', N'email', 0)");
    assert_contains(&warnings(), &[MASKED]);
}

fn a_collection_keyed_by_a_mask_is_refused() {
    let server = masked_emails();
    server.connect().run("UPDATE sim.columns SET is_masked = 0");
    let bindings = server.configured(json!({}), &["discover"]).bindings().0;
    server.connect().run("UPDATE sim.columns SET is_masked = 1");
    let run = Capture::new(Engine::SqlServer, server.config(json!({})), &bindings).open();
    assert_contains(&failure(&run), &["email", "masked for this login", "UNMASK"]);
}

fn a_mask_that_is_added_during_a_read_is_an_error() {
    let server = masked_emails();
    let mut admin = server.connect();
    admin.run("UPDATE sim.columns SET is_masked = 0");
    server.intercept(move |request| {
        if request.has("SELECT TOP") {
            admin.run("UPDATE sim.columns SET is_masked = 1");
        }
        None
    });
    let run = server.configured(json!({}), &["read"]);
    assert_contains(&run.failure(), &[r#"its column "email" is masked now"#]);
}

fn ciphertext_is_read_as_bytes() {
    let server = StandIn::with_objects([json!({"name": "t", "primary_key": ["ssn"], "columns": [
        {"name": "ssn", "type": "char", "max_length": 2, "encryption_type": 1},
        {"name": "pay", "type": "money", "encryption_type": 2},
    ]})]);
    server.connect().run(
        "CREATE TABLE dbo.t (ssn varbinary(65), pay varbinary(65));
         INSERT INTO dbo.t VALUES (0x01FFFFFFFFFF, 0x010000)",
    );
    let run = server.configured(json!({}), &["read"]);
    let row = &run.json_lines()[0];
    assert_eq!([&row["ssn"], &row["pay"]], ["Af//////", "AQAA"]);
    assert_contains(&run.stderr, &[r#"are encrypted ("ssn", "pay")"#]);
    assert!(server.was_sent("SELECT t.[ssn], t.[pay] FROM") && !server.was_sent("ORDER BY t."));
    assert_eq!(server.configured(json!({}), &["verify"]).text(), "");

    let described = description(&server);
    assert_eq!(described["passedOver"][0]["reason"], "encrypted_column");
    assert_eq!(described["columns"][1]["sourceType"], "money encrypted");
}

fn a_filter_policy_that_the_login_sees_is_a_warning() {
    let policies = ["block", "disabled_filter", "filter"];
    let table = |name| json!({"name": name, "columns": [{"name": "id"}], "policies": [name]});
    let server = StandIn::with_objects(policies.map(table));
    for name in policies {
        server.connect().run(&format!("CREATE TABLE dbo.[{name}] (id int)"));
    }
    let run = server.configured(json!({}), &["read"]);
    let warnings =
        run.succeeded().stderr.lines().filter(|line| line.contains("row-level security"));
    assert_contains(warnings.exactly_one().unwrap(), &["dbo.filter has"]);
}
