//! Waiting for CI on the simulator, beside `gh pr checks --watch`. Both have their default settings.

use std::process::{Child, Stdio};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};

use crate::footprint::{daemons, proportional_mib, resident_mib};
use crate::harness::World;
use crate::harness::github::{Account, Simulator};
use crate::timing::{heading, row, tool};

const TRIALS: usize = 20;
/// gh's interval. The trials' ends are spread evenly over it.
const SPREAD: f64 = 10.0;
const SHORT_CI: f64 = 40.0;
const LONG_CI: f64 = 240.0;
const JOBS: usize = 10;
const EARLIER_COMMITS: usize = 3;
/// By so many seconds after the last waiter has started, all has been read that is read only once.
const START_UP: f64 = 8.0;
/// As many as thatch probes.
const WATCHED_PULLS: usize = 8;
const REMARKS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Waiter {
    Thatch,
    Gh,
}

/// One user: a token, a home, and with thatch a broker.
struct User {
    waiter: Waiter,
    world: World,
    github: Account,
}

impl User {
    fn new(simulator: &Simulator, waiter: Waiter, name: &str) -> Self {
        let github = simulator.account(&format!("{waiter:?}-{name}"));
        let world = World::with_defaults()
            .on_github(&github.url, &github.token)
            .with("GH_REPO", "acme/app")
            .with("GH_NO_UPDATE_NOTIFIER", "1")
            .with("GH_TELEMETRY", "false");
        let settings =
            format!("version: \"1\"\nhttp_unix_socket: {}\n", simulator.socket().display());
        world.write(world.home().join(".config/gh/config.yml"), settings);
        github.play(json!([{"do": "repo"}]));
        Self { waiter, world, github }
    }

    /// CI has passed on its earlier commits. The jobs of its head end one by one, and the last so
    /// many seconds after the user's first request.
    fn open_pull(&self, number: usize, last_job: &str, seconds: f64) {
        let run = number.to_string();
        let mut steps = vec![json!({"do": "pr"})];
        for commit in 1..=EARLIER_COMMITS {
            let jobs: Value = (1..=JOBS).map(|job| (format!("job {job}"), "success")).collect();
            let name = format!("{run}, commit {commit}");
            steps.push(json!({"do": "run", "name": name, "jobs": jobs, "state": "success"}));
            steps.push(json!({"do": "push"}));
        }
        steps.push(json!({"do": "run", "name": run}));
        for job in 1..=JOBS {
            let (name, at) = (format!("job {job}"), seconds * job as f64 / JOBS as f64);
            let state = if job == JOBS { last_job } else { "success" };
            steps.push(json!({"do": "job", "run": run, "name": name}));
            steps.push(json!({"do": "job", "run": run, "name": name, "state": state, "at": at}));
        }
        steps.push(json!({"do": "run", "name": run, "state": last_job, "at": seconds}));
        self.github.play(steps.into());
    }

    fn wait_for(&self, number: usize) -> Child {
        let (program, args) = match self.waiter {
            Waiter::Thatch => (self.world.bin().join("thatch"), ["until", "ci", "--pr"]),
            Waiter::Gh => (tool("GH"), ["pr", "checks", "--watch"]),
        };
        let mut command = self.world.command(program);
        command.args(args).arg(number.to_string()).stdout(Stdio::null()).stderr(Stdio::null());
        command.spawn().unwrap()
    }

    /// Of both APIs.
    fn points_so_far(&self) -> f64 {
        let log = self.github.log();
        log["rest_spent"].as_f64().unwrap() + log["graphql_spent"].as_f64().unwrap()
    }

    /// The greater share that a minute has used of either API's secondary limit, in percent.
    fn share_of_secondary_limits(&self) -> f64 {
        let log = self.github.log();
        let share = |peak: &str, limit| log[peak].as_f64().unwrap() * 100.0 / limit;
        share("peak_rest_per_minute", 900.0).max(share("peak_graphql_per_minute", 2000.0))
    }

    fn seconds_so_far(&self) -> f64 {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
        now - self.github.log()["started"].as_f64().unwrap()
    }
}

pub fn measure() {
    let simulator = Simulator::start();
    heading("gh");
    for (name, last_job, exit) in [("Red", "failure", 1), ("Green", "success", 0)] {
        let [ours, theirs] = both(|waiter| mean_delay(&simulator, waiter, last_job, exit));
        row(&format!("{name} CI noticed, mean"), "s", ours, theirs);
    }
    // One after another, since processes that run beside each other share their code's pages.
    for (pulls, size) in
        [(1, "1 pull request"), (25, "25 pull requests"), (100, "100 pull requests")]
    {
        let [ours, theirs] = both(|waiter| cost(&simulator, waiter, pulls));
        row(&format!("Quota an hour, {size}"), "points", ours.points, theirs.points);
        row(&format!("Secondary limit used, {size}"), "%", ours.secondary, theirs.secondary);
        row(&format!("Memory, {size}"), "MiB", ours.proportional, theirs.proportional);
        row(&format!("Resident sets summed, {size}"), "MiB", ours.resident, theirs.resident);
    }
    measure_remarks(&simulator);
}

