//! A line that bore a sentence out now runs only under a new condition.

use super::Comparison;
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::old_line::Fate;
use crate::judge::sign::{Rule, quoted};
use crate::judge::surroundings::{count_marks, has_mark};

const RULE: Rule = Rule("guarded");

/// The share of its neighbours that a line must have kept. Where the code around it has been
/// rearranged, a new condition is more often an old one in a new form.
const SAME_PLACE: f32 = 0.5;

pub fn check(now: &Comparison) -> Option<Sign> {
    let Fate::Stands(lines) = now.fate else { return None };
    let (ground, file, line) = (now.old.ground, now.file, lines.start);
    let marks = &ground.setting.as_ref()?.conditions;
    let is_statement = ground.opening.trim_matches(['{', ' ']).is_empty();
    if !is_statement || now.old.kept_neighbours(file, line) < SAME_PLACE {
        return None;
    }
    let conditions = Some(file.conditions(line)).filter(|all| all.len() > count_marks(marks))?;
    let new = conditions.into_iter().find(|header| !has_mark(marks, file.mark(*header)))?;
    let text = format!("{} is now under {}", quoted(now.shown(line)), quoted(now.shown(new)));
    let sign = RULE.sign(SignKind::Guarded, Outlook::Doubtful, text).at(&file.path, new);
    Some(sign.about(now.shown(line)).now(now.shown(new)))
}
