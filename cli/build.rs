//! Stamps the build with its time, which says which of two builds of one version is newer.

use std::env;
use std::time::SystemTime;

fn main() {
    for source in ["build.rs", "assets", "src", "../broker/src", "../src", "../Cargo.lock"] {
        println!("cargo::rerun-if-changed={source}");
    }
    println!("cargo::rerun-if-env-changed=SOURCE_DATE_EPOCH");
    println!("cargo::rustc-env=THATCH_BUILT={}", unix_millis());
}

/// Returns the current time, or the one that a reproducible build is given.
fn unix_millis() -> u128 {
    let given = env::var("SOURCE_DATE_EPOCH").ok().and_then(|it| it.trim().parse::<u128>().ok());
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    given.map_or_else(now, |seconds| seconds * 1000)
}
