//! Pushed wake-ups: who is calling, the routes that need no agent, and then the real agents.

mod allowed;
mod callers;
mod headless;
mod live;
mod permissions;
mod pull_request;
mod routes;
mod setup;
