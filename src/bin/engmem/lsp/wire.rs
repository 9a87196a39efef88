//! Messages on standard input and output.
//!
//! The crate's own reader ends at the first bad message, and allocates whatever a header asks for.

use std::io::{self, BufRead, Read, Write};

use engmem::internal::mended_json;
use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};

const MAX_MESSAGE_BYTES: u64 = 64 << 20;
const MAX_HEADER_BYTES: u64 = 4096;

/// The next good message. Each bad one before it gets an error. None at the end of input.
pub fn read(input: &mut impl BufRead) -> Option<Message> {
    loop {
        let (id, code, why) = match body(input)? {
            Err(why) => (Value::Null, ErrorCode::ParseError, why),
            Ok(body) => match serde_json::from_str::<Value>(&mended_json(&body)) {
                Err(cause) => {
                    (Value::Null, ErrorCode::ParseError, format!("it is not JSON: {cause}"))
                }
                Ok(value) => match (value["id"].clone(), serde_json::from_value(value)) {
                    (_, Ok(message)) => return Some(message),
                    (id, Err(_)) => (
                        id,
                        ErrorCode::InvalidRequest,
                        "it is no request, notification or response".into(),
                    ),
                },
            },
        };
        // Written by hand, since the crate's responses cannot have a null id.
        let error = json!({ "code": code as i32, "message": format!("bad message: {why}") });
        let text = json!({ "jsonrpc": "2.0", "id": id, "error": error }).to_string();
        let mut output = io::stdout().lock();
        let _ = write!(output, "Content-Length: {}\r\n\r\n{text}", text.len());
        let _ = output.flush();
    }
}

fn body(input: &mut impl BufRead) -> Option<Result<String, String>> {
    let (mut length, mut has_header) = (None, false);
    loop {
        let mut line = Vec::new();
        input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line).ok().filter(|read| *read > 0)?;
        let line = String::from_utf8_lossy(&line).trim().to_lowercase();
        if line.is_empty() && has_header {
            break;
        }
        has_header |= !line.is_empty();
        // What is left of a message with a wrong header runs into the next one's.
        if let Some((_, number)) = line.rsplit_once("content-length:") {
            length = number.trim().parse::<u64>().ok();
        }
    }
    let mut bytes = Vec::new();
    match length {
        None => return Some(Err("it has no Content-Length".into())),
        Some(length @ ..=MAX_MESSAGE_BYTES) => input.take(length).read_to_end(&mut bytes).ok()?,
        Some(_) => return Some(Err(format!("it is longer than {} MiB", MAX_MESSAGE_BYTES >> 20))),
    };
    Some(Ok(String::from_utf8_lossy(&bytes).into_owned()))
}

/// An editor that has gone is noticed at the end of input.
pub fn write(message: impl Into<Message>) {
    let _ = message.into().write(&mut io::stdout().lock());
}
