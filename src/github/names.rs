//! GitHub's ids, names and links. Strangers can choose many of these texts, so each type validates
//! or sanitises its value when it is made.

use std::fmt;
use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::base::id::text_id;
use crate::base::quote;

text_id!(
    /// The full id of a commit.
    Sha,
    "a full commit id",
    |text: &str| matches!(text.len(), 40 | 64)
        && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
);
text_id!(
    /// The name of a branch or a tag. It cannot hold revision syntax such as `~1`, which git
    /// forbids in names.
    RefName,
    "a name that git allows for a branch or a tag",
    |text: &str| (1..=255).contains(&text.len())
        && !text.contains(|c: char| c.is_ascii_control() || " ~^:?*[\\".contains(c))
        && !text.contains("..")
        && !text.contains("@{")
        && text.split('/').all(|part| !part.is_empty() && !part.starts_with('.'))
);

impl Sha {
    /// Returns the first seven digits.
    pub fn short(&self) -> &str {
        &self.as_str()[..7]
    }
}

/// Defines numeric ids, which need no validation.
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
    /// The number of a pull request within its repository.
    PullNumber(NonZeroU32);
    /// The id of a workflow run. Later runs have greater ids, and a re-run keeps its id.
    RunId(u64);
    WorkflowId(u64);
    /// The id of a check run, which in GitHub Actions is a job.
    CheckId(u64);
    /// The id of a GitHub App.
    AppId(u64);
}

/// GraphQL's id of a comment, review, thread or timeline event.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NodeId(pub String);

/// The name of an account, normalised for comparison. It is in lower case, and without `[bot]`,
/// which only one of GitHub's two APIs appends.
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

/// The name of a check or a workflow. It is one line of limited length, and is displayed in quotes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Label(String);

impl Label {
    const MAX_LENGTH: usize = 200;

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<T: AsRef<str>> From<T> for Label {
    fn from(text: T) -> Self {
        Self(quote::line(text.as_ref(), Self::MAX_LENGTH))
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quote::name(&self.0))
    }
}

/// One of GitHub's enumerated values, such as `timed_out`, in lower case. GitHub adds new values,
/// so this is not an enum.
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
        let sanitise =
            |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
        Self(text.as_ref().chars().take(40).map(sanitise).collect())
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A web address without its user information and query, which may hold secrets. Text that is no
/// web address becomes an empty link.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Option<String>")]
pub struct Link(String);

impl Link {
    const MAX_LENGTH: usize = 400;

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
            Some(String::from(url)).filter(|url| url.len() <= Self::MAX_LENGTH)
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
