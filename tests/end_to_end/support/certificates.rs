//! A private certificate authority, with certificates for a server and a client.

use super::tools::Workshop;

/// Makes `ca`, an unrelated `other-ca`, `server` (for the name localhost only) and `client`, each
/// as a `.crt` and a `.key`.
pub fn issue() -> Workshop {
    let workshop = Workshop::new();
    let request = |name: &str, options: &str| {
        let common = "req -x509 -newkey rsa:2048 -nodes -days 2";
        workshop.run(
            "openssl",
            &format!("{common} -subj /CN={name} -keyout {name}.key -out {name}.crt {options}"),
        );
    };
    request("ca", "");
    request("other-ca", "");
    let signed = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE";
    request("server", &format!("{signed} -addext subjectAltName=DNS:localhost"));
    request("client", signed);
    workshop
}
