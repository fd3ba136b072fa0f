//! Following one thread as it works.
//!
//! A feed has an event stream of its own. The shared one then stays free of every word that any
//! model says, and no outcome waits behind them.

use std::rc::Rc;
use std::time::Duration;

use thatch_core::base::id::ThreadId;
use thatch_core::opencode::update::{END_EVENTS, Follower, UPDATE_EVENTS, Update};
use tokio::sync::{mpsc, oneshot};
use tokio::task::spawn_local;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::Service;
use super::events::RECONNECT_AFTER;

/// How long a run is held up for a stream that does not connect.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// The event of a tool call holds its arguments, which may be a whole file.
const MAX_FRAME_SIZE: usize = 32 << 20;

/// The updates of one thread, until it stops.
pub struct Feed {
    updates: mpsc::UnboundedReceiver<Update>,
    _reader: AbortOnDropHandle<()>,
}

impl Feed {
    /// Returns once the stream is connected, since it does not replay what came before.
    pub async fn open(service: Rc<Service>, thread: ThreadId) -> Self {
        let (sender, updates) = mpsc::unbounded_channel();
        let (connected, has_connected) = oneshot::channel::<()>();
        let reader = AbortOnDropHandle::new(spawn_local(async move {
            let (mut follower, mut connected) = (Follower::new(thread), Some(connected));
            let kinds = [&UPDATE_EVENTS[..], &END_EVENTS].concat();
            loop {
                let read = service.read_events(&kinds, MAX_FRAME_SIZE, |event| {
                    drop(connected.take());
                    if let Some(update) = event.and_then(|event| follower.read(event)) {
                        let _ = sender.send(update);
                    }
                    !follower.has_ended()
                });
                let _ = read.await;
                if follower.has_ended() {
                    return;
                }
                drop(connected.take());
                sleep(RECONNECT_AFTER).await;
            }
        }));
        let _ = timeout(CONNECT_TIMEOUT, has_connected).await;
        Self { updates, _reader: reader }
    }

    /// Waits for the next update. There is none once the thread has stopped.
    pub async fn next(&mut self) -> Option<Update> {
        self.updates.recv().await
    }
}
