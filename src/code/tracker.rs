//! Pinning code, and checking pins against the checkout as it is now.

use std::cell::OnceCell;

use super::checkout::{Checkout, Entry};
use super::ignored::IgnoreRules;
use crate::domain::citation::{MAX_CITATIONS, Pin, Verdict};
use crate::domain::content::check_count;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::id::digest;
use crate::domain::reference::{Part, Reference};
use crate::domain::secrets;
use crate::domain::vocabulary::CitationState;

const CONTEXT_LINES: usize = 8;

/// One look at a checkout. Make a new one for each request, since files change.
pub struct Tracker<'a> {
    checkout: &'a Checkout,
    ignore_rules: IgnoreRules,
    head: OnceCell<Option<String>>,
}

impl<'a> Tracker<'a> {
    pub fn new(checkout: &'a Checkout) -> Self {
        Self { checkout, ignore_rules: checkout.ignore_rules(), head: OnceCell::new() }
    }

    /// Pins each reference, once.
    pub fn pin_all(&self, references: &[Reference]) -> Result<Vec<Pin>> {
        check_count("citations", references.len(), MAX_CITATIONS)?;
        let mut pins: Vec<Pin> = Vec::new();
        for reference in references {
            let pin = self.pin(reference)?;
            if !pins.contains(&pin) {
                pins.push(pin);
            }
        }
        Ok(pins)
    }

    pub fn pin(&self, reference: &Reference) -> Result<Pin> {
        let path = self.checkout.relative(&reference.path)?;
        let refuse = |why: &str, hint: &str| {
            Error::invalid(format!("cannot cite {path}: {why}")).with_hint(hint)
        };
        let commit = self.head.get_or_init(|| self.checkout.git()?.head()).clone();
        let mut pin = Pin { path: path.clone(), commit, ..Pin::default() };
        match (self.checkout.look(&path, &self.ignore_rules), &reference.part) {
            (Entry::Absent, _) => {
                return Err(Error::new(
                    ErrorKind::NotFound,
                    format!("cannot cite {path}: there is no such file"),
                )
                .with_hint("give its path from here, or from the top of the checkout"));
            }
            (Entry::Barred(why), _) => {
                return Err(refuse(&why, "cite a file that belongs to the repository"));
            }
            (_, Part::Whole) => {}
            (Entry::Folder, _) => {
                return Err(refuse("a folder has no lines", "cite it by its path alone"));
            }
            (Entry::Opaque(why), _) => return Err(refuse(&why, "cite it by its path alone")),
            (Entry::Text(text), Part::Lines(span)) => {
                let masked = secrets::mask_file(&path, &text);
                let lines: Vec<String> = masked.lines().map(str::to_owned).collect();
                let cited = span.indices();
                if cited.end > lines.len() {
                    let why = format!(
                        "line {} is past its end, which is line {}",
                        span.last,
                        lines.len()
                    );
                    return Err(refuse(&why, "check the line numbers, and that the file is saved"));
                }
                pin.lines = Some(*span);
                pin.file_digest = Some(digest(&[&text]));
                pin.before = lines[cited.start.saturating_sub(CONTEXT_LINES)..cited.start].to_vec();
                pin.after = lines[cited.end..lines.len().min(cited.end + CONTEXT_LINES)].to_vec();
                pin.text = lines[cited].to_vec();
            }
        }
        Ok(pin.into_new_citation())
    }

    pub fn check(&self, pin: &Pin) -> Verdict {
        let text = match self.checkout.look(&pin.path, &self.ignore_rules) {
            Entry::Absent => {
                return Verdict::in_place(pin, CitationState::Missing, "the file is gone");
            }
            Entry::Barred(why) => return Verdict::in_place(pin, CitationState::Unchecked, why),
            _ if pin.lines.is_none() => return Verdict::intact(pin),
            Entry::Folder => {
                return Verdict::in_place(pin, CitationState::Missing, "the file is now a folder");
            }
            Entry::Opaque(why) => return Verdict::in_place(pin, CitationState::Unchecked, why),
            Entry::Text(text) => text,
        };
        let masked = if pin.text.iter().any(|line| secrets::is_masked(line)) {
            secrets::mask_file(&pin.path, &text)
        } else {
            text.as_str().into()
        };
        let lines: Vec<&str> = masked.lines().collect();
        match pin.lines.and_then(|span| lines.get(span.indices())) {
            Some(present) if present == pin.text => Verdict::intact(pin),
            Some(_) => {
                Verdict::in_place(pin, CitationState::Changed, "the cited lines have changed")
            }
            None => Verdict::in_place(
                pin,
                CitationState::Missing,
                format!("the file now ends at line {}", lines.len()),
            ),
        }
    }
}
