//! `port` and `http`.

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

use crate::harness::server::reserve;
use crate::harness::{Printed, World, server};

#[test]
fn localhost_opens_and_closes_over_ipv4_or_ipv6() {
    let (world, runtime) = (World::with_defaults(), server::runtime());
    let _within = runtime.enter();
    // IPv6 may be off.
    for (socket, address) in [reserve("127.0.0.1:0").unwrap()].into_iter().chain(reserve("[::1]:0"))
    {
        let names = [address.port().to_string(), address.to_string()];
        assert!(!world.holds(&["port", &names[1]]) && world.holds(&["port", &names[1], "--gone"]));
        let ids = names.each_ref().map(|name| world.create(&["port", name]));
        let listener = socket.listen(1024).unwrap();
        ids.iter().for_each(|id| assert_eq!(world.end_of(id, 0)["type"], "port_open"));

        let id = world.create(&["port", &names[1], "--gone"]);
        assert_eq!(world.state_of(&id), "active");
        drop(listener);
        assert_eq!(world.end_of(&id, 0)["type"], "port_closed");
    }
}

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
