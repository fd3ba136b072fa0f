//! One client: reads its lines, and writes one reply to each, in order.

use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::rc::Rc;
use std::time::Duration;

use futures_util::stream::Peekable;
use futures_util::{FutureExt, StreamExt};
use interprocess::local_socket::tokio::Stream;
use thatch_core::agent::caller::Caller;
use thatch_core::base::id::ClientId;
use thatch_core::event::WakeUp;
use thatch_core::protocol::reply::{Reach, Reply};
use thatch_core::protocol::request::{Call, ExitReason, Request};
use thatch_core::protocol::{MAX_REQUEST, unknown_field};
use thatch_core::registry::Registry;
use thatch_core::{Code, Error, Result};
use tokio::io::AsyncWriteExt;
use tokio::time::{Instant, timeout_at};
use tokio_util::codec::{FramedRead, LinesCodec, LinesCodecError};

use super::dispatch::{Dispatch, Response};
use super::status;
use crate::hub::{Awaited, Hub};
use crate::opencode::Feed;
use crate::route;
use crate::system::panics::contain;

/// How often a client that has closed its sending half is checked for. Nothing announces its end.
const HALF_CLOSED_CHECK: Duration = Duration::from_secs(1);
/// How long a run's report waits for the last updates, which come by another stream.
const LAST_UPDATES: Duration = Duration::from_secs(1);

/// Why a connection ends.
enum End {
    ClientLeft,
    BrokerExits(ExitReason),
}

struct Connection<'a> {
    hub: &'a Rc<Hub>,
    client: ClientId,
    stream: &'a Stream,
    lines: Peekable<FramedRead<&'a Stream, LinesCodec>>,
    /// False once the client's greeting shows that it wants another broker.
    is_served: bool,
    /// True once it shows that the client is this very build, and so sends no unknown field.
    is_same_build: bool,
    /// The error for a client beyond the limit of connections, which may only greet, ask for the
    /// status and stop the broker.
    over_limit: Option<Error>,
    /// The updates of the thread that the client follows.
    feed: Option<Box<Feed>>,
}

/// Answers a client's requests, until it leaves or the broker exits.
pub async fn serve(hub: Rc<Hub>, stream: Stream, max_clients: u64) {
    let client = hub.step(Registry::connect);
    let over_limit = (hub.read(Registry::clients) as u64 > max_clients).then(|| {
        Error::new(Code::Limit, format!("the broker is at its limit of {max_clients} connections"))
            .hint("end some waiters; one thatch watch wait can take many ids")
    });
    let lines = FramedRead::new(&stream, LinesCodec::new_with_max_length(MAX_REQUEST)).peekable();
    let mut connection = Connection {
        hub: &hub,
        client,
        stream: &stream,
        lines,
        is_served: true,
        is_same_build: false,
        over_limit,
        feed: None,
    };
    let end = loop {
        if let Err(end) = connection.answer_next().await {
            break end;
        }
    };
    match end {
        End::ClientLeft => hub.disconnect(client),
        End::BrokerExits(reason) => {
            // After any other reason the client comes back for its run.
            if reason == ExitReason::Stop {
                hub.disconnect(client);
            }
            let _ = connection.send(&Reply::Bye { reason }).await;
        }
    }
}

