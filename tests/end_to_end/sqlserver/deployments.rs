//! Microsoft's connection strings, tokens, replicas, strict encryption and paused databases.

use serde_json::json;

use super::stand_in::StandIn;
use super::tds::Message;
use super::tls_front;
use crate::support::run::{self, Run};
use crate::support::tools::needing;
use crate::support::{assert_contains, certificates};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_stand_in![
            every_drivers_string_works,
            read_only_intent_is_sent_only_when_asked_for,
            a_paused_database_is_waited_for_but_not_for_ever,
            azures_transient_errors_are_retried,
            an_empty_result_names_the_database,
        ],
        needing(
            &["openssl"],
            on_stand_in![
                azures_strings_verify_the_server,
                strict_encryption_starts_with_tls,
                a_token_is_sent_as_one_and_only_under_tls,
            ],
        ),
    ])
}

const LOGIN: &str = "User ID=sa;Password=throwaway";

fn server() -> StandIn {
    StandIn::with_objects([json!({"name": "t", "columns": [{"name": "id"}]})])
}

fn tables(source: &str) -> Run {
    run::tables(&[source], &[])
}

fn every_drivers_string_works() {
    let server = server();
    let port = server.address.port();
    for source in [
        format!("Server=tcp:127.0.0.1,{port};Database=master;User Id=sa;Password=throwaway"),
        format!(
            "Data Source=.,{port}; Initial Catalog=master; User ID=sa; Password='throwaway'; Encrypt=False; Trust Server Certificate=False; Integrated Security=False;"
        ),
        format!(
            "Driver={{ODBC Driver 18 for SQL Server}};Server=127.0.0.1,{port};Uid=sa;Pwd={{throwaway}};Encrypt=no"
        ),
        format!(
            "jdbc:sqlserver://127.0.0.1:{port};databaseName=master;user=sa;password=throwaway;encrypt=false"
        ),
        format!(
            "jdbc:sqlserver://;serverName=127.0.0.1;portNumber={port};user=sa;password=throwaway"
        ),
        format!(
            "sqlserver://127.0.0.1:{port};database=master;user=sa;password=throwaway;schema=dbo"
        ),
        format!(
            "mssql+pyodbc://sa:throwaway@127.0.0.1,{port}/master?driver=ODBC+Driver+18+for+SQL+Server&TrustServerCertificate=yes"
        ),
        format!(
            "mssql+pyodbc:///?odbc_connect=Server%3D127.0.0.1%2C{port}%3BUid%3Dsa%3BPwd%3Dthrowaway"
        ),
        format!("sqlserver://sa:throwaway@127.0.0.1:{port}?database=master&encrypt=disable"),
    ] {
        assert_eq!(tables(&source).text(), "dbo.t\n", "{source}");
    }
    for (extra, expected) in [
        ("Encrypt=True;TrustServerCertificate=True", "does not offer TLS"),
        ("Integrated Security=SSPI", "Windows logins are not supported"),
        ("Column Encryption Setting=Enabled", "cannot be honoured"),
        ("Authentication=Active Directory Default", "--password-command"),
        ("Encrpyt=True", "Encrpyt; did you mean Encrypt?"),
    ] {
        let run = tables(&format!("Server=127.0.0.1,{port};{extra};{LOGIN}"));
        assert_contains(run.error(), &[expected]);
    }
}

fn azures_strings_verify_the_server() {
    let (authority, server) = (certificates::issue(), server());
    let port = tls_front::start(server.address, &authority).port();
    for source in [
        format!(
            "Server=tcp:localhost,{port};Initial Catalog=master;Persist Security Info=False;{LOGIN};MultipleActiveResultSets=False;Encrypt=True;TrustServerCertificate=False;Connection Timeout=30;"
        ),
        format!(
            "jdbc:sqlserver://127.0.0.1:{port};database=master;user=sa;password=throwaway;encrypt=true;trustServerCertificate=false;hostNameInCertificate=localhost;loginTimeout=30;"
        ),
    ] {
        let refusal = tables(&source);
        assert_contains(refusal.error(), &["no trusted authority"]);
        assert!(!refusal.stderr.contains("Config::"), "{}", refusal.stderr);
        let trusting = run::tables(&[&source], &[("SSL_CERT_FILE", &authority.path("ca.crt"))]);
        assert_eq!(trusting.text(), "dbo.t\n");
    }
    tables(&format!("Server=127.0.0.1,{port};{LOGIN};Encrypt=True;TrustServerCertificate=True"))
        .succeeded();
}

