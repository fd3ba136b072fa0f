//! Recognises loopback addresses, and finds the proxy for any other address.

use url::{Host, Url};

use super::environment::Environment;

/// Returns whether the host of `url` is `localhost` or a loopback IP address. No name is resolved.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    }
}

/// Returns the variable that names the proxy for `url`, and its value. A loopback address has no
/// proxy, and `NO_PROXY` may still exempt any other.
pub fn proxy_for(url: &Url, env: &Environment) -> Option<(&'static str, String)> {
    // Servers print these as their address, and a connection to either stays on this machine.
    if is_loopback(url) || matches!(url.host_str(), Some("0.0.0.0" | "[::]")) {
        return None;
    }
    let variable = if url.scheme() == "https" { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    Some((variable, proxy_setting(variable, env)?))
}

/// Reads a proxy variable by its upper-case name, or else its lower-case one. People use both.
pub fn proxy_setting(name: &str, env: &Environment) -> Option<String> {
    env.text(name).or_else(|| env.text(&name.to_lowercase()))
}
