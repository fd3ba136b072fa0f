//! Which events a `pr` or `branch` watch reports, and whether the first of them ends it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::quote;
use crate::base::text::list;
use crate::github::ci::rules::Rules;
use crate::source::Finding;
use crate::source::event_type::EventType::{
    self, BranchCi, BranchWorkflow, CiFailed, CiVerdict, PrCi,
};
use crate::{Code, Error, Result};

const OF_CI: [EventType; 5] = [PrCi, BranchCi, BranchWorkflow, CiFailed, CiVerdict];

/// What `--events` and `--once` ask for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    /// The events to report. If there are none, all are reported.
    pub events: BTreeSet<EventType>,
    pub once: bool,
}

impl Selection {
    /// Reads event names as they are typed. The source `offers` these.
    pub fn parse(names: &[String], once: bool, offers: &[EventType]) -> Result<Self> {
        let find = |name: &String| {
            let spelled = name.trim().to_lowercase().replace('-', "_");
            let found = offers.iter().find(|kind| kind.to_string() == spelled);
            found.copied().ok_or_else(|| not_offered(name, offers))
        };
        Ok(Self { events: names.iter().map(find).collect::<Result<_>>()?, once })
    }

    /// Refuses an event that the source does not offer.
    pub(crate) fn check(&self, offers: &[EventType]) -> Result<()> {
        let foreign = self.events.iter().find(|kind| !offers.contains(kind));
        foreign.map_or(Ok(()), |kind| Err(not_offered(&kind.to_string(), offers)))
    }

    /// Whether this event was asked for by name.
    pub(crate) fn names(&self, kind: EventType) -> bool {
        self.events.contains(&kind)
    }

    /// Whether this event is reported.
    pub(crate) fn wants(&self, kind: EventType) -> bool {
        // A green lint job must not end a watch that was waiting for CI.
        if self.once && OF_CI.contains(&kind) {
            return kind == CiVerdict && self.wants_ci();
        }
        self.events.is_empty() || self.names(kind)
    }

    pub(crate) fn wants_ci(&self) -> bool {
        self.events.is_empty() || OF_CI.iter().any(|&kind| self.names(kind))
    }

    /// Whether only a CI verdict can end the watch. It would then sleep for ever if it let one that
    /// is already there go by.
    pub(crate) fn awaits_only_a_verdict(&self) -> bool {
        self.once && !self.events.is_empty() && self.events.iter().all(|kind| OF_CI.contains(kind))
    }

    /// Returns the rules by which CI is judged, unless CI is of no interest.
    pub(crate) fn rules(&self, base: &Rules) -> Option<Rules> {
        let fail_fast = self.once && self.names(CiFailed);
        self.wants_ci().then(|| Rules { fail_fast, ..base.clone() })
    }

    /// Whether any event can be quiet. One that was asked for by name, or that ends its watch,
    /// cannot.
    pub(crate) fn allows_quiet(&self) -> bool {
        self.events.is_empty() && !self.once
    }

    /// Keeps the selected findings. What ends the watch is always kept, and comes last.
    pub(crate) fn apply(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain(|finding| finding.ends_watch || self.wants(finding.kind));
        for finding in &mut findings {
            finding.is_quiet &= self.allows_quiet();
        }
        if self.once || findings.iter().any(|finding| finding.ends_watch) {
            // A late waiter gets only the last event, so that is the one whose outcome stands.
            let rank = |finding: &Finding| (finding.outcome.is_none(), finding.outcome);
            let worst = findings.iter().enumerate().rev().min_by_key(|(_, finding)| rank(finding));
            let last = worst.map(|(index, _)| index).map(|index| findings.remove(index));
            for finding in &mut findings {
                finding.ends_watch = false;
            }
            findings.extend(last.map(|last| Finding { ends_watch: true, ..last }));
        }
        findings
    }

    pub(crate) fn describe(&self) -> String {
        let names = list(&self.events).unwrap_or_else(|| "all".to_owned());
        if self.once { format!("{names}, until the first") } else { names }
    }
}

fn not_offered(name: &str, offers: &[EventType]) -> Error {
    Error::new(Code::Usage, format!("this source has no event {}", quote::name(name)))
        .hint(format!("choose from {}", list(offers).unwrap_or_default()))
}
