//! How soon a waiter learns of a job's end, a file or a port.

use std::fs::{self, File};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::json;
use tokio::task::JoinSet;

use crate::footprint::{daemons, proportional_mib, resident_mib};
use crate::harness::{World, server};
use crate::pueue::Pueue;
use crate::timing::{heading, mean, race, row, run, time, tool};

const ROUNDS: usize = 24;
/// It ends when the pipe is closed.
const JOB: [&str; 2] = ["cat", "gate"];

pub fn measure() {
    let world = World::with_defaults();
    world.run(&["broker", "start"]).success();
    jobs(&world);
    conditions(&world);
    mixed_targets(&world);
    many_targets(&world);
    health_checks(&world);
}

/// From the cause to the waiter's exit. The cause falls anywhere in a peer's interval.
fn delay<T>(waiter: &mut Command, spread: u64, cause: impl FnOnce(&Child) -> T) -> f64 {
    let mut waiter = waiter.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    sleep(Duration::from_millis(spread / 2 + fastrand::u64(..spread)));
    let held = cause(&waiter);
    let (millis, status) = time(|| waiter.wait().unwrap());
    drop(held);
    assert!(status.success());
    millis
}

fn jobs(world: &World) {
    let gate = world.path("gate");
    rustix::fs::mkfifoat(rustix::fs::CWD, &gate, rustix::fs::Mode::RWXU).unwrap();
    let end = |waiter: &mut Command, spread| {
        let pipe = File::create(&gate).unwrap();
        delay(waiter, spread, |_| drop(pipe))
    };
    let thatch = || world.command(world.bin().join("thatch"));
    let mut ours = || {
        let id = run(thatch().args(["watch", "create", "job", "--"]).args(JOB)).1;
        end(thatch().args(["watch", "wait", &id]), 40)
    };
    let spooler = || {
        let mut tsp = world.command(tool("TSP"));
        tsp.env("TS_SOCKET", world.path("spooler")).env("TMPDIR", world.home());
        tsp
    };
    let mut floor = || {
        let id = run(spooler().args(JOB)).1;
        end(spooler().args(["-w", &id]), 40)
    };
    let pueue = Pueue::start(world);
    let mut theirs = || {
        let id = pueue.run(&[&["add", "--print-task-id", "--"][..], &JOB].concat()).1;
        end(pueue.command().args(["wait", &id]), 2000)
    };
    let [ours_beside_pueue, theirs] = race(ROUNDS, [&mut ours, &mut theirs]);
    let [ours, floor] = race(ROUNDS * 4, [&mut ours, &mut floor]);
    heading("pueue");
    row("From a job's end to its waiter's exit", "ms", ours_beside_pueue, theirs);
    heading("task-spooler");
    row("From a job's end to its waiter's exit", "ms", ours, floor);
    run(spooler().arg("-K"));
    pueue.stop();
}

fn command(world: &World, words: &[&str]) -> Command {
    let mut command = match words[0] {
        "wait-on" => world.command(std::env::var_os("THATCH_TEST_NODE").unwrap()),
        "inotifywait" => world.command(tool("INOTIFYWAIT")),
        program => world.command(program),
    };
    command.args((words[0] == "wait-on").then(|| tool("WAIT_ON"))).args(&words[1..]);
    command
}

fn conditions(world: &World) {
    let file = |words: &[&str]| {
        let _ = fs::remove_file(world.path("flag"));
        delay(&mut command(world, words), 1000, |_| world.touch("flag"))
    };
    let port = |words: &[&str]| {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let words: Vec<_> =
            words.iter().map(|word| word.replace("PORT", &address.port().to_string())).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        delay(&mut command(world, &words), 1000, |_| TcpListener::bind(address).unwrap())
    };
    let (until_file, wait_on_file) = (["thatch", "until", "file", "flag"], ["wait-on", "flag"]);
    let [ours, wait_on, inotify, looping] = mean(
        ROUNDS,
        [
            &mut || file(&until_file),
            &mut || file(&wait_on_file),
            &mut || file(&["inotifywait", "-e", "create", "."]),
            &mut || file(&["bash", "-c", "until test -e flag; do sleep 1; done"]),
        ],
    );
    let [our_port, wait_on_port, looping_port] = mean(
        ROUNDS,
        [
            &mut || port(&["thatch", "until", "port", "PORT"]),
            &mut || port(&["wait-on", "tcp:127.0.0.1:PORT"]),
            &mut || port(&["bash", "-c", "until (: </dev/tcp/127.0.0.1/PORT); do sleep 1; done"]),
        ],
    );
    heading("wait-on");
    row("A file noticed, mean", "ms", ours, wait_on);
    row("A port noticed, mean", "ms", our_port, wait_on_port);
    heading("inotifywait");
    row("A file noticed, mean", "ms", ours, inotify);
    heading("a `sleep 1` loop");
    row("A file noticed, mean", "ms", ours, looping);
    row("A port noticed, mean", "ms", our_port, looping_port);
}

