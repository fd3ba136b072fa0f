//! Creating a watch. Every watch goes through the same three stages, and each needs what the one
//! before returned:
//!
//! 1. `draft` checks the request and returns a [`Draft`]. Nothing is stored yet.
//! 2. `register` stores the draft and returns an [`Unstarted`] watch, which is not fetched yet.
//! 3. `start` begins to poll it, or else `discard` removes it.
//!
//! Most sources are fetched once after the first stage. That is their baseline, which can still
//! refuse the watch. Work that thatch starts is started after the second, so that a crash can never
//! leave it running with no watch.

use std::sync::Arc;

use super::clock::jump;
use super::ending::LAST_FETCH_TIMEOUT;
use super::{FetchTask, Registry, Watch};
use crate::agent::caller::Caller;
use crate::base::digest::Digest;
use crate::base::environment::Environment;
use crate::base::id::{ClientId, FanId, SessionId, WatchId};
use crate::base::process::Process;
use crate::base::settings::Settings;
use crate::base::text::count;
use crate::base::time::{Period, Time};
use crate::protocol::reply::WatchDetail;
use crate::protocol::request::Create;
use crate::report::wake_up::MAX_NOTE_CHARS;
use crate::source::namespace::Origin;
use crate::source::{Reading, Source};
use crate::{Code, Error, Result};

/// Variables that a shell changes by itself, which do not make two environments differ.
const SHELL_BOOKKEEPING: [&str; 3] = ["_", "OLDPWD", "SHLVL"];
const MAX_WHILE_PIDS: usize = 100;

/// What a watch is made from.
pub(crate) struct NewWatch {
    pub source: Source,
    pub note: Option<String>,
    pub ttl: Period,
    /// It gets a session of its own, which ends with its client.
    pub is_private: bool,
    pub poll: Option<Period>,
    /// When it was first created, if an earlier broker held it.
    pub created: Option<Time>,
    pub while_pids: Vec<Process>,
}

/// A watch that has been checked and is not stored yet. Dropping it leaves no trace.
#[derive(Debug)]
pub struct Draft {
    /// What it takes to fetch the baseline.
    pub task: FetchTask,
    /// For a group, the members that are created with it.
    pub members: Vec<Draft>,
    pub(super) watch: Watch,
    /// How many watches its session may have. Delegated work has a limit of its own.
    pub(super) limit: Option<usize>,
    /// A first fetch that fails refuses it. One that an earlier broker held has had its baseline.
    pub(super) needs_baseline: bool,
    drafted: Time,
    clock_mark: Time,
}

/// A watch that is stored, and is not fetched until it is started.
#[derive(Debug)]
#[must_use = "a watch that is neither started nor discarded is never polled"]
pub(crate) struct Unstarted(WatchId);

/// When a watch that is started gets its first fetch.
pub(crate) enum FirstFetch {
    /// The request has made it, with this result.
    Done(Result<Reading>),
    Now,
    AtNextPoll,
}

impl NewWatch {
    /// Describes a watch that is polled at its source's own pace and depends on no process.
    pub fn new(source: Source, note: Option<String>, ttl: Period, is_private: bool) -> Self {
        Self { source, note, ttl, is_private, poll: None, created: None, while_pids: Vec::new() }
    }
}

impl Draft {
    /// Lists the draft itself, and then its members.
    pub fn with_members(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.members)
    }

    /// Records what its addresses and paths mean, so that no later broker takes them for others.
    pub fn set_origin(&mut self, origin: Origin) {
        self.watch.origin = Some(Arc::new(origin));
    }
}

impl Unstarted {
    pub fn id(&self) -> &WatchId {
        &self.0
    }
}

impl Registry {
    /// Checks a `create` request, and drafts its watch.
    pub fn admit(&mut self, caller: Caller, create: Create) -> Result<Draft> {
        let draft = if create.members.is_empty() {
            self.admit_one(caller, create, 0)?
        } else {
            self.admit_with_members(caller, create)?
        };
        if self.duplicate_of(&draft).is_none() {
            self.check_room(&draft.watch.session, draft.limit, draft.with_members().count())?;
        }
        Ok(draft)
    }

    /// Drafts one watch. If it is a group, it is yet to be given `new_members` more.
    pub(super) fn admit_one(
        &mut self,
        mut caller: Caller,
        create: Create,
        new_members: usize,
    ) -> Result<Draft> {
        let Create { source, checkpoint, note, ttl, poll, private, created, while_pids, .. } =
            create;
        let mut source = match checkpoint {
            Some(checkpoint) => checkpoint.restore()?,
            None => Source::from(source),
        };
        let settings = Settings::read(&caller.env)?;
        source.prepare(&caller, &settings)?;
        if source.needs().uses_environment() && !source.needs().runs_program() {
            caller.resolve_certificates()?;
        }
        if let Some(group) = source.as_group_mut() {
            self.check_members(&caller.session, group, new_members)?;
        }
        if poll == Some(Period::ZERO) {
            return Err(Error::new(Code::Usage, "the poll interval must be more than zero"));
        }
        if while_pids.len() > MAX_WHILE_PIDS {
            let message = format!("a watch can depend on {MAX_WHILE_PIDS} processes at most");
            return Err(Error::new(Code::Limit, message));
        }
        let default_ttl = if source.expires_by_default() {
            settings.ttl.unwrap_or(source.default_ttl())
        } else {
            Period::MAX
        };
        let new = NewWatch {
            ttl: ttl.unwrap_or(default_ttl),
            source,
            note: checked_note(note)?,
            is_private: private,
            poll: poll.or(settings.poll),
            created,
            while_pids,
        };
        Ok(self.draft(caller, &settings, new))
    }

