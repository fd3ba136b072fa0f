//! Mangled input for the parsers that are thatch's own. None may panic, what one accepts must read
//! back the same, and whatever is shown of it must be one plain line.

use std::fmt::Debug;
use std::str::FromStr;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::random::for_each_seed;
use crate::agent::route::{claude, codex};
use crate::base::encoding::Encoding;
use crate::base::id::{DelegationId, SessionId};
use crate::base::pattern::Pattern;
use crate::base::quote;
use crate::base::scanner::{LinePosition, Scanner};
use crate::base::settings::Settings;
use crate::base::time::{Period, Time};
use crate::github::checkout::Hosts;
use crate::github::endpoint::Api;
use crate::github::names::{Link, RefName};
use crate::github::repo::{Host, Repo, parse_pull};
use crate::protocol::request::{Call, Request};
use crate::registry::Registry;
use crate::source::http::{Field, WebUrl};
use crate::source::port::Endpoint;

const SAMPLES: &[&str] = &[
    "1h30m",
    "2 days",
    "1.5e3ms",
    "2027-01-02T03:04:05.678Z",
    "1800000000000",
    "fan_12",
    "ses_abc",
    "[::1]:3000",
    "postgres://me:pw@db:5432/app",
    "https://me:pw@example.com:8443/a/../b?c=d#e",
    "git@github.com:acme/app.git",
    "ssh://git@ghe.example.com:22/acme/app",
    "https://github.com/acme/app/pull/42/files#r1",
    "acme/app#42",
    "refs/heads/feature/x",
    "github.com:\n  user: me\nghe.example.com:\r\n",
    "2,000k",
    "$.checks[0].status=UP",
    "socket:/run/app.sock",
    r#"["\ud83d\ude00 \ud83d", {"a": [[1]]}]"#,
    r#"{"type":"user","promptSource":"typed","message":{"content":[{"text":"[Request interrupted"}]}}"#,
    r#"{"timestamp":"2027-01-02T03:04:05Z","payload":{"type":"turn_aborted"}}"#,
    r#"{"op":"create","ttl":"1h","source":{"type":"command","words":["a $B",[255]],"dir":"/"}}"#,
    r#"{"op":"create","source":{"type":"job","words":["a","b"],"dir":"/"},"while_pids":[{"id":1}]}"#,
    r#"{"op":"create","source":{"type":"file","path":"/a","goal":{"match":{"pattern":"b"}}}}"#,
    r#"{"op":"create","source":{"type":"file","path":"/a","goal":{"match":{"pattern":{"text":"b"},"count":2}},"stable":true}}"#,
    r#"{"op":"create","source":{"type":"pid","process":{"id":7,"name":"a"}},"created":1}"#,
    r#"{"op":"create","source":{"type":"http","url":"a.b/c"}}"#,
    r#"{"op":"create","source":{"type":"port","address":"1"},"checkpoint":"{\"type\":\"http\",\"url\":\"a.b\",\"snapshot\":{\"none\":\"d\"}}"}"#,
    r#"{"op":"create","source":{"type":"ci","target":{"repo":"a/b","branch":"c"},"rules":{"ignore":["*"]}}}"#,
];
const PIECES: &[&str] = &[
    "\n",
    "\r",
    "\0",
    "\u{1b}[2J",
    "\u{1b}]0;✓",
    "\u{1b}P",
    "\u{202e}",
    "\u{2028}",
    "\u{feff}",
    "é",
    "😀",
    "İ",
    " ",
    "\"",
    "'",
    "\\",
    r"\n",
    r"\u001b",
    r"\ud83d",
    "/",
    ":",
    "://",
    "@",
    "#",
    "?",
    "%",
    "..",
    ".",
    "-",
    "[",
    "]",
    "$(x)",
    "0",
    "18446744073709551615",
    "1e400",
];

fn mangled(random: &mut fastrand::Rng) -> String {
    let mut text: Vec<char> = random.choice(SAMPLES).unwrap().chars().collect();
    for _ in 0..random.usize(1..=3) {
        let start = random.usize(..=text.len());
        let end =
            if random.bool() { start } else { random.usize(start..=text.len().min(start + 12)) };
        let piece: Vec<_> = match random.u8(..8) {
            0 => Vec::new(),
            1 => text[start..end].repeat(random.usize(..200)),
            2 => random.choice(SAMPLES).unwrap().chars().skip(random.usize(..20)).collect(),
            3 => vec![random.char(' '..='~')],
            _ => random.choice(PIECES).unwrap().chars().collect(),
        };
        text.splice(start..end, piece);
    }
    text.into_iter().collect()
}

