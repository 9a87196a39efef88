//! A sentence speaks of an order, and two of its lines in one definition have changed places.

use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::assertion::Assertion;
use crate::judge::sign::Basis;
use crate::judge::sign::{Rule, quoted};

const RULE: Rule = Rule("reordered");

/// Each ground comes with its sentence, and the line that it is on now.
pub fn check<'a>(standing: &[(&'a Assertion, &'a GroundLine, usize)]) -> Option<(Sign, Basis<'a>)> {
    let lines =
        standing.iter().filter(|(_, ground, _)| ground.symbol.is_some() && ground.twins == 0);
    lines.clone().find_map(|&(assertion, early, now)| {
        let &(_, late, line) = lines.clone().find(|(other, late, line)| {
            std::ptr::eq(*other, assertion)
                && (&late.path, &late.symbol) == (&early.path, &early.symbol)
                && late.line > early.line
                && *line < now
        })?;
        let text = format!("{} now comes before {}", quoted(&late.text), quoted(&early.text));
        let sign = RULE.sign(SignKind::Reordered, Outlook::Doubtful, text).at(&late.path, line);
        let sign = sign.was(&early.text).now(&late.text).against(assertion, None);
        Some((sign, Basis::Order(assertion, [early, late])))
    })
}
