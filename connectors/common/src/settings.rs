//! Connection settings as users write them. Doc comments are the titles and help texts of forms.

use schemars::JsonSchema;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

// From the weakest to the strictest. Doc comments here would end up in forms.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum SslMode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct TransportSettings {
    /// # SSL Mode
    /// Whether to encrypt, and how far to verify the server. By default, the connection is
    /// encrypted if the server can, and verified in full if a root certificate is given.
    pub sslmode: Option<SslMode>,

    /// # SSL Root Certificate
    /// The certificate authority to trust, as PEM text, or the word system for the public ones.
    #[schemars(extend("multiline" = true))]
    pub ssl_root_cert: Option<String>,

    /// # SSL Client Certificate
    /// A certificate to present to the server, as PEM text.
    #[schemars(extend("multiline" = true))]
    pub ssl_cert: Option<String>,

    /// # SSL Client Key
    /// The client certificate's private key, as unencrypted PEM text.
    #[schemars(with = "Option<String>", extend("secret" = true, "multiline" = true))]
    pub ssl_key: Option<SecretString>,

    /// # SSL Server Name
    /// The name that the server's certificate bears, if that is not the host in the address.
    pub ssl_server_name: Option<String>,

    /// # Connect Timeout
    /// How long connecting and logging in may take, such as 30s. The default is 15s; 0 is no limit.
    pub connect_timeout: Option<String>,

    /// # Statement Timeout
    /// How long a catalog query may take, such as 5m. The default is 2m; 0 is no limit.
    pub statement_timeout: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TunnelSettings {
    /// # SSH Forwarding
    /// The SSH server to connect through.
    pub ssh_forwarding: Option<SshSettings>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-misnamed" = {
    "host": "the host belongs in sshEndpoint, as ssh://user@host:port",
    "port": "the port belongs in sshEndpoint, as ssh://user@host:port",
    "user": "the user belongs in sshEndpoint, as ssh://user@host:port",
    "fingerprint": "the fingerprint belongs in hostKey",
}))]
pub struct SshSettings {
    /// # SSH Endpoint
    #[schemars(description = "The SSH server, as ssh://user@host or ssh://user@host:port.")]
    pub ssh_endpoint: Option<String>,

    /// # SSH Private Key
    /// The key to log in to the SSH server with, unencrypted.
    #[schemars(with = "Option<String>", extend("secret" = true, "multiline" = true))]
    pub private_key: Option<SecretString>,

    /// # SSH Host Key
    /// The SSH server's public key, or its SHA256 fingerprint. Any other server is refused.
    pub host_key: Option<String>,
}
