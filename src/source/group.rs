//! What only a group needs. A group is a watch on other watches, its members, so the registry tells
//! it of them and the broker has nothing to fetch.

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::{Detail, Finding, Source};
use crate::base::id::WatchId;
use crate::base::outcome::Outcome;
use crate::github::names::Link;

/// A source that is decided by how other watches end.
pub trait Group {
    /// Lists its members, ended or not.
    fn members(&self) -> &[WatchId];

    /// Lends the list of its members, so that ids which were typed in part can be completed.
    fn members_mut(&mut self) -> &mut Vec<WatchId>;

    /// Adds a member that is made for it, and so ends with it.
    fn add_own(&mut self, member: WatchId);

    /// Lists the members that were made for it.
    fn own(&self) -> &[WatchId];

    /// Lists the members that it has not seen end.
    fn awaited(&self) -> Vec<&WatchId>;

    /// Notes what a member is watching, in a few words.
    fn note_label(&mut self, member: &WatchId, label: String);

    /// Keeps a member's end, since the member may be forgotten before the group ends.
    fn note_end(&mut self, end: MemberEnd);

    /// Returns the finding that ends it, if the ends so far decide it.
    fn verdict(&self) -> Option<Finding>;

    /// Returns the ends so far, as the detail of an event that ends the group.
    fn detail(&self) -> Detail;
}

/// The event that ended a member, as its group's last event repeats it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemberEnd {
    pub watch: WatchId,
    #[serde(rename = "type")]
    pub kind: EventType,
    pub target: String,
    pub summary: String,
    pub url: Link,
    /// It is `unknown` for an end that was no verdict.
    pub outcome: Outcome,
    pub note: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read: Option<String>,
    #[serde(flatten)]
    pub detail: Detail,
}

impl MemberEnd {
    /// Stands for the end of a member that was removed without one.
    pub(crate) fn gone(watch: &WatchId) -> Self {
        Self {
            watch: watch.clone(),
            kind: EventType::WatchCancelled,
            target: watch.to_string(),
            summary: format!("{watch} is gone, and left no outcome"),
            url: Link::default(),
            outcome: Outcome::Unknown,
            note: None,
            read: None,
            detail: Detail::None,
        }
    }
}

impl Source {
    /// Lists the watches that it is a group of. Most sources have none.
    pub(crate) fn members(&self) -> &[WatchId] {
        self.as_group().map(Group::members).unwrap_or_default()
    }

    /// Lists those of its members that were made for it.
    pub(crate) fn own_members(&self) -> &[WatchId] {
        self.as_group().map(Group::own).unwrap_or_default()
    }
}
