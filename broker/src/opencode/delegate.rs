//! The `oc` requests, each a short exchange between the registry and the service.

use std::rc::Rc;

use thatch_core::environment::OsText;
use thatch_core::id::{AskId, ThreadId};
use thatch_core::opencode::ask::{self, Answer};
use thatch_core::opencode::locator::Locator;
use thatch_core::opencode::{Thread, brief, model};
use thatch_core::protocol::reply::Delegated;
use thatch_core::protocol::request::Open;
use thatch_core::registry::RunOrder;
use thatch_core::report::quote;
use thatch_core::report::transcript::{Paging, Transcript};
use thatch_core::{Code, Error, Result};

use super::api::{Location, NewThread};
use super::{Fault, Service};
use crate::dispatch::Dispatch;

impl Dispatch<'_> {
    pub async fn open_thread(&self, open: Open) -> Result<Delegated> {
        let title = open.checked_title()?;
        let Open { brief, model, variant, dir, permissions, note, private, .. } = open;
        let order = RunOrder { note, private };
        self.hub.step(|registry| registry.admit_run(&self.caller, &order))?;
        let directory = &self.directory(&dir)?;

        let service = self.service().await?;
        // Connects while the thread is being made.
        let _events = brief.is_some().then(|| service.events());
        let model = match model {
            Some(name) => {
                Some(model::choose(&service.models(directory).await?, &name, variant.as_deref())?)
            }
            None => None,
        };
        let new = NewThread { title, model, permissions, location: Location { directory } };
        let thread = service.create_thread(&new).await?;

        let Some(brief) = brief else {
            return Ok(Delegated { id: thread.id, unread_reports: 0, watch: None });
        };
        self.start_run(&service, &thread, &brief, order).await.map_err(|error| Error {
            message: format!("thread {} was opened, but has no brief: {error}", thread.id),
            ..error
        })
    }

    pub async fn send(&self, thread: &ThreadId, text: &str) -> Result<Delegated> {
        brief::check(text)?;
        let service = self.service().await?;
        let _events = service.events();
        let thread = service.thread(thread).await.map_err(about(thread))?;
        self.start_run(&service, &thread, text, RunOrder::default()).await
    }

    /// So that a wait is about a thread's latest run, also one that this session did not prompt.
    pub async fn follow_unwatched(&self, threads: &[ThreadId]) -> Result<()> {
        let unwatched = self.hub.step(|registry| registry.unwatched(&self.caller.session, threads));
        if unwatched.is_empty() {
            return Ok(());
        }
        let service = self.service().await?;
        let mut found = Vec::new();
        for (id, &collected) in &unwatched {
            match service.thread(id).await {
                // Its last report still stands.
                Err(Fault::ThreadGone) if collected.is_some() => {}
                thread => found.push((thread.map_err(about(id))?, collected)),
            }
        }
        let active = service.active().await?;
        self.hub.transact(|registry| {
            for (thread, collected) in &found {
                let is_active = active.contains(&thread.id);
                if collected.is_none_or(|report| thread.has_run_since(report, is_active)) {
                    registry.follow_run(self.client, &self.caller, thread, is_active)?;
                }
            }
            Ok(())
        })
    }

    pub async fn read(&self, thread: ThreadId, paging: Paging) -> Result<Transcript> {
        let service = self.service().await?;
        let rows = service
            .rows(&thread, |rows| paging.is_filled_by(rows))
            .await
            .map_err(about(&thread))?;
        Ok(Transcript::of(thread, &rows, paging))
    }

    pub async fn reply(&self, thread: &ThreadId, id: &AskId, answer: Answer) -> Result<()> {
        let service = self.service().await?;
        let mut asks = service.own_asks(thread).await.map_err(about(thread))?;
        asks.extend(service.subagent_asks(thread, &service.active().await?).await?);
        service.answer(ask::answerable(&asks, id, &answer)?, &answer).await?;
        self.hub.step(|registry| registry.nudge_thread(thread));
        Ok(())
    }

    async fn start_run(
        &self,
        service: &Service,
        thread: &Thread,
        text: &str,
        order: RunOrder,
    ) -> Result<Delegated> {
        let Self { hub, client, caller } = self;
        let (watch, prompt) =
            hub.transact(|registry| registry.arm_run(*client, caller, thread, order))?;
        tracing::info!(%watch, thread = %thread.id, "run armed");
        match service.prompt(&thread.id, &prompt, text).await {
            Ok(()) => hub.step(|registry| registry.prompt_posted(&watch)),
            Err(Fault::InDoubt(_)) => hub.step(|registry| registry.prompt_in_doubt(&watch)),
            Err(fault) => {
                hub.step(|registry| registry.prompt_refused(&watch));
                Err(about(&thread.id)(fault))
            }
        }
    }

    async fn service(&self) -> Result<Rc<Service>> {
        let env = &self.caller.env;
        let service = self.hub.fetchers.opencode.get(&Locator::of(env)?, env)?;
        service.ensure_running(env).await?;
        Ok(service)
    }

    /// OpenCode would make the thread, and only then refuse its prompt.
    fn directory(&self, dir: &OsText) -> Result<String> {
        let dir = self.caller.resolve(dir)?;
        let unusable = |cause: String| {
            Error::new(
                Code::CannotRun,
                format!("cannot work in {}: {cause}", quote::path(dir.as_path())),
            )
        };
        let real = if Locator::of(&self.caller.env)?.is_local() {
            dir.as_path().join(".").canonicalize().map_err(|cause| unusable(cause.to_string()))?
        } else {
            dir.as_path().to_owned()
        };
        real.into_os_string()
            .into_string()
            .map_err(|_| unusable("its name is not UTF-8".to_owned()))
    }
}

fn about(thread: &ThreadId) -> impl Fn(Fault) -> Error {
    move |fault| match fault {
        Fault::ThreadGone => Error::new(Code::NotFound, format!("OpenCode has no thread {thread}")),
        fault => fault.into(),
    }
}
