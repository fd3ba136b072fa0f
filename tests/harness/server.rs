//! Serving a stand-in on loopback, beside the test.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use reqwest::blocking::Client;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::{Builder, Runtime};
use tokio_rustls::{TlsAcceptor, rustls};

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

/// Answers 204 over TLS. Returns its URL and its self-signed certificate.
pub fn serve_tls(runtime: &Runtime) -> (String, String) {
    let own = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let provider = rustls::crypto::aws_lc_rs::default_provider().into();
    let key = own.signing_key.serialize_der().try_into().unwrap();
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![own.cert.der().clone()], key);
    let tls = TlsAcceptor::from(Arc::new(config.unwrap()));
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("https://localhost:{}", listener.local_addr().unwrap().port());
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            if let Ok(mut stream) = tls.accept(stream).await {
                let _ = stream.read(&mut [0; 4096]).await;
                let _ = stream.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").await;
            }
        }
    });
    (url, own.cert.pem())
}

/// A port that refuses connections until it listens.
pub struct Reserved {
    /// Keeps other tests from taking the port. macOS has to do without, since there a socket that is
    /// only bound ignores connections.
    held: Option<TcpSocket>,
    address: SocketAddr,
}

impl Reserved {
    pub fn listen(self, backlog: u32) -> io::Result<TcpListener> {
        self.held.map_or_else(|| bind(self.address), Ok)?.listen(backlog)
    }
}

pub fn reserve(address: &str) -> Option<(Reserved, SocketAddr)> {
    let socket = bind(address.parse().unwrap()).ok()?;
    let address = socket.local_addr().unwrap();
    Some((Reserved { held: (!cfg!(target_os = "macos")).then_some(socket), address }, address))
}

fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.bind(address).map(|()| socket)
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
