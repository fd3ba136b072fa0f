//! `http`.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Body;
use axum::extract::RawQuery;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Redirect;
use axum::routing::get;
use futures_util::{StreamExt, stream};
use predicates::prelude::*;
use predicates::str::contains;
use tokio::net::UnixListener;

use crate::harness::server::reserve;
use crate::harness::{Printed, World, files_below, server};

#[test]
fn a_url_is_ready_once_its_status_and_body_are() {
    let (world, runtime) = (World::new(), server::runtime());
    let page = Arc::new(Mutex::new((StatusCode::SERVICE_UNAVAILABLE, "1.2.0")));
    let shown = Arc::clone(&page);
    let routes = Router::new()
        .route("/version", get(async move || *shown.lock().unwrap()))
        .route("/old", get(async || Redirect::temporary("/version")))
        .route("/round", get(async || Redirect::temporary("/round")));
    let site = server::serve(&runtime, routes);
    let [old, round] = ["old", "round"].map(|path| format!("{site}/{path}"));

    let id = world.create(&["http", &old, "--match", r"^1\.2\.0$"]);
    assert_eq!(world.json(&["watch", "show", &id])["status"], "answers 503");
    assert!(world.holds(&["http", &old, "--status", "404,503"]));
    assert!(world.holds(&["http", &old, "--status", "307"]));
    world.run(&["until", "http", &round, "--timeout", "0"]).code(124);
    *page.lock().unwrap() = (StatusCode::OK, "1.2.0-rc1");
    assert!(world.holds(&["http", &old]) && !world.holds(&["http", &old, "--match", r"^1\.2\.0$"]));
    *page.lock().unwrap() = (StatusCode::OK, "app\r\n1.2.0");
    assert_eq!(world.end_of(&id, 0)["type"], "http_ready");
}

#[test]
fn an_endless_body_is_read_only_so_far() {
    let (world, runtime) = (World::with_defaults(), server::runtime());
    let endless = async || {
        let pieces =
            stream::once(async { "first\n".to_owned() }).chain(stream::repeat("x".repeat(1 << 16)));
        Body::from_stream(pieces.map(Ok::<_, Infallible>))
    };
    let site = server::serve(&runtime, Router::new().fallback(endless)).to_string();
    assert!(world.holds(&["http", &site]) && world.holds(&["http", &site, "--match", "first"]));
    let id = world.create(&["http", &site, "--match", "last"]);
    world.run(&["watch", "show", &id]).stdout(contains("first 16 MiB do not match"));
}

#[test]
fn a_password_and_a_query_go_to_their_server_and_nowhere_else() {
    let (world, runtime) = (World::new(), server::runtime());
    let echo =
        async |RawQuery(query): RawQuery, headers: HeaderMap| format!("{query:?} {headers:?}");
    let other = server::serve(&runtime, Router::new().fallback(echo));
    let away = async move || Redirect::temporary(&format!("http://{other}/"));
    let site = server::serve(&runtime, Router::new().route("/away", get(away)).fallback(echo));
    let [home, away] =
        ["", "away"].map(|path| format!("http://me:s3cret@{site}/{path}?key=s3cret"));
    assert!(world.holds(&["http", &home, "--match", "key=.*Basic bWU6czNjcmV0"]));
    assert!(
        world.holds(&["http", &away]) && !world.holds(&["http", &away, "--match", "key=|Basic"])
    );

    let created = world.run(&["watch", "create", "http", &home, "--status", "404", "--json"]);
    let id = created.json()["id"].as_str().unwrap().to_owned();
    created.stdout(contains("s3cret").not());
    let everything = format!(
        "exec 2>&1; for json in '' --json; do thatch watch list $json; thatch watch show {id} $json
         thatch until http '{home}' $json; thatch until http 'f{home}' $json; done; thatch broker logs"
    );
    world
        .shell(&everything)
        .stdout(contains(format!("http://{site}/")).and(contains("s3cret").not()));
}

#[test]
fn a_header_goes_to_its_own_origin_only_and_is_neither_shown_nor_stored_in_the_clear() {
    let (world, runtime) = (World::new(), server::runtime());
    let is_open = Arc::new(Mutex::new(false));
    let shown = Arc::clone(&is_open);
    let echo = async move |headers: HeaderMap| {
        format!("{:?} open={}", headers.get("x-key"), shown.lock().unwrap())
    };
    let other = server::serve(&runtime, Router::new().fallback(echo.clone()));
    let routes = Router::new()
        .route("/away", get(async move || Redirect::temporary(&format!("http://{other}/"))))
        .route("/near", get(async || Redirect::temporary("/")));
    let site = server::serve(&runtime, routes.fallback(echo));
    let gets_it = |path| {
        world.holds(&[
            "http",
            &format!("{site}/{path}"),
            "--header",
            "X-Key: s3cret",
            "--match",
            "s3cre",
        ])
    };
    assert_eq!(["", "near", "away"].map(gets_it), [true, true, false]);

    let id =
        world.create(&["http", &site.to_string(), "-H", "X-Key: s3cret", "--match", "s3cre.*true"]);
    let everything = format!(
        "exec 2>&1; for json in '' --json; do thatch watch list $json; thatch watch show {id} $json
         thatch until http {site} --header 'X Key: s3cret' $json; done; thatch broker logs"
    );
    world.shell(&everything).stdout(contains("name is not valid").and(contains("s3cret").not()));
    world.kill_broker();
    for file in files_below(&world.state()) {
        let bytes = std::fs::read(&file).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&bytes).contains("s3cret"), "{}", file.display());
    }
    *is_open.lock().unwrap() = true;
    assert_eq!(world.end_of(&id, 0)["type"], "http_ready");
}

