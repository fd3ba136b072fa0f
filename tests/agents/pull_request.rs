//! What it costs a real agent to see one pull request through.

use crate::harness::agents::Stage;
use crate::harness::agents::terminal::{pi, prepare_pi};
use crate::harness::github::Simulator;
use crate::harness::github::review::{Review, WATCH};

#[test]
#[ignore = "live"]
fn a_pull_request_takes_at_most_9_turns_and_4000_characters() {
    let simulator = Simulator::start();
    let (mut stage, github) = (Stage::new(), simulator.account("secret-token"));
    Review::prepare(&mut stage.world, &github);
    prepare_pi(&mut stage);
    stage.world.run(&["setup", "pi"]).success();
    let agent = pi(&stage, &[]);
    let receipt = stage.run(&agent, WATCH);
    assert!(receipt.contains("You will be woken in a new turn"), "{receipt}");
    let asleep = stage.model.sent().len();

    let wake_ups = || stage.wakes().into_iter().map(|wake| wake.text).collect::<Vec<_>>();
    let cost = Review::play(&stage.world, &github, &wake_ups);
    println!("{}\n\n{} turns, {} characters", wake_ups().join("\n\n"), cost.turns, cost.characters);
    assert!(cost.turns <= 9 && cost.characters <= 4000);
    assert_eq!(stage.model.sent().len() - asleep, cost.turns, "the model was asked for nothing");
}
