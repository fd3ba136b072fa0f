//! `thatch doctor`: checks each thing that thatch depends on, and gives a fix for every problem.

use console::style;
use serde::Serialize;
use serde_json::json;
use thatch_broker::{Standby, find_program, now};
use thatch_core::agent::caller::Caller;
use thatch_core::base::host::Host;
use thatch_core::base::id::SessionId;
use thatch_core::base::quote;
use thatch_core::base::settings::Settings;
use thatch_core::base::text::{count, relative};
use thatch_core::protocol::health::{Health, Part, RateLimit};
use thatch_core::protocol::reply::{Reach, Reply, SessionView};
use thatch_core::protocol::request::Request;
use thatch_core::{Code, Error, Result};

use super::setup::{self, SetupState};
use crate::caller;
use crate::client::launcher::Launcher;
use crate::client::{Client, reply};
use crate::exit::Exit;
use crate::source::place::Place;
use crate::ui::Ui;
use crate::ui::layout::fields;

#[derive(clap::Args)]
#[command(after_help = "\
It exits 1 if something is broken. What is only not set up is no problem.

Example:
  thatch doctor")]
pub struct Args {}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Status,
    summary: String,
    fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    Off,
    Problem,
}

/// The result of a check that found no problem.
enum Finding {
    Fine(String),
    /// The feature is not set up. The error says why, and how to set it up.
    Off(Error),
}

impl Args {
    pub fn run(self, ui: &Ui, session: Option<SessionId>) -> Result<Exit> {
        ui.waiting("the checks");
        let checks = match caller::identify(session).and_then(|caller| Client::new(ui, caller)) {
            Ok(mut client) => run_checks(&mut client),
            Err(error) => vec![Check::of("caller", Err(error))],
        };
        let problems = checks.iter().filter(|check| check.status == Status::Problem).count();
        ui.result(&json!({"checks": checks}), || {
            fields(&checks.iter().map(|check| (check.name, check.render())).collect::<Vec<_>>())
        })?;
        ui.remark(format!("{}.", count(problems, "problem")));
        Ok(if problems == 0 { Exit::Success } else { Exit::Failed })
    }
}

fn run_checks(client: &mut Client) -> Vec<Check> {
    let settings =
        Settings::read(&client.caller.env).map(|_| Finding::Fine("all valid".to_owned()));
    let mut checks = vec![Check::of("settings", settings), Check::of("broker", broker(client))];
    // These checks ask the broker, and would only repeat its problem.
    if checks[1].status == Status::Ok {
        checks.extend([
            Check::of("journal", journal(client)),
            Check::of("github", github(client)),
            Check::of("delegation", opencode(client)),
            Check::of("caller", identity(client)),
        ]);
        checks
            .extend(failing_routes(client).into_iter().map(|error| Check::of("route", Err(error))));
    }
    let installed = Host::ALL.into_iter().filter(|&host| is_installed(host, &client.caller));
    checks.extend(installed.map(|host| Check::of(host.word(), agent(host))));
    checks
}

fn health_of(client: &mut Client, part: Part) -> Result<Health> {
    reply!(client.call(&Request::Examine { part })?, Reply::Health)
}

fn broker(client: &mut Client) -> Result<Finding> {
    let status = reply!(client.call(&Request::Status)?, Reply::Status)?;
    let is_detached = Launcher::new(client.ui)?.find()?.is_some_and(|(_, hello)| !hello.foreground);
    if is_detached && !Standby::is_present(client.home()) {
        let message = "its standby is gone, so nothing would restart it after a crash";
        return Err(Error::new(Code::BrokerUnavailable, message)
            .hint("thatch broker stop && thatch broker start"));
    }
    let started = relative(status.started, now());
    let active = count(status.active, "active watch");
    Ok(match status.dormant {
        0 => Finding::Fine(format!("started {started}; {active}")),
        dormant => Finding::Fine(format!(
            "started {started}; {active}, and {dormant} dormant until their session runs: thatch \
             session resume"
        )),
    })
}

fn journal(client: &mut Client) -> Result<Finding> {
    health_of(client, Part::Journal)?;
    Ok(Finding::Fine(format!("whole and writable, in {}", quote::path(client.home().dir()))))
}

