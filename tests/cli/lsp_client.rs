//! The least editor that can talk to `engmem lsp`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use gen_lsp_types::Uri;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub struct Lsp {
    pub process: Child,
    messages: Receiver<Value>,
    /// What came while something else was awaited.
    pub unread: Vec<Value>,
    sent: i32,
}

pub fn uri(repo: &Sandbox, path: &str) -> String {
    Uri::from_file_path(repo.dir.join(path)).unwrap().into()
}

impl Lsp {
    pub fn start(folders: &[&Sandbox]) -> Self {
        let actions =
            json!({ "codeActionLiteralSupport": { "codeActionKind": { "valueSet": [] } } });
        let of_text = json!({ "hover": { "contentFormat": ["markdown"] }, "codeAction": actions });
        Self::able_to(
            folders,
            json!({ "textDocument": of_text, "workspace": { "codeLens": { "refreshSupport": true } } }),
        )
    }

    pub fn able_to(folders: &[&Sandbox], capabilities: Value) -> Self {
        let mut process = folders[0].command(&["lsp"]).stdin(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) =
            (BufReader::new(process.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            while let Some(Ok(header)) = output.by_ref().lines().next() {
                let length: usize =
                    header.strip_prefix("Content-Length: ").unwrap().parse().unwrap();
                let mut body = vec![0; length + 2];
                output.read_exact(&mut body).unwrap();
                let _ = sender.send(serde_json::from_slice(&body).unwrap());
            }
        });
        let mut lsp = Self { process, messages, unread: Vec::new(), sent: 0 };
        let folders: Vec<_> =
            folders.iter().map(|it| json!({ "uri": uri(it, ""), "name": "a" })).collect();
        lsp.request(
            "initialize",
            json!({ "workspaceFolders": folders, "capabilities": capabilities }),
        );
        lsp
    }

    pub fn write(&mut self, bytes: &str) {
        self.process.stdin.as_mut().unwrap().write_all(bytes.as_bytes()).unwrap();
    }

    pub fn send(&mut self, body: &str) {
        self.write(&format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// The first such message that has not been read.
    #[track_caller]
    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.unread.iter().position(&is_wanted) {
                return self.unread.remove(at);
            }
            let next = self.messages.recv_timeout(Duration::from_secs(90));
            self.unread.push(next.unwrap_or_else(|_| panic!("it never came: {:#?}", self.unread)));
        }
    }

    /// The whole response.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.sent += 1;
        let id = self.sent;
        self.send(
            &json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string(),
        );
        self.wait_for(|message| message["id"] == id && message.get("method").is_none())
    }

    pub fn open(&mut self, repo: &Sandbox, path: &str) -> String {
        let (uri, text) = (uri(repo, path), repo.read(path));
        let item = json!({ "uri": uri, "languageId": "any", "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }));
        uri
    }

    /// Replaces `[line, column, line, column]`, and gives the document's new version.
    pub fn edit(&mut self, uri: &str, places: [u32; 4], text: &str) -> i32 {
        self.sent += 1;
        let document = json!({ "uri": uri, "version": self.sent });
        let changes = json!([{ "range": range(places), "text": text }]);
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": changes }),
        );
        self.sent
    }

    /// The first diagnostics of that version which are as many as `count`.
    #[track_caller]
    pub fn diagnostics(&mut self, uri: &str, version: i32, count: usize) -> Value {
        let is_wanted = |message: &Value| {
            let params = &message["params"];
            params["uri"] == uri
                && params["version"] == version
                && params["diagnostics"].as_array().unwrap().len() == count
        };
        self.wait_for(is_wanted)["params"]["diagnostics"].take()
    }

    /// Empty if there is none.
    #[track_caller]
    pub fn hover(&mut self, uri: &str, line: u32) -> String {
        let params =
            json!({ "textDocument": { "uri": uri }, "position": { "line": line, "character": 0 } });
        let response = self.request("textDocument/hover", params);
        assert!(response.get("error").is_none(), "{response}");
        response["result"]["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    /// Takes the code action whose title has `words`, with `text` if the editor is to have asked for it.
    #[track_caller]
    pub fn act(&mut self, uri: &str, places: [u32; 4], words: &str, text: Option<&str>) -> Value {
        let params = json!({ "textDocument": { "uri": uri }, "range": range(places), "context": { "diagnostics": [] } });
        let offers = self.request("textDocument/codeAction", params)["result"].take();
        let offer = offers
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["title"].as_str().unwrap().contains(words));
        let mut command =
            offer.unwrap_or_else(|| panic!("no {words:?} in {offers}"))["command"].clone();
        command["arguments"][0]["text"] = text.into();
        self.request("workspace/executeCommand", command)
    }
}

pub fn range([line, character, end_line, end]: [u32; 4]) -> Value {
    json!({ "start": { "line": line, "character": character }, "end": { "line": end_line, "character": end } })
}

impl Drop for Lsp {
    fn drop(&mut self) {
        // Waiting closes its input first, on which it ends.
        let _ = self.process.wait();
    }
}
