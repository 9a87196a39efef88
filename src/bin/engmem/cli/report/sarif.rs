//! A report as SARIF 2.1.0, which code scanning services read.

use engmem::Outlook;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Report;
use super::row::PlacedFix;
use crate::cli::note::Place;
use crate::labels;

const NOT_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Each with a short description, a full one and its help. GitHub requires all three.
const RULES: [(Outlook, [&str; 3]); 4] = [
    (
        Outlook::Outdated,
        [
            "A document or a memory states something that the code has left behind.",
            "A name, a path, a value or a command that the sentence gives is no longer so in the code.",
            "Correct the sentence. engmem check --fix and engmem health --fix follow what was moved or renamed, and engmem review goes through the rest.",
        ],
    ),
    (
        Outlook::Doubtful,
        [
            "A document or a memory states something that the code may have left behind.",
            "The code that bore the sentence out has changed in a way that may matter, or the memory is contradicted or has expired.",
            "Read the sentence beside the change. In engmem review, correct it or say that it is still true.",
        ],
    ),
    (
        Outlook::Unknown,
        [
            "A memory cites code that could not be judged.",
            "Nothing that the memory states could be checked, or its code could not be read in this checkout.",
            "engmem show gives the reason. Treat the memory as background until its code can be read.",
        ],
    ),
    (
        Outlook::Unaffected,
        [
            "A memory cites code that has changed in no way that bears on it.",
            "The cited lines differ, but nothing that the memory states was found to have changed.",
            "Nothing needs doing. If you have read the change, engmem validate --repin accepts today's code.",
        ],
    ),
];

pub fn log(report: &Report) -> Value {
    let mut results = Vec::new();
    let mut warnings: Vec<_> = report.all_warnings().collect();
    for row in report.listed(&report.rows) {
        let text = format!("{}: {}", row.title(), row.message().join("\n"));
        // Services refuse a result that lies in no file.
        let Some(place) = row.anchor() else {
            warnings.push(text);
            continue;
        };
        let mut result = json!({
            "ruleId": row.outlook,
            "level": if row.fails { "error" } else { "note" },
            "message": message(&text),
            "locations": [location(place)],
        });
        if !row.fixes.is_empty() {
            result["fixes"] = row.fixes.iter().map(|it| fix(it, place)).collect();
        }
        results.push(result);
    }
    let rules = RULES.map(|(id, texts)| {
        let [short, full, help] = texts.map(|text| json!({ "text": text }));
        json!({ "id": id, "shortDescription": short, "fullDescription": full, "help": help })
    });
    let notification = |text: &String| json!({ "level": "warning", "message": message(text) });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "engmem", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "invocations": [{
                "executionSuccessful": report.is_complete,
                "toolExecutionNotifications": warnings.iter().map(notification).collect::<Vec<_>>(),
            }],
            "columnKind": "utf16CodeUnits",
            "results": results,
        }],
    })
}

fn location(place: &Place) -> Value {
    // Services also need a region, so a whole file has its first line.
    let (first, last) = place.lines.unwrap_or((1, 1));
    json!({ "physicalLocation": {
        "artifactLocation": artifact(place),
        "region": { "startLine": first, "endLine": last },
    } })
}

fn artifact(place: &Place) -> Value {
    let uri = utf8_percent_encode(&place.path, NOT_IN_PATH).to_string();
    json!({ "uri": uri, "uriBaseId": "%SRCROOT%" })
}

fn fix(PlacedFix { fix, edits }: &PlacedFix, place: &Place) -> Value {
    let replacements = edits.iter().map(|([start, end], text)| {
        json!({
            "deletedRegion": {
                "startLine": start.line + 1,
                "startColumn": start.column + 1,
                "endLine": end.line + 1,
                "endColumn": end.column + 1,
            },
            "insertedContent": { "text": text },
        })
    });
    let replacements: Vec<_> = replacements.collect();
    json!({
        "description": message(&labels::fix(fix)),
        "artifactChanges": [{ "artifactLocation": artifact(place), "replacements": replacements }],
        "properties": { "applicability": fix.applicability },
    })
}

/// In a message, brackets would make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let text = text.replace('[', "\\[").replace(']', "\\]");
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}
