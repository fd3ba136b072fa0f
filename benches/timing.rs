//! Timing, and the table that it is printed in.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

/// Does its work once, and returns the milliseconds of the part that counts.
pub type Contender<'a> = &'a mut dyn FnMut() -> f64;

/// The median of each. They take turns, so that a busy moment costs all of them alike.
pub fn race<const N: usize>(rounds: usize, contenders: [Contender; N]) -> [f64; N] {
    take_turns(rounds, contenders).map(|mut times| median(&mut times))
}

/// As [`race`], for delays that are spread evenly over an interval.
pub fn mean<const N: usize>(rounds: usize, contenders: [Contender; N]) -> [f64; N] {
    take_turns(rounds, contenders).map(|times| times.iter().sum::<f64>() / rounds as f64)
}

fn take_turns<const N: usize>(rounds: usize, contenders: [Contender; N]) -> [Vec<f64>; N] {
    let warm_up = rounds / 10;
    let mut times = [const { Vec::new() }; N];
    for round in 0..warm_up + rounds {
        for turn in (0..N).map(|turn| (turn + round) % N) {
            times[turn].push(contenders[turn]());
        }
    }
    times.map(|mut times| times.split_off(warm_up))
}

pub fn median(values: &mut [f64]) -> f64 {
    percentile(values, 50)
}

pub fn percentile(values: &mut [f64], percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() * percent / 100]
}

/// Where `scripts/bench` found it.
pub fn tool(name: &str) -> PathBuf {
    std::env::var_os(format!("THATCH_BENCH_{name}")).expect("run scripts/bench").into()
}

pub fn time<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_secs_f64() * 1000.0, result)
}

/// Runs a command that must succeed. Returns its time and its stdout.
pub fn run(command: &mut Command) -> (f64, String) {
    let (millis, output) = time(|| command.output().unwrap());
    assert!(
        output.status.success(),
        "{:?}: {}",
        command.get_args(),
        String::from_utf8_lossy(&output.stderr)
    );
    (millis, String::from_utf8(output.stdout).unwrap().trim().to_owned())
}

pub fn heading(peer: &str) {
    heading_of(["thatch", peer]);
}

pub fn heading_of([first, second]: [&str; 2]) {
    println!("\n| | {first} | {second} | {second} ÷ {first} |\n|---|--:|--:|--:|");
}

pub fn row(name: &str, unit: &str, thatch: f64, peer: f64) {
    let ratio = if thatch > 0.0 { format!("{:.2}", peer / thatch) } else { "–".to_owned() };
    println!("| {name} | {thatch:.2} {unit} | {peer:.2} {unit} | {ratio} |");
}
