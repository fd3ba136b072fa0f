//! Works out which host, repository and pull request a git checkout stands for, by gh's rules.

use std::collections::BTreeMap;

use super::endpoint::Api;
use super::names::{PullNumber, RefName, Sha};
use super::repo::{Host, Repo};
use super::target::Head;
use crate::base::environment::Environment;
use crate::{Code, Error, Result};

/// The names of the preferred remotes, best first.
const REMOTE_RANKS: [&str; 3] = ["upstream", "github", "origin"];

/// The hosts that the user has set up as GitHub instances. No other host is ever sent a token.
pub struct Hosts {
    /// The host of a repository that is named without one.
    pub default: Host,
    /// The hosts whose git remotes are considered. `GH_HOST` narrows these to itself.
    known: Vec<Host>,
    /// The hosts that a URL or `--repo` may name.
    configured: Vec<Host>,
}

impl Hosts {
    /// Collects the hosts from the environment and from `logins`, which is the text of gh's
    /// `hosts.yml`. The top-level keys of that file are hosts.
    pub fn of(env: &Environment, logins: &str) -> Result<Self> {
        let unreadable = || Error::new(Code::Usage, "GH_HOST is not a host name");
        let chosen = env.text("GH_HOST").map(|name| Host::parse(&name).ok_or_else(unreadable));
        let chosen = chosen.transpose()?;
        let api = Api::named_in(env)?;
        let of_api = api.as_ref().and_then(Api::standard_host);

        let mut configured: Vec<_> = logins.lines().filter_map(login_host).collect();
        let only_login = configured.first().filter(|_| configured.len() == 1).cloned();
        let default = chosen.clone().or(of_api).or(only_login).unwrap_or_else(Host::public);
        configured.extend([default.clone(), Host::public()]);
        let known = chosen.map_or_else(|| configured.clone(), |host| vec![host]);

        let repo = env.text("GH_REPO").and_then(|text| Repo::parse(&text, &default).ok());
        configured.extend(repo.map(|repo| repo.host));
        configured.extend(api.and_then(|api| Host::parse(&api.origin())));
        Ok(Self { default, known, configured })
    }

    /// Returns whether git remotes on `host` are considered.
    pub fn knows(&self, host: &Host) -> bool {
        self.known.contains(host)
    }

    /// Refuses a host that the user has not set up. A pasted link could name anybody's.
    pub fn check(&self, host: &Host) -> Result<()> {
        if self.configured.contains(host) {
            return Ok(());
        }
        let cause =
            format!("{host} is not a GitHub that you have set up, so no token is sent there");
        Err(Error::new(Code::Refused, cause).hint(format!(
            "if it is yours, run gh auth login --hostname {host}, or set GH_HOST={host}"
        )))
    }
}

/// Returns the host on a line of `hosts.yml`, if the line has a top-level key.
fn login_host(line: &str) -> Option<Host> {
    if line.starts_with('#') {
        return None;
    }
    let key = line.split([' ', '\t']).next()?.strip_suffix(':')?;
    Host::parse(key.trim_matches(['"', '\'']))
}

/// Splits an ssh remote's address into its host, as it is written, and its path. The host may be an
/// alias, whose case matters to ssh and which need not be a valid host name.
pub fn split_ssh_address(address: &str) -> Option<(&str, &str)> {
    let (login, path) = match address.split_once("://") {
        Some(("ssh" | "git+ssh" | "ssh+git", rest)) => rest.split_once('/')?,
        Some(_) => return None,
        None => address.split_once(':').filter(|(login, _)| !login.contains('/'))?,
    };
    let host = login.rsplit('@').next()?.split(':').next()?;
    // ssh would take a leading dash for an option, and may pass the name to a shell.
    let is_safe = |c: char| c.is_alphanumeric() || "._-+".contains(c);
    (!host.is_empty() && !host.starts_with('-') && host.chars().all(is_safe))
        .then_some((host, path))
}

/// The commit and the branch that the caller is working on.
#[derive(Default)]
pub struct Position {
    /// The current commit, or `None` in a repository that has no commits yet.
    pub commit: Option<Sha>,
    /// The current branch, or jj's bookmark.
    pub branch: Option<RefName>,
}

/// What git says of the caller's directory.
#[derive(Clone, Default)]
pub struct Checkout {
    /// The remotes that are on a known host, by name.
    pub remotes: BTreeMap<String, Repo>,
    /// The configuration, as `git config --list` gives it.
    pub config: BTreeMap<String, String>,
    /// The current branch, or `None` if HEAD is detached.
    pub branch: Option<RefName>,
}

