//! The service's event stream. It only says when to fetch: outcomes are read from a thread's rows.

use std::cell::Cell;
use std::io;
use std::rc::Rc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use reqwest::Method;
use serde::Deserialize;
use sse_stream::SseByteStream;
use thatch_core::base::id::ThreadId;
use thatch_core::opencode::json;
use thatch_core::opencode::update::END_EVENTS;
use tokio::sync::{Notify, broadcast, watch};
use tokio::task::spawn_local;
use tokio_util::task::AbortOnDropHandle;

use super::{Fault, Service};

/// The events about asks. They may name a subagent, and so may affect any thread.
const ASK_EVENTS: [&str; 5] =
    ["permission.asked", "permission.replied", "form.created", "form.replied", "form.cancelled"];
/// The first event of a connection. The stream has no replay, so every thread may have missed
/// something.
const CONNECTED_EVENT: &str = "server.connected";

pub(super) const RECONNECT_AFTER: Duration = Duration::from_secs(1);
const MAX_FRAME_SIZE: usize = 1 << 20;
const BACKLOG: usize = 256;

/// The threads that an event may have changed.
#[derive(Clone)]
enum Affected {
    Thread(ThreadId),
    AllThreads,
}

/// A connection to the event stream, which reconnects by itself until this is dropped.
pub struct Events {
    shared: Rc<Shared>,
    _reader: AbortOnDropHandle<()>,
}

/// What [`Events`] shares with the task that reads the stream.
struct Shared {
    affected: broadcast::Sender<Affected>,
    restart: Notify,
    is_connected: watch::Sender<bool>,
}

impl Events {
    pub(super) fn open(service: Rc<Service>) -> Self {
        let shared = Rc::new(Shared {
            affected: broadcast::Sender::new(BACKLOG),
            restart: Notify::new(),
            is_connected: watch::Sender::new(false),
        });
        let reader = spawn_local(stay_connected(service, Rc::clone(&shared)));
        Self { shared, _reader: AbortOnDropHandle::new(reader) }
    }

    pub(super) fn reconnect(&self) {
        self.shared.restart.notify_one();
    }

    pub(super) fn is_connected(&self) -> bool {
        *self.shared.is_connected.borrow()
    }

    /// Waits until the stream is not connected, which may be so already.
    pub async fn disconnected(&self) {
        let _ = self.shared.is_connected.subscribe().wait_for(|is_connected| !is_connected).await;
    }

    /// Calls `on_event` for every event that may affect one of `threads`. Never returns.
    pub async fn subscribe(&self, threads: &[&ThreadId], on_event: impl Fn()) {
        let mut affected = self.shared.affected.subscribe();
        loop {
            match affected.recv().await {
                Ok(Affected::Thread(other)) if !threads.contains(&&other) => {}
                // An error means that events were skipped, which is a reason to fetch too.
                _ => on_event(),
            }
        }
    }
}

async fn stay_connected(service: Rc<Service>, shared: Rc<Shared>) {
    loop {
        // A failure to open the stream is not reported: runs are also polled, and that meets the
        // same fault.
        let pause = tokio::select! {
            _ = read(&service, &shared) => RECONNECT_AFTER,
            () = shared.restart.notified() => Duration::ZERO,
        };
        shared.is_connected.send_replace(false);
        tokio::time::sleep(pause).await;
    }
}

async fn read(service: &Service, shared: &Shared) -> Result<(), Fault> {
    let kinds = [&END_EVENTS[..], &ASK_EVENTS].concat();
    let on_frame = |event: Option<String>| {
        shared.is_connected.send_replace(true);
        if let Some(affected) = event.and_then(affected_by) {
            let _ = shared.affected.send(affected);
        }
        true
    };
    service.read_events(&kinds, MAX_FRAME_SIZE, on_frame).await?;
    tracing::info!("OpenCode's event stream ended");
    Ok(())
}

impl Service {
    /// Opens a stream of these kinds of event, and calls `on_frame` with the data of each frame. It
    /// returns when the stream ends, or `on_frame` returns false.
    pub(super) async fn read_events(
        &self,
        kinds: &[&str],
        max_frame_size: usize,
        mut on_frame: impl FnMut(Option<String>) -> bool,
    ) -> Result<(), Fault> {
        let types: Vec<_> = kinds.iter().map(|kind| ("types", kind)).collect();
        let response = self.send(self.request(Method::GET, "event")?.query(&types)).await?;

        let frame_size = Cell::new(0);
        let chunks = response.bytes_stream().map_err(io::Error::other).map(|chunk| {
            frame_size.set(frame_size.get() + chunk.as_ref().map_or(0, |chunk| chunk.len()));
            if frame_size.get() > max_frame_size {
                Err(io::ErrorKind::FileTooLarge.into())
            } else {
                chunk
            }
        });
        let mut frames = std::pin::pin!(SseByteStream::new(chunks));
        while let Some(Ok(frame)) = frames.next().await
            && on_frame(frame.data)
        {
            frame_size.set(0);
        }
        Ok(())
    }
}

fn affected_by(frame: String) -> Option<Affected> {
    #[derive(Deserialize)]
    struct Frame {
        #[serde(rename = "type")]
        kind: String,
        #[serde(default)]
        data: Subject,
    }
    #[derive(Default, Deserialize)]
    struct Subject {
        #[serde(rename = "sessionID")]
        thread: Option<ThreadId>,
    }
    let Frame { kind, data } = json::parse(frame.into_bytes()).ok()?;
    match kind.as_str() {
        kind if END_EVENTS.contains(&kind) => data.thread.map(Affected::Thread),
        kind if ASK_EVENTS.contains(&kind) || kind == CONNECTED_EVENT => Some(Affected::AllThreads),
        _ => None,
    }
}
