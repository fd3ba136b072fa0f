//! What a lost key takes, and what it does not.

use serde_json::{Value, json};

use super::gate::{IDLE, agent};
use super::*;
use crate::agent::route::Route;
use crate::base::id::{DelegationId, FanId};
use crate::base::outcome::Outcome;
use crate::delegation::control;
use crate::delegation::fan::{self, Plan};
use crate::protocol::oc::Fanout;
use crate::protocol::reply::Resumed;

impl Sim {
    /// A watch whose looks never end, so that its source's kind does not matter.
    fn watch(&mut self, source: Value) -> WatchId {
        self.source = Fake::Hangs;
        let create = Create::of(serde_json::from_value(source).unwrap());
        let draft =
            self.step(|registry, _, caller| registry.admit(caller.clone(), create)).unwrap();
        self.step(|it, client, _| it.register(client, draft)).unwrap().id().clone()
    }

    /// Of two members, of which one did not start, on a service that takes a password.
    fn fan_out(&mut self) -> WatchId {
        self.set_all(&[("OPENCODE_URL", "service.test"), ("OPENCODE_PASSWORD", "pw")]);
        self.source = Fake::Hangs;
        let model = |id| serde_json::from_value(json!({"id": id, "providerID": "p"})).unwrap();
        let members = vec![(model("a"), None), (model("b"), None)];
        let plan = Plan { id: FanId(1), directory: "/".into(), members, judge: None };
        let fanout = Fanout { brief: "go".into(), models: vec!["a".into()], ..Fanout::default() };
        let armed = self
            .transact(|it, client, caller| fan::arm(it, client, caller, &fanout, plan))
            .unwrap();
        let starts = [Ok(()), Err(Error::new(Code::Refused, "no such model"))];
        let id = armed.watch().clone();
        self.step(|registry, _, _| armed.posted(registry, &starts)).unwrap();
        id
    }

    fn resume(&mut self) -> Resumed {
        self.step(|registry, client, caller| {
            registry.begin_request(client, caller, &Request::SessionResume);
            registry.resume(caller)
        })
    }
}

fn pull(repo: &str) -> Value {
    json!({"type": "pr", "target": {"repo": repo, "pr": 7}})
}

fn page(url: &str) -> Value {
    json!({"type": "http", "url": url})
}

#[test]
fn only_a_watch_that_needs_a_lost_secret_is_dormant() {
    use WatchState::{Active, Dormant};
    let proxy = ("https_proxy", "http://me:pw@proxy.test");
    for (source, variable, state) in [
        (json!({"type": "file", "path": "flag"}), ("GH_TOKEN", "t"), Active),
        (json!({"type": "port", "address": "80"}), proxy, Active),
        (page("https://app.test"), ("GH_TOKEN", "t"), Active),
        (page("https://localhost"), proxy, Active),
        (page("https://app.test"), proxy, Dormant),
        (page("https://me:pw@app.test"), ("A", "b"), Dormant),
        (pull("acme/app"), ("GH_CONFIG_DIR", "/gh"), Active),
        (pull("acme/app"), ("GH_ENTERPRISE_TOKEN", "t"), Active),
        (pull("acme/app"), ("GH_TOKEN", "t"), Dormant),
        (json!({"type": "command", "words": ["true"]}), ("PATH", "/bin"), Dormant),
    ] {
        let mut sim = Sim::new();
        sim.set(variable.0, variable.1);
        let id = sim.watch(source.clone());
        sim.restart("1s");
        assert_eq!(sim.state(&id), Active, "{source} after a crash");
        sim.reboot("1m");
        assert_eq!(sim.state(&id), state, "{source} with {variable:?}");
    }
}

