//! URLs and connection strings, as providers and libraries print them.

use serde_json::json;

use super::tls::{start_with_certificate, unless_mysql_5};
use crate::support::database::Database;
use crate::support::own_server::Programs;
use crate::support::run::{Run, sql_discover, tables};
use crate::support::server::Engine;
use crate::support::tools::{Workshop, needing};
use crate::support::{assert_contains, certificates};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    let both = [Engine::Postgres, Engine::Mysql];
    let with_tls = on_own_servers!(both, [providers_urls_work_as_printed]);
    itertools::concat([
        on_servers!(both, [every_librarys_spelling_works, an_empty_result_names_the_database]),
        on_any_postgres![
            options_reach_the_server,
            a_file_can_name_its_engine_and_stand_beside_a_source,
            misnamed_settings_are_pointed_out,
            diff_takes_connection_strings,
        ],
        needing(&["openssl"], with_tls.into_iter().map(unless_mysql_5).collect()),
        offline![what_cannot_be_honoured_is_refused_by_name],
    ])
}

fn every_librarys_spelling_works(db: &Database) {
    db.create_tables(1);
    let sources: &[&str] = match db.server.engine {
        Engine::Postgres => &[
            "postgresql+psycopg2://<USER>:<PASSWORD>@127.0.0.1:<PORT>/<DB>?client_encoding=utf8",
            "jdbc:postgresql://127.0.0.1:<PORT>/<DB>?user=<USER>&password=<PASSWORD>&ApplicationName=x&currentSchema=public",
            "postgresql://<USER>:<PASSWORD>@127.0.0.1:<PORT>/<DB>?schema=public&pgbouncer=true&connection_limit=1",
            "postgres://<USER>:<PASSWORD>@127.0.0.1:<PORT>/<DB>?supa=base-pooler.x&gssencmode=disable&keepalives=1",
            "postgresql://<USER>:<PASSWORD>@127.0.0.1:<PORT>/<DB>?serverVersion=16&charset=utf8",
            "postgres://<USER>:<PASSWORD>@127.0.0.1:<PORT>/<DB>?pool=5&timeout=5000&encoding=unicode&conn_max_age=600",
            "pgx5://<USER>:<PASSWORD>@127.0.0.1:<PORT>/<DB>?pool_max_conns=4&x-migrations-table=m",
            "r2dbc:postgresql://<USER>:<PASSWORD>@127.0.0.1:<PORT>/<DB>",
            "pgsql://<USER>:<PASSWORD>@127.0.0.1:<PORT>/<DB>?charset=utf8",
            "postgis://<USER>:<PASSWORD>@127.0.0.1:<PORT>/<DB>",
            "host=127.0.0.1 port=<PORT> dbname=<DB> user=<USER> password=<PASSWORD>",
            "  password = '<PASSWORD>'\n\tuser=<USER> host=db.invalid hostaddr=127.0.0.1 port=<PORT> dbname=<DB>",
        ],
        _ => &[
            "mysql+pymysql://<USER>:<PASSWORD>@127.0.0.1:<PORT>/<DB>?charset=utf8mb4",
            "jdbc:mysql://127.0.0.1:<PORT>/<DB>?user=<USER>&password=<PASSWORD>&serverTimezone=UTC&useUnicode=true&connectTimeout=9000",
            "jdbc:mariadb://127.0.0.1:<PORT>/<DB>?user=<USER>&password=<PASSWORD>&useSSL=false&allowPublicKeyRetrieval=true",
            "mysql://<USER>:<PASSWORD>@127.0.0.1:<PORT>/<DB>?reconnect=true",
            "mysql://<USER>:<PASSWORD>@tcp(127.0.0.1:<PORT>)/<DB>",
            "<USER>:<PASSWORD>@tcp(127.0.0.1:<PORT>)/<DB>?charset=utf8mb4&parseTime=True&loc=Local&timeout=9s",
            "mysql://<USER>:<PASSWORD>@127.0.0.1:<PORT>/<DB>?serverVersion=8.0.40&charset=utf8mb4",
            "mysql2://<USER>:<PASSWORD>@127.0.0.1:<PORT>/<DB>?pool=5&encoding=utf8mb4",
            "trilogy://<USER>:<PASSWORD>@127.0.0.1:<PORT>/<DB>?variables[sql_mode]=TRADITIONAL",
            "<USER>:<PASSWORD>@(127.0.0.1:<PORT>)/<DB>",
            "mysql://<USER>:<PASSWORD>@127.0.0.1:<PORT>/<DB>?charset=utf8mb4&collation=utf8mb4_unicode_ci&prefix=&strict=true",
            "jdbc:mysql://127.0.0.1:<PORT>/<DB>?user=<USER>&password=<PASSWORD>&createDatabaseIfNotExist=true&useLegacyDatetimeCode=false&autoReconnect=true&characterEncoding=UTF-8",
        ],
    };
    for source in sources {
        let run = tables(&[&db.fill(source)], &[]);
        db.assert_reached(&run);
        assert_eq!(run.stderr, "");
    }
}