    /// Gives a fresh deadline and any new note to the watch that the draft repeats, if there is
    /// one, and returns it. An agent forgets what it has asked for, and asks again.
    pub fn renew(&mut self, draft: &Draft) -> Result<Option<WatchDetail>> {
        let Some(earlier) = self.duplicate_of(draft).cloned() else { return Ok(None) };
        let (id, watch) = (earlier.id.clone(), &draft.watch);
        let (deadline, ttl, origin) = (watch.deadline, watch.ttl, watch.origin.clone());
        let note = watch.note.clone().or(earlier.note.clone());
        for (member, Draft { watch: new, .. }) in
            earlier.source.own_members().iter().zip(&draft.members)
        {
            if let Some(member) = self.store.live_watch(member).cloned() {
                self.store.put_watch(Watch { deadline: new.deadline, ttl: new.ttl, ..member });
            }
        }
        self.store.put_watch(Watch { deadline, ttl, origin, note, ..earlier });
        self.detail(&id).map(Some)
    }

    /// Registers and starts a watch whose baseline has been fetched, unless that refuses it.
    pub fn create(
        &mut self,
        client: ClientId,
        mut draft: Draft,
        baseline: Result<Reading>,
    ) -> Result<WatchDetail> {
        if let Some(digest) = baseline.as_ref().ok().and_then(|it| self.reworded(&draft.watch, it))
        {
            draft.watch.request_digest = Some(digest);
        }
        // The same request may have been carried out while the baseline ran.
        if let Some(renewed) = self.renew(&draft)? {
            return Ok(renewed);
        }
        let Draft { watch, needs_baseline, drafted, clock_mark, .. } = &mut draft;
        // The timeout of an `until` moves with a clock that jumped during the baseline.
        if !watch.session.is_journalled() {
            for time in [&mut watch.created, &mut watch.deadline, drafted] {
                *time = jump(*clock_mark, self.clock_mark)(*time);
            }
        }
        match &baseline {
            Ok(reading) => watch.source.check_baseline(reading, watch.session.is_private())?,
            Err(error) if *needs_baseline => return Err(error.clone()),
            Err(_) => {}
        }
        let deadline = watch.deadline;
        let unstarted = self.register(client, draft)?;
        let id = unstarted.id().clone();
        self.start(unstarted, FirstFetch::Done(baseline));
        if deadline <= self.now {
            self.begin_last_fetch(&id, deadline + LAST_FETCH_TIMEOUT);
        }
        self.detail(&id)
    }

    /// Registers a watch whose work the client is about to start. The watch is started by
    /// [`Self::work_started`], or when the client leaves.
    pub fn register_work(&mut self, client: ClientId, draft: Draft) -> Result<WatchDetail> {
        let unstarted = self.register(client, draft)?;
        let id = unstarted.id().clone();
        self.starting.insert(id.clone(), (client, unstarted));
        self.detail(&id)
    }

    /// Takes the first fetch of work that was to be started. Work that did not start leaves no watch.
    pub fn work_started(&mut self, id: &WatchId, first: Result<Reading>) -> Result<WatchDetail> {
        // An earlier broker may have registered it, and then this one is polling it already.
        if let Some((_, unstarted)) = self.starting.remove(id) {
            self.start(unstarted, FirstFetch::Done(first));
        }
        self.detail(id)
    }

    /// Starts the watches of a client that has left. It may or may not have started their work, so a
    /// fetch has to tell.
    pub(super) fn start_watches_left_by(&mut self, client: ClientId) {
        let left: Vec<_> =
            self.starting.extract_if(.., |_, (starter, _)| *starter == client).collect();
        for (_, (_, unstarted)) in left {
            self.start(unstarted, FirstFetch::Now);
        }
    }

