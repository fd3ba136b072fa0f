//! Fan-outs: numbering one, and arming its watch before any member is sent its brief.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::json;

use super::Registry;
use super::create::checked_note;
use crate::agent::caller::Caller;
use crate::base::id::{ClientId, FanId, MessageId, ThreadId, WatchId};
use crate::base::settings::Settings;
use crate::opencode::brief;
use crate::opencode::model::Choice;
use crate::opencode::thread::{Location, Mark, Metadata, NewThread, Worktree};
use crate::protocol::oc::{FannedOut, Fanout};
use crate::source::Source;
use crate::source::fan::{Fan, Judge, Member};
use crate::source::run::Run;
use crate::{Code, Error, Result};

/// In characters. The rest would be saved again with every change.
const LONGEST_JUDGED_BRIEF: usize = 100_000;

/// A fan-out whose models and directories are known.
pub struct Lineup {
    pub id: FanId,
    pub directory: String,
    pub members: Vec<(Choice, Option<Worktree>)>,
    pub judge: Option<Choice>,
}

impl Registry {
    /// Refuses early what could not be armed, before anything is made for it.
    pub fn admit_fan(&self, caller: &Caller, fanout: &Fanout) -> Result<()> {
        brief::check(&fanout.brief)?;
        checked_note(fanout.note.clone())?;
        if fanout.models.is_empty() {
            return Err(Error::new(Code::Usage, "a fan-out needs a model"));
        }
        self.check_ceiling(caller, None, fanout.models.len() + usize::from(fanout.judge.is_some()))
    }

    /// One that was never used before, and comes after `taken`. Can be undone.
    pub fn number_fan(&mut self, models: &[Choice], taken: FanId) -> Result<FanId> {
        let mut seen = BTreeSet::new();
        if let Some(twice) = models.iter().find(|model| !seen.insert(model.to_string())) {
            return Err(Error::new(Code::Usage, format!("{twice} is named twice")));
        }
        Ok(self.store.next_fan(taken))
    }

    /// Returns each member's thread and the id of its prompt. The watch is not looked at until
    /// [`Self::fan_posted`]. Can be undone.
    pub fn arm_fan(
        &mut self,
        client: ClientId,
        caller: &Caller,
        fanout: &Fanout,
        lineup: Lineup,
    ) -> Result<(WatchId, Vec<(NewThread, MessageId)>)> {
        self.admit_fan(caller, fanout)?;
        let Lineup { id, directory, members, judge } = lineup;
        let mut seat = |role: &str, model: Choice, worktree: Option<Worktree>| {
            let (thread, prompt) =
                (ThreadId::random(&mut self.random), MessageId::random(&mut self.random));
            let title = format!("{id} · {role}{model}");
            let run =
                Run::new(caller, thread.clone(), title.clone(), Some(prompt.clone()), self.now)?;
            let directory = worktree.as_ref().map_or(&directory, |worktree| &worktree.dir).clone();
            let thread = NewThread {
                id: Some(thread),
                title: Some(title),
                model: Some(model.clone()),
                permissions: fanout.permissions.clone(),
                location: Location { directory },
                metadata: Metadata {
                    thatch: Mark { session: caller.session.clone(), worktree: worktree.clone() },
                },
            };
            Ok((Member { model, worktree, run, report: None }, (thread, prompt)))
        };
        let seated = members.into_iter().map(|(model, worktree)| seat("", model, worktree));
        let (members, orders) = seated.collect::<Result<(Vec<_>, Vec<_>)>>()?;
        let judge = judge.map(|model| seat("judge ", model, None)).transpose()?.map(
            |(member, (thread, _))| {
                // It reads what other models wrote, in the caller's own directory.
                let rules =
                    fanout.permissions.iter().flat_map(|rules| rules.as_array()).flatten().cloned();
                let denials = ["edit", "shell"]
                    .map(|action| json!({"action": action, "resource": "*", "effect": "deny"}));
                let thread =
                    NewThread { permissions: Some(rules.chain(denials).collect()), ..thread };
                let brief =
                    fanout.brief.chars().take(LONGEST_JUDGED_BRIEF).collect::<String>().into();
                Judge { member, thread, brief, is_sent: false }
            },
        );

        let fan =
            Fan { id, title: brief::title(&fanout.brief), members, judge, is_out_of_sight: false };
        let (note, ttl) =
            (checked_note(fanout.note.clone())?, Settings::read(&caller.env)?.run_ttl);
        let watch = self.new_watch(&caller.session, false, Source::Fan(fan.into()), note, ttl);
        let watch_id = watch.id.clone();
        self.register(client, watch, Arc::new(caller.env.clone()), self.now);
        Ok((watch_id, orders))
    }

    /// Takes, for each member, whether it started. If none did, there is no fan-out.
    pub fn fan_posted(&mut self, id: &WatchId, starts: &[Result<()>]) -> Result<FannedOut> {
        if let Some(Err(first)) = starts.first().filter(|_| starts.iter().all(Result::is_err)) {
            self.discard(id);
            return Err(Error { message: format!("no member started: {first}"), ..first.clone() });
        }
        let cancelled = || Error::new(Code::NotFound, "the fan-out was cancelled as it started");
        let mut watch = self.store.live_watch(id).cloned().ok_or_else(cancelled)?;
        let Source::Fan(fan) = &mut watch.source else { return Err(cancelled()) };
        for (member, start) in fan.members.iter_mut().zip(starts) {
            start.as_ref().err().inspect(|error| member.fail(error));
        }
        let receipt = FannedOut {
            id: fan.id,
            members: fan.members.iter().map(Member::view).collect(),
            judge: fan.judge.as_ref().map(|judge| judge.member.model.to_string()),
            changes_left_behind: false,
            deadline: watch.deadline,
        };
        self.store.put_watch(watch);
        self.await_next_look(id);
        Ok(receipt)
    }
}
