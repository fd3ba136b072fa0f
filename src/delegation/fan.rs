//! Starting a fan-out: numbering it, and arming its watch before any member is sent the brief.

use std::collections::BTreeSet;

use super::query::{check_room, fan_of};
use crate::agent::caller::Caller;
use crate::base::id::{ClientId, FanId, MessageId, ThreadId, WatchId};
use crate::base::settings::Settings;
use crate::opencode::model::ModelChoice;
use crate::opencode::thread::{Location, Mark, Metadata, NewThread, Worktree};
use crate::opencode::{brief, permissions};
use crate::protocol::oc::{FannedOut, Fanout};
use crate::registry::{FirstFetch, NewWatch, Registry, Unstarted, checked_note};
use crate::source::Source;
use crate::source::fan::{Fan, Judge, Member};
use crate::source::run::Run;
use crate::{Code, Error, Result};

/// How much of the brief the judge is shown. The rest would be saved again with every change.
const MAX_JUDGED_BRIEF_CHARS: usize = 100_000;

/// A fan-out whose models and directories are known.
pub struct Plan {
    pub id: FanId,
    /// Where the judge works, and any member that has no worktree.
    pub directory: String,
    pub members: Vec<(ModelChoice, Option<Worktree>)>,
    pub judge: Option<ModelChoice>,
}

/// A fan-out whose watch is saved and whose members are yet to be sent the brief. The watch is not
/// fetched until [`Self::posted`].
#[must_use = "the watch is not polled until the posts are reported"]
pub struct ArmedFan {
    /// For each member, the thread to create and the id to post its prompt with.
    pub prompts: Vec<(NewThread, MessageId)>,
    watch: Unstarted,
}

/// Refuses early what [`arm`] would refuse, before anything is made for it.
pub fn check(registry: &Registry, caller: &Caller, fanout: &Fanout) -> Result<()> {
    brief::check(&fanout.brief)?;
    checked_note(fanout.note.clone())?;
    if fanout.models.is_empty() {
        return Err(Error::new(Code::Usage, "a fan-out needs a model"));
    }
    check_room(registry, caller, None, fanout.models.len() + usize::from(fanout.judge.is_some()))
}

/// Returns a new number above `taken` for a fan-out on these models, unless one is named twice.
pub fn number(registry: &mut Registry, models: &[ModelChoice], taken: FanId) -> Result<FanId> {
    let mut seen = BTreeSet::new();
    if let Some(twice) = models.iter().find(|model| !seen.insert(model.to_string())) {
        return Err(Error::new(Code::Usage, format!("{twice} is named twice")));
    }
    Ok(registry.next_fan(taken))
}

/// Registers the fan-out's watch, with the ids of all its threads and prompts.
pub fn arm(
    registry: &mut Registry,
    client: ClientId,
    caller: &Caller,
    fanout: &Fanout,
    plan: Plan,
) -> Result<ArmedFan> {
    check(registry, caller, fanout)?;
    let Plan { id, directory, .. } = &plan;
    let mut new_member = |title: String,
                          model: &ModelChoice,
                          worktree: Option<&Worktree>|
     -> Result<_> {
        let thread = ThreadId::random(registry.random());
        let prompt = MessageId::random(registry.random());
        let run =
            Run::new(caller, thread.clone(), title.clone(), Some(prompt.clone()), registry.now())?;
        let mark =
            Mark { session: caller.session.clone(), worktree: worktree.cloned(), fan: Some(*id) };
        let thread = NewThread {
            id: Some(thread),
            title: Some(title),
            model: Some(model.clone()),
            permissions: fanout.permissions.clone(),
            location: Location { directory: worktree.map_or(directory, |own| &own.dir).clone() },
            metadata: Metadata { thatch: mark },
        };
        Ok((Member::new(model.clone(), worktree.cloned(), run), thread, prompt))
    };

    let (mut members, mut prompts, mut judge) = (Vec::new(), Vec::new(), None);
    for (model, worktree) in &plan.members {
        let (member, thread, prompt) =
            new_member(format!("{id} · {model}"), model, worktree.as_ref())?;
        members.push(member);
        prompts.push((thread, prompt));
    }
    if let Some(model) = &plan.judge {
        let (member, mut thread, _) = new_member(format!("{id} · judge {model}"), model, None)?;
        // It reads what other models wrote, in the caller's own directory.
        thread.permissions = Some(permissions::read_only(fanout.permissions.as_ref()));
        let brief: String = fanout.brief.chars().take(MAX_JUDGED_BRIEF_CHARS).collect();
        judge = Some(Judge { member, thread, brief: brief.into(), is_sent: false });
    }

    let fan = Fan {
        id: *id,
        title: brief::title(&fanout.brief),
        members,
        judge,
        is_unreachable: false,
        is_behind: false,
    };
    let settings = Settings::read(&caller.env)?;
    let new =
        NewWatch::new(fan.into(), checked_note(fanout.note.clone())?, settings.run_ttl, false);
    let draft = registry.draft(caller.clone(), &settings, new);
    Ok(ArmedFan { prompts, watch: registry.register(client, draft)? })
}

impl ArmedFan {
    pub fn watch(&self) -> &WatchId {
        self.watch.id()
    }

    /// Starts the watch, given whether each member started. If none did, there is no fan-out.
    pub fn posted(self, registry: &mut Registry, starts: &[Result<()>]) -> Result<FannedOut> {
        if let Some(Err(first)) = starts.first().filter(|_| starts.iter().all(Result::is_err)) {
            registry.discard(self.watch);
            return Err(Error { message: format!("no member started: {first}"), ..first.clone() });
        }
        let id = self.watch().clone();
        registry.update_source(&id, |source| {
            let Source::Fan(fan) = source else { return };
            for (member, start) in fan.members.iter_mut().zip(starts) {
                if let Err(error) = start {
                    member.fail(error);
                }
            }
        });
        // One member may have ended while another's worktree was still being made.
        registry.start(self.watch, FirstFetch::Now);

        let watch = registry.watch(&id).filter(|watch| watch.is_live());
        let Some((watch, fan)) = watch.zip(watch.and_then(fan_of)) else {
            return Err(Error::new(Code::NotFound, "the fan-out was cancelled as it started"));
        };
        Ok(FannedOut {
            id: fan.id,
            members: fan.members.iter().map(Member::view).collect(),
            judge: fan.judge.as_ref().map(|judge| judge.member.model.to_string()),
            changes_left_behind: false,
            deadline: watch.deadline,
        })
    }
}
