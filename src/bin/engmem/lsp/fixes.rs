//! The fixes of an open document, as edits that the editor makes in its own text.

use std::ops::Range;

use engmem::internal::{CheckedClaim, Choice, applicable};
use engmem::{Applicability, Fix, Splice};
use gen_lsp_types::Uri;
use serde_json::{Value, json};

use super::client::inert;
use super::document::Document;
use crate::labels;
use crate::text::counted;

pub const FIX_ALL: &str = "source.fixAll.engmem";

impl Document {
    /// For the claims on these lines: each fix, all safe ones of the file, and the word that it is true.
    pub fn quick_fixes(&self, uri: &Uri, lines: &Range<usize>) -> Vec<Value> {
        let is_here = |own: &Range<usize>| own.start < lines.end && lines.start < own.end;
        let claims: Vec<_> =
            self.standing_claims().into_iter().filter(|it| is_here(&it.1)).collect();
        let mut actions = Vec::new();
        for (claim, own) in &claims {
            for sign in &claim.signs {
                let Some(fix) = sign.fix.as_ref().and_then(|it| self.carried(claim, it)) else {
                    continue;
                };
                let mut action = self.action(uri, labels::fix(&fix), "quickfix", &[&fix]);
                action["diagnostics"] = json!([self.claim_diagnostic(sign, own)]);
                action["isPreferred"] = json!(fix.applicability == Applicability::Safe);
                actions.push(action);
            }
        }
        if !claims.is_empty() {
            actions.extend(self.fix_all(uri, "quickfix", 2));
        }
        for (claim, _) in claims.iter().take(1) {
            let title = "engmem: Still true: put this claim into the baseline";
            let seen = [claim.seen().to_string()];
            let argument = json!({ "uri": uri, "seen": seen, "choice": Choice::StillTrue });
            let command =
                json!({ "title": title, "command": "engmem.decide", "arguments": [argument] });
            actions.push(json!({ "title": title, "kind": "quickfix", "command": command }));
        }
        actions
    }

    /// The file's safe fixes, if it has so many. An editor may apply them at every save.
    pub fn fix_all(&self, uri: &Uri, kind: &str, at_least: usize) -> Option<Value> {
        let mut fixes = Vec::new();
        for (claim, _) in self.standing_claims() {
            let safe = claim.fixes(Applicability::Safe);
            fixes.extend(safe.into_iter().filter_map(|fix| self.carried(claim, fix)));
        }
        let fixes = applicable(&fixes, Applicability::Safe);
        let title = format!("fix all: apply this file's {}", counted(fixes.len(), "safe fix"));
        (fixes.len() >= at_least).then(|| self.action(uri, title, kind, &fixes))
    }

    /// The fix in the text as it is now, which may be some keystrokes on from the one that was checked.
    fn carried(&self, claim: &CheckedClaim, fix: &Fix) -> Option<Fix> {
        let mut carried = fix.clone();
        carried.edits = claim.edits_in(fix, &self.text).filter(|edits| !edits.is_empty())?;
        Some(carried)
    }

    fn action(&self, uri: &Uri, title: String, kind: &str, fixes: &[&Fix]) -> Value {
        let edit = |Splice { bytes, text, .. }: &Splice| {
            let range =
                json!({ "start": self.position(bytes.start), "end": self.position(bytes.end) });
            json!({ "range": range, "newText": text })
        };
        let edits: Vec<_> = fixes.iter().flat_map(|fix| &fix.edits).map(edit).collect();
        let edit = json!({ "changes": { uri.as_str(): edits } });
        json!({ "title": format!("engmem: {}", inert(&title)), "kind": kind, "edit": edit })
    }
}
