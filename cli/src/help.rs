//! The commands as their help shows them. `until` and `watch create` share their sources, and pass
//! their own flags on to each. The help of a source leaves out the flags that do nothing there.

use clap::Command;

/// Builds the whole tree of `thatch`, and hides those flags in it. Only help and completion need
/// this, since running a command builds only that command's part.
pub fn tailor(mut thatch: Command) -> Command {
    thatch.build();
    hide_idle_flags(thatch, "")
}

fn hide_idle_flags(command: Command, parent: &str) -> Command {
    let name = command.get_name().to_owned();
    let is_source = matches!(parent, "until" | "create");
    command
        .mut_args(|flag| {
            let is_idle = is_source && !applies(flag.get_id().as_str(), parent == "until", &name);
            if is_idle { flag.hide(true) } else { flag }
        })
        .mut_subcommands(|child| hide_idle_flags(child, &name))
}

/// Whether the flag does anything for this source, under `until` or else under `watch create`.
fn applies(flag: &str, is_until: bool, source: &str) -> bool {
    match flag {
        "events" | "once" => matches!(source, "pr" | "branch"),
        "poll" => !matches!(source, "job" | "pid" | "time"),
        "follow" => is_until,
        "every" | "ignore_author" | "ignore_bots" | "ok_if_met" => !is_until,
        _ => true,
    }
}
