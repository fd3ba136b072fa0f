//! The service's event stream. It only says when to look: outcomes are read from the rows.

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
use tokio::sync::{Notify, broadcast};
use tokio::task::spawn_local;
use tokio_util::task::AbortOnDropHandle;

use super::{Fault, Service};

/// These concern the thread that they name.
const ENDINGS: [&str; 4] = [
    "session.execution.succeeded",
    "session.execution.failed",
    "session.execution.interrupted",
    "session.deleted",
];
/// These may name a subagent, and so concern any thread.
const ASKS: [&str; 5] =
    ["permission.asked", "permission.replied", "form.created", "form.replied", "form.cancelled"];
/// The stream has no replay, so after this every thread may have missed something.
const CONNECTED: &str = "server.connected";

const RECONNECT_AFTER: Duration = Duration::from_secs(1);
const LARGEST_FRAME: usize = 1 << 20;
const BACKLOG: usize = 256;

#[derive(Clone)]
enum Concern {
    Thread(ThreadId),
    Everyone,
}

pub struct Events {
    feed: Rc<Feed>,
    _reader: AbortOnDropHandle<()>,
}

struct Feed {
    concerns: broadcast::Sender<Concern>,
    restart: Notify,
    is_connected: Cell<bool>,
}

impl Events {
    pub(super) fn open(service: Rc<Service>) -> Self {
        let feed = Rc::new(Feed {
            concerns: broadcast::Sender::new(BACKLOG),
            restart: Notify::new(),
            is_connected: Cell::new(false),
        });
        let reader = spawn_local(stay_connected(service, Rc::clone(&feed)));
        Self { feed, _reader: AbortOnDropHandle::new(reader) }
    }

    pub(super) fn reconnect(&self) {
        self.feed.restart.notify_one();
    }

    pub(super) fn is_connected(&self) -> bool {
        self.feed.is_connected.get()
    }

    /// Calls `nudge` for every event that may concern one of `threads`. Never returns.
    pub async fn follow(&self, threads: &[&ThreadId], nudge: impl Fn()) {
        let mut concerns = self.feed.concerns.subscribe();
        loop {
            // An error means that events were skipped, which is a reason to look too.
            if !matches!(concerns.recv().await, Ok(Concern::Thread(other)) if !threads.contains(&&other))
            {
                nudge();
            }
        }
    }
}

async fn stay_connected(service: Rc<Service>, feed: Rc<Feed>) {
    loop {
        // A stream that will not open needs no report: the backstop poll meets the same fault.
        let pause = tokio::select! {
            _ = read(&service, &feed) => RECONNECT_AFTER,
            () = feed.restart.notified() => Duration::ZERO,
        };
        feed.is_connected.set(false);
        tokio::time::sleep(pause).await;
    }
}

async fn read(service: &Service, feed: &Feed) -> Result<(), Fault> {
    let types: Vec<_> = ENDINGS.iter().chain(&ASKS).map(|kind| ("types", kind)).collect();
    let response = service.open(service.request(Method::GET, "event")?.query(&types)).await?;

    let frame_size = Cell::new(0);
    let chunks = response.bytes_stream().map_err(io::Error::other).map(|chunk| {
        frame_size.set(frame_size.get() + chunk.as_ref().map_or(0, |chunk| chunk.len()));
        if frame_size.get() > LARGEST_FRAME {
            Err(io::ErrorKind::FileTooLarge.into())
        } else {
            chunk
        }
    });
    let mut frames = std::pin::pin!(SseByteStream::new(chunks));
    while let Some(Ok(frame)) = frames.next().await {
        frame_size.set(0);
        feed.is_connected.set(true);
        let _ = frame.data.and_then(concern).map(|concern| feed.concerns.send(concern));
    }
    tracing::info!("OpenCode's event stream ended");
    Ok(())
}

fn concern(frame: String) -> Option<Concern> {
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
        kind if ENDINGS.contains(&kind) => data.thread.map(Concern::Thread),
        kind if ASKS.contains(&kind) || kind == CONNECTED => Some(Concern::Everyone),
        _ => None,
    }
}
