//! How the news of `file --every` gathers in an inbox.

use super::*;
use crate::source::Detail;
use crate::source::file::{self, FileCondition, FileReading, Lines};
use crate::source::lines::Matches;

impl Sim {
    /// A fetch finds that this line matches, as did the one before it.
    fn match_line(&mut self, id: &WatchId, line: u64) {
        let ranges = vec![(line, line)];
        let found =
            Matches { count: 1, ranges, last: line, previous: line - 1, ..Matches::default() };
        let reading =
            Reading::File(FileReading { matches: vec![found], ..Default::default() }.into());
        self.step(|registry, _, _| registry.fetch_now(id));
        self.step(|registry, _, _| registry.fetched(id, Ok(reading)));
    }

    fn unread_ranges(&self) -> Vec<(u64, u64)> {
        let ranges = |event: Event| match event.detail {
            Detail::Lines(lines) => lines.ranges,
            other => panic!("{other:?}"),
        };
        self.inbox().into_iter().flat_map(ranges).collect()
    }
}

#[test]
fn unread_matches_become_one_event_unless_somebody_may_have_them() {
    let mut sim = Sim::new();
    sim.source = Fake::Hangs;
    let goal = FileCondition::Match(Lines {
        pattern: "E".parse().unwrap(),
        new: false,
        count: None,
        every: true,
    });
    let create = Create::of(file::Spec { path: "/log".into(), goal, stable: false }.into());
    let draft = sim.step(|registry, _, caller| registry.admit(caller.clone(), create)).unwrap();
    let baseline = Ok(Reading::File(Box::default()));
    let id = sim.transact(|it, client, _| it.create(client, draft, baseline)).unwrap().view.id;

    (1..=2000).for_each(|line| sim.match_line(&id, line));
    assert_eq!(sim.unread_ranges(), [(1, 2000)]);
    sim.wait(&[&id], false);
    sim.match_line(&id, 2001);
    sim.restart("0s");
    sim.match_line(&id, 2002);
    assert_eq!(sim.unread_ranges(), [(1, 2000), (2001, 2001), (2002, 2002)]);
}
