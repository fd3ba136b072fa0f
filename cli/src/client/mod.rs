//! Asking the broker, which is started when needed and again when lost.

mod create;
pub mod job;
pub mod launcher;
pub mod link;

use std::time::{Duration, Instant};

use thatch_broker::Home;
use thatch_core::agent::caller::Caller;
use thatch_core::base::time::Period;
use thatch_core::event::WakeUp;
use thatch_core::protocol::reply::{Reach, Reply};
use thatch_core::protocol::request::{Leaving, Request};
use thatch_core::{Code, Error, Result};

pub use self::create::Created;
use self::launcher::Launcher;
use self::link::{Line, Link};
use crate::ui::Ui;

const IDLE_EXIT: Period = Period::minutes(10);
/// Past a timeout, the broker has this long for its last look before the client gives up on it.
const TIMEOUT_SLACK: Duration = Duration::from_secs(10);
/// So many brokers in a row, each dead within a second, mean that this request kills them.
const MOST_QUICK_LOSSES: u32 = 30;

/// Unwraps the reply that a request must have.
macro_rules! reply {
    ($reply:expr, $variant:path) => {
        match $reply {
            $variant(inner) => Ok(inner),
            _ => Err($crate::client::unexpected_reply()),
        }
    };
}
pub(crate) use reply;

pub fn unexpected_reply() -> Error {
    Error::new(Code::Incompatible, "the broker answered another question")
}

pub struct Client<'a> {
    pub ui: &'a Ui,
    pub caller: Caller,
    pub shows_progress: bool,
    /// How the session will be woken, once a request has left it a watch.
    pub reach: Option<Reach>,
    launcher: Launcher<'a>,
    link: Option<(Link, Instant)>,
    quick_losses: u32,
    timeout: Option<(Period, Instant)>,
}

impl<'a> Client<'a> {
    pub fn new(ui: &'a Ui, caller: Caller) -> Result<Self> {
        let launcher = Launcher::new(ui)?;
        Ok(Self {
            ui,
            caller,
            shows_progress: false,
            reach: None,
            launcher,
            link: None,
            quick_losses: 0,
            timeout: None,
        })
    }

    pub fn home(&self) -> &Home {
        &self.launcher.home
    }

    /// Bounds everything that follows, across reconnections.
    pub fn set_timeout(&mut self, timeout: Option<Period>) {
        self.timeout = timeout.map(|timeout| (timeout, Instant::now()));
    }

    /// An error from the broker is an `Err`.
    pub fn call(&mut self, request: &Request) -> Result<Reply> {
        loop {
            if let Some(reply) = self.try_call(request)? {
                return Ok(reply);
            }
        }
    }

    /// Blocks until a wake-up. `request` is given the time that is left, and is sent again to
    /// each new broker.
    pub fn wait(&mut self, request: impl Fn(Option<Period>) -> Request) -> Result<WakeUp> {
        loop {
            let left = self.time_left(Duration::ZERO).map(Period::from);
            if let Some(reply) = self.try_call(&request(left))? {
                return reply!(reply, Reply::WakeUp);
            }
        }
    }

    /// Call once the wake-up is printed. Until then, the broker keeps it.
    pub fn acknowledge(&mut self, wake_up: &WakeUp) {
        if !self.ui.reader_left()
            && let Err(error) = self.call(&Request::acknowledging(wake_up))
        {
            // The outcome is known and shown, so it is still the exit code.
            self.ui.warn(format!("this wake-up may be offered again: {error}"));
        }
    }

    /// None if the broker was lost and the request can be sent again.
    pub fn try_call(&mut self, request: &Request) -> Result<Option<Reply>> {
        let reduced = self.caller.reduced_for(request);
        let line = Line::of(reduced.as_ref().or(Some(&self.caller)), request)?;
        let (mut link, connected) = match self.link.take() {
            Some((mut link, connected)) => link.send(&line).map(|()| (link, connected))?,
            None => (self.launcher.connect(Some(IDLE_EXIT), &line)?.0, Instant::now()),
        };
        let reply = loop {
            // A socket takes no timeout of zero.
            let patience =
                self.time_left(TIMEOUT_SLACK).map(|left| left.max(Duration::from_millis(1)));
            match link.receive(patience).map_err(|error| self.name_timeout(error))? {
                Some(Reply::Progress(progress)) if self.shows_progress => {
                    self.ui.progress(&progress)
                }
                Some(Reply::Progress(_)) => {}
                Some(Reply::Reach(reach)) => self.reach = Some(reach),
                Some(Reply::Bye { reason: Leaving::Stop }) => {
                    let hint = match self.caller.session.is_private() {
                        true => "what this command began has ended with it; run it again",
                        false => "run the command again; watches and runs are kept",
                    };
                    return Err(
                        Error::new(Code::BrokerStopped, "the broker was stopped").hint(hint)
                    );
                }
                // It said goodbye in place of an answer, so it did nothing.
                Some(Reply::Bye { .. }) => return self.lost(connected),
                Some(reply) => break reply,
                None if request.is_repeatable() => return self.lost(connected),
                None => {
                    return Err(Error::new(
                        Code::BrokerUnavailable,
                        "the broker died before it answered",
                    )
                    .hint("thatch watch list --all shows whether the request was carried out"));
                }
            }
        };
        self.link = Some((link, connected));
        match reply {
            Reply::Error(error) => Err(self.name_timeout(error)),
            reply => Ok(Some(reply)),
        }
    }

    fn lost(&mut self, connected: Instant) -> Result<Option<Reply>> {
        let was_quick = connected.elapsed() < Duration::from_secs(1);
        self.quick_losses = if was_quick { self.quick_losses + 1 } else { 0 };
        if self.quick_losses > MOST_QUICK_LOSSES {
            return Err(Error::new(Code::BrokerUnavailable, "the broker keeps dying")
                .hint("thatch broker logs may say why"));
        }
        Ok(None)
    }

    fn time_left(&self, slack: Duration) -> Option<Duration> {
        let (timeout, since) = self.timeout?;
        Some((Duration::from(timeout) + slack).saturating_sub(since.elapsed()))
    }

    fn name_timeout(&self, error: Error) -> Error {
        match self.timeout {
            Some((timeout, _)) if error.code == Code::Timeout => {
                Error::new(Code::Timeout, format!("timed out after {timeout}"))
            }
            _ => error,
        }
    }
}

/// For a wait whose timeout leaves its watch running.
pub fn watch_is_kept(error: Error) -> Error {
    if error.code == Code::Timeout {
        error.hint("the watch goes on; wait for it again")
    } else {
        error
    }
}
