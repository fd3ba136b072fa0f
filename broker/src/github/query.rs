//! Builds the text of GraphQL queries. Every value from outside goes into a variable, and never
//! into the text.

use serde_json::{Map, Value, json};
use thatch_core::github::ci::usual::{MAX_COMMITS_COMPARED, MAX_COMMITS_SEARCHED};
use thatch_core::github::names::{PullNumber, Sha};
use thatch_core::github::repo::Repo;
use thatch_core::github::target::Target;

const FRAGMENTS: &str = include_str!("fragments.graphql");

/// What one part of a shared query asks about. Watches with equal subjects share that part.
#[derive(Clone, PartialEq)]
pub enum Subject {
    /// A watch's target as it is now.
    TargetRead(TargetRead),
    /// The latest commits of a pull request and whether each has results, with the heads of the latest
    /// merged pull requests.
    CommitsOfPull(Repo, PullNumber),
    /// A commit's first parent, that one's first parent and so on, and whether each has results.
    Ancestors(Repo, Sha),
    /// The results and runs of an earlier commit.
    Results(Repo, Sha),
}

/// A request for the current state of a target.
#[derive(Clone, PartialEq)]
pub struct TargetRead {
    pub target: Box<Target>,
    pub detail: ReviewDetail,
    /// The pull request's head at the previous read.
    pub head: Option<Sha>,
}

/// How much is read of a pull request.
#[derive(Clone, Copy, PartialEq)]
pub enum ReviewDetail {
    /// No reviews or comments.
    Plain,
    /// Each reviewer's latest approval or request for changes, and the review threads.
    Decision,
    /// As `Decision`, with whether GitHub would allow a merge.
    Readiness,
    /// The ids of the comments, reviews and review threads, and what each review decides.
    Discussion,
}

/// The variables of a shared query.
#[derive(Default)]
struct Variables {
    declarations: String,
    values: Map<String, Value>,
    /// The index of the subject that is being added, which ends the name of each of its variables.
    subject: usize,
}

impl Variables {
    /// Declares a variable of the GraphQL type `kind`, and returns it as the query has to spell it.
    fn add(&mut self, name: &str, kind: &str, value: Value) -> String {
        let name = format!("{name}{}", self.subject);
        self.declarations += &format!(", ${name}: {kind}");
        self.values.insert(name.clone(), value);
        format!("${name}")
    }
}

impl Subject {
    pub fn repo(&self) -> &Repo {
        match self {
            Self::TargetRead(snapshot) => &snapshot.target.repo,
            Self::CommitsOfPull(repo, _) | Self::Ancestors(repo, _) | Self::Results(repo, _) => {
                repo
            }
        }
    }

    /// Returns the fields to select on the subject's repository.
    fn fields(&self, variables: &mut Variables) -> String {
        match self {
            Self::TargetRead(snapshot) => snapshot.fields(variables),
            Self::CommitsOfPull(_, number) => format!(
                "pullRequest(number: {}) {{ commits(last: {}) {{ nodes {{ commit {{ ...Reported }} }} }} }}
                pullRequests(states: MERGED, first: {MAX_COMMITS_COMPARED}, orderBy: {{field: CREATED_AT, direction: DESC}}) {{ nodes {{ headRefOid }} }}",
                variables.add("number", "Int!", json!(number)),
                MAX_COMMITS_SEARCHED + 1
            ),
            // A commit's `history` would mix in the commits of every branch that was merged.
            Self::Ancestors(_, sha) => (1..=MAX_COMMITS_SEARCHED)
                .map(|back| {
                    let alias = ancestor_alias(back);
                    let revision = variables.add(
                        &format!("{alias}of"),
                        "String!",
                        json!(format!("{sha}~{back}")),
                    );
                    format!("{alias}: object(expression: {revision}) {{ ...Reported }} ")
                })
                .collect(),
            Self::Results(_, sha) => {
                let sha = variables.add("sha", "GitObjectID!", json!(sha));
                format!("object(oid: {sha}) {{ ...Checks ...Runs }}")
            }
        }
    }
}

impl TargetRead {
    fn fields(&self, variables: &mut Variables) -> String {
        let Target { pr, tag, run, .. } = &*self.target;
        let revision = variables.add("revision", "String!", json!(self.revision()));
        let detail = match self.detail {
            ReviewDetail::Plain => "",
            ReviewDetail::Decision => "...Opinions ...Threads",
            ReviewDetail::Readiness => "...Opinions ...Threads mergeStateStatus",
            ReviewDetail::Discussion => "...Comments ...Reviews ...Threads",
        };
        let (of_repo, of_commit) = match (pr, self.qualified_branch()) {
            (Some(number), _) => {
                let number = variables.add("number", "Int!", json!(number));
                (format!("pullRequest(number: {number}) {{ ...Pull ...Timeline {detail} }}"), "")
            }
            (None, Some(branch)) => {
                let branch = variables.add("branch", "String!", json!(branch));
                (format!("ref(qualifiedName: {branch}) {{ ...Protection }}"), "")
            }
            (None, None) if tag.is_some() || run.is_some() => (String::new(), ""),
            (None, None) => (String::new(), "...PullsOfCommit"),
        };
        format!(
            "nameWithOwner {of_repo} object(expression: {revision}) {{ ...Checks {of_commit} }}"
        )
    }

    /// Returns the revision whose checks are read. A pull request's own list of commits can lag
    /// behind its head, so that is not used.
    fn revision(&self) -> Option<String> {
        let Target { pr, commit, .. } = &*self.target;
        let sha = commit.as_ref().or(self.head.as_ref().filter(|_| pr.is_some()));
        sha.map(ToString::to_string)
            .or(pr.map(|number| format!("refs/pull/{number}/head")))
            .or(self.qualified_branch())
    }

    fn qualified_branch(&self) -> Option<String> {
        self.target.branch.as_ref().map(|branch| format!("refs/heads/{branch}"))
    }
}

/// Returns the alias of the subject at `index` in a shared query.
pub fn alias(index: usize) -> String {
    format!("t{index}")
}

/// Returns the alias of one ancestor in the query for [`Subject::Ancestors`].
pub fn ancestor_alias(generations_back: usize) -> String {
    format!("back{generations_back}")
}

/// Builds one query for all the subjects, and its variables. Each subject's data comes under its
/// [`alias`].
pub fn shared(subjects: &[&Subject]) -> (String, Value) {
    let mut variables = Variables::default();
    let mut fields = String::new();
    for (index, subject) in subjects.iter().enumerate() {
        variables.subject = index;
        let owner = variables.add("owner", "String!", json!(subject.repo().owner()));
        let name = variables.add("name", "String!", json!(subject.repo().name()));
        let alias = alias(index);
        let own = subject.fields(&mut variables);
        fields += &format!("{alias}: repository(owner: {owner}, name: {name}) {{ {own} }}\n");
    }
    // GitHub refuses a variable that is not used.
    if subjects
        .iter()
        .any(|subject| matches!(subject, Subject::TargetRead(_) | Subject::Results(..)))
    {
        variables.declarations += ", $cursor: String";
    }
    let declarations = variables.declarations.trim_start_matches(", ");
    (format!("query({declarations}) {{ rateLimit {{ cost }}\n{fields}}}"), variables.values.into())
}

/// Appends to `query` the fragments that it uses. GitHub would refuse any others.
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
