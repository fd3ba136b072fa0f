//! The gate, with the test as the host.

use super::*;
use crate::agent::route::{HostReply, HostState, Route, gone};
use crate::source::Finding;

pub(super) const IDLE: Result<HostReply> = Ok(HostReply::State(HostState::Idle));

pub(super) fn agent() -> Sim {
    let mut sim = Sim::new();
    sim.become_agent("a");
    sim
}

impl Sim {
    pub(super) fn become_agent(&mut self, name: &str) {
        self.caller.session = format!("claude:{name}").parse().unwrap();
        self.caller.route =
            Some(Route::Claude { dir: "/c".into(), conversation: name.parse().unwrap() });
        self.step(|registry, client, caller| {
            registry.begin_request(client, caller, &Request::Create(request().into()))
        });
    }

    /// A watch ends at once, with `note` on its event.
    pub(super) fn fire(&mut self, note: &str) -> WatchId {
        let command = command::Spec {
            words: ["x"].into_iter().collect(),
            ok_if_met: true,
            ..command::Spec::default()
        };
        self.source = Fake::Exits(0);
        let id =
            self.create(Create { source: command.into(), note: Some(note.into()), ..request() });
        self.source = Fake::Exits(1);
        id
    }

    fn news(&mut self) {
        self.add_event(false);
    }

    pub(super) fn add_event(&mut self, is_quiet: bool) {
        self.step(|registry, _, caller| {
            let finding =
                Finding { is_quiet, ..Finding::news(EventType::PrComment, "a comment".into()) };
            let event = registry.store.new_event(
                &caller.session,
                "a pull request".into(),
                finding,
                registry.now,
            );
            registry.store.put_event(event);
        });
    }

    /// For so long, the host answers every question like this. Returns what it was handed.
    pub(super) fn host(&mut self, time: &str, answer: Result<HostReply>) -> Vec<WakeUp> {
        let (end, mut pushed) = (self.now + period(time), Vec::new());
        loop {
            while let Some(effect) = self.effects.pop() {
                match effect {
                    Effect::CheckHost(to, _) => {
                        self.step(|it, _, _| it.host_checked(&to.session, answer.clone()))
                    }
                    Effect::Push(_, wake_up) => pushed.push(wake_up),
                    _ => {}
                }
            }
            let Some(next) = self.registry.next_timer().filter(|&next| next <= end) else {
                self.now = end;
                return pushed;
            };
            self.now = next;
            self.step(|registry, _, _| registry.fire_timers());
        }
    }

    pub(super) fn accept(&mut self) {
        self.step(|registry, _, caller| registry.pushed(&caller.session, Ok(())));
    }
}

fn notes(pushed: &[WakeUp]) -> Vec<Vec<&str>> {
    let events = pushed.iter().map(|wake_up| wake_up.events.iter());
    events.map(|events| events.filter_map(|event| event.note.as_deref()).collect()).collect()
}

#[test]
fn events_within_the_debounce_share_a_message_and_only_one_is_in_flight() {
    let mut sim = agent();
    sim.fire("one");
    assert!(sim.host("399ms", IDLE).is_empty());
    sim.fire("two");
    assert_eq!(notes(&sim.host("1ms", IDLE)), [["one", "two"]]);

    sim.fire("three");
    assert!(sim.host("1m", IDLE).is_empty());
    sim.accept();
    assert_eq!(notes(&sim.host("400ms", IDLE)), [["three"]]);
    sim.accept();
    assert!(sim.inbox().is_empty() && sim.host("1h", IDLE).is_empty());
}

#[test]
fn nothing_passes_a_closed_gate_and_only_escape_changes_the_head() {
    for state in [HostState::Busy, HostState::Compacting, HostState::Aborted] {
        let mut sim = agent();
        sim.fire("held");
        assert!(sim.host("5h", Ok(HostReply::State(state))).is_empty());
        assert!(sim.host("1m", Ok(HostReply::State(HostState::Busy))).is_empty());
        let pushed = sim.host("2s", IDLE);
        assert_eq!(notes(&pushed), [["held"]]);
        assert_eq!(
            pushed[0].text.contains("while the run was cancelled"),
            state == HostState::Aborted
        );
    }
}

#[test]
fn what_a_waiter_has_or_awaits_is_not_pushed_unless_it_dies() {
    let mut sim = agent();
    let (first, slow) = (sim.fire("first"), sim.create(request()));
    let waiter = sim.wait(&[&first, &slow], true);
    assert!(sim.host("1m", IDLE).is_empty());
    sim.disconnect(waiter);

    let waiter = sim.wait(&[&first], false);
    assert!(sim.answer(waiter).is_some() && sim.host("1m", IDLE).is_empty());
    sim.disconnect(waiter);
    assert_eq!(notes(&sim.host("1s", IDLE)), [["first"]]);
}

#[test]
fn a_failed_push_is_tried_again_less_and_less_often() {
    let mut sim = agent();
    sim.fire("kept");
    let mut gaps = Vec::new();
    for _ in 0..9 {
        let since = sim.now;
        while sim.host("100ms", IDLE).is_empty() {}
        gaps.push(sim.now.since(since).to_string());
        sim.step(|it, _, caller| it.pushed(&caller.session, Err(Error::new(Code::Other, "no"))));
    }
    assert_eq!(gaps, ["400ms", "500ms", "1s", "2s", "4s", "8s", "16s", "30s", "30s"]);
}

