//! A group of watches with one outcome: it succeeds when every member has, and ends with the first
//! that has not.

use std::collections::BTreeMap;
use std::mem;

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::group::{Group, MemberEnd};
use super::needs::Needs;
use super::{Behaviour, Detail, Finding};
use crate::base::id::WatchId;
use crate::base::outcome::Outcome;
use crate::base::text::{capped, count};
use crate::base::time::{Period, Time};

const MAX_IDS_IN_TARGET: usize = 3;
const MAX_LATE_NAMED: usize = 20;

/// The watches to wait for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub members: Vec<WatchId>,
}

/// The `all` source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct All {
    #[serde(flatten)]
    pub spec: Spec,
    #[serde(flatten)]
    pub snapshot: Snapshot,
}

/// What the group has been told of its members.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// What each member is watching, if it was seen live.
    targets: BTreeMap<WatchId, String>,
    /// The ends so far. Those of a group's own members come before its own, and not inside it.
    ends: Vec<MemberEnd>,
}

impl All {
    fn end_of(&self, member: &WatchId) -> Option<&MemberEnd> {
        self.snapshot.ends.iter().find(|end| end.watch == *member)
    }

    /// Names the members that have not ended, if there are any.
    fn late(&self) -> Option<String> {
        let name = |id: &WatchId| match self.snapshot.targets.get(id) {
            Some(target) => format!("{id} ({target})"),
            None => id.to_string(),
        };
        let late = capped(self.awaited().into_iter().map(name), MAX_LATE_NAMED);
        (!late.is_empty()).then(|| late.join(", "))
    }
}

impl Behaviour for All {
    type Reading = ();

    fn target(&self) -> String {
        format!("all: {}", capped(&self.spec.members, MAX_IDS_IN_TARGET).join(", "))
    }

    fn status(&self) -> String {
        let total = self.spec.members.len();
        let late = self.late().map(|late| format!("; waiting for {late}")).unwrap_or_default();
        format!("{} of {total} succeeded{late}", total - self.awaited().len())
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        let line = |id: &WatchId| match (self.end_of(id), self.snapshot.targets.get(id)) {
            (Some(end), _) => format!("{id}, {}: {}", end.outcome, end.summary),
            (None, Some(target)) => format!("{id}, {target}"),
            (None, None) => id.to_string(),
        };
        self.spec.members.iter().map(|id| ("member", line(id))).collect()
    }

    fn expires_by_default(&self) -> bool {
        false
    }

    fn needs(&self) -> Needs<'_> {
        Needs::default()
    }

    fn diff(&mut self, (): (), _: Time) -> Vec<Finding> {
        Vec::new()
    }

    /// Returns a long pause, since a poll can find nothing that the registry has not told it.
    fn poll_interval(&self, _: Period, _: Period) -> Period {
        Period::days(1)
    }

    fn announces_changes(&self) -> bool {
        true
    }
}

impl Group for All {
    fn members(&self) -> &[WatchId] {
        &self.spec.members
    }

    fn members_mut(&mut self) -> &mut Vec<WatchId> {
        &mut self.spec.members
    }

    fn awaited(&self) -> Vec<&WatchId> {
        self.spec.members.iter().filter(|id| self.end_of(id).is_none()).collect()
    }

    fn note_live(&mut self, member: &WatchId, target: String) {
        self.snapshot.targets.insert(member.clone(), target);
    }

    fn note_end(&mut self, mut end: MemberEnd) {
        match mem::take(&mut end.detail) {
            Detail::Group(inner) => inner.into_iter().for_each(|inner| self.note_end(inner)),
            // A report is too long to repeat, so it is delivered as its own event.
            Detail::Run(_) | Detail::Fan(_) => {}
            detail => end.detail = detail,
        }
        if self.end_of(&end.watch).is_none() {
            self.snapshot.ends.push(end);
        }
    }

    fn verdict(&self) -> Option<Finding> {
        let worst = self.snapshot.ends.iter().min_by_key(|end| end.outcome)?;
        let (kind, summary) = match (worst.outcome, self.late()) {
            (Outcome::Succeeded, Some(_)) => return None,
            (Outcome::Succeeded, None) => {
                let total = self.spec.members.len();
                (EventType::GroupSuccess, format!("{total} of {} succeeded", count(total, "watch")))
            }
            (_, late) => {
                let late = late.map(|late| format!("; still watched: {late}")).unwrap_or_default();
                (EventType::GroupFailure, format!("{} did not succeed{late}", worst.target))
            }
        };
        Some(Finding::end(kind, summary, worst.outcome).with_detail(self.detail()))
    }

    fn detail(&self) -> Detail {
        Detail::Group(self.snapshot.ends.clone())
    }
}