#[test]
fn a_urls_password_is_saved_with_the_environment_and_not_with_the_watch() {
    let mut sim = agent();
    let id = sim.watch(page("https://me:hunter2@app.test"));
    sim.restart("1s");
    assert!(!json!(sim.journal.watches).to_string().contains("hunter2"));
    let login = sim.registry.task(&id).unwrap().env.login.clone().unwrap();
    assert_eq!((&*login.user, login.password.as_deref()), ("me", Some("hunter2")));

    sim.reboot("1m");
    assert_eq!(sim.resume().left_dormant[0].status, "needs its URL's password");
}

#[test]
fn of_watches_saved_with_no_environment_a_local_url_goes_on_and_any_call_rearms_all_but_a_command()
{
    use WatchState::{Active, Dormant};
    let mut sim = Sim::new();
    let sources = [page("localhost:3000"), page("https://app.test"), pull("acme/app")];
    let ids: Vec<_> =
        [sim.create(request())].into_iter().chain(sources.map(|it| sim.watch(it))).collect();
    sim.journal.environments.clear();
    for watch in sim.journal.watches.values_mut() {
        (watch.environment, watch.secrets) = Default::default();
    }
    sim.restart("1s");
    let states = |sim: &Sim| ids.iter().map(|id| sim.state(id)).collect::<Vec<_>>();
    assert_eq!(states(&sim), [Dormant, Active, Dormant, Dormant]);
    sim.set("PATH", "/bin");
    sim.call();
    assert_eq!(states(&sim), [Dormant, Active, Active, Active]);
}

#[test]
fn a_token_comes_from_any_later_call_that_has_one_for_the_same_host() {
    let mut sim = Sim::named("script");
    sim.set_all(&[("GH_ENTERPRISE_TOKEN", "old"), ("SSL_CERT_FILE", "/corp.pem")]);
    let id = sim.watch(pull("git.corp/acme/app"));
    sim.reboot("1m");
    let for_another_host = [("GH_ENTERPRISE_TOKEN", "new"), ("GH_HOST", "git.other")];
    for variables in [&[("PATH", "/bin")][..], &[("GH_TOKEN", "new")], &for_another_host] {
        sim.set_all(variables);
        sim.call();
        assert_eq!(sim.state(&id), WatchState::Dormant, "{variables:?}");
    }
    sim.set_all(&[("GITHUB_ENTERPRISE_TOKEN", "new"), ("SSL_CERT_FILE", "/other.pem")]);
    let own = std::mem::take(&mut sim.caller.session);
    sim.call();
    assert_eq!(sim.state(&id), WatchState::Dormant, "another session lent it");

    sim.caller.session = own;
    sim.call();
    sim.restart("1s");
    assert_eq!(sim.variable_of(&id, "GITHUB_ENTERPRISE_TOKEN").unwrap(), "new");
    assert_eq!(sim.variable_of(&id, "SSL_CERT_FILE").unwrap(), "/corp.pem");
    assert_eq!(sim.inbox(), []);
}

#[test]
fn only_a_resume_gives_a_command_an_environment() {
    let mut sim = Sim::named("script");
    let (short, long) = (sim.create(request_for("1m")), sim.create(request()));
    sim.reboot("2m");
    assert!(sim.inbox()[0].summary.contains("left 1 watch dormant"), "one has expired");
    sim.set("TARGET", "staging");
    sim.call();
    sim.wait(&[&long], false);
    sim.pass("1h");
    assert_eq!((sim.state(&long), sim.fetches.len()), (WatchState::Dormant, 0));

    sim.source = Fake::Exits(0);
    let resumed = sim.resume();
    assert_eq!((&resumed.rearmed[0].id, &resumed.expired_unchecked[0].id), (&long, &short));
    assert_eq!(sim.inbox_types(), [EventType::WatchExpired, EventType::CommandSuccess]);
    assert!(sim.inbox()[0].summary.contains("expired unchecked after 1m"));
}

