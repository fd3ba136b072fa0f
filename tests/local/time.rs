//! Timers.

use predicates::str::contains;
use serde_json::Value;

use super::unpolled;

#[test]
fn it_fires_after_a_reboot_and_no_setting_cuts_it_short() {
    let world = unpolled().with("THATCH_WATCH_TTL_MINUTES", "0.001");
    // This gives the reboot a key to destroy.
    world.watch(&["--ttl", "1h", "--", "false"]);
    let timer = world.json(&["watch", "create", "time", "1s"]);
    assert_eq!(timer["deadline"], Value::Null);
    world.reboot();
    assert_eq!(world.end_of(timer["id"].as_str().unwrap(), 0)["type"], "time_reached");
}

#[test]
fn until_outlasts_a_crash_and_keeps_its_timeout() {
    let world = unpolled();
    world.run(&["until", "time", "1h", "--timeout", "10ms"]).code(124);
    world.run(&["until", "time", "0"]).success();
    let until = world.spawn(&["until", "time", "1s"]);
    world.crash_broker();
    until.finish().success();
}

#[test]
fn a_time_of_day_is_in_the_callers_zone() {
    let mut world = unpolled().with("TZ", "<+0530>-5:30");
    let timer = world.json(&["watch", "create", "time", "09:00"]);
    assert!(timer["target"].as_str().unwrap().ends_with("T09:00:00+05:30"), "{timer}");
    assert!(timer["due"].as_str().unwrap().ends_with("T03:30:00Z"), "{timer}");
    world.set("TZ", "Mars/Olympus");
    world.run(&["until", "time", "09:00"]).code(2).stderr(contains("Mars/Olympus"));
}

#[test]
fn a_time_in_the_past_is_refused() {
    let world = unpolled();
    for command in [&["watch", "create"][..], &["until"]] {
        let refusal = world.run(&[command, &["time", "2020-01-01T00:00:00Z"]].concat());
        refusal.code(2).stderr(contains("is in the past"));
    }
}