#[track_caller]
fn check<T: Debug + PartialEq + Serialize + DeserializeOwned>(
    parsed: Option<T>,
    shown: impl Fn(&T) -> String,
) {
    let Some(value) = parsed else { return };
    assert!(quote::is_plain(&shown(&value)), "{value:?}");
    let stored = serde_json::to_string(&value).unwrap();
    assert_eq!(serde_json::from_str::<T>(&stored).ok(), Some(value), "{stored}");
}

#[track_caller]
fn check_parsed<T: Debug + PartialEq + Serialize + DeserializeOwned + FromStr + ToString>(
    text: &str,
) {
    check(text.parse::<T>().ok(), T::to_string);
}

#[test]
fn what_a_user_types() {
    for_each_seed(20_000, |seed| {
        let text = mangled(&mut fastrand::Rng::with_seed(seed));
        check_parsed::<Period>(&text);
        check_parsed::<Time>(&text);
        check_parsed::<SessionId>(&text);
        check_parsed::<DelegationId>(&text);
        check_parsed::<Endpoint>(&text);
        check_parsed::<Field>(&text);
        check_parsed::<WebUrl>(&text);
        check(text.parse::<RefName>().ok(), |name| quote::word(name.as_str()));
        check(Host::parse(&text), Host::to_string);
        check(Repo::parse(&text, &Host::public()).ok(), Repo::to_string);
        check(parse_pull(&text, &Host::public()).ok(), |(_, number)| number.to_string());
        check(Api::try_from(text.clone()).ok(), Api::origin);
        for name in ["OC_BUDGET_TOKENS", "THATCH_WATCH_TTL_MINUTES", "GH_HOST"] {
            let env = [(name, &text)].into_iter().collect();
            let error = Settings::read(&env).err().or(Hosts::of(&env, &text).err());
            assert!(error.is_none_or(|error| quote::is_plain(&error.message)));
        }
    });
}

#[test]
fn what_another_program_writes() {
    let open: claude::Open = serde_json::from_str(
        r#"{"pid": 1, "sessionId": "a", "messagingSocketPath": "/s", "status": "idle"}"#,
    )
    .unwrap();
    let now = Time::from_unix_millis(1_800_000_000_000);
    for_each_seed(20_000, |seed| {
        let text = mangled(&mut fastrand::Rng::with_seed(seed));
        let _ = (open.state(&text, now), codex::state(&text, None, now));
        check(serde_json::from_value::<Link>(text.clone().into()).ok(), Link::to_string);
        let repaired = crate::opencode::json::parse::<serde_json::Value>(text.clone().into_bytes());
        assert!(serde_json::from_str(&text).ok().is_none_or(|plain| repaired.ok() == Some(plain)));

        let Ok(Call { request: Request::Create(create), caller }) =
            serde_json::from_str::<Call>(&text)
        else {
            return;
        };
        let mut registry =
            Registry::restore(Default::default(), &Default::default(), None, seed, now);
        let source =
            registry.admit(caller.unwrap_or_default(), *create).ok().map(|it| it.task.source);
        check(source, |source| source.target() + &source.status());
    });
}

#[test]
fn foreign_text_stays_text() {
    for_each_seed(20_000, |seed| {
        let text = mangled(&mut fastrand::Rng::with_seed(seed));
        let name = quote::name(&text);
        let inside = name[1..name.len() - 1].replace(r"\\", "").replace("\\\"", "");
        assert!(quote::is_plain(&name) && !inside.contains(['"', '\\']), "{name}");
        assert!(quote::block(&text, "> ").split('\n').all(|line| line.starts_with('>')));
        let word = quote::shell_path(text.as_ref());
        assert!(
            quote::is_plain(&word) && shlex::split(&word).is_some_and(|words| words.len() == 1)
        );
    });
}

#[test]
fn a_scanner_that_stops_and_goes_on_finds_what_one_pass_does() {
    let patterns = ["^$", "^h", "2$", r"\d\s", "^.{5}$"].map(|it| it.parse::<Pattern>().unwrap());
    let patterns = std::panic::AssertUnwindSafe(patterns);
    for_each_seed(20_000, |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let (text, pattern) = (mangled(&mut random), random.choice(patterns.iter()).unwrap());
        let text = match random.u8(..3) {
            0 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => text.into_bytes(),
        };
        let scanner = |place| Scanner::new(pattern, Encoding::of(&text), place);
        let (cut, mut first) = (random.usize(..=text.len()), scanner(LinePosition::LineStart));
        let found = first.feed(&text[..cut]) || {
            let (unfinished, place) = first.unfinished();
            scanner(place).feed(&text[cut - unfinished..])
        };
        assert_eq!(found, scanner(LinePosition::LineStart).feed(&text));
    });
}
