//! A line has lost much of what it had in common with a sentence, or its logic has been turned.

use super::Comparison;
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::edit::Token;
use crate::judge::sign::{Rule, quoted};

const RULE: Rule = Rule("line-edited");

/// The share of its mentions that a line may lose to a change of wording.
const TOLERATED_LOSS: f32 = 0.34;

/// An edit of so few tokens, one of them a `not` or the like, was made to change what the line does.
const SMALL_EDIT: usize = 2;

pub fn check(now: &Comparison) -> Option<Sign> {
    let (edit, assertion) = (now.edit.as_ref()?, now.old.assertion);
    let changes_logic = edit.removed.iter().chain(&edit.added).any(Token::is_logic);
    let matters = assertion.weight(edit.lost) > TOLERATED_LOSS * assertion.weight(now.old.had)
        || changes_logic && edit.removed.len() + edit.added.len() <= SMALL_EDIT;
    let (old, new) = (&now.old.ground.text, now.shown(edit.line));
    let text = matters.then(|| format!("{} is now {}", quoted(old), quoted(new)))?;
    Some(
        RULE.sign(SignKind::Edited, Outlook::Doubtful, text)
            .at(&now.file.path, edit.line)
            .was(old)
            .now(new),
    )
}
