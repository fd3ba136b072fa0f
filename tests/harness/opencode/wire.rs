//! The connection between thatch and the service, with ways to break it.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::watch;

pub struct Wire {
    address: SocketAddr,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    streams_are_cut: watch::Sender<bool>,
    streams_opened: AtomicUsize,
    hang_ups: AtomicUsize,
    loses_prompt_replies: AtomicBool,
    delays_plugins: AtomicBool,
}

impl Wire {
    pub fn start(runtime: &Runtime, service: SocketAddr) -> Self {
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let wire = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = Arc::clone(&wire.state);
        runtime.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(carry(client, service, Arc::clone(&state)));
            }
        });
        wire
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// While cut, event streams are dropped and new ones refused.
    pub fn cut_streams(&self, cut: bool) {
        self.state.streams_are_cut.send_replace(cut);
    }

    pub fn streams_opened(&self) -> usize {
        self.state.streams_opened.load(SeqCst)
    }

    /// The connections that thatch has closed.
    pub fn hang_ups(&self) -> usize {
        self.state.hang_ups.load(SeqCst)
    }

    /// Prompts arrive, but the connection drops before thatch hears so.
    pub fn lose_prompt_replies(&self) {
        self.state.loses_prompt_replies.store(true, SeqCst);
    }

    /// The next list of models is refused, as it is when a directory's plugins take over 5 s.
    pub fn delay_plugins(&self) {
        self.state.delays_plugins.store(true, SeqCst);
    }
}

const PLUGINS_ARE_LOADING: &str = r#"HTTP/1.1 503 Service Unavailable
connection: close

{"message": "Location plugins did not finish activating", "service": "plugin"}"#;

async fn carry(mut client: TcpStream, service: SocketAddr, state: Arc<State>) -> io::Result<()> {
    let mut service = TcpStream::connect(service).await?;
    client.set_nodelay(true)?;
    service.set_nodelay(true)?;
    let (mut request, mut reply) = (vec![0; 64 << 10], vec![0; 64 << 10]);
    let (mut is_stream, mut is_prompt) = (false, false);
    let mut cuts = state.streams_are_cut.subscribe();
    loop {
        tokio::select! {
            biased;
            () = async { drop(cuts.wait_for(|&cut| cut).await) }, if is_stream => return Ok(()),
            read = client.read(&mut request) => {
                let request @ [_, ..] = &request[..read?] else {
                    state.hang_ups.fetch_add(1, SeqCst);
                    return Ok(());
                };
                let head = String::from_utf8_lossy(request.split(|&byte| byte == b'\r').next().unwrap());
                if head.ends_with(" HTTP/1.1") {
                    (is_stream, is_prompt) = (head.contains("/api/event"), head.contains("/prompt"));
                    state.streams_opened.fetch_add(is_stream.into(), SeqCst);
                }
                if head.contains("/api/model") && state.delays_plugins.swap(false, SeqCst) {
                    return client.write_all(PLUGINS_ARE_LOADING.as_bytes()).await;
                }
                service.write_all(request).await?;
            }
            read = service.read(&mut reply) => match &reply[..read?] {
                [] => return Ok(()),
                _ if is_prompt && state.loses_prompt_replies.load(SeqCst) => return Ok(()),
                reply => client.write_all(reply).await?,
            }
        }
    }
}
