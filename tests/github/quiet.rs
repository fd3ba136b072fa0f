//! Which events start no turn.

use serde_json::{Value, json};

use crate::harness::github::Account;
use crate::harness::{Printed, World};

live!(
    only_the_owners_own_changes_are_quiet,
    a_change_whose_actor_cannot_be_read_is_reported_aloud,
    a_branchs_runs_are_quiet_until_one_fails_or_a_chosen_one_ends,
);

/// Plays the steps, and checks the type of each event that follows. A quiet one is in brackets.
#[track_caller]
fn check(world: &World, github: &Account, id: &str, steps: Value, expected: &str) {
    github.play(steps);
    let mut types = Vec::new();
    while types.len() < expected.split(' ').count() {
        let wake_up = world.run(&["watch", "wait", id, "--json"]).json();
        types.extend(wake_up["events"].as_array().unwrap().iter().map(|event| {
            let kind = event["type"].as_str().unwrap();
            if event["quiet"] == true { format!("({kind})") } else { kind.to_owned() }
        }));
    }
    assert_eq!(types.join(" "), expected);
}

fn only_the_owners_own_changes_are_quiet(world: &mut World, github: &Account) {
    github.play(json!([{"do": "inline", "thread": "a"}, {"do": "inline", "thread": "b"}]));
    let (id, named) =
        (world.create(&["pr", "1"]), world.create(&["pr", "1", "--events", "pr_commit"]));
    check(world, github, &named, json!([{"do": "push"}]), "pr_commit");
    for (steps, expected) in [
        (json!([]), "(pr_commit)"),
        (json!([{"do": "push"}, {"do": "push"}]), "(pr_commit)"),
        (json!([{"do": "push", "actor": "dev[bot]"}]), "pr_commit"),
        (json!([{"do": "push", "actor": "alice"}, {"do": "push"}]), "pr_commit"),
        (json!([{"do": "push"}]), "(pr_commit)"),
        (json!([{"do": "edit", "title": "New"}]), "(pr_description)"),
        (json!([{"do": "edit", "body": "New", "draft": true}]), "(pr_status) (pr_description)"),
        (json!([{"do": "edit", "draft": false, "actor": "alice"}]), "pr_status"),
        (
            json!([{"do": "edit", "body": "Hers", "actor": "alice"}, {"do": "edit", "body": "Mine"}]),
            "pr_description",
        ),
        (json!([{"do": "resolve", "thread": "a"}]), "(pr_review_resolved)"),
        (json!([{"do": "resolve", "thread": "b", "actor": "alice"}]), "pr_review_resolved"),
        (json!([{"do": "resolve", "thread": "a", "resolved": false}]), "pr_review_resolved"),
        (json!([{"do": "push"}, {"do": "merge"}]), "(pr_commit) pr_status"),
    ] {
        check(world, github, &id, steps, expected);
    }
}

fn a_change_whose_actor_cannot_be_read_is_reported_aloud(world: &mut World, github: &Account) {
    let id = world.create(&["pr", "1"]);
    let steps = json!([{"do": "no_activity"}, {"do": "push"}, {"do": "edit", "title": "A"}]);
    check(world, github, &id, steps, "pr_commit (pr_description)");
    let steps = json!([{"do": "no_viewer"}, {"do": "push"}, {"do": "edit", "title": "B"}]);
    check(world, github, &id, steps, "pr_commit pr_description");
    assert_eq!(world.state_of(&id), "active");
}

fn a_branchs_runs_are_quiet_until_one_fails_or_a_chosen_one_ends(
    world: &mut World,
    github: &Account,
) {
    github.play(json!([{"do": "merge", "commit": "B"}, {"do": "push", "branch": "main"}]));
    let all = world.create(&["branch", "main"]);
    let chosen = world.create(&["branch", "main", "--workflow", "deploy"]);
    let run = |name, state| json!([{"do": "run", "workflow": name, "commit": "B", "state": state}]);
    check(world, github, &all, run("Deploy", "queued"), "(branch_workflow)");
    check(world, github, &chosen, json!([]), "(branch_workflow)");
    check(world, github, &all, run("Deploy", "success"), "(branch_workflow)");
    check(world, github, &chosen, json!([]), "branch_workflow");
    check(world, github, &all, run("Lint", "failure"), "branch_workflow");
    check(world, github, &all, json!([{"do": "push", "branch": "main"}]), "branch_commit");
}
