//! One end of the protocol, spoken as a script would.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde_json::Value;

use super::PATIENCE;

pub struct Socket(pub BufReader<UnixStream>);

impl Socket {
    pub fn new(stream: UnixStream) -> Self {
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(BufReader::new(stream))
    }

    pub fn send(&mut self, line: impl ToString) {
        self.0.get_mut().write_all((line.to_string() + "\n").as_bytes()).unwrap();
    }

    /// Null at the end of the connection.
    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        match self.0.read_line(&mut line).unwrap() {
            0 => Value::Null,
            _ => serde_json::from_str(&line).unwrap(),
        }
    }

    pub fn ask(&mut self, line: impl ToString) -> Value {
        self.send(line);
        self.receive()
    }
}
