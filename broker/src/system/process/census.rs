//! Other processes, by name and command line. Their environments are never read.

use std::collections::HashSet;

use rustix::process::getpgid;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};
use thatch_core::agent::Program;
use thatch_core::base::process::ProcessId;

/// Those above this one, nearest first. Each is read only when it is asked for.
pub fn ancestors() -> impl Iterator<Item = Program> {
    let mut system = System::new().ok();
    let mut next = Some(Pid::from_u32(std::os::unix::process::parent_id()));
    std::iter::from_fn(move || {
        let (pid, system) = (next.take()?, system.as_mut()?);
        let found = read(system, pid)?;
        next = system.process(pid)?.parent();
        Some(found)
    })
}

/// The process groups in which anything but `leader` runs, of the session that it began. That of a
/// parent comes before those of its children.
pub(crate) fn groups_of_session(leader: ProcessId) -> Vec<rustix::process::Pid> {
    let (leader, Some(system)) = (Pid::from_u32(leader.get().cast_unsigned()), everyone()) else {
        return Vec::new();
    };
    let running = system.processes().values().filter(|it| it.status() != ProcessStatus::Zombie);
    let mut members: Vec<_> =
        running.filter(|it| it.pid() != leader && it.session_id() == Some(leader)).collect();
    members.sort_by_cached_key(|member| {
        let line = std::iter::successors(Some(*member), |it| system.process(it.parent()?));
        // An id that was used again during the census could close a circle.
        line.take(system.processes().len()).count()
    });
    let pids = members
        .iter()
        .filter_map(|it| rustix::process::Pid::from_raw(it.pid().as_u32().cast_signed()));
    let mut seen = HashSet::new();
    pids.filter_map(|pid| getpgid(Some(pid)).ok()).filter(|&group| seen.insert(group)).collect()
}

fn everyone() -> Option<System> {
    let (mut system, only_names) =
        (System::new().ok()?, ProcessRefreshKind::nothing().without_tasks());
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, only_names);
    Some(system)
}

pub(crate) fn named(name: &str) -> Vec<Program> {
    let Some(mut system) = everyone() else { return Vec::new() };
    let pids: Vec<_> = system.processes_by_exact_name(name.as_ref()).map(|it| it.pid()).collect();
    // A zombie has no command line.
    let is_running = |process: &Program| !process.command.is_empty();
    pids.into_iter().filter_map(|pid| read(&mut system, pid)).filter(is_running).collect()
}

fn read(system: &mut System, pid: Pid) -> Option<Program> {
    let command = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, command);
    let process = system.process(pid)?;
    Some(Program {
        pid: pid.as_u32(),
        name: process.name().to_string_lossy().into_owned(),
        command: process.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect(),
    })
}
