//! A GitHub for a world: a small fake, or the simulator that checks queries against the schema.

mod fake;
pub mod review;
mod simulator;

pub use self::fake::{Fake, SHA};
pub use self::simulator::{Account, Simulator};
use super::{Printed, World};

impl World {
    pub fn on_github(self, url: &str, token: &str) -> Self {
        self.with("GITHUB_API_URL", url).with("GH_TOKEN", token)
    }

    /// Makes the project a checkout of `branch` with these remotes, and returns its commit.
    pub fn check_out(&self, branch: &str, remotes: &[(&str, &str)]) -> String {
        let git = |args: &[&str]| {
            let mut git = assert_cmd::Command::from_std(self.command("git"));
            git.args(args).assert().success()
        };
        git(&["init", "-q", "-b", branch]);
        git(&["commit", "-q", "--allow-empty", "-m", "first"]);
        remotes.iter().for_each(|(name, address)| drop(git(&["remote", "add", name, address])));
        git(&["rev-parse", "HEAD"]).line()
    }
}
