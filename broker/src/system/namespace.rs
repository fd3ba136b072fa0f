//! Which machine, network and files this process sees. A caller in a container may mean other
//! things by an address or a path than the broker does, and such a watch is refused.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::LazyLock;

use thatch_core::base::quote;
use thatch_core::source::Source;
use thatch_core::source::namespace::{Anchor, FileId, NamespaceId, Namespaces, Origin};
use thatch_core::{Code, Error, Result};

use super::boot;
use crate::run_on_path;

/// Returns this process's namespaces, which are read once.
pub fn own_namespaces() -> &'static Namespaces {
    static OWN: LazyLock<Namespaces> = LazyLock::new(|| {
        let namespace = |kind| namespace_of("self", kind).unwrap_or_default();
        Namespaces {
            machine: fs::read_to_string("/etc/machine-id").unwrap_or_default().trim().to_owned(),
            boot: boot::id().unwrap_or_default(),
            network: namespace("net"),
            processes: namespace("pid"),
            mounts: namespace("mnt"),
            root: fs::metadata("/").as_ref().map(file_id).unwrap_or_default(),
        }
    });
    &OWN
}

/// Whether the process has this one's network, mounts and process ids. One that is not known, or
/// may not be inspected, is taken not to.
pub fn shares_namespaces_with(pid: Option<i32>) -> bool {
    let theirs = |kind| namespace_of(&pid?.to_string(), kind);
    ["net", "mnt", "pid"].into_iter().all(|kind| theirs(kind) == namespace_of("self", kind))
}

/// Identifies the file at `path`, or else its nearest parent that exists. Returns `None` if not
/// even the root can be read.
pub fn anchor_of(path: &Path) -> Option<Anchor> {
    path.ancestors()
        .find_map(|path| Some(Anchor { path: path.into(), id: file_id(&path.metadata().ok()?) }))
}

/// Returns the origin for a watch whose `source` is meant as the broker sees it.
pub(crate) async fn own_origin(source: &Source) -> Result<Origin> {
    // The anchor is the parent, since the file itself may well be replaced or deleted.
    let anchor = match source.needs().path.and_then(|path| path.as_path().parent()) {
        Some(parent) => find_anchor(parent).await?,
        None => None,
    };
    Ok(Origin { namespaces: own_namespaces().clone(), anchor })
}

/// Fails unless the broker sees what `source` means at `origin`.
pub(crate) async fn check(origin: &Origin, source: &Source) -> Result<()> {
    match origin.check(source, own_namespaces())? {
        Some(anchor) => anchor.check(find_anchor(anchor.path.as_path()).await?.as_ref()),
        None => Ok(()),
    }
}

async fn find_anchor(path: &Path) -> Result<Option<Anchor>> {
    run_on_path(path, anchor_of).await.map_err(|cause| {
        Error::new(Code::CannotRun, format!("cannot read {}: {cause}", quote::path(path)))
    })
}

/// Returns the id of one of a process's namespaces, or `None` on a system that has none.
fn namespace_of(process: &str, kind: &str) -> Option<NamespaceId> {
    Some(NamespaceId(fs::metadata(format!("/proc/{process}/ns/{kind}")).ok()?.ino()))
}

fn file_id(found: &Metadata) -> FileId {
    FileId { device: found.dev(), inode: found.ino() }
}
