//! Connects to a port, and hangs up.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use rustix::io::Errno;
use thatch_core::source::port::{Address, Answer};
use thatch_core::{Code, Error, Result};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

const PATIENCE: Duration = Duration::from_secs(3);

pub async fn look(address: &Address) -> Result<Answer> {
    let sockets: Vec<SocketAddr> = match address.numbers() {
        Some(numbers) => numbers.into_iter().map(|ip| (ip, address.port.get()).into()).collect(),
        None => lookup_host(address.to_string()).await.into_iter().flatten().collect(),
    };
    let mut answers: FuturesUnordered<_> = sockets.into_iter().map(connect).collect();
    let mut best = Answer::NoSuchHost;
    while best != Answer::Open
        && let Some(answer) = answers.next().await
    {
        let failure = |cause| Error::new(Code::CannotRun, format!("cannot try {address}: {cause}"));
        best = best.min(answer.map_err(failure)?);
    }
    Ok(best)
}

async fn connect(socket: SocketAddr) -> io::Result<Answer> {
    match timeout(PATIENCE, TcpStream::connect(socket)).await {
        // A closed port in the ephemeral range can be handed to its own prober.
        Ok(Ok(stream)) if stream.local_addr().ok() == stream.peer_addr().ok() => Ok(Answer::Silent),
        Ok(Ok(_)) => Ok(Answer::Open),
        Err(_) => Ok(Answer::Silent),
        Ok(Err(cause)) => match Errno::from_io_error(&cause) {
            Some(Errno::CONNREFUSED) => Ok(Answer::Refused),
            Some(Errno::TIMEDOUT | Errno::CONNRESET) => Ok(Answer::Silent),
            Some(Errno::NETUNREACH | Errno::HOSTUNREACH | Errno::HOSTDOWN | Errno::NETDOWN) => {
                Ok(Answer::NoRoute)
            }
            // IPv6 is off.
            Some(Errno::AFNOSUPPORT | Errno::ADDRNOTAVAIL) if socket.is_ipv6() => {
                Ok(Answer::NoRoute)
            }
            _ => Err(cause),
        },
    }
}
