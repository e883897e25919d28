//! The connection parameters of MySQL's and MariaDB's clients and drivers.

use connector_common::SslMode::{Disable, Prefer, Require, VerifyCa, VerifyFull};
use connector_common::client::Effect::{self, AsksForTls, Chooses, Ignored, Refused, Sets};
use connector_common::client::{NO, Vocabulary, YES, key};

// Keys that are no settings.
pub(super) const SOCKET: &str = "socket";
pub(super) const PROTOCOL: &str = "protocol";

const ANY_CIPHER: &str =
    "only strong ciphers are offered, and the server chooses; restrict them there";

pub(super) const VOCABULARY: Vocabulary = Vocabulary(&[
    ("timezone", Sets(key::TIMEZONE)),
    ("socket unix_socket socketPath", Sets(SOCKET)),
    ("protocol", Chooses(PROTOCOL, &[("tcp", "tcp"), ("socket", "socket")])),
    ("ssl-ca serverSslCert", Sets(key::ROOT_CERT)),
    (
        "ssl",
        AsksForTls(&[
            (YES, Some(Require)),
            (NO, Some(Disable)),
            // Node's, as PlanetScale prints them.
            (r#"{"rejectUnauthorized":true}"#, Some(VerifyFull)),
            (r#"{"rejectUnauthorized":false}"#, Some(Require)),
        ]),
    ),
    ("skip-ssl disable-ssl ssl_disabled", AsksForTls(&[(YES, Some(Disable)), (NO, None)])),
    (
        "ssl-verify-server-cert ssl_verify_identity ssl_check_hostname",
        AsksForTls(&[(YES, Some(VerifyFull)), (NO, None)]),
    ),
    ("ssl_verify_cert verifyServerCertificate", AsksForTls(&[(YES, Some(VerifyCa)), (NO, None)])),
    ("ssl-capath", Refused("", "name one file of certificates, in ssl-ca")),
    ("ssl-crl ssl-crlpath", Effect::NO_REVOCATION_LISTS),
    ("ssl-cipher tls-ciphersuites enabledSSLCipherSuites", Refused("", ANY_CIPHER)),
    ("ssl-fips-mode", Refused(NO, "there is no FIPS mode")),
    ("ssl-fp ssl-fplist", Refused("", "name the authority that signed the certificate, in ssl-ca")),
    (
        "tls-version tlsVersions enabledTLSProtocols enabledSslProtocolSuites",
        Refused(
            "TLSv1.2 TLSv1.2,TLSv1.3 TLSv1.3,TLSv1.2 TLSv1.1,TLSv1.2 TLSv1.1,TLSv1.2,TLSv1.3 \
             TLSv1,TLSv1.1,TLSv1.2 TLSv1,TLSv1.1,TLSv1.2,TLSv1.3",
            "TLS 1.2 and 1.3 are both offered, so restrict them on the server",
        ),
    ),
    (
        "server-public-key-path serverRSAPublicKeyFile",
        Refused("", "verify the server with ssl-mode and ssl-ca instead"),
    ),
    // The JDBC drivers'.
    ("useSSL", AsksForTls(&[(YES, Some(Require)), (NO, Some(Disable))])),
    ("requireSSL", AsksForTls(&[(YES, Some(Require)), (NO, None)])),
    ("trustServerCertificate", AsksForTls(&[(YES, None), (NO, None)])),
    (
        "trustCertificateKeyStoreUrl trustCertificateKeyStorePassword clientCertificateKeyStoreUrl \
         clientCertificateKeyStorePassword trustStore trustStorePassword keyStore keyStorePassword",
        Effect::NO_KEY_STORES,
    ),
    (
        "allowPublicKeyRetrieval",
        Refused(
            YES,
            "without TLS the server's key is always fetched, so remove it and use sslMode",
        ),
    ),
    ("serverTimezone connectionTimeZone", Sets(key::TIMEZONE)),
    ("connectTimeout", Effect::Lasts(key::CONNECT_TIMEOUT, "ms")),
    // Without this, any other spelling would be taken for the one above.
    ("connect_timeout connect-timeout", Effect::Lasts(key::CONNECT_TIMEOUT, "s")),
    // Go's.
    ("timeout", Effect::Lasts(key::CONNECT_TIMEOUT, "ms")),
    (
        "loc readTimeout allowNativePasswords multiStatements clientFoundRows columnsWithAlias \
         checkConnLiveness maxAllowedPacket rejectReadOnly",
        Ignored,
    ),
    // Django's and Spring's. Ours is a session of its own, in which nothing is created.
    (
        "sql_mode init_command createDatabaseIfNotExist prepStmtCacheSize prepStmtCacheSqlLimit \
         nullCatalogMeansCurrent useInformationSchema failOverReadOnly maxReconnects \
         socketTimeout sessionVariables forceConnectionTimeZoneToSession engine",
        Ignored,
    ),
    (
        "tls",
        AsksForTls(&[
            ("true", Some(VerifyFull)),
            ("skip-verify", Some(Require)),
            ("preferred", Some(Prefer)),
            ("false", Some(Disable)),
        ]),
    ),
    (
        "charset collation characterEncoding characterSetResults connectionCollation useUnicode \
         autoReconnect allowMultiQueries multipleStatements \
         rewriteBatchedStatements useServerPrepStmts cachePrepStmts useCursorFetch \
         zeroDateTimeBehavior tinyInt1isBit useLegacyDatetimeCode useJDBCCompliantTimezoneShift \
         useTimezone permitMysqlScheme tcpKeepAlive parseTime interpolateParams read_timeout \
         write_timeout compress useCompression binary_prefix auth_plugin skip-ssl-verify-server-cert \
         disable-ssl-verify-server-cert",
        Ignored,
    ),
]);
