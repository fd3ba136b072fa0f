//! Sending requests to the broker. The client starts a broker when there is none, and if it loses
//! one, sends the request again where that is safe.

pub mod connection;
mod create;
pub mod job;
pub mod launcher;
mod sandbox;

use std::time::{Duration, Instant};

use thatch_broker::{Home, now};
use thatch_core::agent::caller::Caller;
use thatch_core::base::id::ThreadId;
use thatch_core::base::time::Period;
use thatch_core::event::WakeUp;
use thatch_core::protocol::reply::{Reach, Reply};
use thatch_core::protocol::request::{ExitReason, Request};
use thatch_core::report::status::left_behind;
use thatch_core::{Code, Error, Result};

use self::connection::{Connection, RequestLine};
pub use self::create::Created;
use self::launcher::Launcher;
use crate::ui::Ui;

/// How long a broker that a command started may be idle before it exits.
const IDLE_EXIT: Period = Period::minutes(10);
/// How long past a timeout the broker has for its last fetch, before the client gives up on it.
const TIMEOUT_SLACK: Duration = Duration::from_secs(10);
/// If more brokers than this in a row are each lost within a second, the request is taken to kill
/// them.
const MAX_QUICK_LOSSES: u32 = 30;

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

/// Returns the error for a reply of the wrong kind.
pub fn unexpected_reply() -> Error {
    Error::new(Code::Incompatible, "the broker answered another question")
}

/// A command's means of asking the broker. It connects at the first request.
pub struct Client<'a> {
    pub ui: &'a Ui,
    pub caller: Caller,
    /// Whether the broker's reports of progress are shown, or dropped.
    pub shows_progress: bool,
    /// The thread whose updates are shown during a wait.
    pub follows: Option<ThreadId>,
    /// How the session will be woken, once a request has left it a watch.
    pub reach: Option<Reach>,
    /// The notice of what closed conversations have left behind, once it has been shown.
    pub left_behind: Option<String>,
    launcher: Launcher<'a>,
    /// The open connection, and when it was made.
    connection: Option<(Connection, Instant)>,
    quick_losses: u32,
    /// The timeout, and when it began.
    timeout: Option<(Period, Instant)>,
}

impl<'a> Client<'a> {
    pub fn new(ui: &'a Ui, caller: Caller) -> Result<Self> {
        let launcher = Launcher::new(ui)?;
        Ok(Self {
            ui,
            caller,
            shows_progress: false,
            follows: None,
            reach: None,
            left_behind: None,
            launcher,
            connection: None,
            quick_losses: 0,
            timeout: None,
        })
    }

    pub fn home(&self) -> &Home {
        &self.launcher.home
    }

    /// Starts one timeout for all the requests that follow, across reconnections.
    pub fn set_timeout(&mut self, timeout: Option<Period>) {
        self.timeout = timeout.map(|timeout| (timeout, Instant::now()));
    }

    /// Returns when the timeout passes, if there is one.
    pub fn deadline(&self) -> Option<Instant> {
        self.timeout.and_then(|(timeout, since)| since.checked_add(timeout.into()))
    }

    pub fn is_out_of_time(&self) -> bool {
        self.time_left(Duration::ZERO) == Some(Duration::ZERO)
    }

    /// Sends a request and returns its reply, reconnecting as often as need be. An error from the
    /// broker is an `Err`.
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
            if let Some(thread) = self.follows.clone() {
                // The new broker follows nothing yet. If it cannot, the wait still has to go on.
                let _ = self.call(&Request::OcFollow { thread });
            }
        }
    }

    /// Tells the broker that a wake-up was printed, unless nobody read it. Until then, the broker
    /// keeps it.
    pub fn acknowledge(&mut self, wake_up: &WakeUp) {
        if !self.ui.is_stdout_closed()
            && let Err(error) = self.call(&Request::acknowledging(wake_up))
        {
            // The outcome is known and shown, so it is still the exit code.
            self.ui.warn(format!("this wake-up may be offered again: {error}"));
        }
    }

    /// Sends a request once. Returns `None` if the broker was lost and the request can be sent
    /// again.
    pub fn try_call(&mut self, request: &Request) -> Result<Option<Reply>> {
        self.caller.check_allowed(request)?;
        let reduced = self.caller.reduced_for(request);
        let line = RequestLine::of(reduced.as_ref().or(Some(&self.caller)), request)?;
        let (mut connection, connected) = match self.connection.take() {
            Some((mut connection, connected)) => {
                connection.send(&line)?;
                (connection, connected)
            }
            None => (self.launcher.connect(Some(IDLE_EXIT), &line)?.0, Instant::now()),
        };
        let reply = loop {
            // A socket takes no timeout of zero.
            let timeout =
                self.time_left(TIMEOUT_SLACK).map(|left| left.max(Duration::from_millis(1)));
            match connection.receive(timeout).map_err(|error| self.describe_timeout(error))? {
                Some(Reply::Progress(progress)) if self.shows_progress => {
                    self.ui.progress(progress)
                }
                Some(Reply::Progress(_)) => {}
                Some(Reply::Update(update)) => self.ui.update(&update),
                Some(Reply::Reach(reach)) => self.reach = Some(reach),
                Some(Reply::LeftBehind(sessions)) => {
                    self.ui.warn(self.left_behind.insert(left_behind(&sessions, now())));
                }
                Some(Reply::Bye { reason: ExitReason::Stop }) => {
                    let hint = if self.caller.session.is_private() {
                        "what this command began has ended with it; run it again"
                    } else {
                        "run the command again; watches and runs are kept"
                    };
                    return Err(
                        Error::new(Code::BrokerStopped, "the broker was stopped").hint(hint)
                    );
                }
                // The broker sent `Bye` in place of an answer, so it did not carry out the request.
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
        self.connection = Some((connection, connected));
        match reply {
            Reply::Error(error) => Err(self.describe_timeout(error)),
            reply => Ok(Some(reply)),
        }
    }

    /// Counts a lost broker, and fails if too many were lost in quick succession.
    fn lost(&mut self, connected: Instant) -> Result<Option<Reply>> {
        let was_quick = connected.elapsed() < Duration::from_secs(1);
        self.quick_losses = if was_quick { self.quick_losses + 1 } else { 0 };
        if self.quick_losses > MAX_QUICK_LOSSES {
            return Err(Error::new(Code::BrokerUnavailable, "the broker keeps dying")
                .hint("thatch broker logs may say why"));
        }
        Ok(None)
    }

    fn time_left(&self, slack: Duration) -> Option<Duration> {
        let (timeout, since) = self.timeout?;
        Some((Duration::from(timeout) + slack).saturating_sub(since.elapsed()))
    }

    fn describe_timeout(&self, error: Error) -> Error {
        match self.timeout {
            Some((timeout, _)) if error.code == Code::Timeout => {
                // The broker may have named what is late.
                let rest = error.message.strip_prefix("timed out").unwrap_or_default();
                Error::new(Code::Timeout, format!("timed out after {timeout:#}{rest}"))
            }
            _ => error,
        }
    }
}

/// Adds to a timeout error the hint that the watch goes on.
pub fn hint_watch_is_kept(error: Error) -> Error {
    if error.code == Code::Timeout {
        error.hint("the watch goes on; wait for it again")
    } else {
        error
    }
}
