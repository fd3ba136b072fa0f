//! A notification, by the system's own program for that. Its exit 0 is the acknowledgement.

use std::path::Path;
use std::time::Duration;

use thatch_core::Result;
use thatch_core::base::environment::Environment;
use thatch_core::event::WakeUp;
use thatch_core::report::notification::Notification;

use crate::system::process;

const TIMEOUT: Duration = Duration::from_secs(10);
/// The texts are arguments, and so never AppleScript.
const SCRIPT: &str = "on run argv
display notification (item 2 of argv) with title (item 1 of argv)
end run";

pub async fn push(env: &Environment, wake_up: &WakeUp) -> Result<()> {
    let notification = Notification::of(wake_up);
    let (body, title) = (notification.body(), notification.title);
    // Linux desktops read the body as markup, after notify-send has read it for escapes.
    let markup = body.replace('&', "&amp;").replace('<', "&lt;").replace('\\', "\\\\");
    let (program, arguments) = match cfg!(target_os = "macos") {
        true => ("osascript", ["-e", SCRIPT, &title, &body]),
        false => ("notify-send", ["--app-name=thatch", "--", &title, &markup]),
    };
    process::output(program.as_ref(), &arguments, env, Path::new("/"), TIMEOUT).await.map(drop)
}