impl Connection<'_> {
    async fn answer_next(&mut self) -> Result<(), End> {
        let line = tokio::select! {
            biased;
            reason = self.hub.exit_reason() => return Err(End::BrokerExits(reason)),
            line = self.lines.next() => line.ok_or(End::ClientLeft)?,
        };
        if line.as_ref().is_ok_and(|line| line.trim().is_empty()) {
            return Ok(());
        }
        let reply = match parse(line, self.is_same_build) {
            // Boxed, so that a thousand waiters do not each hold room for the largest request.
            Ok(call) => Box::pin(self.answer(call)).await?,
            Err(error) => Err(error),
        };
        self.send(&reply.unwrap_or_else(Reply::Error)).await
    }

    async fn answer(&mut self, Call { request, caller }: Call) -> Result<Result<Reply>, End> {
        match &request {
            Request::Hello { protocol, build } => {
                self.is_served = self.hub.hello.build.serves(*protocol, build);
                self.is_same_build = self.hub.hello.build == *build;
            }
            Request::Shutdown { .. } | Request::Status => {}
            _ if let Some(error) = &self.over_limit => return Ok(Err(error.clone())),
            _ if self.is_served => {}
            _ => return Ok(Err(Error::new(Code::Incompatible, "this broker is too old or new"))),
        }
        let mut caller = caller.unwrap_or_default().with_inheritable_env();
        let promoted =
            self.hub.main_sessions.resolve_caller(&self.hub.fetchers.opencode, &mut caller);
        if let Err(bug) = contain(promoted.map(Ok)).await {
            return Ok(Err(bug));
        }
        let is_told =
            self.hub.read(|registry| registry.should_hear_of_left_behind(&caller, &request));
        self.hub.step(|registry| registry.begin_request(self.client, &caller, &request));

        let left = if is_told { status::left_behind(self.hub, &caller).await } else { Vec::new() };
        if !left.is_empty() {
            self.send(&Reply::LeftBehind(left)).await?;
        }

        if request.asks_reach()
            && let Some(reach) = self.reach(&caller).await
        {
            self.send(&Reply::Reach(reach)).await?;
        }

        let must_finish = request.must_finish();
        let response =
            contain(Dispatch { hub: self.hub, client: self.client, caller }.respond(request));
        let response =
            if must_finish { response.await } else { self.unless_ended(response).await? };
        match response {
            Ok(Response::Now(reply)) => Ok(Ok(reply)),
            Ok(Response::Following(reply, feed)) => {
                self.feed = Some(Box::new(feed));
                Ok(Ok(reply))
            }
            Ok(Response::Later(awaited, _task)) => {
                Ok(self.await_answer(awaited).await?.map(Reply::WakeUp))
            }
            Err(error) => Ok(Err(error)),
        }
    }

    /// Says how the caller will be woken. An agent goes to sleep on this, so its host is checked if
    /// it can be.
    async fn reach(&self, caller: &Caller) -> Option<Reach> {
        let (reach, host) = self.hub.step(|registry| registry.reach(caller))?;
        let Some(host) = host else { return Some(reach) };
        let reply = contain(route::check(&self.hub.fetchers.opencode, &host, None)).await;
        Some(reply.map_or_else(Reach::Blocked, |_| reach))
    }

    /// Passes on the progress of a wait and the updates of a followed thread, until the wait ends.
    async fn await_answer(
        &mut self,
        Awaited { mut progress, mut end }: Awaited,
    ) -> Result<Result<WakeUp>, End> {
        let mut feed = self.feed.take();
        let answer = loop {
            let next = async {
                let update = async { feed.as_mut()?.next().await };
                tokio::select! {
                    biased;
                    Some(update) = update => Continue(Reply::Update(update)),
                    end = &mut end => Break(end),
                    Ok(()) = progress.changed() => {
                        Continue(Reply::Progress(progress.borrow_and_update().clone()))
                    }
                }
            };
            match self.unless_ended(next).await? {
                Continue(line) => self.send(&line).await?,
                Break(end) => break end.or(Err(End::ClientLeft))?,
            }
        };
        let mut events = answer.iter().flat_map(|wake_up| &wake_up.events);
        if let Some(feed) = feed.as_mut().filter(|_| events.any(|event| event.ends_watch)) {
            let deadline = Instant::now() + LAST_UPDATES;
            while let Ok(Some(update)) = timeout_at(deadline, feed.next()).await {
                self.send(&Reply::Update(update)).await?;
            }
        }
        self.feed = feed;
        Ok(answer)
    }

    /// Does the work, unless the connection ends first.
    async fn unless_ended<T>(&mut self, work: impl Future<Output = T>) -> Result<T, End> {
        let hub = self.hub;
        tokio::select! {
            biased;
            done = work => Ok(done),
            reason = hub.exit_reason() => Err(End::BrokerExits(reason)),
            () = self.hung_up() => Err(End::ClientLeft),
        }
    }

    /// Waits until the client has gone. `echo REQUEST | socat` closes only its sending half, and
    /// still wants the reply. An empty write tells the two apart.
    async fn hung_up(&mut self) {
        // A line that follows hides the end as well.
        Pin::new(&mut self.lines).peek().await;
        while self.stream.write(&[]).await.is_ok() {
            tokio::time::sleep(HALF_CLOSED_CHECK).await;
        }
    }

    async fn send(&mut self, reply: &Reply) -> Result<(), End> {
        let mut line = serde_json::to_vec(reply).or(Err(End::ClientLeft))?;
        line.push(b'\n');
        self.stream.write_all(&line).await.or(Err(End::ClientLeft))
    }
}

fn parse(line: Result<String, LinesCodecError>, is_same_build: bool) -> Result<Call> {
    let cause = match line {
        Ok(line) => match serde_json::from_str(&line) {
            Ok(call) if is_same_build => return Ok(call),
            Ok(call) => return unknown_field::check(&line, &call).map(|()| call),
            Err(cause) => cause.to_string(),
        },
        Err(LinesCodecError::MaxLineLengthExceeded) => {
            format!("it is over {} MiB", MAX_REQUEST >> 20)
        }
        Err(LinesCodecError::Io(cause)) => cause.to_string(),
    };
    Err(Error::new(Code::BadRequest, format!("cannot read the request: {cause}"))
        .hint(r#"send one JSON object per line, such as {"op":"list"}"#))
}
