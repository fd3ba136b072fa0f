//! Guessing the command that a mistaken one was meant to be. Each guess is one small edit of what was
//! typed, and the first that parses is offered.

use std::path::Path;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser};
use thatch_core::base::quote;
use thatch_core::base::time::Period;
use thatch_core::source::target::Target;

use crate::commands::Cli;

const SOURCES: [&str; 11] =
    ["ci", "pr", "branch", "job", "pid", "file", "port", "http", "command", "time", "all"];
/// Words that other programs have, each with what it would be here.
const SYNONYMS: [(&str, &str); 15] = [
    ("ls", "list"),
    ("ps", "list"),
    ("rm", "cancel"),
    ("delete", "cancel"),
    ("kill", "cancel"),
    ("log", "logs"),
    ("add", "create"),
    ("url", "http"),
    ("tcp", "port"),
    ("cmd", "command"),
    ("--timeout", "--ttl"),
    ("--ttl", "--timeout"),
    ("-t", "--timeout"),
    ("--reverse", "--gone"),
    ("--interval", "--poll"),
];
/// What may have been left out before a word that is no command.
const PREFIXES: [&str; 6] = ["watch", "create", "until", "oc", "session", "broker"];
/// How alike a word and a source have to be, from 0 to 1.
const MIN_SIMILARITY: f64 = 0.8;
/// A number above this is the id of a run, and not of a pull request.
const MAX_PULL_NUMBER: u64 = 10_000_000;
const MAX_EDITS: usize = 3;

/// Returns the command that was probably meant, ready to paste.
pub fn command(typed: &[String], mistake: &clap::Error) -> Option<String> {
    let words = repair(typed, mistake, MAX_EDITS)?;
    let before = [""].into_iter().chain(words.iter().map(String::as_str));
    let shown = words.iter().zip(before).map(|(word, before)| shown(word, before));
    Some(["thatch".to_owned()].into_iter().chain(shown).collect::<Vec<_>>().join(" "))
}

/// Returns the command that prints the help of as much as was typed right.
pub fn help(typed: &[String]) -> String {
    let mut thatch = Cli::command();
    thatch.build();
    let (mut command, mut path) = (&thatch, "thatch".to_owned());
    for word in typed.iter().take_while(|word| *word != "--") {
        if let Some(child) = command.find_subcommand(word) {
            command = child;
            path = format!("{path} {}", child.get_name());
        }
    }
    path + " --help"
}

/// Finds words that parse, at most so many `edits` from these.
fn repair(words: &[String], mistake: &clap::Error, edits: usize) -> Option<Vec<String>> {
    let parse = |words: &[String]| Cli::try_parse_from(["thatch".to_owned()].iter().chain(words));
    let is_another = |next: &clap::Error| {
        culprit(next).is_some_and(|word| {
            Some(&word) != culprit(mistake).as_ref() && !PREFIXES.contains(&&*word)
        })
    };
    let mut still_wrong = Vec::new();
    for guess in guesses(words, mistake) {
        match parse(&guess) {
            Ok(_) => return Some(guess),
            // It has got past one mistake, and met another.
            Err(next) if edits > 1 && is_another(&next) => still_wrong.push((guess, next)),
            Err(_) => {}
        }
    }
    still_wrong.into_iter().find_map(|(guess, next)| repair(&guess, &next, edits - 1))
}

/// Returns the word that clap could not place.
fn culprit(mistake: &clap::Error) -> Option<String> {
    let kinds =
        [ContextKind::InvalidSubcommand, ContextKind::InvalidValue, ContextKind::InvalidArg];
    kinds.into_iter().find_map(|kind| mistake.get(kind)).map(ToString::to_string)
}

