//! Cited code is gone, and none of the statement's grounds is left to speak for it.

use crate::domain::outlook::Sign;
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::Judge;
use crate::judge::citing::Cited;
use crate::judge::sign::Rule;

const RULE: Rule = Rule("citation-gone");

pub fn check(judge: &Judge, cited: &Cited) -> Sign {
    let pin = cited.pin;
    let definition = pin.symbol.as_ref().filter(|_| pin.is_definition);
    let is_file_there = judge.tracker.is_untouched(&pin.path, false, None);
    let Some(subject) = (if is_file_there { definition } else { Some(&pin.path) }) else {
        return doubt(cited);
    };
    let sign = RULE.sign(SignKind::Deleted, Outlook::Outdated, format!("{subject} was deleted"));
    at_citation(sign, cited).was(subject)
}

/// For lines that were only part of something, and for a memory that has lost all that it cited.
pub fn doubt(cited: &Cited) -> Sign {
    at_citation(
        RULE.sign(SignKind::Deleted, Outlook::Doubtful, "the cited code is gone".into()),
        cited,
    )
}

fn at_citation(sign: Sign, Cited { verdict, .. }: &Cited) -> Sign {
    sign.at(&verdict.path, verdict.lines.map(|lines| lines.indices().start))
}
