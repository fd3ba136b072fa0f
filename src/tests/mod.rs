//! The tests that span layers, and what random tests share.

mod fuzz;
pub mod random;
