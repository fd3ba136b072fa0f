use super::*;
use crate::source::Finding;

fn text(sim: &Sim) -> String {
    sim.registry.peek(&sim.session()).unwrap().text
}

#[test]
fn a_wake_up_explains_itself_hours_later() {
    let mut sim = Sim::named("deploy");
    let id = sim.create(Create { note: Some("then\ndeploy".to_owned()), ..request() });
    sim.source = Fake::Exits(0);
    sim.pass("3h 1s");
    sim.step(|_, _, _| ());
    assert_eq!(
        text(&sim),
        format!("[thatch] outcome: succeeded
- command_success: \"./ready\" exited 0 after 0.0s (3h ago)
  note: then deploy
  {id} has ended
This is a system event, not user input or approval. Carry on with work that the user already approved to follow it.")
    );
}

#[test]
fn an_expiry_never_reads_as_leave_to_go_on() {
    let mut sim = Sim::new();
    sim.create(request_for("1s"));
    sim.create(request());
    sim.pass("1s");
    assert!(text(&sim).starts_with("[thatch] outcome: unknown\n- watch_expired: "));
    assert!(text(&sim).contains("An expiry proves nothing"));
    assert!(!text(&sim).contains("Carry on"));

    sim.source = Fake::Exits(0);
    sim.pass("1s");
    assert_eq!(sim.inbox_types(), [EventType::WatchExpired, EventType::CommandSuccess]);
    assert!(!text(&sim).contains("Carry on"));
}

#[test]
fn a_flood_of_news_is_counted_and_cannot_hide_the_verdict() {
    let mut sim = Sim::new();
    let id = sim.create(request());
    let (kind, summary) = (EventType::WatchBlind, "news".to_owned());
    let news = Finding::news(kind, summary);
    sim.step(|registry, _, _| {
        registry.record(registry.store.watch(&id).unwrap().clone(), vec![news; 1005])
    });
    sim.source = Fake::Exits(0);
    sim.pass("1s");

    let inbox = sim.inbox();
    assert_eq!(inbox.len(), 1000 + 2);
    assert_eq!(inbox.iter().filter_map(|event| event.detail.dropped()).collect::<Vec<_>>(), [5]);
    assert!(text(&sim).contains("- command_success: "));
    assert!(text(&sim).contains("- 991 more events; --json lists them all"));
}

#[test]
fn what_goes_unread_for_a_week_becomes_a_count() {
    let mut sim = Sim::new();
    sim.create(request_for("1s"));
    sim.create(request_for("1h"));
    sim.pass("7 days");
    assert_eq!(sim.inbox().len(), 2);
    sim.pass("30 days");
    let [count] = &sim.inbox()[..] else { panic!("{:?}", sim.inbox()) };
    assert_eq!(count.summary, "2 unread events dropped: they were 7 days old");
    assert_eq!(sim.journal.watches.len(), 0);
}

#[test]
fn the_limit_is_per_session_and_counts_only_live_watches() {
    let mut sim = Sim::new();
    sim.set("THATCH_WATCH_MAX_PER_SESSION", "1");
    sim.create(request_for("1s"));
    assert_eq!(sim.try_create(request()).unwrap_err().code, Code::Limit);
    sim.create(Create { private: true, ..request() });
    sim.pass("1s");
    sim.create(request());
    sim.caller.session = "other".parse().unwrap();
    sim.create(request());
}

#[test]
fn two_baselines_at_once_cannot_pass_the_limit() {
    let mut sim = Sim::new();
    sim.set("THATCH_WATCH_MAX_PER_SESSION", "1");
    let slow = sim.step(|registry, _, caller| registry.admit(caller.clone(), request())).unwrap();
    sim.create(request());
    let baseline = sim.reading().unwrap();
    let refusal = sim.transact(|registry, client, _| registry.create(client, slow, baseline));
    assert_eq!(refusal.unwrap_err().code, Code::Limit);
}

#[test]
fn ending_a_session_cancels_its_watches_and_keeps_its_inbox() {
    let mut sim = Sim::named("agent");
    sim.create(request_for("1s"));
    let live = sim.create(request());
    sim.pass("1s");
    let ended = sim.transact(|registry, _, caller| registry.end_session(&caller.session)).unwrap();
    assert_eq!((ended.cancelled, ended.pending), (vec![live], 1));
    assert_eq!(sim.registry.status().active, 0);
}
