//! A job's stdin, which is its caller's as far as that can safely be shared.

use std::fs::File;
use std::io::{self, IsTerminal, Seek, SeekFrom, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{FileExt, FileTypeExt};
use std::process::Stdio;

use thatch_core::base::command_line::CommandLine;

use crate::system::detach::take_stdin;

/// Takes this process's stdin, in the form that the job is to have it.
pub fn stdin_for_job() -> io::Result<Stdio> {
    let mut stdin = take_stdin()?;
    let kind = stdin.metadata()?.file_type();
    // The job would consume input that is typed or sent for its caller.
    if stdin.is_terminal() || kind.is_socket() {
        return Ok(Stdio::null());
    }
    if !kind.is_file() {
        return Ok(stdin.into());
    }
    // The job gets a file offset of its own, so that it does not consume the input of a `while
    // read` loop around its caller.
    let offset = stdin.stream_position()?;
    match open_again(&stdin) {
        Ok(mut own) => own.seek(SeekFrom::Start(offset)).map(|_| own.into()),
        // Another user may have opened it, as in `sudo -u postgres thatch ... < dump.sql`.
        Err(_) => copy_through_pipe(stdin, offset),
    }
}

/// Whether the command line names this descriptor as `/dev/fd/N`, as the shell's `<(...)` does.
pub fn is_named(descriptor: &OwnedFd, words: &CommandLine) -> bool {
    let text = words.to_string();
    let number = descriptor.as_raw_fd().to_string();
    let after_paths = text.split("/fd/").skip(1);
    after_paths
        .filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next())
        .any(|digits| digits == number)
}

#[cfg(not(target_vendor = "apple"))]
fn open_again(file: &File) -> io::Result<File> {
    File::open(format!("/proc/self/fd/{}", file.as_raw_fd()))
}

/// Opens the file by its path, since on macOS `/dev/fd` would share the offset.
#[cfg(target_vendor = "apple")]
fn open_again(file: &File) -> io::Result<File> {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::MetadataExt;
    let again = File::open(std::ffi::OsStr::from_bytes(rustix::fs::getpath(file)?.as_bytes()))?;
    let is_same = again.metadata()?.ino() == file.metadata()?.ino();
    if is_same { Ok(again) } else { Err(io::ErrorKind::NotFound.into()) }
}

fn copy_through_pipe(file: File, mut offset: u64) -> io::Result<Stdio> {
    let (reader, mut writer) = io::pipe()?;
    std::thread::Builder::new().spawn(move || {
        let mut chunk = vec![0; 64 << 10];
        while let Ok(read @ 1..) = file.read_at(&mut chunk, offset)
            && writer.write_all(&chunk[..read]).is_ok()
        {
            offset += read as u64;
        }
    })?;
    Ok(reader.into())
}
