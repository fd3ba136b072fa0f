//! What a call that nobody was asked about may request. [`crate::agent::allowed`] lists those calls.

use super::request::{Create, Request};
use crate::Result;
use crate::agent::allowed::refusal;
use crate::agent::caller::Caller;
use crate::source::Source;

/// The sources that run nothing, and read nothing but GitHub, the clock and the session's watches.
const SOURCES: [&str; 5] = ["pr", "branch", "ci", "time", "all"];

impl Caller {
    /// Refuses a request that reaches further than an allowed call may.
    pub fn check_allowed(&self, request: &Request) -> Result<()> {
        let action = match request {
            _ if !self.is_unasked => None,
            Request::List { all: true, .. } => Some("list other sessions' watches".to_owned()),
            Request::Create(create) => excess(create),
            _ => None,
        };
        action.map_or(Ok(()), |action| Err(refusal(action, &self.session)))
    }
}

/// Says what the watch would do that needs approval, if anything.
fn excess(create: &Create) -> Option<String> {
    if !create.while_pids.is_empty() {
        return Some("look at a process".to_owned());
    }
    let specs = create.members.iter().chain([&create.source]);
    let mut names = specs.map(|spec| Source::from(spec.clone()).name());
    names.find(|name| !SOURCES.contains(name)).map(|name| format!("use the source {name}"))
}