/// Four ports, three URLs and three files, which all become ready at the same moment.
fn mixed_targets(world: &World) {
    let runtime = server::runtime();
    let _within = runtime.enter();
    let ready = |program: &[&str]| {
        let _ = fs::remove_dir_all(world.path("dist"));
        let (sockets, addresses): (Vec<_>, Vec<_>) =
            (0..7).map(|_| server::reserve("127.0.0.1:0").unwrap()).unzip();
        let files = ["dist/app.js", "dist/app.css", "dist/index.html"];
        let ports = addresses[..4].iter().map(|address| format!("tcp:{address}"));
        let urls = addresses[4..].iter().map(|address| format!("http://{address}/health"));
        let mut waiter = command(world, program);
        waiter.args(ports.chain(urls)).args(files);
        let mut servers = JoinSet::new();
        delay(&mut waiter, 1000, |_| {
            for socket in sockets {
                let site = axum::Router::new().fallback(async || "up");
                servers.spawn(axum::serve(socket.listen(64).unwrap(), site).into_future());
            }
            files.into_iter().for_each(|file| world.write(file, "built"));
        })
    };
    let [ours, theirs] =
        mean(ROUNDS, [&mut || ready(&["thatch", "until"]), &mut || ready(&["wait-on"])]);
    heading("wait-on");
    row("Ten mixed targets noticed, mean", "ms", ours, theirs);
}

/// From start to exit, when every port is open already.
fn many_targets(world: &World) {
    for count in [1, 500] {
        let listeners: Vec<_> =
            (0..count).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
        let ports = || listeners.iter().map(|it| format!("tcp:{}", it.local_addr().unwrap()));
        let wait = |program: &[&str]| run(command(world, program).args(ports())).0;
        let [text, json, theirs] = race(
            ROUNDS,
            [
                &mut || wait(&["thatch", "until"]),
                &mut || wait(&["thatch", "until", "--json"]),
                &mut || wait(&["wait-on"]),
            ],
        );
        row(&format!("Open ports found: {count}"), "ms", text, theirs);
        row(&format!("Open ports found, with `--json`: {count}"), "ms", json, theirs);
    }
}

/// From start to exit, for a header and a field of a body that is right already.
fn health_checks(world: &World) {
    heading("curl and jq");
    let runtime = server::runtime();
    for (size, checks) in [("100 bytes", 1), ("5 MB", 100_000)] {
        let check = |n| json!({"name": format!("check-{n}"), "ok": true, "ms": n % 89});
        let body = json!({"checks": Vec::from_iter((0..checks).map(check)), "status": "UP"});
        let body = axum::body::Bytes::from(body.to_string());
        let url = server::serve(&runtime, axum::Router::new().fallback(async move || body.clone()));
        let ours =
            ["thatch", "until", "http", &url.to_string(), "-H", "Key: k", "--field", "status=UP"];
        let (curl, jq) = (tool("CURL"), tool("JQ"));
        let pipe = format!(r#"{curl:?} -fsS -H 'Key: k' {url} | {jq:?} -e '.status == "UP"'"#);
        let [ours, theirs] = race(
            ROUNDS,
            [&mut || run(&mut command(world, &ours)).0, &mut || {
                run(&mut command(world, &["sh", "-c", &pipe])).0
            }],
        );
        row(&format!("A field checked in a body of {size}"), "ms", ours, theirs);
    }
}

/// Of one waiter, which for thatch starts a broker and a standby that count too.
pub fn measure_memory() {
    let of = |words: &[&str]| {
        let (world, mut mib) = (World::with_defaults(), [0.0; 2]);
        delay(&mut command(&world, words), 4000, |waiter| {
            let processes: Vec<_> = daemons(&world).chain([waiter.id()]).collect();
            mib =
                [proportional_mib, resident_mib].map(|of| processes.iter().copied().map(of).sum());
            world.touch("flag");
        });
        mib
    };
    let (ours, theirs) = (of(&["thatch", "until", "file", "flag"]), of(&["wait-on", "flag"]));
    heading("wait-on");
    row("Memory of a waiter", "MiB", ours[0], theirs[0]);
    row("Resident sets summed", "MiB", ours[1], theirs[1]);
}
