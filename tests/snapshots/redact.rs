//! Replaces what differs from one run to the next: ids, times, process ids, ports and paths.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::harness::World;

/// Each pattern with its replacement, in the order in which they are applied.
const RULES: &[(&str, &str)] = &[
    (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "[time]"),
    (r"(127\.0\.0\.1):\d{5}", "$1:[port]"),
    (r"\b(pid|process) \d+", "$1 [pid]"),
    (r"(exited \d+ after) [\d.ms]+", "$1 [duration]"),
    (r"(next poll +).+", "$1[time]"),
    (r"First poll (now|in \w+)", "First poll [time]"),
    (r"project-[0-9a-f]{16}", "project-[digest]"),
    (r"column \d+", "column [number]"),
    // Only some versions of bash name the line.
    (r"bash: line 1:", "bash:"),
    (r"wake_[0-9a-f]{13,}", "wake_[id]"),
    // A slow machine shows other ages than a quick one, and so other widths of their column.
    (r"\b(\dm)?(\d+s)? ago", "just now"),
    (r"just now {2,}", "just now  "),
    (r"(active +)\d+s +", "${1}1s   "),
    (r"UPDATED {2,}", "UPDATED   "),
    (r"in 7h5\dm", "in 8h"),
];

/// The random part of each kind of id follows its prefix.
const IDS: &[(&str, &str)] = &[
    ("watch_", r"[0-9a-z]{8}"),
    ("evt_", r"[0-9a-f]{13,}"),
    ("ses_", r"\d{13}"),
    ("ses_thatch", r"[0-9a-z]{20}"),
    ("msg_thatch_", r"[0-9a-z]{20}"),
];

pub fn redact(world: &World, text: &str) -> String {
    static COMPILED: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        RULES.iter().map(|(pattern, with)| (Regex::new(pattern).unwrap(), *with)).collect()
    });
    let mut text = text.replace(world.home().parent().unwrap().to_str().unwrap(), "");
    for (pattern, with) in COMPILED.iter() {
        text = pattern.replace_all(&text, *with).into_owned();
    }
    for (prefix, random) in IDS {
        text = number_ids(&text, prefix, random);
    }
    text
}

/// Numbers ids in order of appearance, so that a snapshot shows which are the same. Each keeps its
/// length, so that tables stay aligned.
fn number_ids(text: &str, prefix: &str, random: &str) -> String {
    let mut seen = Vec::new();
    let number = |found: &Captures| {
        let id = found[0].to_owned();
        // This event type has the form of an id.
        if id == "watch_orphaned" {
            return id;
        }
        if !seen.contains(&id) {
            seen.push(id.clone());
        }
        let number = seen.iter().position(|known| *known == id).unwrap() + 1;
        format!("{prefix}{number:00$}", id.len() - prefix.len())
    };
    Regex::new(&format!(r"\b{prefix}{random}\b")).unwrap().replace_all(text, number).into_owned()
}
