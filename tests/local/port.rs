//! `port`.

use std::os::unix::net::UnixListener;

use predicates::str::contains;

use crate::harness::server::reserve;
use crate::harness::{World, server};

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
fn a_unix_socket_is_open_only_while_something_listens() {
    let world = World::with_defaults();
    world.touch("plain");
    assert!(world.holds(&["port", "socket:plain", "--gone"]));
    let id = world.create(&["port", "./app.sock"]);
    let listener = UnixListener::bind(world.path("app.sock")).unwrap();
    assert_eq!(world.end_of(&id, 0)["type"], "port_open");

    let id = world.create(&["port", "socket:app.sock", "--gone"]);
    assert_eq!(world.state_of(&id), "active");
    // Its file stays.
    drop(listener);
    assert_eq!(world.end_of(&id, 0)["type"], "port_closed");
    world
        .run(&["until", "port", &format!("/{}", "x".repeat(200))])
        .code(2)
        .stderr(contains("longer than"));
}
