//! The arguments of the `all` source, and the request that any list of targets makes.

use std::ffi::OsString;

use clap::builder::{OsStringValueParser, TypedValueParser};
use thatch_core::Result;
use thatch_core::protocol::request::Create;
use thatch_core::source::target::Target;
use thatch_core::source::{Spec, all, file, http, port};

use super::{Context, ci, pr};
use crate::completion;

/// The part of a help text that lists the shapes of a target.
pub const TARGETS_HELP: &str = "\
Targets:
  3000, db:5432, socket:PATH    A port or a Unix socket that accepts connections
  http://localhost:3000/up      A URL that answers with a 2xx status
  ./dist/app.js                 A path that exists; it needs a / in it
  A pull request's URL          Its merge
  A workflow run's URL          Its success
  watch_k3x9q2ab                The success of that watch";

#[derive(clap::Args)]
#[command(after_help = format!("\
It succeeds when every target has, and ends with the first that has not. Only its own end is \
reported, and not that of each target.

{TARGETS_HELP}

Example:
  thatch watch create all \"$unit\" \"$e2e\" --note 'then release'"))]
pub struct Args {
    /// What to wait for; of a watch's id, the first few characters are enough
    #[arg(value_name = "TARGET", required = true, add = completion::watches())]
    #[arg(value_parser = OsStringValueParser::new().try_map(target_or_id))]
    pub(super) targets: Vec<Target>,
}

/// Reads a target, for a place where a source could have been meant too.
pub fn target(word: OsString) -> Result<Target, &'static str> {
    Target::of(&word).ok_or("it is not a source, a port, a URL or a path with a /")
}

fn target_or_id(word: OsString) -> Result<Target, &'static str> {
    let id = || word.to_str()?.parse().ok().map(Target::Watch);
    Target::of(&word).or_else(id).ok_or("it is not a port, a URL, a path with a / or a watch's id")
}

/// Asks for a group of the targets. One that is alone and is no watch needs no group.
pub fn request(targets: Vec<Target>, context: &Context) -> Result<Create> {
    let (mut watches, mut members) = (Vec::new(), Vec::<Spec>::new());
    for target in targets {
        members.push(match target {
            Target::Watch(id) => {
                watches.push(id);
                continue;
            }
            Target::Port(address) => port::Spec { address: address.parse()?, gone: false }.into(),
            Target::Http { url, socket } => {
                http::Spec { unix_socket: socket, ..http::Spec::of(url.parse()?) }.into()
            }
            Target::File(path) => file::Spec { path, ..Default::default() }.into(),
            Target::Pull(pull) => pr::Args::for_merge(pull).into_spec(context)?.into(),
            Target::Run(url) => ci::Args::for_url(url).into_spec(context)?.into(),
        });
    }
    Ok(match &members[..] {
        [only] if watches.is_empty() => Create::of(only.clone()),
        _ => Create { members, ..Create::of(all::Spec { members: watches }.into()) },
    })
}
