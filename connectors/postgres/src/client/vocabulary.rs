//! The connection parameters of libpq and of the JDBC driver, and those that providers add.

use connector_common::SslMode::{Prefer, Require, VerifyCa, VerifyFull};
use connector_common::client::Effect::{self, AsksForTls, Chooses, Ignored, Refused, Sets};
use connector_common::client::{NO, Vocabulary, YES, key};

// Keys that are no settings.
pub(super) const SERVICE: &str = "service";
pub(super) const PASSFILE: &str = "passfile";
pub(super) const HOSTADDR: &str = "hostaddr";

pub(super) const OPTIONS: &str = "advanced.options";
pub(super) const SESSION_KIND: &str = "advanced.target_session_attrs";

pub(super) const VOCABULARY: Vocabulary = Vocabulary(&[
    ("service", Sets(SERVICE)),
    ("passfile", Sets(PASSFILE)),
    ("hostaddr", Sets(HOSTADDR)),
    ("options", Sets(OPTIONS)),
    ("channel_binding", Sets("advanced.channel_binding")),
    ("sslnegotiation", Sets("advanced.sslnegotiation")),
    ("target_session_attrs", Sets(SESSION_KIND)),
    ("requiressl", AsksForTls(&[(YES, Some(Require)), (NO, None)])),
    ("sslcrl sslcrldir", Effect::NO_REVOCATION_LISTS),
    ("gssencmode", Refused("disable prefer allow", "Kerberos is not supported, so use sslmode")),
    ("require_auth", Refused("", "channel_binding=require insists on SCRAM, so use that")),
    (
        "requirepeer",
        Refused("", "the socket's owner is not checked, so remove it if you accept that"),
    ),
    ("sslcertmode", Refused("allow", "a certificate is offered whenever sslcert names one")),
    ("sslsni", Refused(YES, "the server's name is always sent")),
    (
        "ssl_min_protocol_version",
        Refused("TLSv1 TLSv1.1 TLSv1.2", "TLS 1.2 is always allowed, so forbid it on the server"),
    ),
    ("ssl_max_protocol_version", Refused("TLSv1.3", "TLS 1.3 is always offered")),
    ("replication", Refused(NO, "remove it, since no replication is used")),
    (
        "timezone client_encoding fallback_application_name keepalives keepalives_idle \
         keepalives_interval keepalives_count tcp_user_timeout load_balance_hosts sslcompression \
         krbsrvname gsslib gssdelegation min_protocol_version max_protocol_version",
        Ignored,
    ),
    // The JDBC driver's. Node's and asyncpg's URLs have `ssl` too.
    (
        "ssl",
        AsksForTls(&[
            (YES, Some(Require)),
            (NO, None),
            ("require no-verify", Some(Require)),
            ("verify-ca", Some(VerifyCa)),
            ("verify-full", Some(VerifyFull)),
        ]),
    ),
    (
        "sslfactory",
        AsksForTls(&[
            ("org.postgresql.ssl.NonValidatingFactory", Some(Prefer)),
            ("org.postgresql.ssl.DefaultJavaSSLFactory org.postgresql.ssl.LibPQFactory", None),
        ]),
    ),
    (
        "targetServerType",
        Chooses(
            SESSION_KIND,
            &[
                ("any preferPrimary", "any"),
                ("primary master", "primary"),
                ("secondary slave", "standby"),
                ("preferSecondary preferSlave", "prefer-standby"),
            ],
        ),
    ),
    ("loginTimeout", Effect::Lasts(key::CONNECT_TIMEOUT, "s")),
    ("currentSchema search_path", Effect::NamesSchema),
    (
        "prepareThreshold preferQueryMode reWriteBatchedInserts stringtype tcpKeepAlive readOnly \
         defaultRowFetchSize assumeMinServerVersion charset characterEncoding useUnicode",
        Ignored,
    ),
    // Rails's, Django's and Spring's.
    ("schema_search_path", Effect::NamesSchema),
    ("min_messages advisory_locks insert_returning disable_server_side_cursors", Ignored),
    ("socketTimeout binaryTransfer autosave logUnclosedConnections loggerLevel", Ignored),
    // Those of Go's drivers.
    (
        "pool_max_conns pool_min_conns pool_max_conn_lifetime pool_max_conn_idle_time \
         pool_health_check_period default_query_exec_mode statement_cache_capacity binary_parameters",
        Ignored,
    ),
    // Prisma's, Supabase's and Node's.
    ("pgbouncer supa workaround uselibpqcompat", Ignored),
]);
