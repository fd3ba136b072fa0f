//! A server that held a port before the one that is waited for was started. Its open port would pass
//! for the new server's, and the tests that follow would run against old code.

use std::net::SocketAddr;

use super::{Address, Endpoint};
use crate::base::process::{Process, ProcessId};
use crate::source::Spec;
use crate::{Code, Error, Result};

/// A process that listens on a TCP port.
pub struct Listener {
    pub socket: SocketAddr,
    pub process: Process,
    /// Its own id, and then those of its ancestors.
    pub lineage: Vec<ProcessId>,
}

impl Spec {
    /// Returns the address at which it waits for a server, if that may be on this machine.
    pub fn awaited_server(&self) -> Option<Address> {
        let endpoint = match self {
            Self::Port(port) if !port.gone => port.address.clone(),
            Self::Http(http) if !http.gone => http.endpoint()?,
            _ => return None,
        };
        let Endpoint::Tcp(address) = endpoint else { return None };
        address.ip_addresses().map(|_| address)
    }
}

/// Refuses to wait for `address` if one of the `listeners` answers there, is older than each of the
/// `servers` and descends from none. A server in the `caller`'s lineage is only a shell or the like,
/// which says nothing of who should listen.
pub fn check(
    address: &Address,
    listeners: &[Listener],
    servers: &[Process],
    caller: &[ProcessId],
) -> Result<()> {
    let servers: Vec<_> = servers.iter().filter(|server| !caller.contains(&server.id)).collect();
    let is_old = |listener: &&Listener| {
        let predates = |server: &&Process| {
            listener.process.is_older_than(server) && !listener.lineage.contains(&server.id)
        };
        listener.answers_at(address) && servers.iter().all(predates)
    };
    match (listeners.iter().find(is_old), servers.first()) {
        (Some(Listener { process, .. }), Some(server)) => Err(Error::new(
            Code::Refused,
            format!("{address} is held by {process}, which was started before {server}"),
        )
        .hint(format!("end the old server (kill {}), or use another port", process.id))),
        _ => Ok(()),
    }
}

impl Listener {
    fn answers_at(&self, address: &Address) -> bool {
        let bound = self.socket.ip().to_canonical();
        let mut ips = address.ip_addresses().into_iter().flatten();
        self.socket.port() == address.port.get()
            && ips.any(|ip| {
                let is_here = ip.is_loopback() || ip.is_unspecified();
                let takes_family = bound.is_ipv6() || ip.is_ipv4();
                ip == bound || (bound.is_unspecified() && is_here && takes_family)
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::process::Birth;

    fn born(id: i32, moment: u64) -> Process {
        let birth = Birth { boot: String::new(), namespace: String::new(), moment };
        Process { id: id.try_into().unwrap(), birth: Some(birth), name: None }
    }

    /// Whether a wait for `address` with the server 20, born at 200, is refused.
    fn is_refused(address: &str, socket: &str, moment: u64, parent: i32, caller: i32) -> bool {
        let lineage = vec![parent.try_into().unwrap()];
        let listener =
            Listener { socket: socket.parse().unwrap(), process: born(10, moment), lineage };
        let caller = [caller.try_into().unwrap()];
        check(&address.parse().unwrap(), &[listener], &[born(20, 200)], &caller).is_err()
    }

    #[test]
    fn only_an_older_stranger_on_that_address_is_an_old_server() {
        for socket in ["127.0.0.1:80", "0.0.0.0:80", "[::]:80", "[::1]:80"] {
            assert!(is_refused("80", socket, 100, 1, 2), "{socket}");
        }
        assert!(!is_refused("81", "127.0.0.1:80", 100, 1, 2));
        assert!(!is_refused("80", "127.0.0.2:80", 100, 1, 2));
        assert!(!is_refused("192.0.2.1:80", "0.0.0.0:80", 100, 1, 2));
        assert!(!is_refused("80", "127.0.0.1:80", 200, 1, 2), "as young");
        assert!(!is_refused("80", "127.0.0.1:80", 100, 20, 2), "a descendant");
        assert!(!is_refused("80", "127.0.0.1:80", 100, 1, 20), "the caller's shell");
    }
}
