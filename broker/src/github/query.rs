//! The text of queries. Whatever comes from outside goes into variables.

use serde_json::{Map, Value, json};
use thatch_core::github::names::Sha;
use thatch_core::github::target::Target;

const FRAGMENTS: &str = include_str!("fragments.graphql");

/// What one watch reads. Equal subjects share a read.
#[derive(Clone, PartialEq)]
pub struct Subject {
    pub target: Target,
    pub detail: Detail,
    /// The pull request's head when it was last seen.
    pub head: Option<Sha>,
}

/// How much is read of a pull request.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Plain,
    Decision,
    Talk,
}

impl Subject {
    /// A pull request's own commit list can lag behind its head, so checks are read by revision.
    fn revision(&self) -> Option<String> {
        let Target { pr, commit, .. } = &self.target;
        let sha = commit.as_ref().or(self.head.as_ref().filter(|_| pr.is_some()));
        sha.map(ToString::to_string)
            .or(pr.map(|number| format!("refs/pull/{number}/head")))
            .or(self.qualified_branch())
    }

    fn qualified_branch(&self) -> Option<String> {
        self.target.branch.as_ref().map(|branch| format!("refs/heads/{branch}"))
    }
}

pub fn alias(index: usize) -> String {
    format!("t{index}")
}

/// One query for all of them, with each one's answer under its [`alias`].
pub fn snapshot(subjects: &[&Subject]) -> (String, Value) {
    let (mut declarations, mut values, mut fields) = (String::new(), Map::new(), String::new());
    for (index, subject) in subjects.iter().enumerate() {
        let mut variable = |name: &str, kind: &str, value: Value| {
            declarations += &format!(", ${name}{index}: {kind}");
            values.insert(format!("{name}{index}"), value);
            format!("${name}{index}")
        };
        let Target { repo, pr, .. } = &subject.target;
        let owner = variable("owner", "String!", json!(repo.owner()));
        let name = variable("name", "String!", json!(repo.name()));
        let revision = variable("revision", "String!", json!(subject.revision()));
        let detail = match subject.detail {
            Detail::Plain => "",
            Detail::Decision => "...Opinions",
            Detail::Talk => "...Comments ...Reviews ...Threads",
        };
        let (around, of_commit) = match (pr, subject.qualified_branch()) {
            (Some(number), _) => {
                let number = variable("number", "Int!", json!(number));
                (format!("pullRequest(number: {number}) {{ ...Pull ...Ejection {detail} }}"), "")
            }
            (None, Some(branch)) => {
                let branch = variable("branch", "String!", json!(branch));
                (format!("ref(qualifiedName: {branch}) {{ ...Protection }}"), "")
            }
            (None, None) if subject.target.tag.is_some() => (String::new(), ""),
            (None, None) => (String::new(), "...PullsOfCommit"),
        };
        fields += &format!(
            "{}: repository(owner: {owner}, name: {name}) {{ nameWithOwner {around} \
             object(expression: {revision}) {{ ...Checks {of_commit} }} }}\n",
            alias(index)
        );
    }
    (
        format!("query($cursor: String{declarations}) {{ rateLimit {{ cost }}\n{fields}}}"),
        values.into(),
    )
}

/// `query` with the fragments that it uses, and no others, which GitHub would refuse.
pub fn with_fragments(query: &str) -> String {
    let mut unused: Vec<_> = FRAGMENTS.split("\nfragment ").skip(1).collect();
    let mut document = query.to_owned();
    let is_used = |document: &str, fragment: &str| {
        let name = fragment.split(' ').next();
        document.split_whitespace().any(|word| word.strip_prefix("...") == name)
    };
    while let Some(used) = unused.iter().position(|fragment| is_used(&document, fragment)) {
        document += &format!("\nfragment {}", unused.remove(used));
    }
    document
}
