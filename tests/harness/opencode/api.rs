//! Calling an OpenCode, as another of its clients would.

use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder};
use serde_json::Value;

use crate::harness::server;

pub struct Api {
    base: String,
    password: String,
    client: Client,
}

impl Api {
    pub fn new(base: String, password: String) -> Self {
        Self { base, password, client: server::client() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}/{path}", self.base));
        request.basic_auth("opencode", Some(&self.password))
    }

    pub fn call(&self, method: Method, path: &str, body: Option<Value>) -> Value {
        let request = body.iter().fold(self.request(method, path), RequestBuilder::json);
        request.send().unwrap().error_for_status().unwrap().json().unwrap_or_default()
    }

    pub fn post(&self, path: &str, body: Value) -> Value {
        self.call(Method::POST, path, Some(body))
    }
}
