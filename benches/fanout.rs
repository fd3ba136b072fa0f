//! A fan-out on a large repository, and the commands that follow it, beside the same by hand.

use std::path::Path;

use serde_json::Value;

use crate::harness::World;
use crate::harness::opencode::{Kind, OpenCode};
use crate::timing::{heading, race, row, run, time};

const FILES: usize = 10_000;
const FILES_PER_DIRECTORY: usize = 100;
const MODELS: usize = 8;
const BRIEF: &str = "\n@slow 2 hello\n";

struct Stage {
    world: World,
    _opencode: OpenCode,
}

pub fn measure() {
    let mut world = World::with_defaults();
    let opencode = OpenCode::start(Kind::Real, &world);
    opencode.real().add_models(&models());
    (0..FILES).for_each(|number| world.write(name(number), contents(number)));
    world
        .shell("git init -q && git add . && git -c gc.auto=0 commit -qm first && git gc -q")
        .success();
    opencode.install_in(&mut world);
    let stage = Stage { world, _opencode: opencode };

    heading("by hand");
    let [ours, theirs] = race(3, [&mut || stage.fan_out(), &mut || stage.one_after_another()]);
    row("A fan-out of 8 on 10,000 files, with a model that takes 2 s", "ms", ours, theirs);
    for (changed, size) in [(1, "1 file"), (1000, "1,000 files")] {
        stage.diff_and_pick(changed, size);
    }
}

fn models() -> Vec<String> {
    (1..=MODELS).map(|number| format!("m{number}")).collect()
}

fn name(number: usize) -> String {
    format!("dir{}/file{number}", number / FILES_PER_DIRECTORY)
}

fn contents(number: usize) -> String {
    (0..50).map(|line| format!("line {line} of file {number}\n")).collect()
}

impl Stage {
    fn thatch(&self, args: &[&str]) -> (f64, String) {
        run(self.world.command("thatch").args(args))
    }

    fn bash(&self, dir: &Path, script: &str) -> (f64, String) {
        run(self.world.command("bash").args(["-ec", script]).current_dir(dir))
    }

    fn fan_out(&self) -> f64 {
        let (millis, report) = time(|| {
            let fan = self.thatch(&["oc", "fanout", "--model", &models().join(","), BRIEF]).1;
            self.thatch(&["oc", "wait", &fan]).1
        });
        assert_eq!(report.matches("changes: none\n  answer:\n  > hello").count(), MODELS);
        self.thatch(&["oc", "clean", "--force"]);
        millis
    }

    fn one_after_another(&self) -> f64 {
        // New directories each time, as a fan-out has, since OpenCode remembers those that it has seen.
        let parent = tempfile::tempdir_in(self.world.home()).unwrap();
        let attempt = |model: &String| {
            let (dir, model) = (parent.path().join(model), format!("stub/{model}"));
            run(self.world.command("git").args(["worktree", "add", "--detach"]).arg(&dir));
            let args = ["run", "--title", "t", "--model", &model, BRIEF];
            assert_eq!(run(self.world.command("opencode").args(args).current_dir(dir)).1, "hello");
        };
        let millis = time(|| models().iter().for_each(attempt)).0;
        drop(parent);
        self.world.shell("git worktree prune").success();
        millis
    }

    /// By hand, new files get into a patch only once they are added.
    fn diff_and_pick(&self, changed: usize, size: &str) {
        let fan: Value = self.world.json(&["oc", "fanout", "--model", "one", "hello"]);
        self.world.run(&["oc", "wait", fan["id"].as_str().unwrap()]).success();
        let field = |name: &str| fan["members"][0][name].as_str().unwrap();
        let (thread, worktree) = (field("thread"), Path::new(field("worktree")));
        for number in 0..changed {
            self.world.write(worktree.join(name(number)), contents(number) + "one more\n");
        }
        let project = self.world.path("");
        let diff = "git add --all --intent-to-add; git diff --binary HEAD";
        let pick = format!("{{ {diff}; }} | git -C '{}' apply", project.display());
        let whole = |(millis, patch): (f64, String)| {
            assert_eq!(patch.matches("+one more").count(), changed);
            millis
        };
        let undone = |(millis, _): (f64, String)| {
            whole(self.bash(&project, "git diff; git reset -q --hard"));
            millis
        };
        for (flags, form) in [(&[][..], ""), (&["--json"], ", as JSON")] {
            let thatch = |command| self.thatch(&[&["oc", command, thread], flags].concat());
            let [ours, theirs] =
                race(10, [&mut || whole(thatch("diff")), &mut || whole(self.bash(worktree, diff))]);
            row(&format!("`oc diff` of {size} in 10,000{form}"), "ms", ours, theirs);
            let [ours, theirs] = race(
                10,
                [&mut || undone(thatch("pick")), &mut || undone(self.bash(worktree, &pick))],
            );
            row(&format!("`oc pick` of {size} in 10,000{form}"), "ms", ours, theirs);
        }
    }
}
