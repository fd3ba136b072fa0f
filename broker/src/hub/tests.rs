//! What no client can bring about.

use thatch_core::protocol::Build;
use thatch_core::protocol::reply::{Reply, WatchState};

use super::*;
use crate::requests::dispatch::{Dispatch, Response};

#[tokio::test(flavor = "local")]
async fn a_fetcher_that_panics_fails_its_own_watch_and_nothing_else() {
    let dir = tempfile::tempdir().unwrap();
    let home = Home::at(dir.path().to_owned());
    let lock = crate::system::lock::Lock::acquire(&home).unwrap();
    let journal = Journal::open(&home, &lock).unwrap().journal;
    let registry = Registry::restore(Default::default(), crate::own_namespaces(), None, 1, now());
    let hello = Hello { protocol: 1, build: Build::at(None), pid: 1, foreground: true };
    let hub = Hub::start(registry, journal, home, hello);
    let create = async |name: &str| {
        let source = serde_json::json!({"type": "file", "path": dir.path().join(name)});
        let request = serde_json::json!({"op": "create", "source": source});
        let (client, caller) = (hub.step(Registry::connect), Default::default());
        let response = Dispatch { hub: &hub, client, caller }
            .respond(serde_json::from_value(request).unwrap());
        let Ok(Response::Now(Reply::Watch(watch))) = response.await else { panic!() };
        watch.view
    };
    let becomes = async |watch: &thatch_core::protocol::reply::WatchView, state| {
        let is_so =
            || hub.read(|it| it.show(&watch.session, &watch.id)).unwrap().view.state == state;
        let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
        while !is_so() {
            assert!(std::time::Instant::now() < deadline, "it never became {state}");
            tokio::task::yield_now().await;
        }
    };
    let (buggy, sound) = (create("bug").await, create("flag").await);
    becomes(&buggy, WatchState::Failing).await;
    std::fs::write(dir.path().join("flag"), "").unwrap();
    becomes(&sound, WatchState::Ended).await;
}
