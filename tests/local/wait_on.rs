//! What a user of wait-on relies on, with its resources typed as they are typed there. These are the
//! behaviours of its test suite, but for its config file, its switch for redirects, and its taking a
//! silent host for one that has gone.

use std::fs;
use std::net::TcpStream;
use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use axum::response::Redirect;
use axum::routing::get;
use predicates::str::contains;
use tokio::net::UnixListener;

use crate::harness::server::{self, reserve};
use crate::harness::{Printed, World};

fn site() -> Router {
    Router::new()
        .route("/", get(async || "up"))
        .route("/moved", get(async || Redirect::temporary("/")))
        .route("/private", get(async || StatusCode::UNAUTHORIZED))
        .route("/slow", get(std::future::pending::<()>))
}

impl World {
    /// Waits for the words, which must not hold until `cause` has run. Returns what that returns.
    #[track_caller]
    fn succeeds_after<T>(&self, words: &[&str], cause: impl FnOnce() -> T) -> T {
        let until = self.spawn(&[&["until"], words].concat());
        self.await_status("waiters", 1);
        let held = cause();
        until.finish().success();
        held
    }

    /// Checks that a wait for the words times out, and gives this cause.
    #[track_caller]
    fn times_out(&self, words: &[&str], cause: &str) {
        let until = self.run(&[&["until", "--timeout", "100ms"], words].concat()).code(124);
        assert!(until.err().lines().last().unwrap().contains(cause), "{}", until.err());
    }
}

#[test]
fn files_that_are_there_or_come_later() {
    let world = World::with_defaults();
    world.times_out(&["./a", "file:b"], "/b\" (not there yet)");
    world.touch("a");
    world.times_out(&["./a", "file:b"], "/b\" (not there yet)");
    world.succeeds_after(&["./a", "file:b", "deep/er/c"], || {
        world.touch("b");
        world.touch("deep/er/c");
    });
    assert!(world.holds(&["./a", "file:b"]));
}

#[test]
fn files_that_are_gone_or_go_later() {
    let world = World::with_defaults();
    assert!(world.holds(&["file", "a", "--gone"]));
    world.touch("a");
    world.times_out(&["file", "a", "--gone"], "still there");
    world.succeeds_after(&["file", "a", "--gone"], || fs::remove_file(world.path("a")).unwrap());
}

#[test]
fn urls_that_come_later_also_behind_a_redirect() {
    let (world, runtime) = (World::with_defaults(), server::runtime());
    let _within = runtime.enter();
    let (socket, address) = reserve("127.0.0.1:0").unwrap();
    let urls = ["http://@", "http://@/moved", "http-get://@", "http-get://@/moved"]
        .map(|url| url.replace('@', &address.to_string()));
    for url in &urls {
        world.times_out(&[url], "refuses the connection");
    }
    world.succeeds_after(&urls.each_ref().map(String::as_str), || {
        runtime.spawn(axum::serve(socket.listen(16).unwrap(), site()).into_future())
    });
}

#[test]
fn urls_that_answer_otherwise_or_too_slowly() {
    let (world, runtime) = (World::with_defaults(), server::runtime());
    let address = server::serve(&runtime, site());
    let [missing, private, slow] =
        ["missing", "private", "slow"].map(|page| format!("http://{address}/{page}"));
    world.times_out(&[&missing], "answers 404");
    world.times_out(&[&private], "answers 401");
    assert!(world.holds(&["http", &private, "--status", "200,401"]));
    for limit in ["70ms", "0.07s"] {
        world.times_out(&["http", &slow, "--attempt-timeout", limit], "no answer");
    }
}

#[test]
fn urls_over_tls() {
    let runtime = server::runtime();
    let (url, certificate) = server::serve_tls(&runtime);
    let world = World::with_defaults().with("SSL_CERT_FILE", "own.pem");
    world.write("own.pem", certificate);
    assert!(world.holds(&[&url, &url.replace("https", "https-get")]));
    let (_held, closed) = reserve("127.0.0.1:0").unwrap();
    for scheme in ["https", "https-get"] {
        world.times_out(&[&format!("{scheme}://{closed}")], "refuses the connection");
    }
}

#[test]
fn ports_that_open_later_or_never_answer() {
    let (world, runtime) = (World::with_defaults(), server::runtime());
    let _within = runtime.enter();
    let (socket, address) = reserve("127.0.0.1:0").unwrap();
    let names = ["tcp:", "tcp:localhost:"].map(|start| format!("{start}{}", address.port()));
    world.times_out(&[&names[0]], "(closed)");
    let _listener = world.succeeds_after(&[&names[0], &names[1]], || socket.listen(4).unwrap());

    // Once its queue is full, it is as silent as a host that cannot be reached. macOS may reset a
    // connection instead.
    if cfg!(target_os = "macos") {
        return;
    }
    let connect = || TcpStream::connect_timeout(&address, Duration::from_millis(500)).ok();
    let _queued: Vec<_> = std::iter::from_fn(connect).collect();
    world.times_out(&[&format!("tcp:{address}")], "not answering");
}

#[test]
fn sockets_and_urls_on_them() {
    let (world, runtime) = (World::with_defaults(), server::runtime());
    let _within = runtime.enter();
    let path = world.path("app.sock");
    let on_socket = |scheme, page| format!("{scheme}://unix:{}:{page}", path.display());
    let socket = format!("socket:{}", path.display());
    world.times_out(&[&socket], "(closed)");
    let urls = [on_socket("http", "/"), on_socket("http-get", "http://localhost/moved")];
    world.succeeds_after(&[&socket, &urls[0], &urls[1]], || {
        runtime.spawn(axum::serve(UnixListener::bind(&path).unwrap(), site()).into_future())
    });
    world.times_out(&[&on_socket("http", "/missing")], "answers 404");
    let slow = ["http", "localhost/slow", "--unix-socket=app.sock", "--attempt-timeout=70ms"];
    world.times_out(&slow, "no answer");
}

#[test]
fn no_resource_or_a_malformed_one_is_refused_at_once() {
    let world = World::with_defaults();
    world.run(&["until"]).code(2);
    world.run(&["until", "--timeout", "1s"]).code(2).stderr(contains("nothing to wait for"));
    world.run(&["until", "http-get:localhost:1/up"]).code(2).stderr(contains("URL is not valid"));
    world.run(&["until", "command:./up.sh"]).code(2).stderr(contains("until command ./up.sh"));
}
