//! The `gh` commands that print what an event is about. Each is one line, and is safe in a shell.

use super::names::{Link, NodeId, PullNumber};
use super::repo::{Host, Repo};
use crate::base::quote;

/// The most items that GraphQL gives at once.
const PAGE_SIZE: usize = 100;

/// Returns the command that reads `path` below the repository. Flags may follow the path.
pub(crate) fn rest(repo: &Repo, path: &str) -> String {
    api(repo, &format!("repos/{}/{}/{path}", repo.owner(), repo.name()))
}

/// Returns the command that prints the comment or review at `url`, whose anchor has its id.
pub(crate) fn post(repo: &Repo, pull: PullNumber, url: &Link) -> Option<String> {
    let (_, anchor) = url.as_str().split_once('#')?;
    let (kind, id) = anchor.split_at(anchor.find(|c: char| c.is_ascii_digit())?);
    let id: u64 = id.parse().ok()?;
    let path = match kind {
        "issuecomment-" => format!("issues/comments/{id} -q .body"),
        "pullrequestreview-" => format!("pulls/{pull}/reviews/{id} -q .body"),
        "discussion_r" => format!("pulls/comments/{id} -q '{{path,line,body}}'"),
        _ => return None,
    };
    Some(rest(repo, &path))
}

/// Returns the command that prints a review with its `comments` on the code.
pub(crate) fn review(repo: &Repo, NodeId(id): &NodeId, comments: usize) -> Option<String> {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "_-=+/".contains(c);
    let list = list("comments", "path line body", comments);
    let fields = format!("node(id:\"{id}\"){{...on PullRequestReview{{body {list}}}}}");
    id.chars().all(is_safe).then(|| api(repo, &graphql(&fields, comments)))
}

/// Returns the command that prints the open ones of a pull request's `threads`, each with the id
/// that resolves it.
pub(crate) fn open_threads(repo: &Repo, pull: PullNumber, threads: usize) -> String {
    let thread = "id isResolved path line comments(last:100){nodes{author{login}body}}";
    let fields = format!(
        "repository(owner:\"{}\",name:\"{}\"){{pullRequest(number:{pull}){{{}}}}}",
        repo.owner(),
        repo.name(),
        list("reviewThreads", thread, threads)
    );
    api(repo, &format!("{} -q '..|select(.isResolved?==false)'", graphql(&fields, threads)))
}

/// Selects `fields` of each of the `length` items of a list.
fn list(name: &str, fields: &str, length: usize) -> String {
    if length > PAGE_SIZE {
        let paging = "pageInfo{hasNextPage endCursor}";
        format!("{name}(first:{PAGE_SIZE},after:$endCursor){{{paging}nodes{{{fields}}}}}")
    } else {
        format!("{name}(first:{PAGE_SIZE}){{nodes{{{fields}}}}}")
    }
}

/// Returns the arguments for a query whose one [`list`] has this length.
fn graphql(fields: &str, length: usize) -> String {
    if length > PAGE_SIZE {
        format!("graphql --paginate -f query='query($endCursor:String){{{fields}}}'")
    } else {
        format!("graphql -f query='{{{fields}}}'")
    }
}

fn api(repo: &Repo, arguments: &str) -> String {
    if repo.host == Host::public() {
        return format!("gh api {arguments}");
    }
    format!("gh api {arguments} --hostname {}", quote::shell_word(&repo.host.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_names_an_enterprise_host_and_takes_nothing_but_an_id_from_github() {
        let repo = Repo::parse("git.corp/acme/app", &Host::public()).unwrap();
        let read = |anchor: &str| {
            let url = Some(format!("https://git.corp/acme/app/pull/1#{anchor}")).into();
            post(&repo, PullNumber(1.try_into().unwrap()), &url)
        };
        assert_eq!(
            read("issuecomment-7").unwrap(),
            "gh api repos/acme/app/issues/comments/7 -q .body --hostname git.corp"
        );
        assert_eq!(read("issuecomment-7;id"), None);
        assert_eq!(read("$(id)7"), None);
        assert_eq!(review(&repo, &NodeId("a'; id; '".into()), 1), None);
    }
}
