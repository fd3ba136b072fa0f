//! Whether an address is this machine's, and the proxy for one that is not.

use url::{Host, Url};

use super::environment::Environment;

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    }
}

/// The variable that names the proxy for `url`, and its value. `NO_PROXY` may still exempt it.
pub fn proxy_for(url: &Url, env: &Environment) -> Option<(&'static str, String)> {
    let variable = if url.scheme() == "https" { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    let proxy = proxy_setting(variable, env).filter(|_| !is_loopback(url))?;
    Some((variable, proxy))
}

/// People write these variables in either case.
pub fn proxy_setting(name: &str, env: &Environment) -> Option<String> {
    env.text(name).or_else(|| env.text(&name.to_lowercase()))
}
