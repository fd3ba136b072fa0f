//! The examples of the README and the guide. Every command of an `sh` block must succeed, and a
//! `console` block must print what it shows. Only the user's own tools are stand-ins.

use std::fs;

use axum::Router;
use regex::Regex;
use serde_json::json;

use crate::harness::github::Simulator;
use crate::harness::opencode::{Kind, OpenCode};
use crate::harness::{Background, Printed, World, checkout, eventually, server};

const PAGES: [&str; 2] = ["README.md", "docs/guide.md"];

fn blocks(language: &str) -> Vec<String> {
    let text = PAGES.map(|page| fs::read_to_string(checkout().join(page)).unwrap()).concat();
    let starts =
        text.split(&format!("```{language}\n")).skip(1).map(str::to_owned).collect::<Vec<_>>();
    assert!(starts.len() >= PAGES.len());
    starts.iter().map(|rest| rest.split_once("```").unwrap().0.to_owned()).collect()
}

#[test]
fn the_output_that_is_shown_is_real() {
    let varying = Regex::new(r"watch_\w{8}|after \d+s|just now|\d+s ago").unwrap();
    for block in blocks("console") {
        let (typed, shown): (Vec<_>, Vec<_>) =
            block.lines().partition(|line| line.starts_with("$ "));
        let script: String = typed.iter().map(|line| format!("{}\n", &line[2..])).collect();
        // The reader's second is enough for a wait to begin, and a busy machine's may not be.
        let begun = r#"until [[ $(thatch broker status --json) == *'"waiters":1'* || ! -d $HOME ]]
            do sleep 0.05; done;"#;
        let script = script.replace("(sleep 1;", &format!("({begun}"));
        let world = World::with_defaults();
        let printed = world.shell(&format!("exec 2>&1\n{script}")).line();
        let printed = printed
            .replace(world.path("").to_str().unwrap(), "/home/you/app/")
            .replace(world.home().to_str().unwrap(), "/home/you");
        assert_eq!(varying.replace_all(&printed, ""), varying.replace_all(&shown.join("\n"), ""));
    }
}

#[test]
#[ignore = "needs the GitHub simulator: run scripts/live"]
fn every_example_works() {
    let (simulator, runtime) = (Simulator::start(), server::runtime());
    let site = server::serve(&runtime, Router::new().fallback(async || "1.2.0"));
    let run = |(number, block): (usize, &String)| {
        let github = simulator.account(&format!("reader-{number}"));
        let world = World::with_defaults()
            .on_github(&github.url, &github.token)
            .with("GH_REPO", "acme/app");
        let _opencode = OpenCode::start(Kind::Fake, &world);
        world.shell("git init -q --bare ../origin").success();
        let sha = world.check_out("fix", &[("origin", "../origin")]);
        world.touch("work");
        let server = "echo migrations done; exec >&- 2>&-; while test -e work; do sleep 0.1; done";
        world.script(world.bin().join("npm"), &format!("test $1 != start || {{ {server}; }}"));
        world.script(world.bin().join("notify-send"), "");
        world.script(
            world.bin().join("gh"),
            "echo \"$*\" > asked; until test -s merged || test ! -e work; do sleep 0.1; done",
        );
        let green = json!({"test": "success"});
        github.play(json!([
            {"do": "repo"},
            {"do": "pr", "number": 42, "branch": "fix", "commit": sha},
            {"do": "run", "state": "success", "jobs": green},
        ]));

        let script = block
            .replace("https://example.com", &site.to_string())
            .replace("port 3000", &format!("port {site}"));
        // `set -e` would pass over a failure before `&&`.
        let strict = format!("set -eo pipefail\n{}", script.replace(" && ", "; "));
        let reader = Background::start(world.command("bash").args(["-c", &strict]));
        if script.contains("gh pr merge") {
            let asked = || fs::read_to_string(world.path("asked")).unwrap_or_default();
            eventually("the judged commit is merged", || asked().contains(&sha));
            let merge = "git commit-tree HEAD^{tree} -p HEAD -m merge";
            let merge = world.shell(merge).success().line();
            github.play(json!([
                {"do": "merge", "commit": merge},
                {"do": "tag", "name": "v1.2.0", "commit": merge},
                {"do": "run", "commit": merge, "workflow": "Release", "event": "push", "branch": "v1.2.0", "state": "success", "jobs": green},
            ]));
            world.write("merged", "yes");
        }
        reader.finish().append_context("example", script).success();
    };
    let blocks = blocks("sh");
    std::thread::scope(|scope| {
        blocks.iter().enumerate().for_each(|block| drop(scope.spawn(move || run(block))));
    });
}
