//! The sources that `watch create` and `until` take, as they are typed.

mod all;
mod branch;
mod ci;
mod command;
mod dependency;
mod file;
mod http;
mod job;
mod pid;
pub mod place;
mod port;
mod pr;
mod time;

use clap::builder::{OsStringValueParser, TypedValueParser};
use thatch_core::base::environment::Environment;
use thatch_core::base::time::Period;
use thatch_core::protocol::request::Create;
use thatch_core::source::target::Target;
use thatch_core::{Code, Error, Result};

pub use self::all::TARGETS_HELP;
use self::dependency::Dependency;

// What `watch create` and `until` have in common.
#[derive(clap::Args)]
pub struct WatchArgs {
    /// Check at this interval [default: as often as suits what is watched]
    #[arg(long, global = true, value_name = "DURATION")]
    poll: Option<Period>,

    /// Fail if this process, or the job with this id, ends first; repeatable
    #[arg(long, global = true, value_name = "PID")]
    while_pid: Vec<Dependency>,

    /// What to wait for; with several, all of them
    #[arg(value_name = "TARGET", help_heading = None, value_hint = clap::ValueHint::Other)]
    #[arg(value_parser = OsStringValueParser::new().try_map(all::target))]
    targets: Vec<Target>,

    #[command(subcommand)]
    source: Option<SourceArgs>,
}

#[derive(clap::Subcommand)]
#[command(defer = true, subcommand_value_name = "SOURCE", subcommand_help_heading = "Sources")]
enum SourceArgs {
    /// The CI of a commit on GitHub, until it has passed or failed
    Ci(Box<ci::Args>),
    /// A pull request: its comments, reviews, pushes, CI and merge
    Pr(pr::Args),
    /// A branch: its pushes, CI and workflow runs
    Branch(branch::Args),
    /// The end of a command that thatch runs once, such as a build
    Job(job::Args),
    /// The end of a process that is already running
    Pid(pid::Args),
    /// A file that appears, changes, stops changing, goes, or gets a matching line
    File(file::Args),
    /// A TCP port or a Unix socket that opens or closes
    Port(port::Args),
    /// A URL that answers with the right status and text
    Http(Box<http::Args>),
    /// A check that is run again and again until it exits 0
    Command(command::Args),
    /// A time that comes: in 20m, or at 09:00
    Time(time::Args),
    /// Several targets, with one outcome
    All(all::Args),
}

/// What the command around a source adds to it.
pub struct Context<'a> {
    pub env: &'a Environment,
    pub is_until: bool,
    pub events: &'a [String],
    pub once: bool,
}

impl WatchArgs {
    /// Whether a job's output was asked for.
    pub fn follows_job(&self) -> bool {
        matches!(&self.source, Some(SourceArgs::Job(job)) if job.follow)
    }

    /// Makes the request, with the defaults of the broker for all that the command does not set.
    pub fn into_create(self, context: &Context) -> Result<Create> {
        let Self { poll, while_pid, targets, source } = self;
        let has_events = matches!(source, Some(SourceArgs::Pr(_) | SourceArgs::Branch(_)));
        if !context.events.is_empty() && !has_events {
            return Err(Error::new(Code::Usage, "only pr and branch have events to choose from"));
        }
        let create = match (source, targets.is_empty()) {
            (Some(source), true) => source.into_create(context)?,
            (None, false) => all::request(targets, context)?,
            (None, true) => {
                return Err(Error::new(Code::Usage, "there is nothing to wait for")
                    .hint("name a target, such as 3000, or a source, such as ci"));
            }
            (Some(_), false) => {
                return Err(Error::new(Code::Usage, "targets cannot be mixed with a source")
                    .hint("give the source to thatch watch create, and use its id as a target"));
            }
        };
        let while_pids =
            while_pid.into_iter().map(Dependency::into_process).collect::<Result<_>>()?;
        Ok(Create { poll, while_pids, ..create })
    }
}

impl SourceArgs {
    fn into_create(self, context: &Context) -> Result<Create> {
        Ok(Create::of(match self {
            Self::All(args) => return all::request(args.targets, context),
            Self::Pr(args) => args.into_spec(context)?.into(),
            Self::Branch(args) => args.into_spec(context)?.into(),
            Self::Ci(args) => args.into_spec(context)?.into(),
            Self::Job(args) => args.into_spec(context)?.into(),
            Self::Pid(args) => args.into_spec(context)?.into(),
            Self::File(args) => args.into_spec(context)?.into(),
            Self::Port(args) => args.into_spec(context)?.into(),
            Self::Http(args) => args.into_spec(context)?.into(),
            Self::Command(args) => args.into_spec(context)?.into(),
            Self::Time(args) => args.into_spec(context)?.into(),
        }))
    }
}
