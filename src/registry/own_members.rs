//! The members that are created with their group, as for `until 5432 6379`. They are all created or
//! none is, and they end when the group does.

use std::mem;

use super::{Draft, Registry, Watch};
use crate::agent::caller::Caller;
use crate::base::digest::Digest;
use crate::base::id::{ClientId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::time::Period;
use crate::protocol::reply::WatchDetail;
use crate::protocol::request::Create;
use crate::source::{Reading, Spec};
use crate::{Code, Error, Result};

impl Registry {
    /// Drafts a group and each member that the request describes.
    pub(super) fn admit_with_members(
        &mut self,
        caller: Caller,
        mut create: Create,
    ) -> Result<Draft> {
        let mut specs = Vec::<Spec>::new();
        for spec in mem::take(&mut create.members) {
            if !specs.contains(&spec) {
                specs.push(spec);
            }
        }
        // A group that has an expiry needs no other, and names its late members when that comes.
        let ttl = create.ttl.map(|_| Period::MAX);
        let poll = create.poll.take();
        // A checkpoint would name the members that an earlier broker made, and lost.
        let create = Create { checkpoint: None, ..create };
        let mut draft = self.admit_one(caller.clone(), create, specs.len())?;
        let Draft { watch, task, members, .. } = &mut draft;
        let Some(group) = watch.source.as_group_mut() else {
            return Err(Error::new(Code::Usage, "only the source all has members"));
        };
        let caller = Caller { session: watch.session.clone(), ..caller };
        let mut digests = vec![watch.request_digest.take()];
        for spec in specs {
            let mut member =
                self.admit_one(caller.clone(), Create { ttl, poll, ..Create::of(spec) }, 0)?;
            let source = &member.watch.source;
            if source.as_work().is_some() || source.as_group().is_some() || !source.can_succeed() {
                let message = format!("a group cannot create a watch on {}", source.target());
                return Err(Error::new(Code::Usage, message));
            }
            member.task.time_limit = task.time_limit.min(member.task.time_limit);
            // The group can be asked for again. A member cannot, since it would end with the group.
            digests.push(member.watch.request_digest.take());
            group.add_own(member.watch.id.clone());
            members.push(member);
        }
        watch.request_digest =
            digests.into_iter().collect::<Option<Vec<_>>>().map(|all| Digest::of(&all));
        Ok(draft)
    }

    /// Creates a watch as [`Self::create`] does, after each of its members. If it fails, the caller
    /// has to undo the step.
    pub fn create_with_members(
        &mut self,
        client: ClientId,
        mut draft: Draft,
        baseline: Result<Reading>,
        baselines_of_members: Vec<Result<Reading>>,
    ) -> Result<WatchDetail> {
        if let Some(renewed) = self.renew(&draft)? {
            return Ok(renewed);
        }
        for (mut member, baseline) in
            mem::take(&mut draft.members).into_iter().zip(baselines_of_members)
        {
            // After a timeout the group's own time is up, and it names this member as late.
            let is_late = baseline.as_ref().is_err_and(|error| error.code == Code::Timeout);
            member.needs_baseline = draft.needs_baseline && !is_late;
            self.create(client, member, baseline)?;
        }
        self.create(client, draft, baseline)
    }

    /// Whether the watch was made for a group, which then stands for it.
    pub(super) fn is_own_member(&self, id: &WatchId) -> bool {
        self.store.groups_of(id).any(|group| group.source.own_members().contains(id))
    }

    /// Ends the members that were made for a group which has ended or is gone. Nobody is told of
    /// them, since nobody asked for them alone.
    pub(super) fn end_own_members(&mut self, group: &Watch) {
        for id in group.source.own_members() {
            if group.session.is_private() {
                self.remove_watch(id);
            } else {
                self.end_early(id, "ended with its group", Outcome::Unknown);
                self.store.remove_unread(id, |_| true);
            }
        }
    }
}
