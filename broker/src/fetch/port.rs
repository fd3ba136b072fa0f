//! Connects to a port, and hangs up.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use rustix::io::Errno;
use thatch_core::source::port::{Address, PortReading};
use thatch_core::{Code, Error, Result};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

const TIMEOUT: Duration = Duration::from_secs(3);

/// Tries each of the host's addresses at once, until one accepts.
pub async fn fetch(address: &Address) -> Result<PortReading> {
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
        let failure = |cause| Error::new(Code::CannotRun, format!("cannot try {address}: {cause}"));
        best = best.min(answer.map_err(failure)?);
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
