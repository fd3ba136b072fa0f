//! The kinds of event. Their names are a public contract.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What kind of thing happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventType {
    CommandSuccess,
    CommandFailure,
    /// A watched exit code was seen, but in a directory that stands in for a deleted one.
    CommandUnverified,
    JobSuccess,
    JobFailure,
    /// A job's outcome is not known.
    JobLost,
    /// A job has run for its `ttl`, and goes on. Only routes are told.
    JobRunning,
    ProcessEnded,
    FileExists,
    FileChanged,
    FileGone,
    FileMatched,
    PortOpen,
    PortClosed,
    HttpReady,
    HttpGone,
    TimeReached,
    GroupSuccess,
    /// A member of a group has ended with any outcome but a success.
    GroupFailure,
    PrComment,
    PrReview,
    PrReviewComment,
    PrReviewReply,
    PrReviewResolved,
    PrCommit,
    PrStatus,
    PrDescription,
    PrConflict,
    PrDequeued,
    PrCi,
    BranchCommit,
    BranchCi,
    BranchWorkflow,
    BranchDeleted,
    /// A red result, for a watch that asked for those by name.
    CiFailed,
    CiVerdict,
    /// A branch, commit or pull request that a watch waits for is still not on GitHub.
    TargetMissing,
    RunSettled,
    RunBlocked,
    FanSettled,
    WatchExpired,
    WatchCancelled,
    /// A process that the watch depended on has ended.
    WatchOrphaned,
    /// The watch cannot fetch its target, and keeps trying.
    WatchBlind,
    /// Stands for events that went unread for too long.
    EventsDropped,
    /// Watches need a secret that was lost, as in a reboot, and are not being checked.
    WatchesDormant,
    /// Another session of the project is gone, and its watches with it.
    SessionDied,
    /// `session route test` asked for a wake-up.
    RouteTest,
}

impl fmt::Display for EventType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
