//! A job's watch, which is saved before anybody starts the job.

use super::gate::{IDLE, agent};
use super::*;
use crate::agent::route::{HostReply, HostState, Route, gone};
use crate::source::job::{End, Ending, Stage};

impl Sim {
    /// The watch is saved, and its client has yet to say that it started the job.
    fn register_job(&mut self) -> WatchId {
        let create = Create::of(
            job::Spec { words: ["make"].into_iter().collect(), ..job::Spec::default() }.into(),
        );
        let draft =
            self.step(|registry, _, caller| registry.admit(caller.clone(), create)).unwrap();
        assert!(self.step(|registry, _, _| registry.renew(&draft)).unwrap().is_none());
        self.transact(|registry, client, _| registry.register_work(client, draft)).unwrap().view.id
    }

    fn start_job(&mut self) -> WatchId {
        let id = self.register_job();
        self.source = Fake::Job(Stage::Running);
        let first = self.reading().unwrap();
        self.step(|registry, _, _| registry.work_started(&id, first)).unwrap().view.id
    }
}

#[test]
fn a_start_that_is_cut_short_leaves_a_watch_only_if_the_job_runs() {
    let cuts: [fn(&mut Sim); 2] = [|sim| sim.disconnect(sim.client), |sim| sim.restart("0s")];
    for (cut, stage) in
        cuts.iter().flat_map(|cut| [(cut, Stage::Running), (cut, Stage::NeverStarted)])
    {
        let mut sim = Sim::new();
        sim.register_job();
        sim.source = Fake::Job(stage);
        sim.pass("10s");
        assert_eq!(sim.fetches, []);
        cut(&mut sim);
        let watches = usize::from(matches!(stage, Stage::Running));
        assert_eq!((sim.journal.watches.len(), sim.inbox()), (watches, vec![]));
    }
}

#[test]
fn a_job_that_ran_and_has_lost_its_record_is_reported() {
    let mut sim = Sim::new();
    sim.start_job();
    sim.source = Fake::Job(Stage::NeverStarted);
    sim.restart("1m");
    assert_eq!(sim.inbox_types(), [EventType::JobLost]);
}

#[test]
fn the_same_job_again_is_a_new_run_also_for_an_agent() {
    let mut sim = agent();
    assert_ne!(sim.start_job(), sim.start_job());
}

#[test]
fn a_dead_sessions_job_runs_to_its_end() {
    let mut sim = agent();
    sim.fire("unheard");
    let job = sim.start_job();
    sim.host("5h", Err(gone("closed")));
    assert_eq!(sim.registry.session(&sim.session()).route, None);
    assert_eq!(sim.state(&job), WatchState::Active);

    let end = End { how: Ending::ExitCode(0), took: period("5h"), at: sim.now };
    sim.source = Fake::Job(Stage::Ended(end));
    sim.pass("1m");
    assert_eq!(sim.inbox_types(), [EventType::CommandSuccess, EventType::JobSuccess]);
}

#[test]
fn a_job_says_once_that_it_still_runs_and_only_to_its_route() {
    let mut sim = agent();
    let job = sim.start_job();
    let waiters = [sim.wait(&[&job], false), sim.wait(&[], false), sim.wait(&[&job], true)];
    assert_eq!(sim.host("59m", IDLE), []);
    let pushed = sim.host("2m", IDLE);
    assert!(pushed[0].text.contains("still runs after 1h\n  log: tail -n 40 log"), "{pushed:?}");
    assert_eq!(waiters.map(|waiter| sim.answer(waiter)), [None, None, None]);
    assert_eq!(sim.inbox(), []);

    sim.step(|registry, _, caller| registry.pushed(&caller.session, Ok(())));
    sim.restart("1m");
    assert_eq!(sim.host("5h", IDLE), []);
}

#[test]
fn that_a_job_still_runs_is_kept_only_while_it_is_true_and_can_be_pushed() {
    let causes: [fn(&mut Sim); 2] = [
        |sim| {
            sim.source = Fake::Job(Stage::Lost);
            sim.restart("0s");
        },
        |sim| sim.step(|it, _, caller| it.choose_route(caller, Some(Route::None))).unwrap(),
    ];
    let has_notice = |sim: &Sim| sim.registry.store.events().any(Event::is_for_routes);
    for cause in causes {
        let mut sim = agent();
        sim.start_job();
        sim.host("61m", Ok(HostReply::State(HostState::Busy)));
        assert!(has_notice(&sim));
        cause(&mut sim);
        assert!(!has_notice(&sim));
    }

    let mut without_route = Sim::new();
    without_route.start_job();
    without_route.pass("3h");
    assert!(!has_notice(&without_route));
}
