//! How soon watches are looked at again after a crash, and what the standby costs.

use std::fs;
use std::os::unix::net::UnixStream;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::broker::world;
use crate::footprint::private_mib;
use crate::harness::{Socket, World, parent_of, signal};
use crate::timing::median;

const CRASHES: usize = 9;

pub fn measure() {
    println!("\n| After `kill -9` of the broker | The first outcome | The last outcome |");
    println!("|---|--:|--:|");
    let file = json!({"type": "file", "path": "ready.flag"});
    let command = json!({"type": "command", "words": ["test", "-f", "ready.flag"]});
    for (name, count, source) in [
        ("1 command watch", 1, &command),
        ("1,000 file watches", 1000, &file),
        ("1,000 command watches", 1000, &command),
    ] {
        let (mut firsts, mut lasts): (Vec<_>, Vec<_>) =
            (0..CRASHES).map(|_| crash(count, source)).unzip();
        println!("| {name} | {:.0} ms | {:.0} ms |", median(&mut firsts), median(&mut lasts));
    }

    let world = world();
    world.run(&["broker", "start"]).success();
    world.crash_broker();
    let standby = parent_of(world.broker_pid().unwrap());
    println!("\nThe standby has {:.2} MiB of its own.", private_mib(standby));
}

/// The milliseconds from the kill until the first watch, and until the last, has its outcome. Each
/// has 3 kB of variables of its own, and its condition comes true as the broker dies.
fn crash(count: usize, source: &Value) -> (f64, f64) {
    let world = world();
    let mut socket = world.socket();
    for number in 0..count {
        let env = json!({"PATH": "/usr/bin", "FILLER": format!("{number:03000}")});
        let caller = json!({"dir": world.path(""), "env": env});
        let create = json!({"op": "create", "source": source, "poll": "1h", "caller": caller});
        assert_eq!(socket.ask(create)["watch"]["state"], "active");
    }
    let broker = world.broker_pid().unwrap();
    signal(broker, Signal::STOP);
    fs::write(world.path("ready.flag"), "").unwrap();

    let killed = Instant::now();
    signal(broker, Signal::KILL);
    let mut socket = reconnect(&world, broker);
    let mut millis_until = |is_reached: &dyn Fn(u64) -> bool| {
        while !is_reached(
            socket.ask(json!({"op": "status"}))["status"]["pending"].as_u64().unwrap(),
        ) {
            sleep(Duration::from_millis(2));
        }
        killed.elapsed().as_secs_f64() * 1000.0
    };
    (millis_until(&|outcomes| outcomes > 0), millis_until(&|outcomes| outcomes == count as u64))
}

/// By the socket alone, so that no command can bring the broker back.
fn reconnect(world: &World, dead: u32) -> Socket {
    loop {
        if world.lock_holder().is_some_and(|holder| holder != dead)
            && let Ok(stream) = UnixStream::connect(world.state().join("broker.sock"))
        {
            return Socket::new(stream);
        }
        sleep(Duration::from_micros(200));
    }
}
