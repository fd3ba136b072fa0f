//! A connection to Codex's app server, which speaks JSON-RPC.
//!
//! That is its shared daemon if one is listening, and else a server that is started for this
//! connection. Either way the text is no program's argument, which other users could read.

use std::fmt::Display;
use std::path::Path;

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use thatch_core::base::environment::Environment;
use thatch_core::base::quote;
use thatch_core::{Code, Error, Result};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::UnixStream;
use tokio::process::{ChildStdin, ChildStdout};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{WebSocketStream, client_async};

use super::PROGRAM;
use crate::run_on_path;
use crate::system::listener::is_same_user;
use crate::system::process::{self, Group};

/// A link to the daemon's socket, below Codex's directory.
const SOCKET: &str = "app-server-control/app-server-control.sock";
const MAX_CAUSE_CHARS: usize = 200;

/// An app server that has been greeted.
pub struct Server {
    transport: Transport,
    last_id: u64,
}

enum Transport {
    Daemon(Box<WebSocketStream<UnixStream>>),
    Child { input: ChildStdin, output: Box<Lines<BufReader<ChildStdout>>>, _group: Box<Group> },
}

impl Server {
    /// Connects to the server of the Codex whose settings are in `dir`.
    pub async fn connect(dir: &Path, env: &Environment) -> Result<Self> {
        let transport = match Transport::daemon(dir).await {
            Some(daemon) => daemon,
            None => Transport::child(dir, env).await?,
        };
        let mut server = Self { transport, last_id: 0 };
        let greeting = json!({
            "clientInfo": {"name": "thatch", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {"experimentalApi": true},
        });
        server.call("initialize", greeting).await?;
        server.transport.send(json!({"method": "initialized"})).await?;
        Ok(server)
    }

    /// Calls a method, and returns its result.
    pub async fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        self.transport
            .send(json!({"id": self.last_id, "method": method, "params": params}))
            .await?;
        loop {
            let text = self.transport.receive().await?;
            let mut message: Value = serde_json::from_str(&text).unwrap_or_default();
            // The server's own requests have ids too.
            if message["id"] != self.last_id || message.get("method").is_some() {
                continue;
            }
            return match message.get_mut("result") {
                Some(result) => Ok(result.take()),
                None => {
                    let cause = message["error"]["message"].as_str().unwrap_or_default();
                    let cause = quote::capped_name(cause, MAX_CAUSE_CHARS);
                    Err(failure(format!("it refused {method}: {cause}")))
                }
            };
        }
    }
}

impl Transport {
    async fn daemon(dir: &Path) -> Option<Self> {
        // The link's own path may be too long for a socket's address.
        let socket = run_on_path(dir, |dir| dir.join(SOCKET).canonicalize()).await.ok()?.ok()?;
        let stream = UnixStream::connect(socket).await.ok().filter(is_same_user)?;
        let (stream, _) = client_async("ws://localhost/", stream).await.ok()?;
        Some(Self::Daemon(Box::new(stream)))
    }

    async fn child(dir: &Path, env: &Environment) -> Result<Self> {
        let env = env.with("CODEX_HOME", dir);
        let mut group = process::converse(PROGRAM, &["app-server"], env, dir).await?;
        let (input, output) = group.take_pipes().ok_or_else(|| failure("it has no pipes"))?;
        let output = Box::new(BufReader::new(output).lines());
        Ok(Self::Child { input, output, _group: Box::new(group) })
    }

    async fn send(&mut self, message: Value) -> Result<()> {
        match self {
            Self::Daemon(stream) => {
                stream.send(Message::text(message.to_string())).await.map_err(failure)
            }
            Self::Child { input, .. } => {
                input.write_all(format!("{message}\n").as_bytes()).await.map_err(failure)
            }
        }
    }

    async fn receive(&mut self) -> Result<String> {
        let text = match self {
            Self::Daemon(stream) => {
                let message = stream.next().await.transpose().map_err(failure)?;
                message.map(|message| message.to_text().unwrap_or_default().to_owned())
            }
            Self::Child { output, .. } => output.next_line().await.map_err(failure)?,
        };
        text.ok_or_else(|| failure("it ended before it answered"))
    }
}

/// Makes the error for a server that did not take a wake-up.
pub fn failure(cause: impl Display) -> Error {
    Error::new(Code::Unreachable, format!("cannot use Codex's app server: {cause}"))
}
