//! The fix for a sign: new words for its mention, in the form that their author gave the old ones.

mod link;
mod list;
mod name;
mod path;
mod site;
mod tree;
mod value;

use super::Judge;
use super::assertion::Assertion;
use super::mention::{Kind, Mention};
use super::rules::{self, name_left, path_gone};
use super::sign::Basis;
use crate::cache::Key;
use crate::domain::fix::Fix;
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::secrets;
use crate::domain::splice::spliced;
use crate::domain::vocabulary::{Applicability, Outlook, SignKind};
use crate::prose::Form;
use site::Site;

/// Beside letters, digits and what the sentence has already, a fix writes only these. So a name
/// from the repository cannot become markup, or a second command.
const PLAIN_MARKS: &str = "._-/:@+%";

impl Judge<'_> {
    pub(super) fn fix_for(&self, sign: &Sign, basis: &Basis) -> Option<Fix> {
        let Basis::Ground(assertion, ground) = *basis else { return None };
        let text = (Key::quick(&assertion.source), &assertion.folder, &assertion.document);
        let subject = ("fix", sign, ground, text);
        self.tracker.remembered(&subject, || self.fix_afresh(sign, assertion, ground))
    }

    fn fix_afresh(&self, sign: &Sign, assertion: &Assertion, ground: &GroundLine) -> Option<Fix> {
        let bytes = sign.claim.as_ref()?.mention.as_ref()?;
        let mention = rules::reference_of(assertion, ground).or_else(|| {
            let same =
                assertion.mentions.iter().filter(|it| it.bytes == *bytes && !it.is_reference());
            same.min_by_key(|it| it.kind == Kind::Word)
        })?;
        let is_filtered = |path: &String| self.tracker.tree.filters.apply_to(path);
        if sign.path.iter().any(is_filtered) {
            return None;
        }
        let site = Site { judge: self, sign, assertion, ground, mention };
        let fix = match (&mention.kind, sign.kind) {
            (Kind::List { items, is_open }, _) => list::fix(&site, items, *is_open),
            (Kind::Heading { anchor, .. }, _) => link::to_heading(&site, anchor),
            (Kind::Lines { lines, .. }, _) => link::to_lines(&site, *lines),
            (_, SignKind::ValueChanged) => value::fix(&site),
            _ if sign.rule == name_left::RULE.0 => path::after_name(&site),
            _ if sign.rule == path_gone::RULE.0 => {
                tree::fix(&site).unwrap_or_else(|| path::fix(&site))
            }
            (Kind::Glob, _) => None,
            (_, SignKind::Renamed | SignKind::NameGone) => name::fix(&site),
            _ => None,
        };
        vetted(&site, fix?)
    }
}

/// None if it would write a secret or markup. Any doubt makes it unsafe.
fn vetted(site: &Site, mut fix: Fix) -> Option<Fix> {
    let source = site.source();
    let is_plain = |c: char| {
        let is_list = matches!(site.mention.kind, Kind::List { .. });
        c.is_alphanumeric()
            || PLAIN_MARKS.contains(c)
            || fix.old.contains(c)
            || is_list && ", ".contains(c)
    };
    let has_secret = |text: &str| secrets::is_masked(text) || secrets::first(text).is_some();
    let start = site.assertion.sentence.bytes.start;
    let lead = &source[start..site.mention.bytes.start.max(start)];
    if fix.edits.is_empty()
        || fix.old == fix.new
        || !fix.new.chars().all(is_plain)
        || has_secret(&fix.old)
        || has_secret(&format!("{lead}{}", fix.new))
        || fix.edits.iter().any(|edit| has_secret(&edit.text))
        || spliced(source, &fix.edits) == source
    {
        return None;
    }
    // What has both the old words and the new is about the difference, as a command that copies is.
    let has_both =
        |line: &str| line.contains(&fix.new) && line.replace(&fix.new, "").contains(&fix.old);
    let is_new = |it: &Mention| it.text == fix.new && !it.is_within(site.mention);
    let is_about_both = site.assertion.mentions.iter().any(is_new)
        || !fix.old.contains(&fix.new) && source.lines().any(has_both);
    // A link's words would no longer agree with its address on the web.
    let rest =
        source.get(site.mention.bytes.end..site.assertion.sentence.bytes.end).unwrap_or_default();
    let is_label = rest.split('[').next().is_some_and(|it| it.contains("](http"));
    // Links may lead to a heading by its old words.
    let is_heading =
        source[..start].rsplit('\n').next().is_some_and(|it| {
            it.starts_with('#') && it.trim_matches(['#', ' ', '`', '*']).is_empty()
        }) && site.assertion.sentence.form == Form::Prose;
    if site.sign.outlook != Outlook::Outdated || is_about_both || is_label || is_heading {
        fix.applicability = fix.applicability.max(Applicability::Unsafe);
    }
    Some(fix)
}
