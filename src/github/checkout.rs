//! Which repository and pull request a git checkout stands for, by gh's rules.

use std::collections::BTreeMap;

use super::endpoint::Api;
use super::names::{PullNumber, RefName};
use super::repo::{Host, Repo};
use super::target::Head;
use crate::environment::Environment;
use crate::{Code, Error, Result};

const REMOTE_RANKS: [&str; 3] = ["upstream", "github", "origin"];

/// The hosts that are known to be GitHubs. A remote anywhere else is never sent a token.
pub struct Hosts {
    /// For a repository that names none.
    pub default: Host,
    known: Vec<Host>,
}

impl Hosts {
    /// `logins` is gh's `hosts.yml`, whose top-level keys are hosts.
    pub fn of(env: &Environment, logins: &str) -> Result<Self> {
        if let Some(name) = env.text("GH_HOST") {
            let unreadable = || Error::new(Code::Usage, "GH_HOST is not a host name");
            let host = Host::parse(&name).ok_or_else(unreadable)?;
            return Ok(Self { default: host.clone(), known: vec![host] });
        }
        let keys = logins.lines().filter(|line| !line.starts_with([' ', '\t', '#']));
        let mut known: Vec<_> =
            keys.filter_map(|line| Host::parse(line.trim_end().strip_suffix(':')?)).collect();
        let only_login = known.first().filter(|_| known.len() == 1).cloned();
        let named = Api::named_in(env)?.and_then(|api| api.standard_host());
        known.extend(named.clone().into_iter().chain([Host::public()]));
        Ok(Self { default: named.or(only_login).unwrap_or_else(Host::public), known })
    }

    pub fn knows(&self, host: &Host) -> bool {
        self.known.contains(host)
    }
}

/// What git says of the caller's directory.
#[derive(Default)]
pub struct Checkout {
    /// Those on a known host, by name.
    pub remotes: BTreeMap<String, Repo>,
    /// As `git config --list` gives it.
    pub config: BTreeMap<String, String>,
    /// None if HEAD is detached.
    pub branch: Option<RefName>,
}

impl Checkout {
    /// The choice of `gh repo set-default`, or else the remote that ranks first.
    pub fn repo(&self) -> Option<Repo> {
        let rank = |name: &str| REMOTE_RANKS.iter().take_while(|&&known| known != name).count();
        let mut remotes: Vec<_> = self.remotes.iter().collect();
        remotes.sort_by_key(|(name, _)| rank(name));
        let chosen = remotes.iter().find_map(|&(name, repo)| {
            match self.get(&format!("remote.{name}.gh-resolved"))? {
                "base" => Some(repo.clone()),
                other => repo.sibling(other).ok(),
            }
        });
        chosen.or_else(|| Some(remotes.first()?.1.clone()))
    }

    /// Set by `gh pr checkout` for a fork that cannot be pushed to.
    pub fn checked_out_pull(&self) -> Option<PullNumber> {
        let merge = self.of_branch("merge")?;
        merge.strip_prefix("refs/pull/")?.strip_suffix("/head")?.parse().ok().map(PullNumber)
    }

    /// Where the current branch is pushed to.
    pub fn head(&self) -> Option<Head> {
        let remote = self.of_branch("pushremote").or(self.get("remote.pushdefault"));
        // A branch that merely started from `upstream/main` is not pushed there.
        let upstream = self.of_branch("merge").and_then(|merge| merge.strip_prefix("refs/heads/"));
        let upstream = upstream.filter(|&upstream| {
            self.branch.as_ref().is_some_and(|branch| branch.as_str() == upstream)
                || matches!(self.get("push.default"), Some("upstream" | "tracking"))
                || self.of_branch("remote").is_some_and(|remote| remote.contains(':'))
        });
        let remote = remote.or(upstream.and(self.of_branch("remote")));
        let pushed_to = remote.and_then(|remote| {
            let by_address = || Repo::parse(remote, &Host::public()).ok();
            self.remotes.get(remote).cloned().or_else(by_address)
        });
        let repos =
            pushed_to.map_or_else(|| self.remotes.values().cloned().collect(), |to| vec![to]);
        Some(Head {
            branch: upstream.and_then(|name| name.parse().ok()).or(self.branch.clone())?,
            owners: repos.iter().map(|repo| repo.owner().to_owned()).collect(),
        })
    }

    /// `refs/heads/main` and `origin/main` both mean `main`.
    pub fn branch_named(&self, text: &str) -> Result<RefName> {
        let text = text.trim();
        let on_remote =
            text.split_once('/').filter(|(remote, _)| self.remotes.contains_key(*remote));
        text.strip_prefix("refs/heads/").or(on_remote.map(|(_, name)| name)).unwrap_or(text).parse()
    }

    fn of_branch(&self, key: &str) -> Option<&str> {
        self.get(&format!("branch.{}.{key}", self.branch.as_ref()?))
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.config.get(key).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checkout(config: &[(&str, &str)]) -> Checkout {
        let remotes = [("backup", "old/app"), ("origin", "me/app"), ("upstream", "acme/app")];
        let remote =
            |(name, repo): (&str, &str)| (name.into(), repo.to_owned().try_into().unwrap());
        Checkout {
            remotes: remotes.map(remote).into(),
            config: config.iter().map(|&(key, value)| (key.into(), value.into())).collect(),
            branch: "fix".parse().ok(),
        }
    }

    #[test]
    fn the_chosen_default_outranks_upstream_which_outranks_origin() {
        let repo = |config| checkout(config).repo().unwrap().to_string();
        assert_eq!(repo(&[]), "acme/app");
        assert_eq!(repo(&[("remote.origin.gh-resolved", "base")]), "me/app");
        assert_eq!(repo(&[("remote.origin.gh-resolved", "parent/app")]), "parent/app");
    }

    #[test]
    fn the_head_is_where_the_branch_is_pushed() {
        let head = |remote, merge, more| {
            let config = [("branch.fix.remote", remote), ("branch.fix.merge", merge), more];
            let Head { branch, owners } = checkout(&config).head().unwrap();
            format!("{}:{branch}", owners.join(","))
        };
        let plain = ("", "");
        assert_eq!(head("origin", "refs/heads/fix", plain), "me:fix");
        assert_eq!(head("upstream", "refs/heads/main", plain), "old,me,acme:fix");
        assert_eq!(head("upstream", "refs/heads/main", ("remote.pushdefault", "origin")), "me:fix");
        assert_eq!(head("origin", "refs/heads/b", ("push.default", "upstream")), "me:b");
        assert_eq!(head("git@github.com:them/app.git", "refs/heads/main", plain), "them:main");
    }

    #[test]
    fn the_default_host_is_the_named_one_or_else_the_only_login() {
        let default = |env: &[(&str, &str)], logins| {
            Hosts::of(&env.iter().copied().collect(), logins).unwrap().default.to_string()
        };
        let corp = "git.corp:\r\n    users:\r\n        me:\r\n";
        assert_eq!(default(&[], corp), "git.corp");
        assert_eq!(default(&[], "git.corp:\ngithub.com:\n"), "github.com");
        assert_eq!(default(&[("GH_HOST", "https://Other.corp/")], corp), "other.corp");
    }
}
