//! Views whose columns are no longer as the catalog recorded them.

use serde_json::{Value, json};

use super::stand_in::{LATIN_1, StandIn};
use crate::support::assert_contains;
use crate::support::run::Run;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_stand_in![
        a_view_is_described_and_read_as_it_is_now,
        a_broken_view_costs_only_itself,
        a_locked_view_is_not_called_broken,
        a_server_that_cannot_describe_views_gives_no_lengths,
    ]
}

fn run(server: &StandIn, command: &str) -> Run {
    server.configured(json!({}), &[command, "--include-views"])
}

fn properties(server: &StandIn) -> Value {
    run(server, "discover").bindings().get("dbo", "v")["documentSchema"]["properties"].clone()
}

fn grown_view() -> Value {
    json!({"name": "v", "kind": "view", "columns": [
        {"name": "note", "type": "varchar", "max_length": 3, "now": {"type": "varchar", "max_length": 9, "collation": LATIN_1}},
        {"name": "code", "now": {"type": "nvarchar", "max_length": 4}},
        {"name": "body", "type": "json", "now": {"type": "varchar", "max_length": -1}},
        {"name": "secret", "denied": true},
    ]})
}

fn with_rows(views: impl IntoIterator<Item = Value>) -> StandIn {
    let server = StandIn::with_objects(views);
    server.connect().run(
        "CREATE TABLE dbo.v (note varchar(9), code nvarchar(2), body nvarchar(9));
         INSERT INTO dbo.v VALUES ('longer', N'a', N'[1]')",
    );
    server
}

fn a_view_is_described_and_read_as_it_is_now() {
    let server = with_rows([grown_view()]);
    let properties = properties(&server);
    assert_eq!(properties["note"]["maxLength"], 9);
    assert_eq!(
        ["note", "code", "body", "secret"].map(|name| &properties[name]["x-source-type"]),
        ["varchar(9)", "nvarchar(2)", "json", "int"]
    );

    let row = run(&server, "read").json_lines().remove(0);
    assert_eq!(json!([row["note"], row["code"], row["body"]]), json!(["longer", "a", [1]]));
    assert_eq!(run(&server, "verify").text(), "");
    // A cast would spoil a mask beneath the view.
    assert!(server.was_sent("SELECT t.[note], "));
}

fn failing_view(code: u32, text: &str) -> Value {
    json!({"name": "failing", "kind": "view", "columns": [{"name": "id"}], "error": [code, text]})
}

fn a_broken_view_costs_only_itself() {
    let server = with_rows([failing_view(208, "Invalid object name 'dbo.gone'."), grown_view()]);
    let bindings = run(&server, "discover").bindings();
    assert_eq!(bindings.get("dbo", "failing")["disable"], true);
    assert_eq!(bindings.get("dbo", "v").get("disable"), None);

    let run = run(&server, "read");
    assert_eq!(run.json_lines().len(), 1);
    assert_contains(&run.stderr, &["dbo.failing is skipped", "'dbo.gone'; repair the view"]);
}

fn a_locked_view_is_not_called_broken() {
    let server = with_rows([failing_view(1222, "Lock request time out period exceeded.")]);
    assert_contains(&run(&server, "discover").failure(), &["the catalog is locked"]);
}

fn a_server_that_cannot_describe_views_gives_no_lengths() {
    let server = with_rows([grown_view()]);
    server.refuse("describe_first_result_set", 208, "Invalid object name.");
    assert_eq!(properties(&server)["note"].get("maxLength"), None);
    assert_contains(
        run(&server, "read").error(),
        &["dbo.v may be out of date", r#"column "code": the server sent a value of another type"#],
    );
}