impl Checkout {
    /// Returns the repository that `gh repo set-default` chose, or else that of the best-ranked
    /// remote.
    pub fn repo(&self) -> Option<Repo> {
        let rank = |name: &str| REMOTE_RANKS.iter().take_while(|&&known| known != name).count();
        let mut remotes: Vec<_> = self.remotes.iter().collect();
        remotes.sort_by_key(|(name, _)| rank(name));
        let chosen = remotes.iter().find_map(|&(name, repo)| {
            match self.setting(&format!("remote.{name}.gh-resolved"))? {
                "base" => Some(repo.clone()),
                other => repo.sibling(other).ok(),
            }
        });
        chosen.or_else(|| Some(remotes.first()?.1.clone()))
    }

    /// Returns the pull request that the current branch tracks. `gh pr checkout` sets that up for a
    /// fork that cannot be pushed to.
    pub fn checked_out_pull(&self) -> Option<PullNumber> {
        let merge = self.branch_setting("merge")?;
        merge.strip_prefix("refs/pull/")?.strip_suffix("/head")?.parse().ok().map(PullNumber)
    }

    /// Works out where the current branch is pushed to: its name there, and the possible owners.
    pub fn head(&self) -> Head {
        let remote = self.branch_setting("pushremote").or(self.setting("remote.pushdefault"));
        // A branch that merely started from `upstream/main` is not pushed there.
        let upstream =
            self.branch_setting("merge").and_then(|merge| merge.strip_prefix("refs/heads/"));
        let upstream = upstream.filter(|&upstream| {
            self.branch.as_ref().is_some_and(|branch| branch.as_str() == upstream)
                || matches!(self.setting("push.default"), Some("upstream" | "tracking"))
                || self.branch_setting("remote").is_some_and(|remote| remote.contains(':'))
        });
        let remote = remote.or(upstream.and(self.branch_setting("remote")));
        let pushed_to = remote.and_then(|remote| {
            let by_address = || Repo::parse(remote, &Host::public()).ok();
            self.remotes.get(remote).cloned().or_else(by_address)
        });
        let repos = match pushed_to {
            Some(repo) => vec![repo],
            None => self.remotes.values().cloned().collect(),
        };
        Head {
            branch: upstream.and_then(|name| name.parse().ok()).or(self.branch.clone()),
            owners: repos.iter().map(|repo| repo.owner().to_owned()).collect(),
            commit: None,
        }
    }

    /// Parses a branch name as the user typed it. `refs/heads/main` and `origin/main` both mean
    /// `main`.
    pub fn branch_named(&self, text: &str) -> Result<RefName> {
        let text = text.trim();
        if let Some(name) = text.strip_prefix("refs/heads/") {
            return name.parse();
        }
        match text.split_once('/') {
            Some((remote, name)) if self.remotes.contains_key(remote) => name.parse(),
            _ => text.parse(),
        }
    }

    fn branch_setting(&self, key: &str) -> Option<&str> {
        self.setting(&format!("branch.{}.{key}", self.branch.as_ref()?))
    }

    fn setting(&self, key: &str) -> Option<&str> {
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
            let Head { branch, owners, .. } = checkout(&config).head();
            format!("{}:{}", owners.join(","), branch.unwrap())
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

    #[test]
    fn only_a_host_that_the_user_set_up_may_be_named() {
        let allows = |env: &[(&str, &str)], host| {
            let logins = "git.corp:\n    user.corp:\n#old.corp:\n\"port.corp:8443\": {}\n";
            let hosts = Hosts::of(&env.iter().copied().collect(), logins).unwrap();
            hosts.check(&Host::parse(host).unwrap()).is_ok()
        };
        for host in ["github.com", "GIT.corp", "port.corp:8443"] {
            assert!(allows(&[], host) && allows(&[("GH_HOST", "other.corp")], host), "{host}");
        }
        for host in ["x.ghe.com", "github.com.example", "git.corp:8443", "user.corp", "old.corp"] {
            assert!(!allows(&[], host), "{host}");
        }
        for setting in [
            ("GH_HOST", "x.ghe.com"),
            ("GH_REPO", "x.ghe.com/acme/app"),
            ("GITHUB_API_URL", "https://api.x.ghe.com"),
            ("GITHUB_API_URL", "https://x.ghe.com/unusual"),
        ] {
            assert!(allows(&[setting], "x.ghe.com") && !allows(&[setting], "y.ghe.com"));
        }
    }

    #[test]
    fn an_ssh_alias_is_kept_as_it_is_written() {
        for alias in ["GitHub-Work", "github.com-work", "GH_work", "github.2", "gh+me", "httpd"] {
            for address in [
                format!("git@{alias}:o/r"),
                format!("{alias}:o/r"),
                format!("ssh://git@{alias}:22/o/r"),
                format!("git+ssh://{alias}/o/r"),
            ] {
                assert_eq!(split_ssh_address(&address), Some((alias, "o/r")));
            }
        }
        for address in ["https://work/o/r", "git://work/o/r", "./a:o/r", "-Fx:o/r", "a$(x):o/r"] {
            assert_eq!(split_ssh_address(address), None, "{address}");
        }
    }
}
