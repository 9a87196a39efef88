//! The report of `check` as SARIF 2.1.0, which code scanning services read.

use engmem::Outlook;
use engmem::internal::{Checked, CheckedClaim};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::claims::{reason, warnings};

const NOT_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(checked: &Checked) -> Value {
    let rule = |id: &str, text: &str| json!({ "id": id, "shortDescription": { "text": text } });
    let notification = |text: &String| json!({ "level": "warning", "message": message(text) });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "engmem",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": [
                    rule("outdated", "A document states something that the code has left behind."),
                    rule("doubtful", "A document states something that the code may have left behind."),
                ],
            } },
            "invocations": [{
                "executionSuccessful": checked.unread.is_empty(),
                "toolExecutionNotifications": warnings(checked).iter().map(notification).collect::<Vec<_>>(),
            }],
            "results": checked.claims.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}

fn result(claim: &CheckedClaim) -> Value {
    json!({
        "ruleId": claim.outlook,
        "level": if claim.outlook == Outlook::Outdated { "error" } else { "note" },
        "message": message(&claim.signs.iter().map(reason).collect::<Vec<_>>().join("\n")),
        "locations": [{ "physicalLocation": {
            "artifactLocation": {
                "uri": utf8_percent_encode(&claim.path, NOT_IN_PATH).to_string(),
                "uriBaseId": "%SRCROOT%",
            },
            "region": { "startLine": claim.line, "endLine": claim.end_line },
        } }],
    })
}

/// In a message, brackets would make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let text = text.replace('[', "\\[").replace(']', "\\]");
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}
