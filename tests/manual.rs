//! The examples of the README and the guide. Every command of an `sh` block must succeed, and a
//! `console` block must leave on a terminal what it shows. Only the user's own tools are stand-ins.

use std::fs;

use regex::Regex;
use serde_json::json;

use crate::harness::github::{Account, Simulator};
use crate::harness::opencode::{Kind, OpenCode};
use crate::harness::server::reserve;
use crate::harness::{
    Background, Printed, Terminal, World, checkout, eventually, eventually_some, files_below,
};

const PAGES: [&str; 2] = ["README.md", "docs/guide.md"];
const COLUMNS: u16 = 200;
/// The ports that the examples name. Each reader gets free ones in their place.
const PORTS: [&str; 2] = ["3000", "6379"];
/// A server on the port of its argument, which ends with the reader's directory.
const SERVER: &str = r#"
require("http").createServer((_, response) => response.end("1.2.0")).listen(process.argv[2]);
console.log("migrations done");
setInterval(() => require("fs").existsSync("work") || process.exit(), 100);
"#;

/// Somebody who has a checkout with pull request 42, and follows one example.
struct Reader {
    world: World,
    github: Account,
    sha: String,
    ports: [String; 2],
}

fn blocks(language: &str) -> Vec<String> {
    let text = PAGES.map(|page| fs::read_to_string(checkout().join(page)).unwrap()).concat();
    let fence = format!("```{language}\n");
    let blocks =
        text.split(&fence).skip(1).map(|rest| rest.split_once("```").unwrap().0.to_owned());
    let blocks: Vec<_> = blocks.collect();
    assert!(!blocks.is_empty());
    blocks
}

/// Has a reader of its own follow each block, all at once.
fn for_each_block(language: &str, follow: impl Fn(Reader, &str) + Sync) {
    let (simulator, blocks) = (Simulator::start(), blocks(language));
    std::thread::scope(|scope| {
        for (number, block) in blocks.iter().enumerate() {
            let (github, follow) = (simulator.account(&format!("reader-{number}")), &follow);
            scope.spawn(move || follow(Reader::new(github), block));
        }
    });
}

/// Removes what differs between two runs: ids, commits and durations.
fn steady(text: &str) -> String {
    let varying = r"(watch|wake)_\w+|\b[0-9a-f]{7}\b|after \d+m?s|just now|\d+s ago|\b\d+s  +";
    Regex::new(varying).unwrap().replace_all(text.trim_end(), "…").into_owned()
}

