//! The variables and files of `psql` and `mysql`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::flow::{Codec, Request};
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;
use crate::support::tools::Workshop;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_any_postgres![
            variables_work_as_in_psql,
            a_service_outranks_the_variables,
            a_url_takes_only_a_password_and_a_tls_requirement,
            a_password_file_must_fit_every_host,
            a_connector_takes_nothing,
        ],
        on_servers!(
            [Engine::Mysql],
            [an_option_file_works_as_in_mysql, a_url_takes_only_an_option_files_password]
        ),
    ])
}

/// A home folder, and variables whose values are filled in from a database.
struct User<'d> {
    db: &'d Database,
    home: Workshop,
}

impl<'d> User<'d> {
    fn of(db: &'d Database) -> Self {
        db.run("CREATE TABLE IF NOT EXISTS t000 (id int)");
        Self { db, home: Workshop::new() }
    }

    fn write(&self, name: &str, text: &str) {
        self.home.write(name, &self.db.fill(text));
    }

    /// `variables` is a list such as `PGHOST=127.0.0.1 PGPORT=<PORT>`.
    fn tables(&self, args: &[&str], variables: &str) -> Run {
        let mut command = sql_discover();
        command
            .arg("tables")
            .args(args.iter().map(|it| self.db.fill(it)))
            .env("HOME", self.home.path(""));
        let pairs = variables.split_whitespace().map(|pair| pair.split_once('=').unwrap());
        Run::of(command.envs(pairs.map(|(name, value)| (name, self.db.fill(value)))), b"")
    }

    #[track_caller]
    fn reaches(&self, args: &[&str], variables: &str) -> String {
        let run = self.tables(args, variables);
        self.db.assert_reached(&run);
        run.stderr
    }

    #[track_caller]
    fn fails(&self, args: &[&str], variables: &str, expected: &str) {
        assert_contains(self.tables(args, variables).error(), &[expected]);
    }
}

const ALL: &str =
    "PGHOST=127.0.0.1 PGPORT=<PORT> PGUSER=<USER> PGPASSWORD=<PASSWORD> PGDATABASE=<DB>";
const WRONG: &str = "PGHOST=db.invalid PGPORT=1 PGUSER=x PGDATABASE=x";

fn variables_work_as_in_psql(db: &Database) {
    let user = User::of(db);
    assert_eq!(user.reaches(&[], ALL), "");
    user.reaches(&["dbname=<DB>"], &format!("{ALL} PGDATABASE=x"));
    user.reaches(&[], &format!("{WRONG} DATABASE_URL={}", db.url));
    user.reaches(&[], &format!("{ALL} PGSSLROOTCERT=/nonexistent"));
    user.fails(&[], &format!("{ALL} PGSSLMODE=verify-ca"), "does not offer TLS");
    user.fails(&[], &format!("{ALL} PGSSLMODE=always"), "PGSSLMODE must be one of");
    user.fails(&[], &format!("{ALL} PGSSLCRL=x"), "PGSSLCRL cannot be honoured");
    user.fails(&[], &format!("{ALL} PGOPTIONS=--no_such_setting=1"), "no_such_setting");
    user.fails(&[], "PGPORT=<PORT>", "no database was named");

    // The database is then named after the user.
    let login = db.create_login();
    let as_login = format!("PGHOST=127.0.0.1 PGPORT=<PORT> PGUSER={login} PGPASSWORD={login}");
    user.fails(&[], &as_login, &format!("database {login:?} does not exist"));
}

