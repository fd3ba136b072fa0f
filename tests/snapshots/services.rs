//! Worlds with a fake GitHub or a fake OpenCode, and what happens on those.

use axum::http::{HeaderMap, Method, Uri};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::harness::github::Fake;
use crate::harness::opencode::{Kind, OpenCode};
use crate::harness::{World, server};

pub const TOKEN: &str = "token";

pub fn with_github() -> (World, Fake) {
    let github = Fake::start(TOKEN);
    (World::new().on_github(&github.url, TOKEN).with("GH_REPO", "acme/app"), github)
}

pub fn with_opencode() -> (World, OpenCode) {
    let world = World::new();
    let opencode = OpenCode::start(Kind::Fake, &world);
    (world, opencode)
}

/// Gives the commit a legacy status `lint` that has passed, and an app's check `test`.
pub fn finish_checks(github: &Fake, conclusion: &str) {
    let checks = json!([
        {
            "__typename": "StatusContext", "context": "lint", "state": "SUCCESS",
            "targetUrl": "https://ci.example/lint",
        },
        {
            "__typename": "CheckRun", "databaseId": 60, "name": "test", "status": "COMPLETED",
            "conclusion": conclusion, "permalink": "https://github.com/acme/app/runs/60",
            "checkSuite": {"status": "COMPLETED", "conclusion": conclusion, "app": {"databaseId": 1}},
        },
    ]);
    github.edit(|repo| repo["object"]["statusCheckRollup"]["contexts"]["nodes"] = checks);
}

/// Stands before the fake, and answers the query for the details of comments, which the fake cannot.
/// Returns its URL, and the runtime that serves it.
pub fn serve_comments(github: &Fake) -> (String, Runtime) {
    let fake = github.url.clone();
    let answer = async move |method: Method, uri: Uri, headers: HeaderMap, body: String| {
        if body.contains("nodes(ids:") {
            let comment = json!({
                "url": "https://github.com/acme/app/pull/7#issuecomment-1",
                "body": "Please add a test.", "viewerDidAuthor": false,
                "author": {"__typename": "User", "login": "alice"},
            });
            return Json(json!({"data": {"nodes": [comment]}}));
        }
        let forward = move || {
            let request = server::client().request(method, format!("{fake}{uri}"));
            request.headers(headers).body(body).send().unwrap().json::<Value>().unwrap()
        };
        Json(tokio::task::spawn_blocking(forward).await.unwrap())
    };
    let runtime = server::runtime();
    (format!("http://{}", server::serve(&runtime, Router::new().fallback(answer))), runtime)
}
