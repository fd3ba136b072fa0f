//! Answering clients: reading their lines, and carrying out each request.

pub mod connection;
mod create;
pub mod dispatch;
mod examine;
mod oc;
mod route;
mod status;
