//! A server on a free loopback port, and a client that sends exactly the headers that a test gives.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::support::Sandbox;

pub const TOKEN: &str = "Authorization: Bearer secret";

pub struct Server {
    pub process: Child,
    pub address: String,
}

pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
    /// A chunked body has its last chunk.
    pub is_complete: bool,
}

impl Reply {
    pub fn read(mut stream: TcpStream) -> Self {
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let Some((head, body)) = text.split_once("\r\n\r\n") else {
            return Self { status: 0, head: text, body: String::new(), is_complete: false };
        };
        let is_complete = !head.contains("chunked") || body.ends_with("\r\n0\r\n\r\n");
        let body = if head.contains("chunked") { body.split("\r\n").skip(1).step_by(2).collect() } else { body.into() };
        Self { status: head[9..12].parse().unwrap(), head: head.into(), body, is_complete }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, status: u16, mentioning: &str) {
        assert!(self.status == status && self.body.contains(mentioning), "{} {:.500}", self.status, self.body);
    }
}

impl Server {
    pub fn start(sandbox: &Sandbox, options: &str) -> Self {
        Self::spawn(sandbox.command(&["serve"]), options)
    }

    /// `command` ends in `wikimill serve`.
    pub fn spawn(mut command: Command, options: &str) -> Self {
        command.args(["--listen", "127.0.0.1:0"]);
        let mut process =
            command.args(options.split(' ')).env_remove("WIKIMILL_TOKEN").stderr(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        let address = line.strip_prefix("Serving http://").expect(&line).split(' ').next().unwrap().into();
        Self { process, address }
    }

    /// Sends the head of a request whose body has `length` bytes.
    pub fn begin(&self, line: &str, headers: &[&str], length: usize) -> TcpStream {
        let mut head = format!("{line} HTTP/1.1\r\nConnection: close\r\nContent-Length: {length}\r\n");
        if !headers.iter().any(|header| header.starts_with("Host:")) {
            head += &format!("Host: {}\r\n", self.address);
        }
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all(headers.iter().fold(head, |head, header| head + header + "\r\n").as_bytes()).unwrap();
        stream
    }

    pub fn send(&self, line: &str, headers: &[&str], body: &str) -> Reply {
        let mut stream = self.begin(line, headers, body.len());
        stream.write_all(format!("\r\n{body}").as_bytes()).unwrap();
        Reply::read(stream)
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), &[], "")
    }

    pub fn post(&self, path: &str, body: &str) -> Reply {
        self.send(&format!("POST {path}"), &[TOKEN], body)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let mut tries = (0..3000).inspect(|_| std::thread::sleep(std::time::Duration::from_millis(20)));
    assert!(tries.any(|_| holds()), "it did not happen within a minute");
}