#[test]
fn a_watch_whose_header_a_reboot_took_is_dormant_and_says_so() {
    let (world, runtime) = (World::new(), server::runtime());
    let site = server::serve(&runtime, Router::new()).to_string();
    let id = world.create(&["http", &site, "--header", "X-Key: s3cret"]);
    world.reboot();
    world.run(&["watch", "wait", &id]).code(5).stdout(contains("needs its headers"));
}

#[test]
fn each_field_must_hold_and_the_body_is_never_told() {
    let (world, runtime) = (World::new(), server::runtime());
    let page = Arc::new(Mutex::new("<html>starting</html>"));
    let shown = Arc::clone(&page);
    let site =
        server::serve(&runtime, Router::new().fallback(async move || *shown.lock().unwrap()))
            .to_string();
    let source =
        ["http", &site, "--field", "status=UP", "--field", "db.0.ok=true", "--match", "db"];
    let status = || world.json(&["watch", "show", &world.create(&source[..6])])["status"].take();
    assert_eq!(status(), "answers 200, but not with JSON");
    *page.lock().unwrap() = r#"{"status": "UP", "db": [{"ok": "s3cret"}]}"#;
    assert_eq!(status(), r#"answers 200, but not with "db.0.ok=true""#);

    let id = world.create(&source);
    *page.lock().unwrap() = "\u{feff}{\"status\": \"UP\",\r\n\"db\": [{\"ok\": true}]}";
    assert_eq!(world.end_of(&id, 0)["type"], "http_ready");
    world
        .run(&["until", "http", &site, "--field", "a=1", "--field", "a=2"])
        .code(2)
        .stderr(contains("no body has both"));
}

#[test]
fn gone_takes_a_refusal_or_another_answer_but_not_silence() {
    let (world, runtime) = (World::new(), server::runtime());
    let routes = Router::new()
        .route("/up", get(async || "up"))
        .route("/hung", get(std::future::pending::<()>));
    let site = server::serve(&runtime, routes);
    let is_gone = |url: String| world.holds(&["http", &url, "--gone", "--attempt-timeout", "1s"]);
    assert_eq!(
        ["up", "hung", "missing"].map(|path| is_gone(format!("{site}/{path}"))),
        [false, false, true]
    );

    let id = world.create(&["http", &format!("localhost:{}/up", site.port()), "--gone"]);
    drop(runtime);
    assert_eq!(world.end_of(&id, 0)["type"], "http_gone");
}

#[test]
fn a_url_is_reached_on_a_unix_socket_and_on_ipv6_alone() {
    let (world, runtime) = (World::new(), server::runtime());
    let _within = runtime.enter();
    let routes = || Router::new().route("/ping", get(async || "pong"));
    let id = world.create(&["http", "docker/ping", "--unix-socket", "app.sock", "--match", "pong"]);
    assert_eq!(world.json(&["watch", "show", &id])["status"], "refuses the connection");
    runtime.spawn(
        axum::serve(UnixListener::bind(world.path("app.sock")).unwrap(), routes()).into_future(),
    );
    assert_eq!(world.end_of(&id, 0)["type"], "http_ready");

    // IPv6 may be off.
    if let Some((socket, address)) = reserve("[::1]:0") {
        runtime.spawn(axum::serve(socket.listen(16).unwrap(), routes()).into_future());
        assert!(world.holds(&["http", &format!("localhost:{}/ping", address.port())]));
    }
}

#[test]
fn an_address_that_servers_print_as_their_own_takes_no_proxy() {
    let runtime = server::runtime();
    let site = server::serve(&runtime, Router::new().fallback(async || "up"));
    let (_held, closed) = reserve("127.0.0.1:0").unwrap();
    let world = World::new().with("HTTP_PROXY", format!("http://{closed}"));
    assert!(world.holds(&["http", &format!("http://0.0.0.0:{}", site.port())]));
}

#[test]
fn a_self_signed_certificate_is_named_and_can_be_accepted_or_trusted() {
    let (world, runtime) = (World::new(), server::runtime());
    let (url, certificate) = server::serve_tls(&runtime);
    world.write("own.pem", certificate);
    world.write(
        "other.pem",
        rcgen::generate_simple_self_signed(["other".to_owned()]).unwrap().cert.pem(),
    );

    let until = |trusted: &str, rest: &str| {
        world.shell(&format!("SSL_CERT_FILE={trusted} thatch until http --timeout 0 {rest}"))
    };
    until("other.pem", &url)
        .code(124)
        .stderr(contains("not trusted, which --insecure would accept"));
    until("other.pem", &format!("{url} --insecure")).success();
    until("own.pem", &url).success();
    let plain = server::serve(&runtime, Router::new());
    until("own.pem", &format!("https://{plain}")).code(124).stderr(contains("does not speak TLS"));
}
