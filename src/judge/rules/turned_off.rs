//! A line that bore a sentence out is commented out.

use super::Comparison;
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::old_line::Fate;
use crate::judge::sign::{Rule, quoted};

const RULE: Rule = Rule("turned-off");

pub fn check(now: &Comparison) -> Option<Sign> {
    let Fate::TurnedOff(line) = *now.fate else { return None };
    let code = &now.old.ground.text;
    let text = format!("{} is commented out", quoted(code));
    Some(RULE.sign(SignKind::TurnedOff, Outlook::Doubtful, text).at(&now.file.path, line).was(code))
}
