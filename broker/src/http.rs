//! What every HTTP client here needs.

use std::error::Error as _;

use reqwest::Response;

#[derive(Debug, thiserror::Error)]
pub enum BodyFault {
    #[error("its answer is over {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("{}", root_cause(.0))]
    Broken(#[from] reqwest::Error),
}

pub async fn read_body(mut response: Response, largest: usize) -> Result<Vec<u8>, BodyFault> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > largest {
            return Err(BodyFault::TooLarge(largest));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// The error's own text would give the whole URL, and not the cause.
pub fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.last().map_or_else(|| "the request failed".to_owned(), ToString::to_string)
}
