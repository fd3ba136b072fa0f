//! The unit that has the system start the broker at login, and again after a crash.

use std::path::{Path, PathBuf};

use thatch_broker::{Home, find_program};
use thatch_core::base::environment::Environment;
use thatch_core::base::quote;
use thatch_core::{Code, Error, Result};

use super::MARK;
use super::files::SetupFiles;

const LABEL: &str = "thatch.broker";

/// Returns the unit for launchd on macOS, and for systemd elsewhere.
pub fn setup_files(env: &Environment) -> Result<SetupFiles> {
    let unknown = |what: &str| Error::new(Code::CannotRun, format!("{what} is not known"));
    let user = env.get("HOME").map(Path::new);
    let user = user.ok_or_else(|| unknown("the home directory").hint("set HOME"))?;
    let program = program(env).ok_or_else(|| unknown("the path of this program"))?;
    let program = as_plain_text(&program)?;
    let state = as_plain_text(Home::locate()?.dir())?;
    Ok(if cfg!(target_os = "macos") {
        launchd(user, &program, &state)
    } else {
        let config = env.get("XDG_CONFIG_HOME").map(Path::new).filter(|dir| dir.is_absolute());
        systemd(config.unwrap_or(&user.join(".config")), &program, &state)
    })
}

/// Returns the path by which the unit runs this binary. A link to it on `PATH` is preferred, since
/// an upgrade keeps that.
fn program(env: &Environment) -> Option<PathBuf> {
    let own = std::env::current_exe().ok()?.canonicalize().ok()?;
    let on_path = find_program("thatch".as_ref(), env, "/".as_ref());
    on_path.filter(|path| path.canonicalize().is_ok_and(|real| real == own)).or(Some(own))
}

fn as_plain_text(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| quote::is_plain(text));
    text.map(Into::into).ok_or_else(|| {
        Error::new(Code::CannotRun, format!("a unit cannot name {}", quote::path(path)))
    })
}

fn systemd(config: &Path, program: &str, state: &str) -> SetupFiles {
    let escape = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%");
    let program = escape(program);
    let state = escape(state);
    let unit = format!(
        "# {MARK}.
[Unit]
Description=thatch broker
# It is started again however often it is killed.
StartLimitIntervalSec=0

[Service]
ExecStart=\"{program}\" broker --service
Environment=\"THATCH_HOME={state}\"
Restart=on-failure
RestartSec=200ms
# Jobs outlive the broker, and one that runs out of memory must not stop it.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
"
    );
    SetupFiles {
        dir: config.join("systemd/user"),
        files: vec![("thatch.service", unit.into())],
        after_install: "To start it, now and at each login:\n  systemctl --user \
            daemon-reload && systemctl --user enable --now thatch\nsystemd stops it when you log \
            out. To keep it running then, and start it at boot:\n  loginctl enable-linger"
            .to_owned(),
        after_removal:
            "To end it:\n  systemctl --user stop thatch; systemctl --user disable thatch".to_owned(),
    }
}

fn launchd(user: &Path, program: &str, state: &str) -> SetupFiles {
    let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let program = escape(program);
    let state = escape(state);
    let plist = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- {MARK}. -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key><array><string>{program}</string><string>broker</string><string>--service</string></array>
  <key>EnvironmentVariables</key><dict><key>THATCH_HOME</key><string>{state}</string></dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>1</integer>
  <!-- Watched commands would inherit the throttling of a background service. -->
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
"#
    );
    SetupFiles {
        dir: user.join("Library/LaunchAgents"),
        files: vec![("thatch.broker.plist", plist.into())],
        after_install: format!(
            "To start it, now and at each login:\n  launchctl bootstrap \
             gui/$(id -u) ~/Library/LaunchAgents/{LABEL}.plist\nmacOS may keep it out of \
             Desktop, Documents and Downloads. To watch anything there, give thatch Full Disk \
             Access in System Settings, under Privacy & Security."
        ),
        after_removal: format!("To end it:\n  launchctl bootout gui/$(id -u)/{LABEL}"),
    }
}
