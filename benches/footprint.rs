//! What a process holds and how often it wakes, from `/proc`.

use std::fs;

pub fn resident_mib(pid: u32) -> f64 {
    status(&format!("/proc/{pid}/status"), "VmRSS:") / 1024.0
}

/// With each shared page divided among those who share it, so that it can be summed.
pub fn proportional_mib(pid: u32) -> f64 {
    status(&format!("/proc/{pid}/smaps_rollup"), "Pss:") / 1024.0
}

pub fn context_switches(pid: u32) -> f64 {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap();
    threads
        .map(|thread| {
            status(&format!("{}/status", thread.unwrap().path().display()), "ctxt_switches:")
        })
        .sum()
}

/// The sum of the figures whose labels end with `label`.
fn status(path: &str, label: &str) -> f64 {
    let text = fs::read_to_string(path).unwrap();
    let figures =
        text.lines().filter_map(|line| line.split_once(label)?.1.split_whitespace().next());
    figures.map(|figure| figure.parse::<f64>().unwrap()).sum()
}
