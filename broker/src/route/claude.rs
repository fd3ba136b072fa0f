//! Claude Code, through the inbox socket of the process that has the session open.
//!
//! The socket never replies, so the acknowledgement is the wake-up's id in the transcript.

use std::path::Path;
use std::time::Duration;

use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::{GenericFilePath, ToFsName};
use rustix::process::{Pid, test_kill_process};
use serde_json::json;
use thatch_core::agent::route::claude::Open;
use thatch_core::agent::route::{HostReply, gone};
use thatch_core::base::id::{Conversation, WakeId};
use thatch_core::event::WakeUp;
use thatch_core::report::wake_up::signature;
use thatch_core::{Code, Error, Result};
use tokio::io::AsyncWriteExt;
use tokio::time::{sleep, timeout};

use super::records::{entries, read_records, tail};
use crate::now;
use crate::system::listener::is_own;

const RECEIPT_TIMEOUT: Duration = Duration::from_secs(10);
const RECEIPT_POLL: Duration = Duration::from_millis(50);

pub fn check(
    dir: &Path,
    conversation: &Conversation,
    unconfirmed: Option<WakeId>,
) -> Result<HostReply> {
    let open = find_open(dir, conversation);
    let transcript = transcript(dir, conversation)?;
    if unconfirmed.is_some_and(|id| transcript.contains(&signature(&id))) {
        return Ok(HostReply::Received);
    }
    open?.state(&transcript, now()).map(HostReply::State)
}

pub async fn push(dir: &Path, conversation: &Conversation, wake_up: &WakeUp) -> Result<()> {
    let sought = conversation.clone();
    let open = read_records(dir, move |dir| find_open(dir, &sought)).await?;
    let socket = open.messaging_socket_path.unwrap_or_default();
    // `later` keeps it out of a turn that has just begun, and the id out of another conversation.
    let message = json!({"role": "user", "content": wake_up.text});
    let line = json!({"type": "user", "priority": "later", "session_id": conversation, "message": message});
    let delivery = async {
        let posted = post(&socket, format!("{line}\n")).await;
        posted.map_err(|cause| gone(format!("Claude Code's inbox is closed: {cause}")))?;
        loop {
            sleep(RECEIPT_POLL).await;
            let conversation = conversation.clone();
            let transcript = read_records(dir, move |dir| transcript(dir, &conversation)).await?;
            if transcript.contains(&signature(&wake_up.id)) {
                return Ok(());
            }
        }
    };
    let unconfirmed = |_| Error::new(Code::Timeout, "Claude Code has not recorded the wake-up");
    timeout(RECEIPT_TIMEOUT, delivery).await.map_err(unconfirmed)?
}

async fn post(socket: &Path, line: String) -> std::io::Result<()> {
    let mut stream = Stream::connect(socket.to_fs_name::<GenericFilePath>()?).await?;
    if !is_own(&stream) {
        return Err(std::io::Error::other("it belongs to another user"));
    }
    stream.write_all(line.as_bytes()).await
}

/// Finds the process that has the conversation open. It may be another than before, after a resume.
fn find_open(dir: &Path, conversation: &Conversation) -> Result<Open> {
    // A process that is killed leaves its file.
    let is_alive = |pid| Pid::from_raw(pid).is_some_and(|pid| test_kill_process(pid).is_ok());
    let files = entries(&dir.join("sessions")).into_iter();
    files
        .filter(|file| file.extension().is_some_and(|extension| extension == "json"))
        .filter_map(|file| serde_json::from_slice::<Open>(&std::fs::read(file).ok()?).ok())
        .find(|open| open.session_id == *conversation && open.pid > 0 && is_alive(open.pid))
        .ok_or_else(|| gone("no Claude Code has this session open"))
}

/// Reads the end of the conversation's transcript, which is empty until its first turn is written.
fn transcript(dir: &Path, conversation: &Conversation) -> Result<String> {
    let projects = entries(&dir.join("projects")).into_iter();
    let mut places = projects.map(|project| project.join(format!("{conversation}.jsonl")));
    places.find(|place| place.exists()).map_or(Ok(String::new()), |found| tail(&found))
}
