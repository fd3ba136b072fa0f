//! A target: one word that says by its shape what to wait for, as in `thatch until 5432 ./dist/app.js`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use url::Url;

use crate::base::environment::OsText;
use crate::base::id::WatchId;

/// What a word stands for. An address is kept as it was typed: its own source parses it, and says
/// what is wrong with it without quoting a password.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Watch(WatchId),
    Port(String),
    Http { url: String, socket: Option<OsText> },
    Pull(String),
    Run(String),
    File(OsText),
}

impl Target {
    /// Tells what the word stands for. A word of no known shape is none, so that a mistyped source is
    /// never taken for a file.
    pub fn of(word: &OsStr) -> Option<Self> {
        let Some(text) = word.to_str().map(str::trim) else {
            return word.as_bytes().contains(&b'/').then(|| Self::File(word.to_owned().into()));
        };
        if let Some((scheme, rest)) =
            text.split_once("://").filter(|(scheme, _)| !scheme.contains('/'))
        {
            return Self::of_url(text, &scheme.to_lowercase(), rest);
        }
        let (start, has_slash) =
            text.split_once('/').map_or((text, false), |(start, _)| (start, true));
        Some(match start.split_once(':') {
            Some(("file", _)) => Self::File(text["file:".len()..].into()),
            Some(("socket" | "unix" | "tcp", _)) => Self::Port(text.to_owned()),
            Some(("http" | "https" | "http-get" | "https-get", _)) => {
                Self::Http { url: text.to_owned(), socket: None }
            }
            // wait-on runs this one, and it may well hold a slash.
            Some(("command", _)) => return None,
            // A time of day would pass for a host and a port.
            Some((hour, _)) if is_number(hour) => return None,
            Some((_, port)) if has_slash && port.rsplit(':').next().is_some_and(is_number) => {
                Self::on_github(text, text)
                    .unwrap_or(Self::Http { url: text.to_owned(), socket: None })
            }
            Some(_) if !has_slash => Self::Port(text.to_owned()),
            None if is_number(text) => Self::Port(text.to_owned()),
            None if text.starts_with("watch_") && !has_slash => Self::Watch(text.parse().ok()?),
            _ if !has_slash => return None,
            _ if is_short_pull(text) => Self::Pull(text.to_owned()),
            _ => (start.contains('.') && !start.starts_with('.'))
                .then(|| Self::on_github(text, text))
                .flatten()
                .unwrap_or(Self::File(text.into())),
        })
    }

    /// Names the source that it is short for.
    pub fn source(&self) -> &'static str {
        match self {
            Self::Watch(_) => "all",
            Self::Port(_) => "port",
            Self::Http { .. } => "http",
            Self::Pull(_) => "pr",
            Self::Run(_) => "ci",
            Self::File(_) => "file",
        }
    }

    /// Reads a URL, also in wait-on's forms `http-get://` and `http://unix:SOCKET:/PATH`.
    fn of_url(text: &str, scheme: &str, rest: &str) -> Option<Self> {
        let scheme = scheme.strip_suffix("-get").unwrap_or(scheme);
        Some(match (scheme, rest.strip_prefix("unix:").and_then(split_socket)) {
            ("file", _) => Self::File(Url::parse(text).ok()?.to_file_path().ok()?.into()),
            ("http" | "https", Some((socket, page))) => {
                let host = if page.starts_with('/') {
                    format!("{scheme}://localhost")
                } else {
                    String::new()
                };
                Self::Http { url: host + page, socket: Some(socket.into()) }
            }
            ("http" | "https", None) => Self::on_github(text, rest)
                .unwrap_or(Self::Http { url: format!("{scheme}://{rest}"), socket: None }),
            _ => Self::Port(text.to_owned()),
        })
    }

    /// Knows the page of a pull request or a run by its path, on any host. Fetched as a plain URL, it
    /// would answer 200 whatever its state.
    fn on_github(text: &str, host_and_path: &str) -> Option<Self> {
        match host_and_path.split(['/', '?', '#']).skip(3).collect::<Vec<_>>()[..] {
            ["pull", number, ..] if is_number(number) => Some(Self::Pull(text.to_owned())),
            ["actions", "runs", id, ..] if is_number(id) => Some(Self::Run(text.to_owned())),
            _ => None,
        }
    }
}

/// Splits `SOCKET:PAGE`, where the page is a URL or a path. The socket's own path may hold a colon.
fn split_socket(text: &str) -> Option<(&str, &str)> {
    let colon =
        [":/", ":http://", ":https://"].iter().filter_map(|start| text.find(start)).min()?;
    Some((&text[..colon], &text[colon + 1..]))
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether it has the form `OWNER/NAME#42`.
fn is_short_pull(text: &str) -> bool {
    text.split_once('#').is_some_and(|(repo, number)| {
        is_number(number) && repo.matches('/').count() == 1 && !repo.starts_with(['.', '/'])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(word: &str) -> Option<Target> {
        Target::of(word.as_ref())
    }

    #[test]
    fn a_word_is_known_by_its_shape() {
        for (source, words) in [
            ("all", "watch_k3x9q2ab"),
            (
                "port",
                "3000 :3000 db:5432 tcp:3000 [::1]:80 postgres://me:pw@db/app socket:/run/a.sock 99999",
            ),
            (
                "http",
                "http://db HTTPS://a.test/pull/1 localhost:3000/up :3000/up [::1]:80/ http-get://a/b http:/a/b",
            ),
            ("pr", "https://github.com/o/r/pull/1/files git.corp/o/r/pull/1#top acme/app#42"),
            ("ci", "https://github.com/o/r/actions/runs/7/job/8"),
            (
                "file",
                "./a dist/ /tmp/a:80 a:b/c file:a watch_dir/a ./o/r/pull/1 ./a#1 logs/http://a",
            ),
        ] {
            for word in words.split(' ') {
                assert_eq!(of(word).as_ref().map(Target::source), Some(source), "{word}");
            }
        }
        for word in [
            "",
            "prot",
            "app.log",
            "localhost",
            "14:30",
            "5m",
            "#42",
            "watch_a b",
            "command:./up.sh",
        ] {
            assert_eq!(of(word), None, "{word}");
        }
    }

    #[test]
    fn the_forms_of_wait_on_mean_the_same_here() {
        let http = |url: &str, socket: Option<&str>| {
            Some(Target::Http { url: url.to_owned(), socket: socket.map(Into::into) })
        };
        assert_eq!(of("https-get://a.test/up\r"), http("https://a.test/up", None));
        assert_eq!(
            of("http://unix:/run/a.sock:/up"),
            http("http://localhost/up", Some("/run/a.sock"))
        );
        assert_eq!(of("http-get://unix:/a:b:http://app/up"), http("http://app/up", Some("/a:b")));
        assert_eq!(of("file:a b"), Some(Target::File("a b".into())));
        assert_eq!(of("file:///tmp/a%20b"), Some(Target::File("/tmp/a b".into())));
    }
}
