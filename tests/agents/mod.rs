//! Pushed wake-ups: who is calling, the routes that need no agent, and then the real agents.

mod callers;
mod live;
mod pull_request;
mod routes;
mod setup;