#[test]
fn news_is_pushed_twenty_times_an_hour_and_a_verdict_always() {
    let mut sim = agent();
    let mut pushes = 0;
    for _ in 0..30 {
        sim.news();
        pushes += sim.host("1m", IDLE).len();
        sim.accept();
    }
    assert_eq!(pushes, 20);
    assert!(sim.registry.hold_reason(&sim.session()).contains("20 times an hour"));
    sim.fire("verdict");
    assert_eq!(sim.host("1s", IDLE)[0].events.len(), 11);
    sim.accept();
    sim.news();
    assert!(sim.host("29m", IDLE).is_empty());
    assert_eq!(sim.host("2m", IDLE).len(), 1);
}

#[test]
fn after_a_crash_in_mid_push_the_host_is_asked_and_a_repeat_has_the_same_id() {
    for has_it in [true, false] {
        let mut sim = agent();
        sim.fire("doubtful");
        let first = sim.host("1s", IDLE).remove(0);
        sim.fire("later");
        sim.effects.clear();
        sim.restart("1s");
        sim.pass("400ms");
        assert!(matches!(&sim.effects[..], [Effect::CheckHost(_, Some(id))] if *id == first.id));
        if has_it {
            assert!(sim.host("0s", Ok(HostReply::Received)).is_empty());
        } else {
            assert_eq!(sim.host("0s", IDLE)[0].id, first.id);
            sim.accept();
        }
        assert_eq!(notes(&sim.host("1s", IDLE)), [["later"]]);
    }
}

#[test]
fn nothing_is_pushed_that_the_journal_lacks() {
    let mut sim = agent();
    sim.fire("safe");
    sim.journal.is_full = true;
    assert!(sim.host("1m", IDLE).is_empty());
    sim.journal.is_full = false;
    assert_eq!(sim.host("3s", IDLE).len(), 1);
}

#[test]
fn death_needs_a_long_run_of_failures_that_ends_in_nobody_there() {
    let (nobody, wedged) = (Err(gone("closed")), Err(Error::new(Code::Unreachable, "500")));
    let mut sim = agent();
    let standing = sim.create(request());
    sim.fire("unheard");
    sim.host("119m", nobody.clone());
    sim.host("1h", wedged);
    sim.host("1m", Ok(HostReply::State(HostState::Busy)));
    sim.host("119m", nobody.clone());
    assert_eq!(sim.state(&standing), WatchState::Active);

    sim.host("2m", nobody);
    assert_eq!(sim.state(&standing), WatchState::Ended);
    assert!(sim.host("1h", IDLE).is_empty());
    sim.become_agent("a");
    assert_eq!(notes(&sim.host("1s", IDLE)), [["unheard"]]);
}

#[test]
fn only_the_same_project_is_told_of_a_death() {
    let mut sim = Sim::new();
    for (name, project) in [("stranger", "/other"), ("neighbour", "/project"), ("dead", "/project")]
    {
        sim.caller.project = Some(project.into());
        sim.become_agent(name);
    }
    sim.create(request());
    sim.fire("unheard");
    sim.host("7h", Err(gone("closed")));
    let notices = sim.journal.events.values().filter(|event| event.kind == EventType::SessionDied);
    assert_eq!(
        notices.map(|event| event.session.as_str()).collect::<Vec<_>>(),
        ["claude:neighbour"]
    );
}

#[test]
fn the_broker_stays_for_a_held_wake_up() {
    let mut sim = agent();
    sim.fire("held");
    sim.disconnect(sim.client);
    sim.pass("1h");
    assert!(!sim.saw(|effect| matches!(effect, Effect::Exit)));
    sim.host("0s", IDLE);
    sim.accept();
    sim.pass("11m");
    assert!(sim.saw(|effect| matches!(effect, Effect::Exit)));
}

#[test]
fn a_route_that_never_works_is_given_up_with_its_events() {
    let mut sim = agent();
    sim.fire("unheard");
    sim.disconnect(sim.client);
    sim.host("7d", Err(Error::new(Code::Unreachable, "down")));
    sim.pass("11m");
    assert!(sim.saw(|effect| matches!(effect, Effect::Exit)));
}

#[test]
fn quiet_events_start_no_turn_and_are_counted_in_the_next() {
    let mut sim = agent();
    sim.add_event(true);
    sim.add_event(true);
    assert!(sim.host("1h", IDLE).is_empty());
    assert_eq!(sim.inbox().len(), 2);
    assert!(sim.registry.hold_reason(&sim.session()).contains("needing no action"));

    sim.fire("loud");
    let [pushed] = &sim.host("1s", IDLE)[..] else { panic!() };
    assert!(pushed.text.contains("\n- 2 other events needed no action\n"), "{}", pushed.text);
    assert!(!pushed.text.contains("a comment") && !pushed.summary.contains("a comment"));
    sim.accept();
    assert_eq!(sim.inbox(), []);
}

#[test]
fn a_waiter_gets_each_quiet_event() {
    let mut sim = agent();
    sim.create(request());
    let waiter = sim.wait(&[], false);
    sim.add_event(true);
    assert!(sim.collect(waiter).text.contains("- pr_comment: a comment"));
}

#[test]
fn the_same_watch_again_takes_a_new_note_and_otherwise_keeps_its_own() {
    let mut sim = agent();
    let mut create = |note: Option<&str>| {
        let view = sim.try_create(Create { note: note.map(Into::into), ..request() }).unwrap().view;
        (view.id, view.note.unwrap())
    };
    let (id, _) = create(Some("old"));
    assert_eq!(create(Some("new")), (id.clone(), "new".to_owned()));
    assert_eq!(create(None), (id, "new".to_owned()));
}
