//! What a process holds and how often it wakes, from `/proc`.

use std::fs;

use crate::harness::{World, parent_of};

/// The world's broker and its standby, if it has them.
pub fn daemons(world: &World) -> impl Iterator<Item = u32> {
    world.broker_pid().into_iter().flat_map(|broker| [broker, parent_of(broker)])
}

pub fn resident_mib(pid: u32) -> f64 {
    status(&format!("/proc/{pid}/status"), "VmRSS:") / 1024.0
}

/// With each shared page divided among those who share it, so that it can be summed.
pub fn proportional_mib(pid: u32) -> f64 {
    status(&format!("/proc/{pid}/smaps_rollup"), "Pss:") / 1024.0
}

/// The pages that it shares with no other process.
pub fn private_mib(pid: u32) -> f64 {
    let rollup = format!("/proc/{pid}/smaps_rollup");
    (status(&rollup, "Private_Clean:") + status(&rollup, "Private_Dirty:")) / 1024.0
}

pub fn context_switches(pid: u32) -> f64 {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap();
    threads
        .map(|thread| {
            status(&format!("{}/status", thread.unwrap().path().display()), "ctxt_switches:")
        })
        .sum()
}

/// The processor time that it has used, in its own code and in the kernel.
pub fn cpu_seconds(pid: u32) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let ticks = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
    ticks.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / 100.0
}

/// All that it has passed to `write`, whether or not that has reached a disk.
pub fn written_bytes(pid: u32) -> f64 {
    status(&format!("/proc/{pid}/io"), "wchar:")
}

/// The sum of the figures whose labels end with `label`.
fn status(path: &str, label: &str) -> f64 {
    let text = fs::read_to_string(path).unwrap();
    let figures =
        text.lines().filter_map(|line| line.split_once(label)?.1.split_whitespace().next());
    figures.map(|figure| figure.parse::<f64>().unwrap()).sum()
}
