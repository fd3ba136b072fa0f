//! Stamps the build with its time, which orders two builds of one version, and links the unwinder
//! into the binary, since loading it as a shared library slows every command.

use std::env;
use std::time::SystemTime;

fn main() {
    for source in ["build.rs", "assets", "src", "../broker/src", "../src", "../Cargo.lock"] {
        println!("cargo::rerun-if-changed={source}");
    }
    println!("cargo::rerun-if-env-changed=SOURCE_DATE_EPOCH");
    println!("cargo::rustc-env=THATCH_BUILT={}", unix_millis());
    if env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}

/// Now, or the time that a reproducible build is given.
fn unix_millis() -> u128 {
    let given = env::var("SOURCE_DATE_EPOCH").ok().and_then(|it| it.trim().parse::<u128>().ok());
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    given.map_or_else(now, |seconds| seconds * 1000)
}
