//! A line that bore a sentence out is gone, and its definition no longer has what it stated.

use crate::code::SourceFile;
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::assertion::Set;
use crate::judge::mention::Kind;
use crate::judge::old_line::OldLine;
use crate::judge::sign::{Rule, quoted};

const RULE: Rule = Rule("line-deleted");

/// `own` is its file, if that is still there.
pub fn check(old: &OldLine, own: Option<&SourceFile>) -> Option<Sign> {
    let (ground, assertion) = (old.ground, old.assertion);
    // A line that nobody cited has more often been rewritten than its behaviour dropped. It counts
    // if it had half of the sentence, and was taken out of a definition that is still there.
    let is_telling = assertion.count_words(old.had) > 1
        && 2.0 * assertion.weight(old.had) >= assertion.weight(Set::MAX)
        && own.is_some_and(|file| ground.symbol.is_none() || old.has_own_symbol(file));
    if ground.citation.is_none() && !is_telling {
        return None;
    }
    let is_kept = |file: &SourceFile| {
        let home = file.symbols().iter().find(|it| Some(&it.name) == ground.symbol.as_ref());
        let lines = home.map_or(0..file.line_count(), |symbol| symbol.lines.clone());
        // Anywhere in a file, only a name is no accident.
        let counted = if home.is_some() { Set::MAX } else { assertion.of_kind(Kind::Name) };
        let found = lines.fold(0, |set, line| set | assertion.found_in(file.code_on(line)));
        old.had & !(found & counted) == 0
    };
    let text = (!own.is_some_and(is_kept)).then(|| format!("{} is gone", quoted(&ground.text)))?;
    let sign = RULE.sign(SignKind::Deleted, Outlook::Doubtful, text);
    Some(sign.at(&ground.path, (ground.line as usize).checked_sub(1)).was(&ground.text))
}