fn providers_urls_work_as_printed(programs: &Programs) {
    let authority = certificates::issue();
    let own = start_with_certificate(programs, &authority, "server");
    let db = Database::create(&own.server, "providers");
    db.create_tables(1);
    let (root, other) = (authority.path("ca.crt"), authority.path("other-ca.crt"));
    let with = |query: &str, roots: &str| {
        let url =
            db.fill(&format!("{}://<USER>:<PASSWORD>@localhost:<PORT>/<DB>", db.url.scheme()));
        tables(&[&format!("{url}?{query}")], &[("SSL_CERT_FILE", roots)])
    };
    let prismas = format!("sslaccept=strict&sslcert={root}");
    let (encrypting, verifying): (&[&str], &[&str]) = match programs.engine {
        Engine::Postgres => (
            &["sslmode=require&channel_binding=require", "sslmode=no-verify", "ssl=true"],
            &["sslmode=verify-full&sslrootcert=system", "sslrootcert=system&sslmode=require"],
        ),
        _ => (
            &["ssl-mode=REQUIRED", "useSSL=true&requireSSL=false"],
            &["sslaccept=strict", "sslMode=VERIFY_IDENTITY", r#"ssl={"rejectUnauthorized":true}"#],
        ),
    };
    for query in encrypting.iter().chain([&prismas.as_str()]) {
        db.assert_reached(&with(query, &other));
    }
    for query in verifying {
        db.assert_reached(&with(query, &root));
        assert_contains(with(query, &other).error(), &["no trusted authority"]);
    }
    if programs.engine == Engine::Postgres {
        assert_contains(
            with("sslmode=disable&channel_binding=require", &root).error(),
            &["channel_binding is require"],
        );
        assert_contains(with("sslnegotiation=direct", &root).error(), &["needs advanced.sslmode"]);
        let direct = with("sslmode=verify-full&sslrootcert=system&sslnegotiation=direct", &root);
        assert_eq!(direct.code == Some(0), db.server.is_at_least(&[17]), "{}", direct.stderr);
    }
    super::client_settings::check_tls(&db, &authority);
}

fn what_cannot_be_honoured_is_refused_by_name() {
    for (source, expected) in [
        ("postgres://me@127.0.0.1:1/db?sslcrl=x", "sslcrl cannot be honoured"),
        ("postgres://me@127.0.0.1:1/db?gssencmode=require", "gssencmode cannot be honoured"),
        ("postgres://me@127.0.0.1:1/db?ssl_min_protocol_version=TLSv1.3", "cannot be honoured"),
        ("postgres://me@127.0.0.1:1/db?channel_binding=yes", "channel_binding"),
        ("postgres://me@127.0.0.1:1/db?sslmdoe=require", "sslmdoe; did you mean sslmode?"),
        ("postgres://me@127.0.0.1:1/db?flavour=x", "unknown parameter, flavour"),
        ("host=127.0.0.1 port=1 require_auth=md5", "require_auth cannot be honoured"),
        ("host=127.0.0.1 port=1 dbname='shop", "a quote is not closed"),
        ("mysql://me@127.0.0.1:1/db?ssl-mode=SOMETIMES", "ssl-mode must be one of"),
        ("mysql://me@127.0.0.1:1/db?ssl-crl=x", "ssl-crl cannot be honoured"),
        ("jdbc:mysql://127.0.0.1:1/db?trustCertificateKeyStoreUrl=x", "give PEM files"),
        ("jdbc:mysql://127.0.0.1:1/db?allowPublicKeyRetrieval=false", "cannot be honoured"),
        ("postgres://me@127.0.0.1:1/db?pgbouncer=true?sslmode=require", "put & there"),
        ("mysql://me@127.0.0.1:1/db?charset=utf8mb4;ssl-mode=REQUIRED", "put & there"),
        ("Server=127.0.0.1;Port=1;User Id=me", "for PostgreSQL or MySQL, give a URL"),
        ("'postgres://me@127.0.0.1:1/db'", "starts with a quote"),
        ("", "it is empty"),
        ("jdbc:oracle://127.0.0.1:1", "it must start with one of"),
    ] {
        assert_contains(tables(&[source], &[]).error(), &[expected]);
    }
}

fn options_reach_the_server(db: &Database) {
    let login = db.create_login();
    db.create_tables(1);
    let url = format!("{}?options=-c%20role%3D{login}", db.url);
    let as_role = Run::of(sql_discover().args(["discover", &url]), b"").bindings();
    assert_eq!(as_role.get("public", "t000")["disable"], true);
}

fn an_empty_result_names_the_database(db: &Database) {
    let place = format!("in the database {:?} at 127.0.0.1:{}", db.name, db.port());
    assert_contains(&db.command(&["discover"]).succeeded().stderr, &[&place, "the right database"]);
}

fn a_file_can_name_its_engine_and_stand_beside_a_source(db: &Database) {
    db.create_tables(2);
    let workshop = Workshop::new();
    let path = workshop.path("config.yaml");
    let with = |file: &str, args: &[&str], variables: &[(&str, &str)]| {
        workshop.write(
            "config.yaml",
            &db.fill(&format!("discoveryFilters: {{table_patterns: t000}}\n{file}")),
        );
        tables(&[&["--config", &path], args].concat(), variables)
    };
    let (url, whole) = (
        db.url.as_str(),
        "address: 127.0.0.1:<PORT>\nuser: <USER>\npassword: <PASSWORD>\ndatabase: <DB>\n",
    );
    let without_password = db.fill("postgres://<USER>@127.0.0.1:<PORT>/<DB>");

    db.assert_reached(&with(
        &format!("engine: postgresql\n{whole}"),
        &[],
        &[("DATABASE_URL", "mysql://x")],
    ));
    db.assert_reached(&with("", &[url], &[]));
    db.assert_reached(&with("", &[], &[("DATABASE_URL", url)]));
    db.assert_reached(&with("password: <PASSWORD>", &[&without_password], &[]));
    db.assert_reached(&with(
        "address: db.invalid\nuser: x\ncredentials: {password: x}\ndatabase: x",
        &[url],
        &[],
    ));
    let lowered = with("advanced: {sslmode: require}", &[&format!("{url}?sslmode=prefer")], &[]);
    assert_contains(lowered.error(), &["asks for less TLS"]);
    let elsewhere = "address: db.invalid\nadvanced: {sslmode: require}";
    db.assert_reached(&with(elsewhere, &[&format!("{url}?sslmode=prefer")], &[]));
    for (file, args, expected) in [
        (whole, &[][..], "does not say its engine"),
        ("engine: oracle", &[url], "engine must be one of postgres, mysql, sqlserver"),
        ("engine: mysql", &[url], "it is for PostgreSQL"),
        ("engine: mysql", &["--engine", "postgres"], "but --engine is postgres"),
        ("advanced: {sslmode: require}", &[url], "does not offer TLS"),
        // That password is another user's, and then another server's.
        ("user: other\npassword: <PASSWORD>", &[&without_password], "asks for a password"),
        ("address: db.invalid\npassword: <PASSWORD>", &[&without_password], "asks for a password"),
    ] {
        assert_contains(with(file, args, &[]).error(), &[expected]);
    }
}

fn misnamed_settings_are_pointed_out(db: &Database) {
    let run =
        db.configured(json!({"host": "x", "port": 1, "dbname": "x", "username": "x"}), &["tables"]);
    assert_contains(
        run.error(),
        &[
            "host is not a setting (the host belongs in address",
            "port is not a setting (the port belongs in address",
            "dbname is not a setting (the database's name belongs in database",
            "username is not a setting (the login's name belongs in user",
        ],
    );
    let run = db.configured(json!({"ssl": true, "advanced": {"ssl_ca": "x"}}), &["tables"]);
    assert_contains(run.error(), &["ssl is not a setting", "advanced.ssl_ca is not a setting"]);
    let run = db.configured(json!({"password": "${DB_SECRET}"}), &["tables"]);
    assert_contains(run.error(), &["was not expanded"]);
    assert!(!run.stderr.contains("DB_SECRET"));
}

fn diff_takes_connection_strings(db: &Database) {
    db.create_tables(2);
    let workshop = Workshop::new();
    let keywords =
        db.fill("host=127.0.0.1 port=<PORT> dbname=<DB> user=<USER> password=<PASSWORD>");
    Run::of(sql_discover().args(["diff", &keywords, db.url.as_str()]), b"").succeeded();

    // Without NEW the file is one side, so its filters leave OLD's bindings alone.
    let filtered = db.configured(
        json!({"discoveryFilters": {"table_patterns": ["t000"]}}),
        &["diff", db.url.as_str(), "--policy", "flow"],
    );
    assert_contains(filtered.findings(), &["t001"]);
    workshop.write("filters.yaml", "discoveryFilters: {table_patterns: t000}");
    let beside = ["diff", &keywords, db.url.as_str(), "--config", &workshop.path("filters.yaml")];
    Run::of(sql_discover().args(beside), b"").succeeded();
}
