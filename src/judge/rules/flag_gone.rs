//! A script no longer takes a flag that a command gives it.

use super::name_gone::is_in;
use crate::code::Snapshot;
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::SignKind;
use crate::judge::Judge;
use crate::judge::assertion::Assertion;
use crate::judge::ground::{Source, line_ground};
use crate::judge::home::{declaration_in, starts};
use crate::judge::mention::Mention;
use crate::judge::sign::{Rule, outdated_if};

const RULE: Rule = Rule("flag-gone");

pub fn home(
    snapshot: Snapshot,
    assertion: &Assertion,
    flag: &Mention,
    script: &str,
) -> Option<GroundLine> {
    let mut places = starts(assertion, script, false).into_iter();
    let file = snapshot.file(&places.find(|place| snapshot.ending_in(place).contains(place))?)?;
    let line = declaration_in(&file, &flag.text)?;
    Some(line_ground(&Source::new(snapshot, file)?, line, None))
}

/// A script that has gone is the concern of the rule for paths.
pub fn check(judge: &Judge, flag: &Mention, home: &GroundLine) -> Result<Option<Sign>, String> {
    let script = judge.own_file(&home.path)?.filter(|script| !is_in(script, flag));
    Ok(script.map(|script| {
        // A script that has no flags left has probably handed them to another file.
        let has_flags = ["\"--", "'--", "  --"].iter().any(|start| script.text.contains(start));
        let text = format!("the flag {} left {}", flag.text, script.path);
        RULE.sign(SignKind::NameGone, outdated_if(has_flags), text)
            .at(&script.path, None)
            .was(&flag.text)
    }))
}