fn github(client: &mut Client) -> Result<Finding> {
    let place = Place::new(Default::default(), &client.caller.env)?;
    let repo = match place.repo() {
        Err(error) if error.code == Code::NotFound => None,
        target => Some(target?.repo),
    };
    let host = repo.as_ref().map_or(place.default_host(), |repo| &repo.host).clone();
    let works = match &repo {
        Some(repo) => format!("the token can see {repo}"),
        None => format!("the token works on {host}"),
    };
    Ok(match health_of(client, Part::Github { host, repo })? {
        Health::Absent(why) => Finding::Off(why),
        Health::Token(Some(RateLimit { limit, remaining, reset })) => Finding::Fine(format!(
            "{works}; {remaining} of {limit} points are left, and renewed {}",
            relative(reset, now())
        )),
        _ => Finding::Fine(works),
    })
}

fn opencode(client: &mut Client) -> Result<Finding> {
    Ok(match health_of(client, Part::Opencode)? {
        Health::Absent(why) => Finding::Off(why),
        Health::OnDemand => Finding::Fine("OpenCode is started when it is needed".to_owned()),
        _ => Finding::Fine("OpenCode 2 answers".to_owned()),
    })
}

fn identity(client: &mut Client) -> Result<Finding> {
    health_of(client, Part::Route)?;
    let session = format!("session {}", client.caller.session);
    match client.reach.take() {
        Some(Reach::Turn(route) | Reach::Push(route)) => {
            Ok(Finding::Fine(format!("{session}, woken by {route}")))
        }
        Some(Reach::Blocked(error)) => {
            Err(Error { message: format!("{session} cannot be woken: {error}"), ..error })
        }
        None if client.caller.is_agent => {
            Err(Error::new(Code::Refused, format!("{session} has no route to this agent"))
                .hint("leave out --session and THATCH_SESSION, or run thatch session route agent"))
        }
        None => Ok(Finding::Fine(format!("{session}; its wake-ups wait in the inbox"))),
    }
}

/// Lists a problem for each session whose wake-ups are not getting through.
fn failing_routes(client: &mut Client) -> Vec<Error> {
    let sessions =
        match client.call(&Request::SessionList).and_then(|reply| reply!(reply, Reply::Sessions)) {
            Ok(sessions) => sessions,
            Err(error) => return vec![error],
        };
    let problem = |SessionView { id, route_error, pending, .. }| {
        let message =
            format!("session {id} cannot be sent {}: {}", count(pending, "event"), route_error?);
        let test = id.command("session route test");
        Some(
            Error::new(Code::CannotRun, message)
                .hint(format!("correct its route, and try it with {test}")),
        )
    };
    sessions.into_iter().filter_map(problem).collect()
}

fn is_installed(host: Host, Caller { env, .. }: &Caller) -> bool {
    host.dir(env).is_some_and(|dir| dir.is_dir())
        || find_program(host.word().as_ref(), env, "/".as_ref()).is_some()
}

fn agent(host: Host) -> Result<Finding> {
    let to_fix = |cause: &str| {
        Error::new(Code::Refused, format!("{host} {cause}"))
            .hint(format!("thatch setup {}", host.word()))
    };
    match setup::state(host)? {
        SetupState::Current => setup::sandbox::check(host, &std::env::vars_os().collect())
            .map(|()| Finding::Fine(format!("{host} is set up"))),
        SetupState::Missing => Ok(Finding::Off(to_fix("is not set up"))),
        SetupState::Outdated => Err(to_fix("has files of another version of thatch")),
    }
}

impl Check {
    fn of(name: &'static str, finding: Result<Finding>) -> Self {
        let (status, summary, fix) = match finding {
            Ok(Finding::Fine(summary)) => (Status::Ok, summary, None),
            Ok(Finding::Off(why)) => (Status::Off, why.message, why.hint),
            Err(Error { message, hint, code }) => {
                let usual = match code {
                    Code::Unreachable | Code::Timeout => {
                        "check the address, the network and any proxy"
                    }
                    _ => "correct that, and run thatch doctor again",
                };
                (Status::Problem, message, hint.or(Some(usual.to_owned())))
            }
        };
        Self { name, status, summary, fix }
    }

    fn render(&self) -> String {
        let status = match self.status {
            Status::Ok => style("ok     ").green(),
            Status::Off => style("off    ").dim(),
            Status::Problem => style("problem").red().bold(),
        };
        let fix = self.fix.as_ref().map(|fix| format!("\n         fix: {fix}"));
        format!("{status}  {}{}", self.summary, fix.unwrap_or_default())
    }
}
