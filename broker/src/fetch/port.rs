//! Connects to a port or a socket, and hangs up.

use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use rustix::io::Errno;
use thatch_core::source::port::{Address, Endpoint, PortReading};
use thatch_core::{Code, Error, Result};
use tokio::net::{TcpStream, UnixStream, lookup_host};
use tokio::time::timeout;

use crate::run_on_path;

const TIMEOUT: Duration = Duration::from_secs(3);

/// Finds out whether the endpoint accepts a connection.
pub async fn fetch(endpoint: &Endpoint) -> Result<PortReading> {
    let reading = match endpoint {
        Endpoint::Tcp(address) => try_host(address).await,
        Endpoint::Unix(path) => try_socket(path.as_path()).await,
    };
    reading.map_err(|cause| Error::new(Code::CannotRun, format!("cannot try {endpoint}: {cause}")))
}

/// Whether there is anything at a socket's path. Asking this first, off the broker's thread, keeps a
/// connection from waiting on a dead mount.
pub async fn socket_exists(path: &Path) -> io::Result<bool> {
    run_on_path(path, Path::try_exists).await?
}

async fn try_socket(path: &Path) -> io::Result<PortReading> {
    if !socket_exists(path).await? {
        return Ok(PortReading::Refused);
    }
    match UnixStream::connect(path).await {
        Ok(_) => Ok(PortReading::Open),
        Err(cause) => match Errno::from_io_error(&cause) {
            Some(Errno::CONNREFUSED | Errno::NOENT | Errno::NOTSOCK) => Ok(PortReading::Refused),
            // Its queue of connections is full.
            Some(Errno::AGAIN) => Ok(PortReading::Silent),
            _ => Err(cause),
        },
    }
}

/// Tries each of the host's addresses at once, until one accepts.
async fn try_host(address: &Address) -> io::Result<PortReading> {
    let sockets: Vec<SocketAddr> = match address.ip_addresses() {
        Some(ip_addresses) => {
            ip_addresses.into_iter().map(|ip| (ip, address.port.get()).into()).collect()
        }
        None => lookup_host(address.to_string()).await.into_iter().flatten().collect(),
    };
    let mut answers: FuturesUnordered<_> = sockets.into_iter().map(connect).collect();
    let mut best = PortReading::NoSuchHost;
    while best != PortReading::Open
        && let Some(answer) = answers.next().await
    {
        best = best.min(answer?);
    }
    Ok(best)
}

async fn connect(socket: SocketAddr) -> io::Result<PortReading> {
    match timeout(TIMEOUT, TcpStream::connect(socket)).await {
        // A closed port in the ephemeral range can be handed to its own prober.
        Ok(Ok(stream)) if stream.local_addr().ok() == stream.peer_addr().ok() => {
            Ok(PortReading::Silent)
        }
        Ok(Ok(_)) => Ok(PortReading::Open),
        Err(_) => Ok(PortReading::Silent),
        Ok(Err(cause)) => match Errno::from_io_error(&cause) {
            Some(Errno::CONNREFUSED) => Ok(PortReading::Refused),
            Some(Errno::TIMEDOUT | Errno::CONNRESET) => Ok(PortReading::Silent),
            Some(Errno::NETUNREACH | Errno::HOSTUNREACH | Errno::HOSTDOWN | Errno::NETDOWN) => {
                Ok(PortReading::NoRoute)
            }
            // IPv6 is off.
            Some(Errno::AFNOSUPPORT | Errno::ADDRNOTAVAIL) if socket.is_ipv6() => {
                Ok(PortReading::NoRoute)
            }
            _ => Err(cause),
        },
    }
}
