//! Real servers, brought up and torn down as the manual says.

use std::fs;

use crate::harness::server::reserve;
use crate::harness::{Printed, World, is_alive};

const WEB_SERVER: &str = r#"
require("fs").writeFileSync("web.pid", String(process.pid));
require("http").createServer((request, response) => response.end("healthy")).listen(process.argv[2]);
"#;

const SCRIPT: &str = r#"
set -e
db=$(thatch watch create job -- "$REDIS/redis-server" --port $DB_PORT --bind 127.0.0.1 --pidfile db.pid --save '')
web=$(thatch watch create job -- "$NODE" server.js $WEB_PORT)
trap 'thatch watch cancel "$db" "$web"' EXIT
thatch until redis://localhost:$DB_PORT http://localhost:$WEB_PORT/health ./db.pid \
    --while-pid "$db" --while-pid "$web" --timeout 1m
"$REDIS/redis-cli" -p $DB_PORT ping
"$NODE" -e "fetch('http://localhost:$WEB_PORT').then((it) => it.text()).then(console.log)"
cat db.pid web.pid > pids
thatch watch logs "$db" >&2
"#;

#[test]
#[ignore = "needs Redis and Node.js: run scripts/live"]
fn one_until_waits_for_redis_and_a_web_server_and_a_cancel_ends_both() {
    let tool = |name| std::env::var_os(format!("THATCH_TEST_{name}")).expect("run scripts/live");
    let ports =
        [(); 2].map(|()| reserve("127.0.0.1:0").unwrap()).map(|(_, at)| at.port().to_string());
    let world = World::with_defaults()
        .with("REDIS", tool("REDIS"))
        .with("NODE", tool("NODE"))
        .with("DB_PORT", &ports[0])
        .with("WEB_PORT", &ports[1]);
    world.write("server.js", WEB_SERVER);
    let run = world.shell(SCRIPT).success().stdout("PONG\nhealthy\n");
    assert!(run.err().contains("Ready to accept connections"), "{}", run.err());

    let pids = fs::read_to_string(world.path("pids")).unwrap();
    assert_eq!(
        pids.lines().map(|pid| is_alive(pid.parse().unwrap())).collect::<Vec<_>>(),
        [false; 2]
    );
    assert!(ports.iter().all(|port| world.holds(&["port", port, "--gone"])));
}