/// Lists the edits that might put the mistake right, the likeliest first.
fn guesses(words: &[String], mistake: &clap::Error) -> Vec<Vec<String>> {
    let Some(culprit) = culprit(mistake) else { return Vec::new() };
    let is_culprit = |word: &String| word.split('=').next() == Some(&culprit) || *word == culprit;
    // Of a cluster of short flags, such as `-la`, clap names only the first.
    let has_culprit = |word: &String| culprit.starts_with('-') && word.starts_with(&culprit);
    let at = words.iter().position(is_culprit).or_else(|| words.iter().position(has_culprit));
    let Some(at) = at else { return Vec::new() };
    let with = |range: std::ops::Range<usize>, new: &str| {
        let new = (!new.is_empty()).then(|| new.to_owned());
        [&words[..range.start], new.as_slice(), &words[range.end..]].concat()
    };
    let instead = |new: &str| with(at..at + 1, &words[at].replacen(&culprit, new, 1));
    let before = |new: &str| with(at..at, new);
    let position =
        |names: &[&str]| words[..at].iter().position(|word| names.contains(&word.as_str()));
    let argument =
        mistake.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();

    let mut guesses = Vec::new();
    guesses.extend(
        SYNONYMS.iter().filter(|(other, _)| *other == culprit).map(|(_, own)| instead(own)),
    );
    match mistake.kind() {
        ErrorKind::InvalidSubcommand => {
            // `thatch wait 3000` means a port, though 3000 could begin the id of a watch.
            let is_target = words.get(at + 1).is_some_and(|next| !next.starts_with("watch_"));
            guesses.extend(
                (culprit.starts_with("wait") && is_target).then(|| with(0..at + 1, "until")),
            );
            if !SYNONYMS.iter().any(|(other, _)| *other == culprit) {
                guesses.extend(PREFIXES.map(before));
            }
        }
        ErrorKind::ValueValidation if argument.contains("TARGET") => {
            guesses.extend(
                words[..at].contains(&"--".to_owned()).then(|| with(at - 1..at - 1, "job")),
            );
            if let Some(line) = culprit.strip_prefix("command:") {
                return vec![
                    [&words[..at], &["command".to_owned(), line.to_owned()], &words[at + 1..]]
                        .concat(),
                ];
            }
            guesses.extend(nearest_source(&culprit).map(instead));
            guesses.extend(source_for(&culprit).map(before));
            let is_file = culprit.contains('.') || Path::new(&culprit).exists();
            guesses.extend(is_file.then(|| instead(&format!("./{culprit}"))));
        }
        ErrorKind::ValueValidation if argument.contains("URL") => {
            guesses.push(before(ci_flag(&culprit)))
        }
        ErrorKind::UnknownArgument if position(&["job", "command"]).is_some() => {
            let start = position(&["job", "command"]).map_or(0, |source| source + 1);
            guesses.extend(
                suggestions(mistake).iter().filter(|_| at == start).map(|new| instead(new)),
            );
            let program = (start..at).filter(|&word| !words[word].starts_with('-'));
            guesses.extend(program.map(|word| with(word..word, "--")));
        }
        // A flag of a source that is mistyped, or that a target is short for.
        ErrorKind::UnknownArgument if culprit.starts_with('-') => {
            let sources =
                (0..at).filter_map(|word| Some((word, Target::of(words[word].as_ref())?.source())));
            let mistyped = (1..at).filter_map(|word| Some((word, nearest_source(&words[word])?)));
            guesses.extend(mistyped.map(|(word, source)| with(word..word + 1, source)));
            guesses.extend(sources.map(|(word, source)| with(word..word, source)));
        }
        // Several targets after a source, which takes one.
        ErrorKind::UnknownArgument => {
            guesses.extend(
                position(&["port", "http", "file"]).map(|source| with(source..source + 1, "")),
            );
        }
        _ => {}
    }
    guesses.extend(suggestions(mistake).iter().map(|new| instead(new)));
    guesses
}

/// Lists the similar words that clap has found, the most similar first.
fn suggestions(mistake: &clap::Error) -> Vec<String> {
    let kinds =
        [ContextKind::SuggestedSubcommand, ContextKind::SuggestedArg, ContextKind::SuggestedValue];
    match kinds.into_iter().find_map(|kind| mistake.get(kind)) {
        Some(ContextValue::String(word)) => vec![word.clone()],
        Some(ContextValue::Strings(words)) => words.iter().rev().cloned().collect(),
        _ => Vec::new(),
    }
}

fn nearest_source(word: &str) -> Option<&'static str> {
    let scored = SOURCES.map(|source| (strsim::jaro(&word.to_lowercase(), source), source));
    let (similarity, source) = scored.into_iter().max_by(|one, other| one.0.total_cmp(&other.0))?;
    (similarity >= MIN_SIMILARITY && source != word).then_some(source)
}

/// Names the source that takes this word, where that is plain though it is no target.
fn source_for(word: &str) -> Option<&'static str> {
    let is_time = word.parse::<Period>().is_ok() || word.contains(':');
    if word.starts_with('#') { Some("pr") } else { is_time.then_some("time") }
}

/// Names the flag of `ci` that takes such a word.
fn ci_flag(word: &str) -> &'static str {
    let is_version = word.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
    match word.parse::<u64>() {
        Ok(number) if number > MAX_PULL_NUMBER => "--run",
        Ok(_) => "--pr",
        _ if word.starts_with("HEAD")
            || (word.len() >= 7 && word.chars().all(|c| c.is_ascii_hexdigit())) =>
        {
            "--commit"
        }
        _ if is_version => "--tag",
        _ => "--branch",
    }
}

/// Quotes a word for a shell. One that may hold a secret is only named.
fn shown(word: &str, before: &str) -> String {
    let is_header = |flag: &str| flag.starts_with("--header") || flag.starts_with("-H");
    if matches!(before, "--header" | "-H") {
        "HEADER".to_owned()
    } else if is_header(word) && !matches!(word, "--header" | "-H") {
        "--header HEADER".to_owned()
    } else if word.contains(':') && word.contains(['@', '?']) {
        "URL".to_owned()
    } else {
        quote::shell_path(Path::new(word))
    }
}
