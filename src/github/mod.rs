//! What the `pr`, `branch` and `ci` sources share: GitHub's names and data, the CI verdict, and the
//! pacing of requests within a token's rate limit. The broker makes the requests.

pub mod actors;
pub mod arrival;
pub mod batching;
pub mod checkout;
pub mod ci;
pub mod clock;
pub mod discussion;
pub mod endpoint;
pub mod gh;
pub mod jj;
pub mod names;
pub mod pace;
pub mod pull;
pub mod quota;
pub mod repo;
pub mod state;
pub mod target;
