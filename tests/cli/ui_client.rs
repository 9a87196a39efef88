//! The least browser that can use `engmem ui`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use regex::Regex;

use crate::sandbox::Sandbox;

pub struct Ui {
    child: Child,
    pub address: String,
    pub host: String,
    pub token: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub text: String,
}

impl Ui {
    pub fn start(repo: &Sandbox) -> Self {
        let (mut child, mut line) =
            (repo.command(&["ui", "--no-open"]).spawn().unwrap(), String::new());
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let (host, token) =
            line.trim().strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        Self { child, address: line.trim().into(), host: host.into(), token: token.into() }
    }

    pub fn send(&self, start: &str, headers: &[String], body: &str) -> Answer {
        let (mut stream, mut text) = (TcpStream::connect(&self.host).unwrap(), String::new());
        let form = format!(
            "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {}",
            body.len()
        );
        let request = format!(
            "{start} HTTP/1.1\r\n{}\r\nConnection: close\r\n{form}\r\n\r\n{body}",
            headers.join("\r\n")
        );
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut text).unwrap();
        Answer { status: text[9..12].parse().unwrap(), text }
    }

    /// What the page's own browser sends: host, cookie and origin.
    pub fn headers(&self) -> [String; 3] {
        let (host, port) = (&self.host, self.host.split_once(':').unwrap().1);
        [
            format!("Host: {host}"),
            format!("Cookie: engmem_{port}={}", self.token),
            format!("Origin: http://{host}"),
        ]
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> String {
        let answer = self.send(&format!("GET {path}"), &self.headers()[..2], "");
        assert_eq!(answer.status, 200, "{answer:?}");
        answer.text
    }

    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> Answer {
        self.send(
            &format!("POST {path}"),
            &self.headers(),
            &serde_urlencoded::to_string(fields).unwrap(),
        )
    }

    /// The first value of a form's field on a page.
    pub fn field(&self, path: &str, name: &str) -> String {
        Regex::new(&format!(r#"name="{name}" value="([^"]*)""#))
            .unwrap()
            .captures(&self.get(path))
            .unwrap()[1]
            .into()
    }

    pub fn seen(&self, id: &str) -> String {
        self.field(&format!("/memory?id={id}"), "seen")
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
