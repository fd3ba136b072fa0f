//! Delegation, beside OpenCode's own command and beside plain HTTP, which is the floor.

use serde_json::json;

use crate::harness::World;
use crate::harness::opencode::{Kind, OpenCode};
use crate::timing::{heading, race, row, run, time};

const ROUNDS: usize = 200;

pub fn measure() {
    let mut world = World::with_defaults();
    let opencode = OpenCode::start(Kind::Real, &world);
    opencode.install_in(&mut world);
    let cli_in = |dir: &str, program: &str, args: &[&str]| {
        run(world.command(world.bin().join(program)).current_dir(world.path(dir)).args(args))
    };
    let answered = |(millis, answer): (f64, String)| {
        assert_eq!(answer, "hello");
        millis
    };

    // OpenCode does more for each run in a repository, so the floor is higher there.
    let commit = "git -c user.name=n -c user.email=e commit -q --allow-empty -m first";
    world.shell(&format!("git init -q repository && cd repository && {commit}")).success();
    world.touch("plain/file");
    let cases = [
        ("a line", "repository", String::new()),
        ("100 kB", "repository", "\n+ a line of a patch".repeat(5000)),
        ("a line, outside a repository", "plain", String::new()),
    ];
    let runs = cases.map(|(size, dir, padding)| {
        let cli = |program: &str, args: &[&str]| cli_in(dir, program, args);
        let brief = format!("\n@say hello\n{padding}");
        let over_http = || {
            let location = json!({"directory": world.path(dir)});
            let thread = opencode.post("session", json!({"title": "t", "location": location}));
            let thread = format!("session/{}", thread["id"].as_str().unwrap());
            opencode.post(&format!("{thread}/prompt"), json!({"text": brief}));
            opencode.post(&format!("experimental/{thread}/wait"), json!({}));
            let rows = opencode.get(&format!("{thread}/message"));
            rows[1]["content"][0]["text"].as_str().unwrap().to_owned()
        };
        // In two races, since a start of `opencode` leaves the machine busy for the next in turn.
        let ours = || answered(cli("thatch", &["oc", "run", "--title", "t", &brief]));
        let floor = race(ROUNDS, [&mut || ours(), &mut || answered(time(over_http))]);
        let theirs = || answered(cli("opencode", &["run", "--title", "t", &brief]));
        (
            format!("A run whose brief is {size}"),
            floor,
            race(ROUNDS / 8, [&mut || ours(), &mut || theirs()]),
        )
    });
    heading("plain HTTP");
    runs.iter().for_each(|(name, [ours, floor], _)| row(name, "ms", *ours, *floor));
    heading("opencode");
    runs.iter().for_each(|(name, _, [ours, theirs])| row(name, "ms", *ours, *theirs));

    let cli = |program: &str, args: &[&str]| cli_in("repository", program, args);
    for steps in [1, 100] {
        let calls = (1..steps)
            .map(|n| format!("@tool shell {}\n", json!({"command": format!("true {n}")})));
        let thread = cli("thatch", &["oc", "open", &(calls.collect::<String>() + "@say hello")]).1;
        cli("thatch", &["oc", "wait", &thread]);
        let page = format!("/api/session/{thread}/message?limit=6");
        let [ours, theirs] = race(
            ROUNDS / 8,
            [&mut || cli("thatch", &["oc", "read", &thread]).0, &mut || {
                cli("opencode", &["api", "GET", &page]).0
            }],
        );
        row(&format!("Reading a page of {} rows", steps + 2), "ms", ours, theirs);
    }
}
