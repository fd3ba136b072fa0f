//! Creating a watch: admit it, let the broker take a baseline, then register or refuse it.

use std::sync::Arc;

use super::clock::jump;
use super::polling::LAST_LOOK;
use super::{FetchTask, Registry, Watch};
use crate::agent::caller::Caller;
use crate::base::digest::Digest;
use crate::base::environment::Environment;
use crate::base::id::{ClientId, SessionId, WatchId};
use crate::base::settings::Settings;
use crate::base::text::count;
use crate::base::time::{Period, Time};
use crate::protocol::reply::WatchDetail;
use crate::protocol::request::Create;
use crate::report::wake_up::LONGEST_NOTE;
use crate::source::namespace::Origin;
use crate::source::{Reading, Source};
use crate::{Code, Error, Result};

const SHELL_BOOKKEEPING: [&str; 3] = ["_", "OLDPWD", "SHLVL"];
const MOST_WHILE_PIDS: usize = 100;

/// A watch that lacks only its baseline. Dropping it leaves no trace.
#[derive(Debug)]
pub struct Draft {
    pub task: FetchTask,
    pub(super) watch: Watch,
    pub(super) limit: usize,
    admitted: Time,
    clock_mark: Time,
}

impl Draft {
    /// Records what its addresses and paths mean, so that no later broker takes them for others.
    pub fn set_origin(&mut self, origin: Origin) {
        self.watch.origin = Some(Arc::new(origin));
    }
}

impl Registry {
    pub fn admit(&mut self, mut caller: Caller, create: Create) -> Result<Draft> {
        let Create { mut source, note, ttl, poll, private, created, while_pids, .. } = create;
        let settings = Settings::read(&caller.env)?;
        source.prepare(&caller, &settings)?;
        if poll == Some(Period::ZERO) {
            return Err(Error::new(Code::Usage, "the poll interval must be more than zero"));
        }
        if while_pids.len() > MOST_WHILE_PIDS {
            let message = format!("a watch can depend on {MOST_WHILE_PIDS} processes at most");
            return Err(Error::new(Code::Limit, message));
        }
        let ttl = ttl.unwrap_or(settings.ttl);
        let mut watch = self.new_watch(&caller.session, private, source, checked_note(note)?, ttl);
        watch.poll = poll.or(settings.poll);
        watch.created = created.map_or(self.now, |created| created.min(self.now));
        watch.deadline = watch.created + ttl;
        watch.while_pids = while_pids;
        if watch.session.is_journalled() {
            caller.env.login = watch.source.take_login();
        }
        let order = (&watch.source, &watch.note, watch.poll, &watch.while_pids);
        // The same job again is a new run, since what it works on may have changed.
        let may_be_repeat = watch.session.is_agent() && !watch.source.owns_work();
        watch.order = may_be_repeat.then(|| Digest::of(&order));
        let limit = settings.max_watches(&watch.session);
        if self.twin_of(&watch, &caller.env).is_none() {
            self.check_room(&watch.session, limit)?;
        }
        let time_limit = Some(watch.deadline.since(self.now) + LAST_LOOK);
        let task = FetchTask { time_limit, ..watch.task(Arc::new(caller.env)) };
        Ok(Draft { task, watch, limit, admitted: self.now, clock_mark: self.clock_mark })
    }

    /// An agent forgets what it has asked for. If it asks again, it gets the same watch with a
    /// fresh deadline. Can be undone.
    pub fn renew(&mut self, Draft { watch, task, .. }: &Draft) -> Result<Option<WatchDetail>> {
        let Some(twin) = self.twin_of(watch, &task.env).cloned() else { return Ok(None) };
        let id = twin.id.clone();
        let (deadline, ttl, origin) = (watch.deadline, watch.ttl, watch.origin.clone());
        self.store.put_watch(Watch { deadline, ttl, origin, ..twin });
        self.detail(&id).map(Some)
    }

    /// Can be undone.
    pub fn create(
        &mut self,
        client: ClientId,
        draft: Draft,
        baseline: Result<Reading>,
    ) -> Result<WatchDetail> {
        if let Some(renewed) = self.renew(&draft)? {
            return Ok(renewed);
        }
        let Draft { mut watch, task, limit, mut admitted, clock_mark } = draft;
        // The timeout of an `until` moves with a clock that jumped during the baseline.
        if !watch.session.is_journalled() {
            [watch.created, watch.deadline, admitted] =
                [watch.created, watch.deadline, admitted].map(jump(clock_mark, self.clock_mark));
        }
        // A watch that an earlier broker held has had its baseline, so this is one more look.
        let is_new = watch.created == admitted;
        match &baseline {
            Ok(reading) => watch.source.check_baseline(reading, watch.session.is_private())?,
            Err(error) if is_new => return Err(error.clone()),
            Err(_) => {}
        }
        // Others may have been created while the baseline ran.
        self.check_room(&watch.session, limit)?;
        let (id, deadline) = (watch.id.clone(), watch.deadline);
        self.register(client, watch, task.env, admitted);
        self.fetched(&id, baseline);
        if deadline <= self.now {
            self.take_last_look(&id, deadline + LAST_LOOK);
        }
        self.detail(&id)
    }

    pub(super) fn new_watch(
        &mut self,
        session: &SessionId,
        private: bool,
        source: Source,
        note: Option<String>,
        ttl: Period,
    ) -> Watch {
        let id = loop {
            let id = WatchId::random(&mut self.random);
            if self.store.watch(&id).is_none() {
                break id;
            }
        };
        let session =
            if private { SessionId::private(&id, source.owns_work()) } else { session.clone() };
        let (created, deadline) = (self.now, self.now + ttl);
        Watch {
            id,
            session,
            source,
            note,
            created,
            deadline,
            ttl,
            poll: None,
            while_pids: Vec::new(),
            order: None,
            environment: None,
            secrets: Default::default(),
            is_dormant: false,
            origin: None,
            end: None,
        }
    }

    /// The same words can mean another condition in another environment.
    fn twin_of(&self, watch: &Watch, env: &Environment) -> Option<&Watch> {
        let order = watch.order.as_ref()?;
        let meant = |env: &Environment| env.without(|name| SHELL_BOOKKEEPING.contains(&name));
        let is_same = |other| !watch.source.uses_environment() || meant(other) == meant(env);
        let is_twin = |twin: &&Watch| {
            twin.order.as_ref() == Some(order)
                && self.pollers.get(&twin.id).is_some_and(|poller| is_same(&poller.env))
        };
        let live = self.store.session_index(&watch.session).live.iter();
        live.filter_map(|id| self.store.watch(id)).find(is_twin)
    }

    pub(super) fn check_room(&self, session: &SessionId, limit: usize) -> Result<()> {
        let session_index = self.store.session_index(session);
        let watches =
            session_index.live.len() - session_index.live.intersection(&session_index.runs).count();
        if watches < limit {
            return Ok(());
        }
        let message = format!("session {session} is at its limit of {}", count(limit, "watch"));
        Err(Error::new(Code::Limit, message).hint(format!(
            "cancel one ({} shows them), or raise THATCH_WATCH_MAX_PER_SESSION",
            session.command("watch list")
        )))
    }
}

/// A blank note is none, and one that would be cut is refused.
pub(super) fn checked_note(note: Option<String>) -> Result<Option<String>> {
    match note.as_deref().map(str::trim) {
        None | Some("") => Ok(None),
        Some(note) if note.chars().count() <= LONGEST_NOTE => Ok(Some(note.to_owned())),
        Some(_) => {
            Err(Error::new(Code::Usage, format!("the note is over {LONGEST_NOTE} characters")))
        }
    }
}
