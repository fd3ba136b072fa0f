//! Pushed wake-ups: who is calling, the routes that need no agent, and then the real agents.

mod adoption;
mod allowed;
mod callers;
mod headless;
mod live;
mod permissions;
mod pull_request;
mod routes;
mod screens;
mod setup;
mod status;
