//! The choice of logins in Flow's form.

use std::iter;

use serde_json::{Map, Value, json};

const USER_PASSWORD: &str = "UserPassword";

/// The cloud identities that an engine takes.
pub(crate) struct Clouds {
    offered: &'static [Cloud],
    /// What an Azure token must be issued for. Flow's default is of no use to a database.
    azure_scope: &'static str,
}

impl Clouds {
    /// All three clouds offer PostgreSQL and MySQL in the same way.
    pub const OPEN_SOURCE: Self = Self {
        offered: &[AWS, GOOGLE, AZURE],
        azure_scope: "https://ossrdbms-aad.database.windows.net/.default",
    };
    /// Amazon's logins work through RDS Proxy. Cloud SQL has none for this engine.
    pub const SQL_SERVER: Self =
        Self { offered: &[AWS, AZURE], azure_scope: "https://database.windows.net/.default" };

    /// Offers each login with its own fields, and asks Flow's runtime for short-lived credentials.
    /// The fields that the runtime adds are not for users to see.
    pub fn offer_in(&self, credentials: &mut Value) {
        let fields = credentials["properties"].take();
        let names = iter::once(USER_PASSWORD).chain(self.offered.iter().map(|it| it.auth_type));
        credentials["properties"] =
            json!({"auth_type": fields["auth_type"], "password": fields["password"]});
        credentials["properties"]["auth_type"]["enum"] = names.collect();

        // It requires nothing, since `auth_type` may be left out beside a password.
        let by_password = json!({
            "title": "Password",
            "properties": {"auth_type": choice(USER_PASSWORD), "password": fields["password"]},
        });
        credentials["oneOf"] =
            iter::once(by_password).chain(self.offered.iter().map(branch)).collect();
        credentials["discriminator"] = json!({"propertyName": "auth_type"});
        credentials["x-iam-auth"] = true.into();
        credentials["x-iam-azure-scope"] = self.azure_scope.into();
    }
}

fn choice(auth_type: &str) -> Value {
    json!({"type": "string", "const": auth_type, "default": auth_type, "order": 0})
}

struct Cloud {
    auth_type: &'static str,
    title: &'static str,
    /// The name, title and description of each.
    fields: [(&'static str, &'static str, &'static str); 2],
}

const AWS: Cloud = Cloud {
    auth_type: "AWSIAM",
    title: "AWS IAM",
    fields: [
        ("aws_region", "AWS Region", "The database's region, such as eu-west-1."),
        ("aws_role_arn", "AWS Role ARN", "The role that Flow assumes to log in."),
    ],
};
const GOOGLE: Cloud = Cloud {
    auth_type: "GCPIAM",
    title: "Google Cloud IAM",
    fields: [
        (
            "gcp_service_account_to_impersonate",
            "Service Account",
            "The address of the service account that Flow logs in as.",
        ),
        (
            "gcp_workload_identity_pool_audience",
            "Workload Identity Pool Audience",
            "The audience of the identity provider that trusts Flow.",
        ),
    ],
};
const AZURE: Cloud = Cloud {
    auth_type: "AzureIAM",
    title: "Microsoft Entra ID",
    fields: [
        ("azure_client_id", "Client ID", "The app registration that Flow logs in as."),
        ("azure_tenant_id", "Tenant ID", "The tenant that the app is registered in."),
    ],
};

fn branch(&Cloud { auth_type, title, fields }: &Cloud) -> Value {
    let mut properties = Map::from_iter([("auth_type".into(), choice(auth_type))]);
    for (name, title, description) in fields {
        let order = properties.len();
        let field =
            json!({"type": "string", "title": title, "description": description, "order": order});
        properties.insert(name.into(), field);
    }
    let required: Vec<_> = properties.keys().collect();
    json!({"title": title, "required": required, "properties": properties})
}
