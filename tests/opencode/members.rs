//! A repository with a fan-out that has ended, for the tests of what becomes of its work.

use std::path::PathBuf;

use assert_cmd::assert::Assert;

use super::fanout::fan_out;
use crate::harness::{Printed, World};

/// One member of a fan-out.
pub struct Member {
    pub thread: String,
    pub dir: PathBuf,
}

impl Member {
    /// Runs a script in the member's worktree, and returns what it prints.
    #[track_caller]
    pub fn shell(&self, world: &World, script: &str) -> String {
        shell(world, &format!("cd '{}'\n{script}", self.dir.display()))
    }

    pub fn pick(&self, world: &World) -> Assert {
        world.run(&["oc", "pick", &self.thread])
    }
}

/// Runs a script that must succeed, with the system's file tools, and returns what it prints.
#[track_caller]
pub fn shell(world: &World, script: &str) -> String {
    // `sed -i` takes other arguments on macOS.
    let edit = r#"edit() { text=$(sed "$1" "$2"); printf '%s\n' "$text" > "$2"; }"#;
    world
        .shell(&format!("set -eo pipefail; PATH=$PATH:/usr/bin:/bin; {edit}\n{script}"))
        .success()
        .out()
}

/// Makes the project a repository with a few files, which ignores `*.log` and `out/`.
pub fn commit_files(world: &World) {
    world.check_out("main", &[]);
    let files = "seq 20 > lines; seq 100 130 > old-name; echo gone > doomed; echo true > tool
        mkdir inner; echo in > inner/file; printf '*.log\\nout/\\n' > .gitignore";
    shell(world, &format!("{files}; git add .; git commit -qm files"));
}

/// Starts a fan-out on the models `two` and `one`.
pub fn start(world: &World, args: &[&str]) -> [Member; 2] {
    let fan = fan_out(world, &[&["--json"], args].concat()).success().json();
    [0, 1].map(|place| {
        let field = |name: &str| fan["members"][place][name].as_str().unwrap_or_default();
        Member { thread: field("thread").to_owned(), dir: field("worktree").into() }
    })
}

/// Commits the files, runs `fan_1` on them and collects its report.
pub fn settled(world: &World, brief: &str) -> [Member; 2] {
    commit_files(world);
    let members = start(world, &[brief]);
    world.run(&["oc", "wait", "fan_1"]).success();
    members
}

/// Prints the name and contents of every file and link in the current directory, and the name of
/// each executable once more.
pub const LIST_FILES: &str = "find . -name .git -prune -o -type l -print -exec readlink {} ';' \
    -o -type f -exec cksum {} ';' -perm -100 -print | sort | cat -v";

/// Describes the project's files, index and HEAD.
pub fn checkout_state(world: &World) -> String {
    shell(world, &format!("{LIST_FILES}; git ls-files --stage; git rev-parse HEAD"))
}

/// Runs the `restore:` command in thatch's output, from another directory.
#[track_caller]
pub fn restore(world: &World, output: &str) {
    let command = output.lines().find_map(|line| line.trim().strip_prefix("restore: "));
    shell(world, &format!("cd /; {}", command.unwrap_or_else(|| panic!("{output}"))));
}
