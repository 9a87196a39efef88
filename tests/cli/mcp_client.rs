//! The least client that can talk to `engmem mcp`. It fails on any line that is not JSON-RPC.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub struct Mcp {
    pub process: Child,
    replies: BufReader<ChildStdout>,
    sent: u64,
}

impl Mcp {
    pub fn spawn(repo: &Sandbox) -> Self {
        let mut process =
            repo.command(&["mcp"]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        Self { replies: BufReader::new(process.stdout.take().unwrap()), process, sent: 0 }
    }

    pub fn start(repo: &Sandbox) -> Self {
        Self::spawn(repo).greeted("robot")
    }

    pub fn greeted(mut self, name: &str) -> Self {
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": name, "version": "1" } });
        assert_eq!(self.request("initialize", hello)["result"]["serverInfo"]["name"], "engmem");
        self.send(json!({ "method": "notifications/initialized" }));
        self
    }

    /// Sends a line as it is, and gives the next reply.
    pub fn exchange(&mut self, line: &str) -> Value {
        writeln!(self.process.stdin.as_mut().unwrap(), "{line}").unwrap();
        serde_json::from_str(&(&mut self.replies).lines().next().unwrap().unwrap()).unwrap()
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.process.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.sent += 1;
        self.send(json!({ "id": self.sent, "method": method, "params": params }));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        let reply: Value = serde_json::from_str(&line).unwrap_or_else(|_| panic!("{line:?}"));
        assert!(reply["jsonrpc"] == "2.0" && reply["id"] == self.sent, "{reply}");
        reply
    }

    /// The tool's text, and whether it is an error.
    #[track_caller]
    pub fn text(&mut self, tool: &str, arguments: Value) -> (String, bool) {
        let result =
            self.request("tools/call", json!({ "name": tool, "arguments": arguments }))["result"]
                .take();
        (result["content"][0]["text"].as_str().unwrap().to_owned(), result["isError"] == true)
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let (text, is_error) = self.text(tool, arguments);
        assert!(!is_error && text.starts_with('{'), "{text}");
        serde_json::from_str(&text).unwrap()
    }

    #[track_caller]
    pub fn refuses(&mut self, tool: &str, arguments: Value, saying: &str) -> Value {
        let (text, is_error) = self.text(tool, arguments);
        assert!(is_error && text.contains(saying), "no error with {saying:?} in {text}");
        serde_json::from_str(&text).unwrap()
    }

    #[track_caller]
    pub fn store(&mut self, information: &str) -> String {
        self.call("store", json!({ "information": information }))["id"].as_str().unwrap().to_owned()
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        // Waiting closes its input first, on which it ends.
        let _ = self.process.wait();
    }
}
