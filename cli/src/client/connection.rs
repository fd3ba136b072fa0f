//! One connection to a broker, over which requests and replies travel as lines of JSON.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::time::Duration;

use interprocess::local_socket::prelude::*;
use interprocess::local_socket::{GenericFilePath, Stream};
use rustix::io::Errno;
use thatch_broker::{Home, is_same_user, peer_pid};
use thatch_core::agent::caller::Caller;
use thatch_core::base::quote;
use thatch_core::protocol::reply::{Hello, Reply};
use thatch_core::protocol::request::{Call, Request};
use thatch_core::protocol::{self, MAX_REQUEST};
use thatch_core::{Code, Error, Result};

use super::sandbox;

/// How long a broker gets to take a request, or to answer one that needs no work, such as the
/// hello.
pub const REPLY_TIMEOUT: Duration = Duration::from_secs(5);

/// A request as it is written to the socket. The default is empty, and sends nothing.
#[derive(Default)]
pub struct RequestLine(Vec<u8>);

impl RequestLine {
    /// Encodes a request. Fails if it is larger than the broker takes.
    pub fn of(caller: Option<&Caller>, request: &Request) -> Result<Self> {
        let mut line = serde_json::to_vec(&Call { request, caller })
            .map_err(|cause| Error::new(Code::BadRequest, cause))?;
        if line.len() > MAX_REQUEST {
            return Err(too_large());
        }
        line.push(b'\n');
        Ok(Self(line))
    }
}

/// An open connection to a broker of this user.
pub struct Connection {
    stream: BufReader<Stream>,
}

impl Connection {
    /// Connects and exchanges versions. Returns `None` if no broker is listening, or it is exiting.
    ///
    /// `first` is sent with the hello, which saves a round trip. An outdated broker refuses it.
    pub fn open(home: &Home, first: &RequestLine) -> Result<Option<(Self, Hello)>> {
        let Some(mut connection) = Self::without_hello(home)? else { return Ok(None) };
        let hello = Request::Hello { protocol: protocol::PROTOCOL, build: crate::this_build() };
        connection
            .send(&RequestLine([&RequestLine::of(None, &hello)?.0[..], &first.0].concat()))?;
        match connection.receive(Some(REPLY_TIMEOUT)) {
            Ok(Some(Reply::Hello(hello))) => Ok(Some((connection, hello))),
            Ok(_) => Ok(None),
            // The broker holds the lock, so it is alive, and starting another would not help.
            Err(error) if error.code == Code::Timeout => Err(connection.unresponsive()),
            Err(error) => Err(error),
        }
    }

    /// Connects to a broker of any version. Returns `None` if none is listening.
    pub fn without_hello(home: &Home) -> Result<Option<Self>> {
        let Some(stream) = connect(home)? else { return Ok(None) };
        let Stream::UdSocket(socket) = &stream;
        if !is_same_user(socket.inner()) {
            return Err(Error::new(
                Code::BrokerUnavailable,
                "the broker's socket belongs to another user",
            )
            .hint("set THATCH_HOME to a directory of your own"));
        }
        let _ = stream.set_send_timeout(Some(REPLY_TIMEOUT));
        Ok(Some(Self { stream: BufReader::new(stream) }))
    }

    /// Sends a request. A broken connection is no error here, so that [`Self::receive`] can still
    /// read what the broker sent before it closed.
    pub fn send(&mut self, line: &RequestLine) -> Result<()> {
        match self.stream.get_mut().write_all(&line.0) {
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => Err(self.unresponsive()),
            _ => Ok(()),
        }
    }

    /// Waits for the next reply. Returns `None` if the connection has ended.
    pub fn receive(&mut self, timeout: Option<Duration>) -> Result<Option<Reply>> {
        let _ = self.stream.get_ref().set_recv_timeout(timeout);
        let mut line = String::new();
        match self.stream.read_line(&mut line) {
            Ok(_) if line.ends_with('\n') => {
                serde_json::from_str(&line).map(Some).map_err(|cause| {
                    Error::new(
                        Code::Incompatible,
                        format!("the broker's reply makes no sense: {cause}"),
                    )
                    .hint("thatch broker stop ends it, and the next command starts a matching one")
                })
            }
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
                Err(Error::new(Code::Timeout, "timed out"))
            }
            _ => Ok(None),
        }
    }

    /// Returns the broker's process id, unless that cannot be told from here, as in a container.
    pub fn broker_pid(&self) -> Option<i32> {
        let Stream::UdSocket(socket) = self.stream.get_ref();
        peer_pid(socket.inner())
    }

    fn unresponsive(&self) -> Error {
        let pid = self.broker_pid().map_or_else(|| "PID".to_owned(), |pid| pid.to_string());
        Error::new(Code::BrokerUnavailable, "the broker is running, but does not answer").hint(
            format!("kill -CONT {pid} resumes it if it is suspended; kill -9 {pid} loses nothing"),
        )
    }
}

/// Returns the error for a request that is larger than the broker takes.
pub fn too_large() -> Error {
    Error::new(Code::Limit, format!("the request is over {} MiB", MAX_REQUEST >> 20))
}

fn connect(home: &Home) -> Result<Option<Stream>> {
    let connect = || {
        // Try even if there is no state directory yet. A sandbox on Linux refuses any attempt, and
        // so is detected before a broker is started inside it.
        let socket = home.socket().unwrap_or_else(|_| "/dev/null/none".into());
        Stream::connect(socket.to_fs_name::<GenericFilePath>()?)
    };
    let cause = match connect() {
        Ok(stream) => return Ok(Some(stream)),
        Err(cause) => cause,
    };
    match Errno::from_io_error(&cause) {
        Some(Errno::NOENT | Errno::NOTDIR | Errno::NOTSOCK | Errno::CONNREFUSED) => Ok(None),
        Some(Errno::PERM) => Err(sandbox::refusal()),
        _ => {
            let message =
                format!("cannot reach the broker in {}: {cause}", quote::path(home.dir()));
            Err(Error::new(Code::BrokerUnavailable, message)
                .hint("check THATCH_HOME, and the permissions of what it names"))
        }
    }
}