    /// Makes a watch with a new id.
    pub(crate) fn draft(&mut self, caller: Caller, settings: &Settings, new: NewWatch) -> Draft {
        let NewWatch { mut source, note, ttl, is_private, poll, created, while_pids } = new;
        let Caller { session, dir, mut env, .. } = caller;
        let (id, is_work) = (self.new_watch_id(), source.as_work().is_some());
        let session = if is_private { SessionId::private(&id, is_work) } else { session };
        if session.is_journalled() {
            env.login = source.take_login().map(Box::new);
        }
        // The same job again is a new run, since what it works on may have changed.
        let may_be_repeat = session.is_agent() && !is_work;
        let request_digest = may_be_repeat.then(|| Digest::of(&(&source, poll, &while_pids)));
        let is_limited = source.as_delegated().is_none() && !session.is_private();
        let limit = is_limited.then(|| settings.max_watches(&session));
        let created = created.map_or(self.now, |created| created.min(self.now));
        let watch = Watch {
            id,
            session,
            source,
            note,
            dir,
            created,
            deadline: created + ttl,
            ttl,
            poll,
            while_pids,
            request_digest,
            environment: None,
            secrets: Default::default(),
            is_dormant: false,
            origin: None,
            end: None,
        };
        let time_limit = Some(watch.deadline.since(self.now) + LAST_FETCH_TIMEOUT);
        let task = FetchTask { time_limit, ..watch.task(Arc::new(env)) };
        let (drafted, clock_mark, needs_baseline) =
            (self.now, self.clock_mark, created == self.now);
        Draft { task, members: Vec::new(), watch, limit, needs_baseline, drafted, clock_mark }
    }

    /// Stores the watch, if its session still has room for it.
    pub(crate) fn register(&mut self, client: ClientId, draft: Draft) -> Result<Unstarted> {
        let Draft { watch, task, limit, drafted, .. } = draft;
        self.check_room(&watch.session, limit, 1)?;
        if watch.session.is_private() {
            self.owners.insert(watch.session.clone(), client);
        }
        self.put_active(watch, task.env).suspend(drafted);
        Ok(Unstarted(task.watch))
    }

    /// Begins to poll the watch.
    pub(crate) fn start(&mut self, Unstarted(id): Unstarted, first: FirstFetch) {
        match first {
            FirstFetch::Done(reading) => self.fetched(&id, reading),
            FirstFetch::Now => self.resume_polling(&id),
            FirstFetch::AtNextPoll => self.end_fetch(&id),
        }
    }

    /// Removes a watch whose work never began.
    pub(crate) fn discard(&mut self, Unstarted(id): Unstarted) {
        self.remove_watch(&id);
    }

    /// Returns a number for a fan-out that was never used before, and is above `taken`.
    pub(crate) fn next_fan(&mut self, taken: FanId) -> FanId {
        self.store.next_fan(taken)
    }

    fn new_watch_id(&mut self) -> WatchId {
        loop {
            let id = WatchId::random(&mut self.random);
            if self.store.watch(&id).is_none() {
                return id;
            }
        }
    }

    /// Finds an active watch that was asked for in the same words, but for its note. Its environment
    /// must be the same too, since the same words can mean another condition in another.
    fn duplicate_of(&self, draft: &Draft) -> Option<&Watch> {
        let digest = draft.watch.request_digest.as_ref()?;
        let relevant = |env: &Environment| env.without(|name| SHELL_BOOKKEEPING.contains(&name));
        let is_same = |(id, Draft { task, .. }): (&WatchId, &Draft)| {
            self.pollers.get(id).is_some_and(|poller| {
                !task.source.needs().uses_environment()
                    || relevant(&poller.env) == relevant(&task.env)
            })
        };
        self.live_watches(&draft.watch.session).find(|other| {
            let own_members = other.source.own_members().iter().zip(&draft.members);
            let mut live = own_members.filter(|(id, _)| self.store.live_watch(id).is_some());
            other.request_digest.as_ref() == Some(digest)
                && is_same((&other.id, draft))
                && live.all(is_same)
        })
    }

    /// Returns the request digest of a watch that `watch` repeats, where only its baseline shows that.
    fn reworded(&self, watch: &Watch, baseline: &Reading) -> Option<Digest> {
        let is_same = |other: &&Watch| {
            watch.request_digest.is_some()
                && (other.poll, &other.while_pids) == (watch.poll, &watch.while_pids)
                && other.source.is_repeated_by(&watch.source, baseline)
        };
        self.live_watches(&watch.session).filter(is_same).find_map(|it| it.request_digest.clone())
    }

    /// Fails unless the session has room for so many more watches.
    fn check_room(&self, session: &SessionId, limit: Option<usize>, more: usize) -> Result<()> {
        let Some(limit) = limit else { return Ok(()) };
        let index = self.store.session_index(session);
        if index.live.len() - index.live.intersection(&index.delegated).count() + more <= limit {
            return Ok(());
        }
        let how = if more == 1 { "is at" } else { "would go over" };
        let message = format!("session {session} {how} its limit of {}", count(limit, "watch"));
        Err(Error::new(Code::Limit, message).hint(format!(
            "cancel one ({} shows them), or raise THATCH_WATCH_MAX_PER_SESSION",
            session.command("watch list")
        )))
    }
}

/// Trims a note. A blank one is none, and one that a wake-up would cut is refused.
pub(crate) fn checked_note(note: Option<String>) -> Result<Option<String>> {
    match note.as_deref().map(str::trim) {
        None | Some("") => Ok(None),
        Some(note) if note.chars().count() <= MAX_NOTE_CHARS => Ok(Some(note.to_owned())),
        Some(_) => {
            Err(Error::new(Code::Usage, format!("the note is over {MAX_NOTE_CHARS} characters")))
        }
    }
}
