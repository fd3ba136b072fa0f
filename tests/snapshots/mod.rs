//! Snapshots of what thatch prints, sends and saves, so that any change to it shows in a review.
//!
//! These tests use only the binary, the socket and the journal's rows, and none of thatch's types.

mod journal;