impl Reader {
    fn new(github: Account) -> Self {
        let world = World::with_defaults()
            .on_github(&github.url, &github.token)
            .with("GH_REPO", "acme/app");
        world.shell("git init -q --bare ../origin").success();
        let sha = world.check_out("fix", &[("origin", "../origin")]);
        let ports =
            PORTS.map(|_| reserve("127.0.0.1:0").unwrap()).map(|(_, at)| at.port().to_string());
        let node = std::env::var("THATCH_TEST_NODE").unwrap();
        let serve = |port| format!("exec {node} server.js {port}");
        world.write("server.js", SERVER);
        world.touch("work");
        let tool = |name, body: &str| world.script(world.bin().join(name), body);
        tool("npm", &format!("test $1 != start || {}", serve(&ports[0])));
        tool("redis-server", &serve(&ports[1]));
        tool("notify-send", "");
        tool("gh", r#"echo "$*" > asked"#);
        github.play(json!([
            {"do": "repo"},
            {"do": "pr", "number": 42, "branch": "fix", "commit": sha},
        ]));
        Self { world, github, sha, ports }
    }

    fn run_ci(&self, test: &str) {
        let jobs = json!({"lint": "success", "build": "success", "test": test});
        self.github.play(json!([{"do": "run", "state": test, "jobs": jobs}]));
    }

    fn with_own_ports(&self, script: &str) -> String {
        let ports = Regex::new(&PORTS.join("|")).unwrap();
        let own = |found: &regex::Captures| self.ports[usize::from(found[0] != *PORTS[0])].clone();
        ports.replace_all(script, own).into_owned()
    }

    /// Merges the pull request once the script has asked for that, and lets its release pass.
    fn merge_and_release(&self) {
        let asked = || fs::read_to_string(self.world.path("asked")).unwrap_or_default();
        eventually("the judged commit is merged", || asked().contains(&self.sha));
        let merge =
            self.world.shell("git commit-tree HEAD^{tree} -p HEAD -m merge").success().line();
        self.github.play(json!([
            {"do": "merge", "commit": merge},
            {"do": "tag", "name": "v1.2.0", "commit": merge},
            {
                "do": "run", "commit": merge, "workflow": "Release", "event": "push",
                "branch": "v1.2.0", "state": "success", "jobs": {"publish": "success"},
            },
        ]));
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^):#]*)#?([^):]*)\)").unwrap();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let mut pages = files_below(&checkout().join("docs"));
    pages
        .extend(["README.md", "CHANGELOG.md", "CONTRIBUTING.md"].map(|page| checkout().join(page)));
    for page in pages {
        let text = fs::read_to_string(&page).unwrap();
        for (whole, [file, heading]) in link.captures_iter(&text).map(|found| found.extract()) {
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{page:?}: {whole}");
        }
    }
}

#[test]
#[ignore = "needs the GitHub simulator: run scripts/live"]
fn the_output_that_is_shown_is_real() {
    for_each_block("console", |reader, block| {
        let block = reader.with_own_ports(block);
        let (typed, shown): (Vec<_>, Vec<_>) =
            block.lines().partition(|line| line.starts_with("$ "));
        let script: String = typed.iter().map(|line| format!("{}\n", &line[2..])).collect();
        reader.run_ci("success");
        let terminal = Terminal::start(reader.world.command("bash").args(["-c", &script]), COLUMNS);
        let printed = Terminal::screen(&terminal.finish().1, COLUMNS).contents();
        let printed = printed.replace(reader.world.home().to_str().unwrap(), "/home/you");
        assert_eq!(steady(&printed), steady(&shown.join("\n")));
    });
}

#[test]
#[ignore = "needs the GitHub simulator: run scripts/live"]
fn every_example_works() {
    let runtime = crate::harness::server::runtime();
    let site =
        crate::harness::server::serve(&runtime, axum::Router::new().fallback(async || "1.2.0"));
    for_each_block("sh", |reader, block| {
        let _opencode = OpenCode::start(Kind::Fake, &reader.world);
        reader.run_ci("success");
        let script = reader.with_own_ports(block).replace("https://example.com", &site.to_string());
        // `set -e` would pass over a failure before `&&`.
        let strict = format!("set -eo pipefail\n{}", script.replace(" && ", "; "));
        let running = Background::start(reader.world.command("bash").args(["-c", &strict]));
        if script.contains("gh pr merge") {
            reader.merge_and_release();
        }
        running.finish().append_context("example", script).success();
    });
}

#[test]
#[ignore = "needs the GitHub simulator: run scripts/live"]
fn the_wake_up_that_is_shown_is_what_an_agent_gets() {
    for_each_block("wake-up", |mut reader, shown| {
        reader.world.set("THATCH_SESSION", "pi:reader");
        let world = &reader.world;
        world.run(&["session", "route", "command", "--", "cat >> pushed"]).success();
        world.create(&["pr", "--note", "see it through review"]);
        reader
            .github
            .play(json!([{"do": "review", "author": "reviewer", "state": "changes_requested"}]));
        let pushed = || fs::read_to_string(world.path("pushed")).unwrap_or_default();
        eventually("it is pushed", || pushed().contains("[thatch wake_"));
        assert_eq!(steady(&pushed()), steady(shown));
    });
}

#[test]
#[ignore = "needs the GitHub simulator: run scripts/live"]
fn the_picture_is_of_the_live_view() {
    const WIDTH: u16 = 60;
    let simulator = Simulator::start();
    let github = simulator.account("picture");
    let world =
        World::with_defaults().on_github(&github.url, &github.token).with("GH_REPO", "acme/app");
    let (linux, macos) = ("test (linux)", "test (macos)");
    github.play(json!([
        {"at": -300, "do": "repo"},
        {"at": -200, "do": "pr", "number": 42},
        {"at": -130, "do": "run", "jobs": {"lint": "in_progress", "build": "in_progress", linux: "in_progress"}},
        {"at": -106, "do": "job", "name": "lint", "state": "success"},
        {"at": -47, "do": "job", "name": "build", "state": "success"},
        {"at": -40, "do": "job", "name": macos, "state": "in_progress"},
        {"at": -18, "do": "job", "name": linux, "state": "failure"},
        {"at": -10, "do": "job", "name": "docs", "state": "queued"},
    ]));
    let terminal =
        Terminal::start(world.command("thatch").args(["until", "ci", "--pr", "42"]), WIDTH);
    let screen = eventually_some("every job is drawn", || {
        let screen = Terminal::screen(&terminal.text(), WIDTH);
        screen.contents().ends_with("\"lint\" in \"CI\"").then_some(screen)
    });
    let rows = screen.rows_formatted(0, WIDTH).take(screen.contents().lines().count());
    let rows: Vec<_> = rows.map(|row| row + "\u{1b}[0m").collect();
    let drawn = anstyle_svg::Term::new()
        .min_width_px(520)
        .render_svg(&format!("$ thatch until ci --pr 42\n{}\n", rows.join("\n")));

    let path = checkout().join("docs/live-ci.svg");
    if std::env::var_os("THATCH_TEST_DRAW").is_some() {
        fs::write(&path, &drawn).unwrap();
    }
    let timeless = |svg: &str| Regex::new(r"[\d\s⠀-⣿]").unwrap().replace_all(svg, "").into_owned();
    assert_eq!(
        timeless(&drawn),
        timeless(&fs::read_to_string(path).unwrap()),
        "run scripts/picture"
    );
}
