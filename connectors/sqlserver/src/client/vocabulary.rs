//! The connection parameters of Microsoft's drivers for .NET, ODBC, JDBC and Go.

use connector_common::Cloud;
use connector_common::client::Effect::{self, Chooses, Ignored, Refused, Sets};
use connector_common::client::{NO, Vocabulary, YES, key};

// Keys that are no settings.
pub(super) const ENCRYPT: &str = "encrypt";
pub(super) const TRUSTS_ANY: &str = "trust";
pub(super) const INSTANCE: &str = "instance";
pub(super) const ODBC_STRING: &str = "odbc";

pub(super) const AUTH_TYPE: &str = "credentials.auth_type";
pub(super) const SERVER_NAMES: &str = "Server DataSource Address Addr NetworkAddress serverName";

pub(super) const VOCABULARY: Vocabulary = Vocabulary(&[
    ("timezone", Sets(key::TIMEZONE)),
    (SERVER_NAMES, Sets(key::HOST)),
    ("portNumber", Sets(key::PORT)),
    ("instanceName instance", Sets(INSTANCE)),
    ("InitialCatalog databaseName", Sets(key::DATABASE)),
    ("UserID UID", Sets(key::USER)),
    ("PWD", Sets(key::PASSWORD)),
    ("odbc_connect", Sets(ODBC_STRING)),
    ("ConnectionTimeout Timeout loginTimeout", Effect::Lasts(key::CONNECT_TIMEOUT, "s")),
    (
        "Encrypt",
        Chooses(
            ENCRYPT,
            &[
                ("true yes mandatory 1", "true"),
                ("false no optional 0", "false"),
                ("strict", "strict"),
                ("disable DANGER_PLAINTEXT", "disable"),
            ],
        ),
    ),
    ("TrustServerCertificate", Chooses(TRUSTS_ANY, &[(YES, "true"), (NO, "false")])),
    ("HostNameInCertificate", Sets(key::SERVER_NAME)),
    ("certificate trustServerCertificateCA", Sets(key::ROOT_CERT)),
    ("ServerCertificate", Refused("", "name the authority that signed it, in sslrootcert")),
    ("trustStore trustStorePassword trustStoreType", Effect::NO_KEY_STORES),
    (
        "ApplicationIntent",
        Chooses(
            "advanced.application_intent",
            &[("ReadOnly", "ReadOnly"), ("ReadWrite", "ReadWrite")],
        ),
    ),
    (
        "Authentication fedauth",
        Chooses(
            AUTH_TYPE,
            &[
                ("SqlPassword NotSpecified", "UserPassword"),
                (
                    "ActiveDirectoryDefault ActiveDirectoryInteractive ActiveDirectoryIntegrated \
                     ActiveDirectoryPassword ActiveDirectoryManagedIdentity ActiveDirectoryMSI \
                     ActiveDirectoryServicePrincipal ActiveDirectoryDeviceCodeFlow \
                     ActiveDirectoryWorkloadIdentity ActiveDirectoryAzCli",
                    Cloud::Azure.auth_type(),
                ),
            ],
        ),
    ),
    (
        "IntegratedSecurity Trusted_Connection",
        Refused(NO, "Windows logins are not supported, so give a user and a password"),
    ),
    (
        "ColumnEncryptionSetting ColumnEncryption",
        Refused("Disabled", "remove it, and encrypted columns are read as their ciphertext"),
    ),
    ("AttachDbFilename", Refused("", "attaching a file would change the server; name a database")),
    (
        "Driver Provider App WorkstationID WSID Language CurrentLanguage PersistSecurityInfo \
         MultipleActiveResultSets MARS_Connection MultiSubnetFailover TransparentNetworkIPResolution \
         Pooling MinPoolSize MaxPoolSize LoadBalanceTimeout ConnectionLifetime ConnectRetryCount \
         ConnectRetryInterval CommandTimeout queryTimeout PacketSize Enlist charset autocommit \
         sendStringParametersAsUnicode selectMethod responseBuffering AppName LongAsMax \
         FailoverPartner",
        Ignored,
    ),
]);
