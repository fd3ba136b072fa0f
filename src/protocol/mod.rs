//! What crosses the socket: one JSON value per line. `docs/protocol.md` is the manual.

mod allowed;
pub mod health;
pub mod oc;
pub mod reply;
pub mod request;
pub mod unknown_field;
mod watch;

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::base::time::Time;

/// The protocol's version. It rises when a message changes in a way that the other side could
/// misread.
pub const PROTOCOL: u32 = 1;

/// The longest request line, in bytes.
pub const MAX_REQUEST: usize = 16 << 20;

/// One build of thatch. Builds are ordered by version, and within a version by time.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Build {
    pub version: Version,
    /// When it was compiled. One that does not say comes first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub built: Option<Time>,
}

impl Build {
    /// Returns the build of this version that was compiled at `built`.
    pub fn at(built: Option<Time>) -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION").parse().expect("Cargo checks the version"),
            built,
        }
    }

    /// Whether a broker of this build may carry out the requests of a client that greets it so. A
    /// later client is about to replace the broker, and will send them again.
    pub fn serves(&self, client_protocol: u32, client: &Self) -> bool {
        client_protocol == PROTOCOL && client <= self
    }
}