struct Cost {
    /// Those of the start once, and those from then to the last verdict scaled to an hour.
    points: f64,
    secondary: f64,
    proportional: f64,
    resident: f64,
}

fn both<T: Send>(measure: impl Fn(Waiter) -> T + Sync) -> [T; 2] {
    thread::scope(|scope| {
        let measure = &measure;
        [Waiter::Thatch, Waiter::Gh]
            .map(|waiter| scope.spawn(move || measure(waiter)))
            .map(|run| run.join().unwrap())
    })
}

/// From the end of the last job to the waiter's exit.
fn mean_delay(simulator: &Simulator, waiter: Waiter, last_job: &str, exit: i32) -> f64 {
    let trial = |trial: usize| {
        let user = User::new(simulator, waiter, &format!("{last_job}-{trial}"));
        let end = SHORT_CI + SPREAD * (trial as f64 + 0.5) / TRIALS as f64;
        user.open_pull(1, last_job, end);
        // thatch looks by the clock, so the ends must also fall evenly on that.
        thread::sleep(Duration::from_millis(200) * trial as u32);
        assert_eq!(user.wait_for(1).wait().unwrap().code(), Some(exit));
        user.seconds_so_far() - end
    };
    thread::scope(|scope| {
        let trials: Vec<_> = (0..TRIALS).map(|n| scope.spawn(move || trial(n))).collect();
        trials.into_iter().map(|trial| trial.join().unwrap()).sum::<f64>() / TRIALS as f64
    })
}

fn cost(simulator: &Simulator, waiter: Waiter, pulls: usize) -> Cost {
    let user = User::new(simulator, waiter, &format!("{pulls}-pulls"));
    (1..=pulls).for_each(|number| user.open_pull(number, "success", LONG_CI));
    let start = |number| {
        thread::sleep(Duration::from_millis(50));
        user.wait_for(number)
    };
    let waiters: Vec<_> = (1..=pulls).map(start).collect();
    thread::sleep(Duration::from_secs_f64(START_UP));
    let (once, started) = (user.points_so_far(), user.seconds_so_far());
    thread::sleep(Duration::from_secs_f64(LONG_CI / 2.0));
    let processes: Vec<_> = waiters.iter().map(Child::id).chain(daemons(&user.world)).collect();
    let [proportional, resident] =
        [proportional_mib, resident_mib].map(|of| processes.iter().copied().map(of).sum());

    waiters.into_iter().for_each(|mut waiter| assert!(waiter.wait().unwrap().success()));
    let steady = (user.points_so_far() - once) * 3600.0 / (user.seconds_so_far() - started);
    let secondary = user.share_of_secondary_limits();
    Cost { points: once + steady, secondary, proportional, resident }
}

/// gh cannot wait for a comment or a review, so these rows have no peer.
fn measure_remarks(simulator: &Simulator) {
    println!(
        "\n| Pull requests watched | Comment or review noticed, mean | Slowest | Secondary limit used |"
    );
    println!("|--:|--:|--:|--:|");
    for pulls in [1, WATCHED_PULLS] {
        let user = User::new(simulator, Waiter::Thatch, &format!("{pulls}-talks"));
        // CI runs all the while, so that its probes are made too.
        (1..=pulls).for_each(|number| user.open_pull(number, "success", 86_400.0));
        let watch = |number: usize| user.world.create(&["pr", &number.to_string()]);
        let ids: Vec<_> = (1..=pulls).map(watch).collect();
        let delay = |remark: usize| {
            // Long enough for the last remark to have been read for good, and off any beat.
            thread::sleep(Duration::from_millis(3000 + fastrand::u64(..2000)));
            let (pull, kind) = (remark % pulls, ["comment", "review"][remark / 5 % 2]);
            let written = Instant::now();
            user.github.play(json!([{"do": kind, "pr": pull + 1}]));
            user.world.run(&["watch", "wait", &ids[pull]]).code(6);
            written.elapsed().as_secs_f64()
        };
        let delays: Vec<_> = (0..REMARKS).map(delay).collect();
        let mean = delays.iter().sum::<f64>() / REMARKS as f64;
        let slowest = delays.into_iter().fold(0.0, f64::max);
        let secondary = user.share_of_secondary_limits();
        println!("| {pulls} | {mean:.2} s | {slowest:.2} s | {secondary:.0} % |");
    }
}
