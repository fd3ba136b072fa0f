//! Which machine, network and files a process sees. A container may have its own of each, and the
//! broker gives no verdict about any but its own.

use serde::{Deserialize, Serialize};

use super::Source;
use crate::base::environment::OsText;
use crate::base::quote;
use crate::{Code, Error, Result};

const ADVICE: &str = "give the container or sandbox a THATCH_HOME, and so a broker, of its own; if \
    it is the broker that is in one, run thatch broker stop, and then any command outside it";

/// What a process sees. A system that has no namespaces leaves those fields at their defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Namespaces {
    pub machine: String,
    /// The id of this boot. The numbers below mean nothing in another.
    pub boot: String,
    pub network: NamespaceId,
    pub processes: NamespaceId,
    pub mounts: NamespaceId,
    /// The root directory, which `chroot` changes without changing a namespace.
    pub root: FileId,
}

/// The inode number of a Linux namespace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NamespaceId(pub u64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileId {
    pub device: u64,
    pub inode: u64,
}

/// A path, or else its nearest parent that exists, with the identity of the file there. Two
/// processes that find the same file mean the same by the path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    pub path: OsText,
    pub id: FileId,
}

/// Where a watch was asked for, and so what its addresses and paths mean.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub namespaces: Namespaces,
    pub anchor: Option<Anchor>,
}

impl Namespaces {
    pub fn has_same_mounts(&self, other: &Self) -> bool {
        (self.mounts, self.root) == (other.mounts, other.root)
    }

    /// Whether the machine has been started again since `earlier`.
    pub fn follows_reboot_of(&self, earlier: &Self) -> bool {
        self.boot != earlier.boot && self.machine == earlier.machine
    }

    /// Refuses a job that is to outlive its caller, if the caller's container would take it along.
    pub fn check_job_can_stay(&self, broker: &Self) -> Result<()> {
        if self.processes == broker.processes {
            return Ok(());
        }
        let message = "this command is in another pid namespace than the broker, and the job would \
            be killed when that namespace ends";
        Err(Error::new(Code::OtherNamespace, message)
            .hint(format!("wait for it here with thatch until job, or {ADVICE}")))
    }
}

impl Origin {
    /// Makes the origin of `source`, for a caller that sees `namespaces` and has sent these `anchors`.
    /// Fails with the path whose anchor a broker in `here` has yet to ask for.
    pub fn of<'a>(
        source: &'a Source,
        namespaces: &Namespaces,
        anchors: &[(OsText, Anchor)],
        here: &Namespaces,
    ) -> Result<Self, &'a OsText> {
        let anchor_at = |path| anchors.iter().find(|(at, _)| at == path).ok_or(path);
        let path = source.needs().path.filter(|_| !here.has_same_mounts(namespaces));
        let anchor = path.map(anchor_at).transpose()?.map(|(_, anchor)| anchor.clone());
        Ok(Self { namespaces: namespaces.clone(), anchor })
    }

    /// Fails unless a broker in `here` sees what `source` meant. Where that depends on its mounts,
    /// returns the anchor that the broker must find too.
    pub fn check(&self, source: &Source, here: &Namespaces) -> Result<Option<&Anchor>> {
        let there = &self.namespaces;
        if here.follows_reboot_of(there) {
            return Ok(None);
        }
        if here.boot != there.boot {
            let message = "the broker is on another machine than the watch's creator";
            return Err(Error::new(Code::OtherNamespace, message)
                .hint("set THATCH_HOME to a directory that is not shared between machines"));
        }
        if source.needs().network && here.network != there.network {
            let message = "the broker is in another network namespace than the watch's creator, so \
                an address would not mean the same to both";
            return Err(Error::new(Code::OtherNamespace, message).hint(ADVICE));
        }
        // A command may look at any file or process.
        let is_alike = here.has_same_mounts(there) && here.processes == there.processes;
        if source.needs().runs_program() && !is_alike {
            let message = "the broker sees other files or processes than the watch's creator, and \
                it is the broker that would run the command";
            return Err(Error::new(Code::OtherNamespace, message).hint(ADVICE));
        }
        match (source.needs().path, &self.anchor) {
            (Some(_), _) if here.has_same_mounts(there) => Ok(None),
            (Some(path), None) => Err(other_files(path)),
            (Some(_), Some(anchor)) => Ok(Some(anchor)),
            (None, _) => Ok(None),
        }
    }
}

impl Anchor {
    /// Fails unless `found`, which the broker found for the anchor's path, is the same.
    pub fn check(&self, found: Option<&Self>) -> Result<()> {
        if found == Some(self) { Ok(()) } else { Err(other_files(&self.path)) }
    }
}

fn other_files(path: &OsText) -> Error {
    let path = quote::path(path.as_path());
    let message = format!("the broker sees other files at {path} than the watch's creator");
    Error::new(Code::OtherNamespace, message).hint(ADVICE)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// What a broker in `here` says of a file, a port and a command.
    fn verdicts(here: Namespaces) -> [&'static str; 3] {
        let anchor = Some(Anchor { path: "/app".into(), id: FileId::default() });
        let origin = Origin { namespaces: Namespaces::default(), anchor };
        let sources = [
            json!({"type": "file", "path": "/app/flag"}),
            json!({"type": "port", "address": "80"}),
            json!({"type": "command", "words": ["true"], "dir": "/app"}),
        ];
        sources.map(|source| match origin.check(&serde_json::from_value(source).unwrap(), &here) {
            Ok(None) => "sees",
            Ok(Some(_)) => "compares",
            Err(_) => "blind",
        })
    }

    #[test]
    fn only_what_a_source_depends_on_has_to_be_the_same() {
        let (same, other) = (Namespaces::default, NamespaceId(1));
        let root = FileId { device: 1, inode: 1 };
        assert_eq!(verdicts(Namespaces { processes: other, ..same() }), ["sees", "sees", "blind"]);
        assert_eq!(verdicts(Namespaces { network: other, ..same() }), ["sees", "blind", "blind"]);
        assert_eq!(verdicts(Namespaces { mounts: other, ..same() }), ["compares", "sees", "blind"]);
        assert_eq!(verdicts(Namespaces { root, ..same() }), ["compares", "sees", "blind"]);
    }

    #[test]
    fn a_reboot_gives_new_numbers_to_the_same_things_and_another_machine_does_not() {
        let rebooted =
            Namespaces { boot: "next".into(), network: NamespaceId(1), ..Namespaces::default() };
        assert_eq!(verdicts(rebooted.clone()), ["sees"; 3]);
        assert_eq!(verdicts(Namespaces { machine: "other".into(), ..rebooted }), ["blind"; 3]);
    }
}
