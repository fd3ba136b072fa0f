//! Serving a stand-in on loopback, beside the test.

use std::net::SocketAddr;
use std::time::Duration;

use axum::serve::ListenerExt;
use reqwest::blocking::Client;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::{Builder, Runtime};

pub fn runtime() -> Runtime {
    Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap()
}

pub fn serve(runtime: &Runtime, router: axum::Router) -> SocketAddr {
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    runtime.spawn(async { axum::serve(listener, router).await });
    address
}

/// It refuses connections until it listens, and no other test can take its port.
pub fn reserve(address: &str) -> Option<(TcpSocket, SocketAddr)> {
    let address: SocketAddr = address.parse().unwrap();
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }.ok()?;
    socket.bind(address).ok()?;
    let address = socket.local_addr().unwrap();
    Some((socket, address))
}

/// It takes no proxy from the developer's environment, and reuses no connection that OpenCode is
/// about to close.
pub fn client() -> Client {
    Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .pool_idle_timeout(Duration::from_secs(3))
        .build()
        .unwrap()
}