fn a_service_outranks_the_variables(db: &Database) {
    let user = User::of(db);
    let file = "# Ours.\n[other]\nhost=db.invalid\n\n[shop]\nhost=127.0.0.1\nport=<PORT>\nport=1\nuser=<USER>\npassword=<PASSWORD>\ndbname=<DB>\n";
    for text in [file.into(), format!("\u{FEFF}{}", file.replace('\n', "\r\n"))] {
        user.write(".pg_service.conf", &text);
        user.reaches(&["service=shop"], &format!("{WRONG} PGPASSWORD=x PGSERVICE=other"));
    }
    user.reaches(&[], "PGSERVICE=shop");
    user.reaches(&["postgres://?service=shop"], WRONG);
    user.fails(&["service=shop dbname=absent"], "", r#""absent" does not exist"#);
    user.fails(&["service=shpo"], "", r#"the service "shpo" is not in"#);

    user.write("elsewhere", "[shop]\nhost=127.0.0.1\nsslmdoe=require\n");
    let elsewhere = format!("PGSERVICEFILE={}", user.home.path("elsewhere"));
    user.fails(&["service=shop"], &elsewhere, "line 3: it has an unknown parameter, sslmdoe");
}

fn a_url_takes_only_a_password_and_a_tls_requirement(db: &Database) {
    let user = User::of(db);
    let url = "postgres://<USER>@127.0.0.1:<PORT>/<DB>";
    assert_eq!(user.reaches(&[url], &format!("{WRONG} PGPASSWORD=<PASSWORD>")), "");
    assert_contains(
        &user.reaches(&[url], &format!("{ALL} PGOPTIONS=--no=1")),
        &["PGOPTIONS is not used"],
    );
    for requirement in ["PGSSLMODE=verify-full", "PGSSLMODE=require", "PGREQUIRESSL=1"] {
        user.fails(&[url], &format!("{ALL} {requirement}"), "does not offer TLS");
        user.reaches(&[&format!("{url}?sslmode=prefer")], &format!("{ALL} {requirement}"));
    }
    user.fails(&[url], &format!("{ALL} PGCHANNELBINDING=require"), "channel_binding is require");
    assert_contains(
        &user.reaches(&[url], &format!("{ALL} PGSERVICE=absent")),
        &["PGSERVICE is ignored"],
    );

    let without_database = user.tables(&["postgres://<USER>@127.0.0.1:<PORT>"], ALL);
    assert_contains(
        &without_database.stderr,
        &[r#"PGDATABASE is not used beside a URL, so the database is "postgres""#],
    );
    // The setting fails before any connection is made to a port that is not the test's.
    let without_port = user.tables(&["postgres://<USER>@127.0.0.1/<DB>?connect_timeout=soon"], ALL);
    assert_contains(
        without_port.error(),
        &[r#"PGPORT is not used beside a URL, so the port is "5432""#],
    );

    user.write("config.json", &db.config(json!({})).to_string());
    let config = ["--engine", "postgres", "--config", &user.home.path("config.json")];
    user.reaches(&config, WRONG);
    user.reaches(&[&config[..], &["host=127.0.0.1 port=<PORT>"]].concat(), WRONG);
    user.fails(&config, "PGSSLMODE=require", "does not offer TLS");
}

fn a_password_file_must_fit_every_host(db: &Database) {
    let (user, url) = (User::of(db), ["postgres://<USER>@127.0.0.1:1,127.0.0.1:<PORT>/<DB>"]);
    let store = |text| {
        user.write(".pgpass", text);
        fs::set_permissions(user.home.path(".pgpass"), Permissions::from_mode(0o600)).unwrap();
    };
    store("*:1:*:*:<PASSWORD>");
    user.fails(&url, "", "does not give all the hosts the same password");
    store("*:*:*:*:<PASSWORD>");
    assert_contains(
        &user.reaches(&[url[0], "-v"], ""),
        &["the password comes from the password file"],
    );
}

fn a_connector_takes_nothing(db: &Database) {
    let discover = |config, name, value: &str| {
        let request = Codec::Json.encode(&[Request::Discover(db.config(config))]);
        Run::of(sql_discover().args(["connector", "postgres"]).env(name, value), &request)
    };
    discover(json!({}), "PGSSLMODE", "verify-full").succeeded();
    let run = discover(json!({"password": null}), "PGPASSWORD", db.url.password().unwrap());
    assert_contains(run.error(), &["asks for a password"]);
}

const CLIENT: &str = "[client]\nhost = 127.0.0.1\nport=<PORT> # ours\nuser='<USER>'\npassword=\"<PASSWORD>\"\ndatabase=<DB>\n";

fn an_option_file_works_as_in_mysql(db: &Database) {
    let (user, mysql) = (User::of(db), ["--engine", "mysql"]);
    user.fails(&mysql, "", "~/.my.cnf has no [client] section");

    let file = format!(
        "[mysqld]\nport=1\n{CLIENT}default-character-set=utf8mb4\nno-beep\n[mysqldump]\nuser=x\n"
    );
    for text in [file.clone(), format!("\u{FEFF}{}", file.replace('\n', "\r\n"))] {
        user.write(".my.cnf", &text);
        assert_eq!(user.reaches(&mysql, "MYSQL_PWD=x MYSQL_TCP_PORT=1"), "");
    }
    user.fails(&[], "", "no database was named");
    user.fails(&mysql, "DATABASE_URL=postgres://x", "it is for PostgreSQL");

    user.write(".my.cnf", &format!("{CLIENT}[mysql]\nssl-mode=REQUIRED\n!include /nonexistent"));
    assert_contains(
        &user.reaches(&mysql, ""),
        &["ssl option under [mysql] is not used", "cannot be found"],
    );

    user.write("login.cnf", CLIENT);
    user.write(".my.cnf", &format!("!include {}\n", user.home.path("login.cnf")));
    user.reaches(&mysql, "");
    user.write(".my.cnf", &format!("!include {}\n", user.home.path(".my.cnf")));
    user.fails(&mysql, "", "none includes itself");
    user.write(".my.cnf", &format!("{CLIENT}ssl-crl=x\n"));
    user.fails(&mysql, "", ".my.cnf, line 7: ssl-crl cannot be honoured");
    fs::set_permissions(user.home.path(".my.cnf"), Permissions::from_mode(0o666)).unwrap();
    user.fails(&mysql, "", "anyone can write to it");
}

fn a_url_takes_only_an_option_files_password(db: &Database) {
    let (user, url) = (User::of(db), ["mysql://<USER>@127.0.0.1:<PORT>/<DB>"]);
    user.write(
        ".my.cnf",
        "[client]\nhost=db.invalid\nport=1\nuser=x\ndatabase=x\nsocket=/x\npassword=<PASSWORD>\n",
    );
    user.reaches(&url, "");
    user.fails(&url, "MYSQL_PWD=x", "check the user and password");
}

/// For a server that has the authority's certificate, which is valid only for `localhost`.
pub fn check_tls(db: &Database, authority: &Workshop) {
    let user = User::of(db);
    let [root, other] = ["ca.crt", "other-ca.crt"].map(|name| authority.path(name));
    let url = |host| format!("{}://<USER>:<PASSWORD>@{host}:<PORT>/<DB>", db.url.scheme());
    let (by_name, by_address) = (url("localhost"), url("127.0.0.1"));
    if db.server.engine == Engine::Mysql {
        let trust = |root| {
            user.write(".my.cnf", &format!("[client]\nssl-mode=VERIFY_IDENTITY\nssl_ca={root}\n"))
        };
        trust(&root);
        user.reaches(&[&by_name], "");
        user.fails(&[&by_address], "", "a name that the certificate bears");
        trust(&other);
        user.fails(&[&by_name], "", "no trusted authority");
        user.reaches(&[&format!("{by_name}?sslmode=disable")], "");

        let socket = db.run("SELECT @@socket").remove(0);
        user.write(
            ".my.cnf",
            &format!("{CLIENT}host=localhost\nport=1\nsocket={socket}\nssl-mode=REQUIRED\n"),
        );
        user.reaches(&["--engine", "mysql"], "");
        return;
    }
    let verifying = format!("PGSSLMODE=verify-full PGSSLROOTCERT={root}");
    user.reaches(&[&by_name], &verifying);
    user.fails(&[&by_address], &verifying, "a name that the certificate bears");
    user.fails(&[&by_name], "PGSSLMODE=verify-full", "no trusted authority");
    user.reaches(&["host=localhost hostaddr=127.0.0.1"], &format!("{ALL} {verifying}"));
    user.reaches(&[&format!("sslrootcert={root}")], ALL);
    // A variable must not weaken what the URL asks for.
    let own_root = format!("{by_address}?sslrootcert={root}");
    user.fails(&[&own_root], "PGSSLMODE=require", "a name that the certificate bears");

    fs::create_dir(user.home.path(".postgresql")).unwrap();
    fs::copy(other, user.home.path(".postgresql/root.crt")).unwrap();
    user.fails(&[], &format!("{ALL} PGSSLMODE=require"), "no trusted authority");
    user.reaches(&[&format!("{by_name}?sslmode=require")], "");
    user.reaches(&[], ALL);

    let folder = db.run("SHOW unix_socket_directories").remove(0);
    user.reaches(&[], &format!("{ALL} PGHOST={folder} PGSSLMODE=verify-full"));
}