#[test]
fn a_wait_that_would_be_in_vain_is_unknown_at_once() {
    let mut sim = Sim::named("script");
    let dormant = sim.create(request());
    sim.reboot("1m");
    for _ in 0..2 {
        let waiter = sim.wait(&[], false);
        assert_eq!(sim.collect(waiter).outcome, Some(Outcome::Unknown));
    }
    let active = sim.create(request());
    for (ids, all) in [(&[&dormant][..], false), (&[&active, &dormant], true)] {
        let waiter = sim.wait(ids, all);
        let wake_up = sim.collect(waiter);
        assert_eq!(wake_up.outcome, Some(Outcome::Unknown));
        assert!(wake_up.text.contains("thatch --session=script session resume"), "{wake_up:?}");
    }

    let for_any = sim.wait(&[], false);
    sim.source = Fake::Exits(0);
    sim.pass("1s");
    assert_eq!(sim.collect(for_any).outcome, Some(Outcome::Succeeded));
}

#[test]
fn a_dormant_fan_out_is_unknown_though_a_member_has_failed() {
    let mut sim = Sim::named("script");
    let fan = sim.fan_out();
    sim.reboot("1m");
    let waiter = sim.wait(&[&fan], false);
    let wake_up = sim.collect(waiter);
    assert_eq!(wake_up.outcome, Some(Outcome::Unknown));
    assert!(wake_up.text.contains("watch dormant"), "{}", wake_up.text);
}

#[test]
fn a_stop_of_the_last_dormant_watch_takes_the_notice_back() {
    let mut sim = Sim::named("script");
    sim.fan_out();
    sim.reboot("1m");
    assert_eq!(sim.inbox_types(), [EventType::WatchesDormant]);
    sim.step(|it, _, caller| {
        control::finish_stop(it, &caller.session, &DelegationId::Fan(FanId(1)), false)
    });
    assert_eq!(sim.inbox(), []);
}

#[test]
fn the_session_is_told_once_however_often_the_broker_restarts() {
    let mut sim = agent();
    sim.create(request());
    sim.restart("1s");
    assert!(sim.host("1m", IDLE).is_empty());
    sim.reboot("1s");
    assert_eq!(sim.host("1s", IDLE)[0].events[0].kind, EventType::WatchesDormant);
    sim.accept();
    sim.restart("1s");
    sim.reboot("1s");
    assert!(sim.host("1m", IDLE).is_empty());

    // A session that is back before it is told has nothing to hear.
    sim.resume();
    sim.reboot("1s");
    assert_eq!(sim.inbox_types(), [EventType::WatchesDormant]);
    sim.resume();
    assert!(sim.inbox().is_empty());
}

#[test]
fn the_broker_stays_for_a_dormant_watchs_expiry() {
    let mut sim = Sim::new();
    sim.create(request());
    sim.reboot("0s");
    sim.disconnect(sim.client);
    sim.pass("8h");
    assert!(!sim.saw(|effect| matches!(effect, Effect::Exit)));
    assert_eq!(sim.inbox_types(), [EventType::WatchExpired]);
    sim.pass("10m");
    assert!(sim.saw(|effect| matches!(effect, Effect::Exit)));
}

#[test]
fn a_command_route_with_no_environment_runs_once_for_each_wake_up_and_acknowledges_none() {
    let mut sim = Sim::named("script");
    sim.set("LOG", "told");
    let route = Route::Command { words: ["tee"].into_iter().collect(), dir: "".into() };
    sim.transact(|registry, _, caller| registry.choose_route(caller, Some(route))).unwrap();
    sim.reboot("1m");
    for (note, kept) in [("first", 1), ("second", 2)] {
        sim.call();
        sim.fire(note);
        assert_eq!(sim.host("1s", IDLE)[0].events.len(), 1);
        sim.accept();
        sim.restart("1s");
        assert_eq!((sim.host("1h", IDLE).len(), sim.inbox().len()), (0, kept));
    }

    sim.resume();
    sim.fire("third");
    assert_eq!(sim.host("1s", IDLE)[0].events.len(), 1);
    sim.accept();
    assert_eq!(sim.inbox().len(), 2);
}
