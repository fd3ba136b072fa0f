//! From an event to its hand-over to a host that is idle, beside the debounce, which is the floor.

use std::time::SystemTime;

use thatch_core::base::time::Time;

use crate::harness::agents::terminal::*;
use crate::harness::agents::{Host, OpenCode1, OpenCode2, Stage};
use crate::harness::{World, eventually_some};
use crate::timing::median;

const ROUNDS: usize = 15;
const DEBOUNCE: f64 = 400.0;

pub fn measure() {
    println!(
        "\n| Route | Past the debounce, to the hand-over | To the model's request | Requests while asleep |\n|---|--:|--:|--:|"
    );
    command();
    let mut stage = Stage::new();
    let host = OpenCode2::start(&mut stage);
    agent("OpenCode 2", &stage, &host);
    drop((host, stage));

    let mut stage = Stage::new();
    stage.world.run(&["setup", "opencode"]).success();
    let host = OpenCode1::start(&mut stage);
    agent("OpenCode 1", &stage, &host);
    drop((host, stage));

    let mut stage = Stage::new();
    prepare_pi(&mut stage);
    stage.world.run(&["setup", "pi"]).success();
    agent("Pi", &stage, &pi(&stage, &[]));

    let mut stage = Stage::new();
    prepare_claude(&mut stage);
    agent("Claude Code's inbox", &stage, &claude(&stage, &[]));
    stage.world.run(&["setup", "claude"]).success();
    agent("Claude Code's plugin", &stage, &claude(&stage, &[]));

    let mut stage = Stage::new();
    let _home = prepare_codex(&mut stage, "danger-full-access");
    agent("Codex", &stage, &codex(&stage, &[]));
}

fn command() {
    let world = World::new().with("THATCH_SESSION", "host");
    world.run(&["session", "route", "command", "--", "cat"]).success();
    let round = |round| {
        let name = format!("r{round}");
        world.watch_file(&name);
        fire(&world, &name).1
    };
    let handed = median(&mut (0..ROUNDS).map(round).collect::<Vec<_>>());
    println!("| A command | {handed:.0} ms | | |");
}

fn agent(route: &str, stage: &Stage, host: &dyn Host) {
    let (mut handed, mut asked, mut idle_requests) = (Vec::new(), Vec::new(), 0);
    for _ in 0..ROUNDS {
        let name = format!("r{}.", fastrand::u32(..));
        stage.leave_watch(host, &name);
        let turns = || stage.model.sent().iter().filter(|sent| sent.has_tools).count();
        let before = turns();
        let (due, hand_over) = fire(&stage.world, &name);
        asked.push(millis(stage.await_wake(host, &name).at) - due);
        handed.push(hand_over);
        idle_requests += turns() - before - 1;
    }
    let [handed, asked] = [handed, asked].map(|mut times| median(&mut times));
    println!("| {route} | {handed:.0} ms | {asked:.0} ms | {idle_requests} |");
}

/// When the debounce ended, and how much later the broker began to hand the event over.
fn fire(world: &World, name: &str) -> (f64, f64) {
    let logged = |what: &str| {
        let log = std::fs::read_to_string(world.state().join("broker.log")).unwrap();
        let times = log.lines().filter(|line| line.contains(what));
        let time = |line: &str| line.split(' ').next().unwrap().parse::<Time>().unwrap();
        times.map(|line| time(line).unix_millis() as f64).collect::<Vec<_>>()
    };
    let earlier = logged("handing over").len();
    world.touch(name);
    let handed =
        eventually_some("it is handed over", || logged("handing over").get(earlier).copied());
    let due = logged("command_success").last().unwrap() + DEBOUNCE;
    (due, handed - due)
}

fn millis(time: SystemTime) -> f64 {
    Time::from(time).unix_millis() as f64
}
