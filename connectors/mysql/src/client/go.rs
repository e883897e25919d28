//! The data source names of Go's driver: `user:password@tcp(host:port)/database?parameters`.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

/// The same as a URL. `None` if the text has no such form.
///
/// Tools put `mysql://` in front and change nothing else, so the login is never percent-encoded.
pub(super) fn as_url(text: &str) -> Option<String> {
    let text =
        text.split_once("://").filter(|(scheme, _)| is_scheme(scheme)).map_or(text, |it| it.1);
    // A password may hold anything, so the driver too reads from the end.
    let starts =
        ["(", "tcp(", "tcp4(", "tcp6(", "unix("].into_iter().flat_map(|it| text.rmatch_indices(it));
    let (at, network) = starts.filter(|&(at, _)| at == 0 || text[..at].ends_with('@')).max()?;
    let (address, rest) = text[at + network.len()..].split_once(')')?;
    let login = text[..at].strip_suffix('@').unwrap_or_default();
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let encoded = |part| utf8_percent_encode(part, NON_ALPHANUMERIC).to_string();
    let host = if network == "unix(" { encoded(address) } else { address.into() };
    let login = format!("{}:{}", encoded(user), encoded(password));
    (rest.is_empty() || rest.starts_with(['/', '?']))
        .then(|| format!("mysql://{login}@{host}{rest}"))
}

fn is_scheme(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || c == '+')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_becomes_a_url() {
        for (text, url) in [
            ("u:p@tcp(db:3307)/shop?parseTime=true", Some("u:p@db:3307/shop?parseTime=true")),
            ("mysql://u:a@b/%://@tcp([::1])/", Some("u:a%40b%2F%25%3A%2F%2F@[::1]/")),
            ("u@unix(/run/my.sock)/shop", Some("u:@%2Frun%2Fmy%2Esock/shop")),
            ("u:p@(db:1)/shop", Some("u:p@db:1/shop")),
            ("tcp(db)/shop", Some(":@db/shop")),
            ("mysql://u:tcp(x)@db/shop", None),
        ] {
            assert_eq!(as_url(text), url.map(|it| format!("mysql://{it}")), "{text}");
        }
    }
}
