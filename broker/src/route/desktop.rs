//! A notification, by the system's own program for that. On Linux, its exit 0 is the
//! acknowledgement.

use std::path::Path;
use std::time::Duration;

use thatch_core::base::environment::Environment;
use thatch_core::event::WakeUp;
use thatch_core::report::notification::Notification;
use thatch_core::{Code, Error, Result};

use crate::system::process;

const TIMEOUT: Duration = Duration::from_secs(10);
/// The texts are arguments, and so never AppleScript.
const SCRIPT: &str = "on run argv
display notification (item 2 of argv) with title (item 1 of argv)
end run";

/// Shows a notification, since nothing else proves that there is a desktop to show one.
pub async fn verify(env: &Environment) -> Result<()> {
    show(env, "thatch", "Wake-ups will appear like this.").await.map_err(|error| {
        let message = format!("no notification can be shown: {error}");
        let needs = match cfg!(target_os = "macos") {
            true => "osascript and a login at the screen",
            false => "notify-send and a desktop session with D-Bus",
        };
        Error::new(Code::CannotRun, message).hint(format!(
            "it takes {needs}; over ssh or in a container, use thatch session route command"
        ))
    })
}

pub async fn push(env: &Environment, wake_up: &WakeUp) -> Result<()> {
    let notification = Notification::of(wake_up);
    show(env, &notification.title, &notification.body()).await
}

async fn show(env: &Environment, title: &str, body: &str) -> Result<()> {
    // Linux desktops read the body as markup, after notify-send has read it for escapes.
    let markup = body.replace('&', "&amp;").replace('<', "&lt;").replace('\\', "\\\\");
    let (program, arguments) = match cfg!(target_os = "macos") {
        true => ("osascript", ["-e", SCRIPT, title, body]),
        false => ("notify-send", ["--app-name=thatch", "--", title, &markup]),
    };
    process::output(program.as_ref(), &arguments, env, Path::new("/"), TIMEOUT).await.map(drop)
}