fn strict_encryption_starts_with_tls() {
    let (authority, server) = (certificates::issue(), server());
    let port = tls_front::start_strict(server.address, &authority).port();
    let with = |extra: &str| tables(&format!("Server=localhost,{port};{LOGIN};{extra}"));
    let trusting = format!("sslrootcert={}", authority.path("ca.crt"));
    assert_eq!(with(&format!("Encrypt=Strict;{trusting}")).text(), "dbo.t\n");
    assert_contains(
        with("Encrypt=Strict;TrustServerCertificate=True").error(),
        &["no trusted authority"],
    );
    assert_contains(with(&trusting).error(), &["strict_encryption"]);
}

fn read_only_intent_is_sent_only_when_asked_for() {
    const TYPE_FLAGS: usize = 26;
    const READ_ONLY_INTENT: u8 = 0x20;
    let server = server();
    for extra in ["", "ApplicationIntent=ReadOnly;MultiSubnetFailover=True"] {
        tables(&format!("Server=127.0.0.1,{};{LOGIN};{extra}", server.address.port())).succeeded();
        let requests = server.requests.lock().unwrap();
        let login = requests.iter().rfind(|request| request.is_login()).unwrap();
        assert_eq!(login.payload[TYPE_FLAGS] & READ_ONLY_INTENT != 0, !extra.is_empty());
    }
}

fn a_paused_database_is_waited_for_but_not_for_ever() {
    let server = server();
    let refuse_logins = |mut count: usize| {
        server.intercept(move |request| {
            count = count.checked_sub(request.is_login().then_some(1)?)?;
            Some(Message::error(
                40613,
                "Database 'shop' on server 'db' is not currently available.",
            ))
        });
    };
    refuse_logins(2);
    let run = server.configured(json!({}), &["tables"]);
    assert_eq!(run.text(), "dbo.t\n");
    assert_eq!(run.stderr.matches("waiting up to 1m 30s").count(), 1, "{}", run.stderr);

    refuse_logins(usize::MAX);
    let run = server.configured(json!({"advanced": {"connect_timeout": "1s"}}), &["tables"]);
    assert_contains(run.error(), &["still paused", "after 6s", "advanced.connect_timeout"]);
}

fn a_token_is_sent_as_one_and_only_under_tls() {
    let (authority, server) = (certificates::issue(), server());
    let secure = tls_front::start(server.address, &authority);
    let token = "Zq7marker".repeat(20);
    let azure = json!({"auth_type": "AzureIAM", "azure_access_token": token});
    let aws = json!({"auth_type": "AWSIAM", "aws_region": "eu-west-1", "aws_access_key_id": "id", "aws_secret_access_key": "key"});
    let command = format!("echo {token}");
    for (credentials, args, sent) in [
        (azure, &["tables", "-v"][..], "Zq7marker"),
        (aws, &["tables", "-v"], "X-Amz-Signature="),
        (json!({}), &["tables", "-v", "--password-command", &command], "Zq7marker"),
    ] {
        server.requests.lock().unwrap().clear();
        // A password would be scrambled, so this matches only a token.
        server.refuse(sent, 18456, "Login failed for user '<token-identified principal>'.");
        let plain = server.configured(json!({"credentials": credentials}), args);
        assert_contains(plain.error(), &["never sent without TLS"]);
        assert!(!server.requests.lock().unwrap().iter().any(Message::is_login));

        let run = server.configured(json!({"address": secure, "credentials": credentials}), args);
        assert_contains(run.error(), &["token-identified principal"]);
        assert!(server.was_sent(sent) && !run.stderr.contains(sent));
    }
    let by_password = ["tables", "--password-command", "echo throwaway"];
    server.configured(json!({"address": secure, "password": null}), &by_password).succeeded();
    let google = json!({"credentials": {"auth_type": "GCPIAM", "gcp_access_token": "x"}});
    assert_contains(server.configured(google, &["tables"]).error(), &["no GCPIAM login"]);
}

fn an_empty_result_names_the_database() {
    let run = StandIn::start(&[]).configured(json!({}), &["tables"]);
    assert_contains(&run.succeeded().stderr, &[r#"in the database "master" at 127.0.0.1:"#]);
}

fn azures_transient_errors_are_retried() {
    let server = server();
    for (code, is_login) in
        [(40197, false), (40501, false), (10928, true), (49920, true), (4221, true)]
    {
        let mut error = Some(Message::error(code, "Retry later."));
        server.intercept(move |request| {
            error
                .take_if(|_| if is_login { request.is_login() } else { request.has("sys.objects") })
        });
        let run = server.configured(json!({}), &["tables"]);
        assert_eq!((run.text(), run.stderr.is_empty()), ("dbo.t\n", false), "{code}");
    }
}
