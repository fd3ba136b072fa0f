//! A job's log. When it would grow past its cap, or crowd the journal off the disk, its middle is
//! cut out, and its head and tail stay.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

const CAP: u64 = 256 << 20;
/// A log may be this large however full the disk is.
const SMALLEST_CAP: u64 = 128 << 10;
/// So much of the disk is left for the journal, or half of a disk that is too small for that.
const RESERVE: u64 = 16 << 20;
/// The most that is written or moved at a time.
const PIECE: usize = 32 << 10;

pub struct Log {
    file: File,
    pub shape: Shape,
}

/// What another process has to know to go on writing a log.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Shape {
    cap: u64,
    gap: Option<Gap>,
}

/// Where output was cut out, and how many bytes of it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Gap {
    at: u64,
    size: u64,
}

impl Default for Shape {
    fn default() -> Self {
        Self { cap: CAP, gap: None }
    }
}

impl Gap {
    fn marker(self) -> String {
        format!("\n[thatch: {} bytes of output are left out here]\n", self.size)
    }
}

impl Log {
    pub fn open(path: &Path, shape: Shape) -> io::Result<Self> {
        Ok(Self { file: File::options().read(true).write(true).open(path)?, shape })
    }

    /// A disk that takes nothing loses the output, and leaves the job alone.
    pub fn append(&mut self, output: &[u8]) {
        for piece in output.chunks(PIECE) {
            if self.write(piece).is_err() {
                // A quota does not show as a full disk. The journal needs some of it too.
                let size = self.file.metadata().map_or(0, |found| found.len());
                self.shape.cap = (size / 4 * 3).max(SMALLEST_CAP);
                let _ = self.write(piece);
            }
        }
    }

    fn write(&mut self, piece: &[u8]) -> io::Result<()> {
        // Asked each time, since somebody may have emptied the file.
        let mut size = self.file.metadata()?.len();
        self.shape.gap.take_if(|gap| gap.at >= size);
        if size + piece.len() as u64 > self.limit(size) {
            size = self.cut_middle(size)?;
        }
        self.file.write_all_at(piece, size).inspect_err(|_| drop(self.file.set_len(size)))
    }

    /// How large the log may grow now, from `size`.
    fn limit(&self, size: u64) -> u64 {
        let disk = rustix::fs::fstatvfs(&self.file).ok().filter(|disk| disk.f_blocks > 0);
        let room = disk.map_or(u64::MAX, |disk| {
            let bytes = |blocks: u64| blocks.saturating_mul(disk.f_frsize);
            let reserve = RESERVE.min(bytes(disk.f_blocks) / 2);
            size.saturating_add(bytes(disk.f_bavail)).saturating_sub(reserve)
        });
        room.min(self.shape.cap).max(SMALLEST_CAP)
    }

    /// Keeps the first and the last quarter, in place, and returns the new size.
    fn cut_middle(&mut self, size: u64) -> io::Result<u64> {
        let (tail, earlier) = (size / 4, self.shape.gap);
        let head = earlier.map_or(tail, |gap| gap.at.min(tail));
        let (left_out, marker) = earlier.map_or((0, 0), |gap| (gap.size, gap.marker().len()));
        let gap = Gap { at: head, size: left_out + size - head - tail - marker as u64 };
        let marker = gap.marker();
        self.file.write_all_at(marker.as_bytes(), head)?;

        let (mut end, mut buffer) = (head + marker.len() as u64, vec![0; PIECE]);
        for from in (size - tail..size).step_by(PIECE) {
            let piece = &mut buffer[..PIECE.min((size - from) as usize)];
            self.file.read_exact_at(piece, from)?;
            self.file.write_all_at(piece, end)?;
            end += piece.len() as u64;
        }
        self.file.set_len(end)?;
        self.shape.gap = Some(gap);
        Ok(end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_kept_is_the_head_and_the_tail_and_the_marker_counts_the_rest() {
        let output: String = (0..400_000).map(|number| format!("line {number}\n")).collect();
        for (cap, piece) in [(SMALLEST_CAP, 100), (300_001, 70_000), (1 << 20, 4096)] {
            let file = tempfile::NamedTempFile::new().unwrap();
            let mut log = Log::open(file.path(), Shape { cap, gap: None }).unwrap();
            for piece in output.as_bytes().chunks(piece) {
                log.append(piece);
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
