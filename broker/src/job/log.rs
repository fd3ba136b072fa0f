//! A job's log. When it would grow past its cap, or crowd the journal off the disk, its middle is
//! cut out, and its head and tail stay.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

const DEFAULT_CAP: u64 = 256 << 20;
/// A log may be this large however full the disk is.
const MIN_CAP: u64 = 128 << 10;
/// How much of the disk is left free for the journal. On a disk too small for that, half is.
const DISK_RESERVE: u64 = 16 << 20;
/// The most that is written or moved at a time.
const CHUNK_SIZE: usize = 32 << 10;

/// A job's log, open for writing.
pub struct Log {
    file: File,
    pub layout: Layout,
}

/// A log's cap and gap, which another process has to know to go on writing it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Layout {
    cap: u64,
    gap: Option<Gap>,
}

/// Where output was cut out, and how many bytes of it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Gap {
    at: u64,
    size: u64,
}

impl Default for Layout {
    fn default() -> Self {
        Self { cap: DEFAULT_CAP, gap: None }
    }
}

impl Gap {
    fn marker(self) -> String {
        format!("\n[thatch: {} bytes of output are left out here]\n", self.size)
    }
}

impl Log {
    pub fn open(path: &Path, layout: Layout) -> io::Result<Self> {
        Ok(Self { file: File::options().read(true).write(true).open(path)?, layout })
    }

    /// Appends output. If the disk takes none of it, the output is lost, and the job is not
    /// disturbed.
    pub fn append(&mut self, output: &[u8]) {
        for chunk in output.chunks(CHUNK_SIZE) {
            if self.write(chunk).is_err() {
                // A quota does not show as a full disk, so the cap is lowered to leave the journal
                // some of it.
                let size = self.file.metadata().map_or(0, |found| found.len());
                self.layout.cap = (size / 4 * 3).max(MIN_CAP);
                let _ = self.write(chunk);
            }
        }
    }

    fn write(&mut self, chunk: &[u8]) -> io::Result<()> {
        // The size is read each time, since somebody may have emptied the file.
        let mut size = self.file.metadata()?.len();
        self.layout.gap.take_if(|gap| gap.at >= size);
        if size + chunk.len() as u64 > self.limit(size) {
            size = self.cut_middle(size)?;
        }
        let written = self.file.write_all_at(chunk, size);
        if written.is_err() {
            let _ = self.file.set_len(size);
        }
        written
    }

    /// Returns how large the log may grow, given its present `size` and the free space on the disk.
    fn limit(&self, size: u64) -> u64 {
        let disk = rustix::fs::fstatvfs(&self.file).ok().filter(|disk| disk.f_blocks > 0);
        let room = disk.map_or(u64::MAX, |disk| {
            let bytes = |blocks: u64| blocks.saturating_mul(disk.f_frsize);
            let reserve = DISK_RESERVE.min(bytes(disk.f_blocks) / 2);
            size.saturating_add(bytes(disk.f_bavail)).saturating_sub(reserve)
        });
        room.min(self.layout.cap).max(MIN_CAP)
    }

    /// Keeps the first and the last quarter, in place, and returns the new size.
    fn cut_middle(&mut self, size: u64) -> io::Result<u64> {
        let tail = size / 4;
        let earlier = self.layout.gap;
        let head = earlier.map_or(tail, |gap| gap.at.min(tail));
        let (left_out, marker) = earlier.map_or((0, 0), |gap| (gap.size, gap.marker().len()));
        let gap = Gap { at: head, size: left_out + size - head - tail - marker as u64 };
        let marker = gap.marker();
        self.file.write_all_at(marker.as_bytes(), head)?;

        let mut end = head + marker.len() as u64;
        let mut buffer = vec![0; CHUNK_SIZE];
        for from in (size - tail..size).step_by(CHUNK_SIZE) {
            let chunk = &mut buffer[..CHUNK_SIZE.min((size - from) as usize)];
            self.file.read_exact_at(chunk, from)?;
            self.file.write_all_at(chunk, end)?;
            end += chunk.len() as u64;
        }
        self.file.set_len(end)?;
        self.layout.gap = Some(gap);
        Ok(end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_kept_is_the_head_and_the_tail_and_the_marker_counts_the_rest() {
        let output: String = (0..400_000).map(|number| format!("line {number}\n")).collect();
        for (cap, chunk) in [(MIN_CAP, 100), (300_001, 70_000), (1 << 20, 4096)] {
            let file = tempfile::NamedTempFile::new().unwrap();
            let mut log = Log::open(file.path(), Layout { cap, gap: None }).unwrap();
            for chunk in output.as_bytes().chunks(chunk) {
                log.append(chunk);
                assert!(file.as_file().metadata().unwrap().len() <= cap);
            }
            let text = std::fs::read_to_string(file.path()).unwrap();
            let (head, rest) = text.split_once("\n[thatch: ").unwrap();
            let (left_out, tail) =
                rest.split_once(" bytes of output are left out here]\n").unwrap();
            assert!(output.starts_with(head) && output.ends_with(tail));
            assert!(head.len().min(tail.len()) as u64 > cap / 8);
            assert_eq!(head.len() + left_out.parse::<usize>().unwrap() + tail.len(), output.len());
        }
    }
}
