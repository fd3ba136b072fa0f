//! GitHub's ids, and the texts that strangers choose there, made safe as they come in.

use std::fmt;
use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::base::id::text_id;
use crate::base::quote;

text_id!(
    /// A commit.
    Sha,
    "a full commit id",
    |text: &str| matches!(text.len(), 40 | 64)
        && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
);
text_id!(
    /// A branch or a tag. Git forbids whatever would be syntax in a revision.
    RefName,
    "a name that git allows for a branch or a tag",
    |text: &str| (1..=255).contains(&text.len())
        && !text.contains(|c: char| c.is_ascii_control() || " ~^:?*[\\".contains(c))
        && !text.contains("..")
        && !text.contains("@{")
        && text.split('/').all(|part| !part.is_empty() && !part.starts_with('.'))
);

impl Sha {
    pub fn short(&self) -> &str {
        &self.as_str()[..7]
    }
}

macro_rules! plain_id {
    ($($(#[$doc:meta])* $name:ident($inner:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub $inner);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

plain_id! {
    PullNumber(NonZeroU32);
    /// A workflow run. Later ones have greater ids, and a re-run keeps its id.
    RunId(u64);
    WorkflowId(u64);
    /// A check run, which for Actions is a job.
    CheckId(u64);
    AppId(u64);
}

/// GraphQL's id of a comment, review, thread or timeline event.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NodeId(pub String);

/// The name of an account. A bot's is without `[bot]`, which only one of the two APIs appends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Login(String);

impl<T: AsRef<str>> From<T> for Login {
    fn from(text: T) -> Self {
        let typed = text.as_ref().trim().trim_start_matches('@').to_lowercase();
        Self(typed.trim_end_matches("[bot]").to_owned())
    }
}

impl Login {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The name of a check or a workflow: one capped line, shown between quotes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Label(String);

impl Label {
    const LONGEST: usize = 200;

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<T: AsRef<str>> From<T> for Label {
    fn from(text: T) -> Self {
        Self(quote::line(text.as_ref(), Self::LONGEST))
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quote::name(&self.0))
    }
}

/// One of GitHub's own words, such as `timed_out`. It adds new ones, so they are not an enum.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Word(String);

impl Word {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<T: AsRef<str>> From<T> for Word {
    fn from(text: T) -> Self {
        let tame = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
        Self(text.as_ref().chars().take(40).map(tame).collect())
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A web address without its user information and query. Anything else becomes empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Option<String>")]
pub struct Link(String);

impl Link {
    const LONGEST: usize = 400;

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<Option<String>> for Link {
    fn from(text: Option<String>) -> Self {
        let clean = |text: String| {
            let mut url = Url::parse(&text).ok().filter(|url| url.scheme().starts_with("http"))?;
            url.set_username("").and(url.set_password(None)).ok()?;
            url.set_query(None);
            Some(String::from(url)).filter(|url| url.len() <= Self::LONGEST)
        };
        Self(text.and_then(clean).unwrap_or_default())
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_keeps_its_anchor_and_loses_its_secrets() {
        let link = |text: &str| Link::from(Some(text.to_owned())).0;
        assert_eq!(link("https://u:p@ci.example/a?token=1#b"), "https://ci.example/a#b");
        assert_eq!(link("https://ci.example/a b\n\u{1b}c"), "https://ci.example/a%20b%1Bc");
        assert_eq!(link("javascript:alert(1)"), "");
    }

    #[test]
    fn a_ref_name_cannot_be_a_revision_expression() {
        for name in ["main", "feature/a#1", "v1.2.0", "größe"] {
            assert!(name.parse::<RefName>().is_ok(), "{name}");
        }
        for name in ["", "main~1", "a..b", "a b", "main:file", "a//b", "./a", "a@{1}"] {
            assert!(name.parse::<RefName>().is_err(), "{name}");
        }
    }
}
