//! The turns and the text that one pull request costs, from before its first push to its merge.

use crate::harness::World;
use crate::harness::github::Simulator;
use crate::harness::github::review::{Cost, Review, WATCH};

pub fn measure() {
    let simulator = Simulator::start();
    let github = simulator.account("review");
    // This session is an agent's, so its wake-ups have the text that an agent gets.
    let mut world = World::new().with("THATCH_SESSION", "pi:review");
    Review::prepare(&mut world, &github);
    let keep = r#"printf '%s\0' "$(cat)" >> ~/wake-ups"#;
    world.run(&["session", "route", "command", "--", keep]).success();
    world.shell(WATCH).success();

    let wake_ups = || {
        let texts = std::fs::read_to_string(world.home().join("wake-ups")).unwrap_or_default();
        texts.split_terminator('\0').map(str::to_owned).collect()
    };
    let Cost { turns, characters } = Review::play(&world, &github, &wake_ups);
    println!("\n| One pull request | Turns | Characters of wake-ups |\n|---|--:|--:|");
    println!("| From before its first push to its merge | {turns} | {characters} |");
}
