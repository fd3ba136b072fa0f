//! A temporary index, with which a checkout's files become a tree while its own index stays as it
//! is.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::path::Path;

use tempfile::TempDir;
use thatch_core::Result;
use thatch_core::github::names::Sha;

use super::Git;

/// A git whose commands use a temporary index, which is deleted with it.
pub(super) struct TempIndex {
    git: Git,
    _dir: TempDir,
}

impl TempIndex {
    pub async fn empty(git: &Git) -> Result<Self> {
        Self::new(git, |_, _| Ok(())).await
    }

    /// Starts as the checkout's own index, which spares git reading the files that have not changed.
    pub async fn copy(git: &Git) -> Result<Self> {
        Self::new(git, |own, copy| {
            let mut own = match File::open(own) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
                own => own?,
            };
            let mut copy = File::create(copy)?;
            io::copy(&mut own, &mut copy)?;
            // By this time git tells which files may have changed just after it last saw them.
            copy.set_modified(own.metadata()?.modified()?)
        })
        .await
    }

    async fn new(git: &Git, fill: fn(&Path, &Path) -> io::Result<()>) -> Result<Self> {
        let own = git.git_path("index").await?;
        let create = move |_: &Path| {
            let dir = TempDir::with_prefix_in("thatch-", own.with_file_name(""))?;
            let copy = dir.path().join("index");
            fill(&own, &copy).map(|()| (dir, copy))
        };
        let (dir, copy) = git.on_disk(create).await?;
        let git = Git { env: git.env.with("GIT_INDEX_FILE", copy), dir: git.dir.clone() };
        Ok(Self { git, _dir: dir })
    }

    /// Makes git look at every file, even one that the index says to take as unchanged.
    pub async fn refresh(&self) -> Result<()> {
        let refresh = ["update-index", "-q", "--unmerged", "--really-refresh"];
        // It exits 1 if such a file has changed.
        self.capture(refresh.map(AsRef::as_ref), 1).await.map(drop)
    }

    pub async fn write_tree(&self) -> Result<Sha> {
        self.id(&["write-tree"]).await
    }
}

impl Deref for TempIndex {
    type Target = Git;

    fn deref(&self) -> &Git {
        &self.git
    }
}
