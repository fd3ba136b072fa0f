//! Reads as much of a file as its watch needs: its metadata, or the text that was added to it.

mod log;
mod search;

use std::fs::Metadata;
use std::io;
use std::path::Path;

use thatch_core::base::quote;
use thatch_core::source::file::{File, FileCondition, FileReading, Lines};
use thatch_core::{Code, Error, Result};
use tokio_util::sync::CancellationToken;

use self::log::{Log, present, stamp};
use self::search::Searcher;
use crate::system::changes::{Changes, Scope};
use crate::{now, run_blocking, run_on_path};

/// Reads as much of the file as its condition needs.
pub async fn fetch(file: &File, changes: &Changes) -> Result<FileReading> {
    let (path, began) = (file.spec.path.as_path(), now());
    let fetch = async {
        match &file.spec.goal {
            FileCondition::Match(lines) => search(file, lines, changes).await,
            // Some locks are links to nowhere.
            FileCondition::Gone => metadata_only(run_on_path(path, Path::symlink_metadata).await?),
            FileCondition::Exists | FileCondition::Changed => {
                metadata_only(run_on_path(path, Path::metadata).await?)
            }
        }
    };
    fetch.await.map(|reading| FileReading { began, ..reading }).map_err(|cause| {
        Error::new(Code::CannotRun, format!("cannot read {}: {cause}", quote::path(path)))
    })
}

/// Calls `on_change` whenever the file may have changed, until the future is dropped.
pub async fn subscribe(file: &File, changes: &Changes, on_change: impl Fn()) {
    let scope = if file.lines().is_some() { Scope::Log } else { Scope::Path };
    changes.subscribe(file.spec.path.as_path(), scope, on_change).await;
}

async fn search(file: &File, lines: &Lines, changes: &Changes) -> io::Result<FileReading> {
    let path = file.spec.path.as_path();
    // A search may rightly be long, so it is this that finds a dead mount.
    run_on_path(path, |path| drop(Log::open(path))).await?;
    if file.snapshot.is_none() && file.tells_old_from_new() {
        changes.begin_noting_activity(path).await;
    }
    let (file, lines, changes) = (file.clone(), lines.clone(), changes.clone());
    let abandoned = CancellationToken::new();
    let _on_drop = abandoned.clone().drop_guard();
    run_blocking(move || {
        Searcher { file: &file, lines: &lines, changes: &changes, abandoned: &abandoned }.search()
    })
    .await
}

fn metadata_only(found: io::Result<Metadata>) -> io::Result<FileReading> {
    Ok(FileReading { stamp: present(found)?.as_ref().map(stamp), ..FileReading::default() })
}
