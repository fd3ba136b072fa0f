//! What crosses the socket: one JSON value per line. `docs/protocol.md` is the manual.

pub mod caller;
pub mod error;
pub mod health;
pub mod oc;
pub mod reply;
pub mod request;

use semver::Version;

/// Raised when a message changes in a way that the other side could misread.
pub const PROTOCOL: u32 = 1;

/// The longest request line, in bytes.
pub const MAX_REQUEST: usize = 16 << 20;

/// The version of this build.
pub fn version() -> Version {
    env!("CARGO_PKG_VERSION").parse().expect("Cargo checks the version")
}

/// Whether this build may carry out the requests of a client that greets it so. A newer client
/// is about to replace the broker, and will send them again.
pub fn serves(client_protocol: u32, client: &Version) -> bool {
    client_protocol == PROTOCOL && *client <= version()
}
