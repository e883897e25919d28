//! A login as users write it. Doc comments on settings are the titles and help texts of forms.

use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct LoginSettings {
    /// # Server Address
    /// The host, or host:port, of the database server.
    pub address: String,

    /// # User
    /// The login to connect as. It needs only to read.
    pub user: String,

    /// # Password
    /// The login's password.
    #[schemars(with = "Option<String>", extend("secret" = true))]
    pub(super) password: Option<SecretString>,

    /// # Credentials
    /// A cloud identity to log in with, or another place for the password, which wins if both are set.
    #[schemars(extend("advanced" = true, "x-needs-runtime" = true))]
    pub(super) credentials: Option<Credentials>,
}

#[derive(Default, Deserialize, JsonSchema)]
// Flow's runtime reads these, and gives us a token.
#[schemars(extend("x-unused" = [
    "aws_role_arn", "azure_client_id", "azure_tenant_id", "gcp_service_account_to_impersonate",
    "gcp_workload_identity_pool_audience",
]))]
pub(super) struct Credentials {
    /// # Authentication Method
    /// A password, or an identity in one of the clouds.
    #[schemars(extend("enum" = ["UserPassword", "AWSIAM", "GCPIAM", "AzureIAM"]))]
    auth_type: Option<String>,

    /// # Password
    /// The login's password.
    #[schemars(with = "Option<String>", extend("secret" = true))]
    pub password: Option<SecretString>,

    pub aws_region: Option<String>,

    // A host's runtime adds these.
    pub aws_access_key_id: Option<String>,
    #[schemars(with = "Option<String>", extend("secret" = true))]
    pub aws_secret_access_key: Option<SecretString>,
    #[schemars(with = "Option<String>", extend("secret" = true))]
    pub aws_session_token: Option<SecretString>,
    #[schemars(with = "Option<String>", extend("secret" = true))]
    pub gcp_access_token: Option<SecretString>,
    #[schemars(with = "Option<String>", extend("secret" = true))]
    pub azure_access_token: Option<SecretString>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cloud {
    Aws,
    Google,
    Azure,
}

impl Cloud {
    pub const ALL: &[Self] = &[Self::Aws, Self::Google, Self::Azure];

    pub const fn auth_type(self) -> &'static str {
        match self {
            Self::Aws => "AWSIAM",
            Self::Google => "GCPIAM",
            Self::Azure => "AzureIAM",
        }
    }
}

impl LoginSettings {
    pub fn cloud(&self) -> Option<Cloud> {
        self.credentials.as_ref()?.cloud()
    }
}

impl Credentials {
    /// Without an `auth_type` this goes by the fields, as Flow's runtime does.
    pub fn cloud(&self) -> Option<Cloud> {
        Cloud::ALL.iter().copied().find(|&cloud| match (&self.auth_type, cloud) {
            (Some(name), _) => name == cloud.auth_type(),
            (None, Cloud::Aws) => self.aws_access_key_id.is_some(),
            (None, Cloud::Google) => self.gcp_access_token.is_some(),
            (None, Cloud::Azure) => self.azure_access_token.is_some(),
        })
    }
}
