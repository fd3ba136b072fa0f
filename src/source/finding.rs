//! What a source has found, and the data that goes with it into an event.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::github::ci_report::CheckReport;
use super::group::MemberEnd;
use super::job::JobReport;
use super::lines::Matches;
use super::run_report::{FanReport, RunReport};
use crate::Error;
use crate::base::outcome::Outcome;
use crate::github::names::{Link, Sha};

/// Something that happened. The registry makes it an event, by adding an id, a session and a time.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub kind: EventType,
    pub summary: String,
    pub outcome: Option<Outcome>,
    pub ends_watch: bool,
    pub url: Link,
    /// Nobody has to act on it. One that ends its watch is pushed all the same.
    pub is_quiet: bool,
    /// The command that prints what it is about, such as a comment.
    pub read: Option<String>,
    pub detail: Detail,
}

impl Finding {
    /// Makes a finding that has no outcome, and lets its watch go on.
    pub(crate) fn news(kind: EventType, summary: String) -> Self {
        let (url, detail) = (Link::default(), Detail::None);
        Self {
            kind,
            summary,
            outcome: None,
            ends_watch: false,
            url,
            is_quiet: false,
            read: None,
            detail,
        }
    }

    /// Makes a finding that ends its watch with this outcome.
    pub(crate) fn end(kind: EventType, summary: String, outcome: Outcome) -> Self {
        Self { outcome: Some(outcome), ends_watch: true, ..Self::news(kind, summary) }
    }

    pub(crate) fn with_detail(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }
}

/// The data of an event that only one family of sources has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "DetailFields", into = "DetailFields")]
pub enum Detail {
    #[default]
    None,
    Run(Arc<RunReport>),
    Fan(Arc<FanReport>),
    Job(Box<JobReport>),
    Commit(CommitDetail),
    /// How the members of a group have ended so far.
    Group(Vec<MemberEnd>),
    Lines(Box<Matches>),
    /// How many unread events this one stands in for.
    Dropped(usize),
    /// Why the target cannot be fetched, when trying again will not help.
    Refusal(Box<Error>),
}

/// The commit that an event from GitHub is about, and its CI.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CommitDetail {
    pub sha: Option<Sha>,
    /// All the results that a verdict rests on, or the one result that the event is about.
    pub checks: Option<Vec<CheckReport>>,
}

impl Detail {
    /// Makes the detail of an event that names a commit and carries no CI results.
    pub(crate) fn commit(sha: &Sha) -> Self {
        Self::Commit(CommitDetail { sha: Some(sha.clone()), checks: None })
    }

    /// Makes the detail of an event about CI results. A verdict lists them even if there are none.
    pub(crate) fn ci(sha: Option<&Sha>, checks: Vec<CheckReport>) -> Self {
        Self::Commit(CommitDetail { sha: sha.cloned(), checks: Some(checks) })
    }

    pub fn run(&self) -> Option<&RunReport> {
        if let Self::Run(report) = self { Some(report) } else { None }
    }

    pub fn fan(&self) -> Option<&FanReport> {
        if let Self::Fan(report) = self { Some(report) } else { None }
    }

    pub fn checks(&self) -> &[CheckReport] {
        if let Self::Commit(CommitDetail { checks: Some(checks), .. }) = self {
            checks
        } else {
            &[]
        }
    }

    /// Lists the ends of members that the event repeats, if it ends a group.
    pub fn members(&self) -> &[MemberEnd] {
        if let Self::Group(ends) = self { ends } else { &[] }
    }

    pub fn dropped(&self) -> Option<usize> {
        if let Self::Dropped(count) = self { Some(*count) } else { None }
    }
}

/// A [`Detail`] as the socket and the journal have it: optional fields of the event.
#[derive(Default, Serialize, Deserialize)]
struct DetailFields {
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<Arc<RunReport>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fan: Option<Arc<FanReport>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    job: Option<Box<JobReport>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dropped: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sha: Option<Sha>,
    #[serde(skip_serializing_if = "Option::is_none")]
    checks: Option<Vec<CheckReport>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    refusal: Option<Box<Error>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    members: Option<Vec<MemberEnd>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lines: Option<Box<Matches>>,
}

impl From<Detail> for DetailFields {
    fn from(detail: Detail) -> Self {
        let none = Self::default();
        match detail {
            Detail::None => none,
            Detail::Run(run) => Self { run: Some(run), ..none },
            Detail::Fan(fan) => Self { fan: Some(fan), ..none },
            Detail::Job(job) => Self { job: Some(job), ..none },
            Detail::Commit(CommitDetail { sha, checks }) => Self { sha, checks, ..none },
            Detail::Group(ends) => Self { members: Some(ends), ..none },
            Detail::Lines(lines) => Self { lines: Some(lines), ..none },
            Detail::Dropped(count) => Self { dropped: Some(count), ..none },
            Detail::Refusal(error) => Self { refusal: Some(error), ..none },
        }
    }
}

impl From<DetailFields> for Detail {
    fn from(fields: DetailFields) -> Self {
        let DetailFields { run, fan, job, dropped, sha, checks, refusal, members, lines } = fields;
        if sha.is_some() || checks.is_some() {
            return Self::Commit(CommitDetail { sha, checks });
        }
        run.map(Self::Run)
            .or(fan.map(Self::Fan))
            .or(job.map(Self::Job))
            .or(members.map(Self::Group))
            .or(lines.map(Self::Lines))
            .or(dropped.map(Self::Dropped))
            .or(refusal.map(Self::Refusal))
            .unwrap_or_default()
    }
}
