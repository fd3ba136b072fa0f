//! The status line, and the notice of what a closed conversation has left behind.

use serde::{Deserialize, Serialize};

use crate::base::id::SessionId;
use crate::base::quote;
use crate::base::text::{capped, count};
use crate::base::time::{Period, Time};

/// How long a status line may get by naming more than one watch.
const MAX_LINE_CHARS: usize = 80;
const MAX_LABEL_CHARS: usize = 32;
const MAX_SESSIONS_NAMED: usize = 3;
/// The precision of an age.
const MINUTE: Period = Period::minutes(1);

/// What is armed and what is held, in one session or in all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub active: usize,
    /// The unread events that are not quiet.
    pub pending: usize,
    pub dormant: usize,
    /// The first few watches: those in trouble, and then the oldest.
    pub shown: Vec<ShownWatch>,
}

/// A watch, in a few words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShownWatch {
    pub label: String,
    /// How it stands, such as `CI running`.
    pub state: Option<String>,
    /// When its job or run began, if that is at work.
    pub running_since: Option<Time>,
}

/// What a closed conversation still holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LeftBehind {
    pub session: SessionId,
    #[serde(flatten)]
    pub overview: Overview,
}

impl Overview {
    pub fn is_empty(&self) -> bool {
        self.active + self.pending + self.dormant == 0
    }

    /// Renders the status line, which is empty if there is nothing to say.
    pub fn line(&self, now: Time) -> String {
        let watches = self.active + self.dormant;
        let counts = [
            (watches > 0).then(|| count(watches, "watch")),
            (self.dormant > 0).then(|| format!("{} dormant", self.dormant)),
            (self.pending > 0).then(|| format!("{} held", count(self.pending, "event"))),
        ];
        let counts = counts.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let naming = |named: usize| {
            let items: Vec<_> = self.shown.iter().take(named).map(|it| it.text(now)).collect();
            let more = if named < watches { "; …" } else { "" };
            format!("{counts}: {}{more}", items.join("; "))
        };
        (1..=self.shown.len())
            .rev()
            .map(|named| (named, naming(named)))
            .find(|(named, line)| *named == 1 || line.chars().count() <= MAX_LINE_CHARS)
            .map_or(counts.clone(), |(_, line)| line)
    }

    /// Returns how soon an age in the line changes, if it has one.
    pub fn ages_in(&self, now: Time) -> Option<Period> {
        let next = |since: Time| (since + whole_minutes(now.since(since)) + MINUTE).since(now);
        self.shown.iter().filter_map(|watch| watch.running_since).map(next).min()
    }
}

impl ShownWatch {
    fn text(&self, now: Time) -> String {
        let age = self.running_since.map(|since| whole_minutes(now.since(since)));
        let age = age.filter(|&age| age >= MINUTE).map(|age| age.to_string());
        let label = without_prompt_syntax(&quote::line(&self.label, MAX_LABEL_CHARS));
        [Some(label), self.state.clone(), age].into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

/// Renders the notice for a new conversation and its person, with a line for each closed one.
pub fn left_behind(sessions: &[LeftBehind], now: Time) -> String {
    let notice = |LeftBehind { session, overview }: &LeftBehind| {
        format!(
            "A closed conversation left behind {}. Nobody is woken until it is resumed, or this \
             one takes over with: thatch session adopt {}",
            overview.line(now),
            quote::shell_word(session.as_str()),
        )
    };
    capped(sessions.iter().map(notice), MAX_SESSIONS_NAMED).join("\n")
}

fn whole_minutes(period: Period) -> Period {
    Period::minutes(period.as_millis() / MINUTE.as_millis())
}

/// Replaces each character that tmux or a shell's prompt would act on. To tmux, `#42` is only text.
fn without_prompt_syntax(text: &str) -> String {
    let following = text.chars().skip(1).chain([' ']);
    let inert = |(character, next): (char, char)| match character {
        '#' if next.is_ascii_digit() => character,
        '#' | '%' | '$' | '`' | '\\' | '!' => '_',
        _ => character,
    };
    text.chars().zip(following).map(inert).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: Time = Time::from_unix_millis(1_800_000_000_000);

    fn job(label: &str) -> ShownWatch {
        ShownWatch { label: label.to_owned(), state: None, running_since: Some(START) }
    }

    fn of(active: usize, shown: Vec<ShownWatch>) -> Overview {
        Overview { active, shown, ..Overview::default() }
    }

    #[test]
    fn an_age_is_in_whole_minutes_and_says_when_it_changes() {
        let pull = ShownWatch {
            label: "acme/app#42".to_owned(),
            state: Some("CI running".to_owned()),
            running_since: None,
        };
        assert_eq!(of(1, vec![pull.clone()]).ages_in(START), None);
        let (overview, later) =
            (of(2, vec![pull, job("cargo test")]), START + Period::seconds(200));
        assert_eq!(overview.line(START), "2 watches: acme/app#42 CI running; cargo test");
        assert_eq!(overview.line(later), "2 watches: acme/app#42 CI running; cargo test 3m");
        assert_eq!(overview.ages_in(later), Some(Period::seconds(40)));
    }

    #[test]
    fn only_what_there_is_is_counted() {
        assert_eq!(Overview::default().line(START), "");
        assert_eq!(Overview { pending: 2, ..Overview::default() }.line(START), "2 events held");
    }

    #[test]
    fn a_line_names_only_the_watches_that_fit() {
        let line = of(1000, vec![job(&"x".repeat(500)); 3]).line(START);
        assert_eq!(line, format!("1000 watches: {}…; …", "x".repeat(31)));
    }

    #[test]
    fn a_label_is_only_text_to_tmux_and_to_a_prompt() {
        let line = of(1, vec![job("#[a]##1 %F $(b) `c` \\w !\u{1b}\n#")]).line(START);
        assert_eq!(line, "1 watch: _[a]_#1 _F _(b) _c_ _w _ _");
    }
}
