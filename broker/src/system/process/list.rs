//! Listing other processes, with their names and command lines. Their environments are never read.

use std::collections::HashSet;
use std::num::NonZeroU16;

use listeners::{Protocol, SocketState};
use rustix::process::getpgid;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};
use thatch_core::agent::Program;
use thatch_core::base::process::ProcessId;
use thatch_core::source::port::old_server::Listener;

use super::other::identify;

/// An id that is reused while a lineage is read could make a cycle.
const MAX_LINEAGE: usize = 1000;

/// Lists this process's ancestors, nearest first. Each is read only when it is asked for.
pub fn ancestors() -> impl Iterator<Item = Program> {
    let mut system = System::new().ok();
    let mut next = Some(Pid::from_u32(std::os::unix::process::parent_id()));
    std::iter::from_fn(move || {
        let pid = next.take()?;
        let system = system.as_mut()?;
        let found = read(system, pid)?;
        next = system.process(pid)?.parent();
        Some(found)
    })
}

/// Lists the id of a process, and then those of its ancestors.
pub fn lineage(of: ProcessId) -> Vec<ProcessId> {
    let Ok(mut system) = System::new() else { return vec![of] };
    let parent = |id: &ProcessId| {
        let pid = Pid::from_u32(id.get().cast_unsigned());
        read(&mut system, pid)?;
        system.process(pid)?.parent()?.as_u32().cast_signed().try_into().ok()
    };
    std::iter::successors(Some(of), parent).take(MAX_LINEAGE).collect()
}

/// Lists the processes that can be seen to listen on a TCP port. Those of other users cannot.
pub fn listeners_on(port: NonZeroU16) -> Vec<Listener> {
    let sockets = listeners::get_all().into_iter().flatten().filter(|found| {
        (found.protocol, found.state) == (Protocol::TCP, SocketState::Listen)
            && found.socket.port() == port.get()
    });
    let described = sockets.filter_map(|found| {
        let id = found.process.pid.cast_signed().try_into().ok()?;
        Some(Listener { socket: found.socket, process: identify(id), lineage: lineage(id) })
    });
    described.collect()
}

/// Lists the process groups of the Unix session that `leader` began, in which anything but `leader`
/// runs. A parent's group comes before those of its children.
pub(crate) fn groups_of_session(leader: ProcessId) -> Vec<rustix::process::Pid> {
    let leader = Pid::from_u32(leader.get().cast_unsigned());
    let Some(system) = all_processes() else { return Vec::new() };
    let running =
        system.processes().values().filter(|process| process.status() != ProcessStatus::Zombie);
    let mut members: Vec<_> = running
        .filter(|process| process.pid() != leader && process.session_id() == Some(leader))
        .collect();
    members.sort_by_cached_key(|member| {
        let lineage =
            std::iter::successors(Some(*member), |process| system.process(process.parent()?));
        // An id that was reused while the list was read could make a cycle.
        lineage.take(system.processes().len()).count()
    });
    let pids = members
        .iter()
        .filter_map(|process| rustix::process::Pid::from_raw(process.pid().as_u32().cast_signed()));
    let mut seen = HashSet::new();
    pids.filter_map(|pid| getpgid(Some(pid)).ok()).filter(|&group| seen.insert(group)).collect()
}

fn all_processes() -> Option<System> {
    let mut system = System::new().ok()?;
    let only_names = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, only_names);
    Some(system)
}

/// Lists the running processes with exactly this name.
pub(crate) fn named(name: &str) -> Vec<Program> {
    let Some(mut system) = all_processes() else { return Vec::new() };
    let pids: Vec<_> =
        system.processes_by_exact_name(name.as_ref()).map(|process| process.pid()).collect();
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
