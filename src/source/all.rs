//! A group of watches with one outcome: it succeeds when every member has, and ends with the first
//! that has not.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::group::{Group, MemberEnd};
use super::needs::Needs;
use super::{Behaviour, Detail, Finding};
use crate::base::id::WatchId;
use crate::base::outcome::Outcome;
use crate::base::text::{capped, count, list};
use crate::base::time::{Period, Time};

const MAX_NAMED_IN_TARGET: usize = 3;
const MAX_LATE_NAMED: usize = 20;

/// The watches to wait for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    #[serde(default)]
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
    /// What each member is watching, in a few words.
    labels: BTreeMap<WatchId, String>,
    /// The members that were made for it.
    own: Vec<WatchId>,
    /// The ends so far. Those of a group's own members come before its own, and not inside it.
    ends: Vec<MemberEnd>,
}

impl All {
    fn end_of(&self, member: &WatchId) -> Option<&MemberEnd> {
        self.snapshot.ends.iter().find(|end| end.watch == *member)
    }

    fn label_of(&self, member: &WatchId) -> String {
        self.snapshot.labels.get(member).cloned().unwrap_or_else(|| member.to_string())
    }

    /// Names, with their ids, the members that go on when the group has ended.
    fn left_watched(&self) -> Option<String> {
        let left = self.awaited().into_iter().filter(|id| !self.snapshot.own.contains(id));
        list(capped(left.map(|id| format!("{id} ({})", self.label_of(id))), MAX_LATE_NAMED))
    }
}

impl Behaviour for All {
    type Reading = ();

    fn target(&self) -> String {
        let labels = self.spec.members.iter().map(|id| self.label_of(id));
        format!("all of {}", capped(labels, MAX_NAMED_IN_TARGET).join(", "))
    }

    fn status(&self) -> String {
        let total = self.spec.members.len();
        format!("{} of {total} succeeded", total - self.awaited().len())
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        let line = |id: &WatchId| match self.end_of(id) {
            Some(end) => format!("{id}, {}: {}", end.outcome, end.summary),
            None => format!("{id}, {}", self.label_of(id)),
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

    fn add_own(&mut self, member: WatchId) {
        self.spec.members.push(member.clone());
        self.snapshot.own.push(member);
    }

    fn own(&self) -> &[WatchId] {
        &self.snapshot.own
    }

    fn awaited(&self) -> Vec<&WatchId> {
        let ended: BTreeSet<_> = self.snapshot.ends.iter().map(|end| &end.watch).collect();
        self.spec.members.iter().filter(|id| !ended.contains(id)).collect()
    }

    fn note_label(&mut self, member: &WatchId, label: String) {
        self.snapshot.labels.insert(member.clone(), label);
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
        let (kind, summary) = match worst.outcome {
            Outcome::Succeeded if !self.awaited().is_empty() => return None,
            Outcome::Succeeded => {
                let total = self.spec.members.len();
                (EventType::GroupSuccess, format!("{total} of {}", count(total, "target")))
            }
            _ => {
                let left = self.left_watched().map(|left| format!("; still watched: {left}"));
                let summary = format!("{} did not succeed", worst.target);
                (EventType::GroupFailure, summary + &left.unwrap_or_default())
            }
        };
        Some(Finding::end(kind, summary, worst.outcome).with_detail(self.detail()))
    }

    fn detail(&self) -> Detail {
        Detail::Group(self.snapshot.ends.clone())
    }
}
