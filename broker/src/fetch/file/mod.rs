//! Reads as much of a file as its watch needs: its metadata, or the text that was added to it.

mod every_match;
mod first_match;
mod log;

use std::fs::Metadata;
use std::io;
use std::path::Path;

use thatch_core::base::quote;
use thatch_core::source::file::{File, FileCondition, FileReading};
use thatch_core::{Code, Error, Result};
use tokio_util::sync::CancellationToken;

use self::log::{Log, present, stamp};
use crate::{run_blocking, run_on_path};

/// Reads as much of the file as its condition needs.
pub async fn fetch(file: &File) -> Result<FileReading> {
    let path = file.spec.path.as_path();
    let fetch = async {
        match &file.spec.goal {
            FileCondition::Match { pattern, every, .. } => {
                // A search may rightly be long, so it is this that finds a dead mount.
                run_on_path(path, |path| drop(Log::open(path))).await?;
                let (file, pattern) = (file.clone(), pattern.clone());
                let abandoned = CancellationToken::new();
                let _on_drop = abandoned.clone().drop_guard();
                let search = if *every { every_match::search } else { first_match::search };
                run_blocking(move || search(&file, &pattern, &abandoned)).await
            }
            // Some locks are links to nowhere.
            FileCondition::Gone => metadata_only(run_on_path(path, Path::symlink_metadata).await?),
            FileCondition::Exists | FileCondition::Changed => {
                metadata_only(run_on_path(path, Path::metadata).await?)
            }
        }
    };
    fetch.await.map_err(|cause| {
        Error::new(Code::CannotRun, format!("cannot read {}: {cause}", quote::path(path)))
    })
}

fn metadata_only(found: io::Result<Metadata>) -> io::Result<FileReading> {
    Ok(FileReading { stamp: present(found)?.as_ref().map(stamp), ..FileReading::default() })
}
