//! Reading which machine, network and files this process sees.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::LazyLock;

use thatch_core::environment::OsText;
use thatch_core::namespace::{Anchor, FileId, NamespaceId, Namespaces, Origin};
use thatch_core::report::quote;
use thatch_core::source::Source;
use thatch_core::{Code, Error, Result};

use crate::on_disk;

pub fn own_namespaces() -> &'static Namespaces {
    static OWN: LazyLock<Namespaces> = LazyLock::new(|| {
        let text = |path| fs::read_to_string(path).unwrap_or_default().trim().to_owned();
        let namespace = |kind| {
            NamespaceId(fs::metadata(format!("/proc/self/ns/{kind}")).map_or(0, |it| it.ino()))
        };
        Namespaces {
            machine: text("/etc/machine-id"),
            boot: text("/proc/sys/kernel/random/boot_id"),
            network: namespace("net"),
            processes: namespace("pid"),
            mounts: namespace("mnt"),
            root: fs::metadata("/").as_ref().map(file_id).unwrap_or_default(),
        }
    });
    &OWN
}

/// None if not even the root can be read.
pub fn anchor_of(path: &Path) -> Option<Anchor> {
    path.ancestors().find_map(|dir| {
        let found = dir.metadata().ok().filter(Metadata::is_dir)?;
        Some(Anchor { dir: dir.into(), id: file_id(&found) })
    })
}

/// The origin of a watch of `source` that means what the broker sees.
pub(crate) async fn own_origin(source: &Source) -> Result<Origin> {
    let anchor = match source.path() {
        Some(path) => find_anchor(path).await?,
        None => None,
    };
    Ok(Origin { namespaces: own_namespaces().clone(), anchor })
}

/// Fails unless the broker sees what `source` means at `origin`.
pub(crate) async fn check(origin: &Origin, source: &Source) -> Result<()> {
    match origin.check(source, own_namespaces())? {
        Some(anchor) => anchor.check(find_anchor(&anchor.dir).await?.as_ref()),
        None => Ok(()),
    }
}

async fn find_anchor(path: &OsText) -> Result<Option<Anchor>> {
    let path = path.as_path();
    on_disk(path, anchor_of).await.map_err(|cause| {
        Error::new(Code::CannotRun, format!("cannot read {}: {cause}", quote::path(path)))
    })
}

fn file_id(found: &Metadata) -> FileId {
    FileId { device: found.dev(), inode: found.ino() }
}
