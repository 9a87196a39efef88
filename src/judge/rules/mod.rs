//! The rules, a file each, and which of them look at which ground.

pub mod argument_gone;
mod citation_changed;
mod citation_enclosed;
pub mod citation_gone;
pub mod count_changed;
mod default_changed;
mod deprecated;
pub mod glob_empty;
mod guarded;
pub mod heading_gone;
mod line_deleted;
mod line_edited;
mod lines_moved;
mod list_changed;
pub mod members_changed;
pub mod name_gone;
pub mod name_left;
pub mod path_gone;
pub mod reordered;
mod task_gone;
mod turned_off;
mod value_changed;
mod version_changed;

use std::sync::Arc;

use super::Judge;
use super::assertion::Assertion;
use super::citing::Cited;
use super::collection::Collection;
use super::edit::Edit;
use super::ground::Source;
use super::home::starts;
use super::mention::{Kind, Mention};
use super::old_line::{Fate, OldLine};
use super::presence::{Scope, is_in};
use super::program::declarations_in;
use super::versions::is_manifest;
use super::written::Written;
use crate::code::paths::{has_file_in, joined, tail_of};
use crate::code::{Snapshot, SourceFile, is_evidence};
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::{CitationState, Outlook, SignKind};

/// The rules that need only a ground's line and the file that has it now.
const LINE_RULES: [fn(&Comparison) -> Option<Sign>; 6] = [
    value_changed::check,
    list_changed::check,
    turned_off::check,
    deprecated::check,
    guarded::check,
    line_edited::check,
];

/// A ground's line, beside what has become of it.
pub struct Comparison<'a> {
    pub old: &'a OldLine<'a>,
    pub file: &'a SourceFile,
    pub fate: &'a Fate,
    /// Some if another line has taken its place.
    pub edit: Option<Edit<'a>>,
}

/// Whether something holds of one version of a file.
pub type FileTest<'a> = Box<dyn Fn(&Arc<SourceFile>) -> bool + 'a>;

pub enum Outcome {
    /// On this line of its own file, if the sentence speaks of an order.
    Holds(Option<usize>),
    Sign(Box<Sign>),
}

impl<'a> Comparison<'a> {
    fn new(old: &'a OldLine<'a>, file: &'a SourceFile, fate: &'a Fate) -> Self {
        let edit =
            if let Fate::Became(line, _) = fate { Some(Edit::new(old, file, *line)) } else { None };
        Self { old, file, fate, edit }
    }

    fn gravest_sign(&self) -> Option<Sign> {
        LINE_RULES.iter().filter_map(|rule| rule(self)).min_by_key(|sign| (sign.outlook, sign.kind))
    }

    /// A line of the new file, as a sign may quote it.
    fn shown(&self, line: usize) -> &'a str {
        self.file.masked().code_on(line)
    }
}

/// The ground that shows where a mention's thing was, if it was anywhere.
pub fn home(
    judge: &Judge,
    snapshot: Snapshot,
    assertion: &Assertion,
    mention: &Mention,
) -> Option<GroundLine> {
    match &mention.kind {
        Kind::Path { reference, is_link } => {
            path_gone::home(snapshot, assertion, &reference.path, *is_link)
        }
        Kind::Task(task) => task_gone::home(snapshot, assertion, task),
        Kind::Glob => glob_empty::home(snapshot, assertion, &mention.text),
        Kind::Heading { path, anchor } => heading_gone::home(snapshot, assertion, path, anchor),
        Kind::Lines { path, lines } => lines_moved::home(snapshot, assertion, path, *lines),
        Kind::Argument(argument) => argument_gone::home(judge, snapshot, assertion, argument),
        Kind::Default { .. } => default_changed::home(snapshot, assertion, mention),
        Kind::Count { count, noun } => {
            count_changed::home(snapshot, assertion, mention, *count, noun)
        }
        Kind::List { items, .. } => members_changed::home(snapshot, assertion, mention, items),
        Kind::Version(version) => version_changed::home(judge, snapshot, assertion, version),
        Kind::Name | Kind::Word => name_gone::home(judge, snapshot, assertion, mention),
        Kind::Number => None,
    }
}

/// False if no snapshot can have a home for a mention. It then need not be dated.
pub fn may_have_home(judge: &Judge, written: Written, mention: &Mention) -> bool {
    match (&mention.kind, written) {
        (Kind::Version(version), _) => version_changed::is_declared(judge, version),
        (Kind::Path { reference, .. }, Written::InFile(dated)) => {
            let tail = joined("", tail_of(&reference.path));
            tail.is_none_or(|tail| dated.uncommitted.may_ever_have(&tail))
        }
        _ => true,
    }
}

/// Whether a mention is a path that leads to a document or a folder today. Nothing goes by its home.
pub fn is_in_place(judge: &Judge, assertion: &Assertion, mention: &Mention) -> bool {
    let Kind::Path { reference, is_link } = &mention.kind else { return false };
    let listing = judge.tracker.tree.listing();
    starts(assertion, &reference.path, *is_link).first().is_some_and(|place| {
        listing.binary_search(place).is_ok() && !is_evidence(place) || has_file_in(listing, place)
    })
}

/// Whether each collection that could be a mention's home is plainly as it was. That needs no parse.
pub fn is_untouched(
    judge: &Judge,
    then: Snapshot,
    assertion: &Assertion,
    mention: &Mention,
) -> bool {
    match &mention.kind {
        Kind::Count { count, noun } => {
            count_changed::sites(then, assertion, *count, noun).are_untouched(judge, then)
        }
        Kind::List { items, .. } => {
            members_changed::sites(then, assertion, mention, items).are_untouched(judge, then)
        }
        _ => false,
    }
}

/// The home of a mention in a file that its sentence cites or names, which outranks any other.
pub fn home_in(named: &Arc<Source>, mention: &Mention) -> Option<GroundLine> {
    match &mention.kind {
        Kind::Version(version) => version_changed::home_in(named, version),
        _ => name_left::home(named, mention),
    }
}

/// Whether no rule can call a mention outdated, wherever its home was. That is quicker to tell.
pub fn is_sound(judge: &Judge, assertion: &Assertion, mention: &Mention) -> bool {
    match &mention.kind {
        Kind::Name | Kind::Word => name_gone::is_present(judge, mention),
        Kind::Argument(argument) if !argument.is_for_script() => {
            !argument_gone::is_judged(judge, argument) || argument_gone::is_taken(judge, argument)
        }
        Kind::Count { count, .. } => *count <= count_changed::FEW,
        Kind::List { .. } => !members_changed::is_set_apart(assertion, mention, None),
        _ => false,
    }
}

/// Whether a mention is a path, a task or a name that today's code does not have.
pub fn is_missing(judge: &Judge, assertion: &Assertion, mention: &Mention) -> bool {
    match &mention.kind {
        Kind::Path { .. } | Kind::Task(_) => {
            home(judge, Snapshot::present(&judge.tracker), assertion, mention).is_none()
        }
        Kind::Name => !mention.is_proper && !name_gone::is_present(judge, mention),
        _ => false,
    }
}

/// Where history cannot say what there was, a link and a task are taken to have worked. Where it
/// says that there was no such path, one that is nearly right is taken for a slip.
pub fn presumed_home(
    judge: &Judge,
    assertion: &Assertion,
    mention: &Mention,
    known: &[GroundLine],
    has_history: bool,
) -> Option<GroundLine> {
    let home = match &mention.kind {
        _ if known.iter().any(|ground| ground.states == [mention.text.clone()]) => None,
        Kind::Path { reference, is_link } if has_history => {
            is_missing(judge, assertion, mention)
                .then(|| path_gone::intended_home(judge, assertion, &reference.path, *is_link))?
        }
        _ if has_history => None,
        Kind::Path { reference, is_link: true } => {
            path_gone::presumed_home(assertion, &reference.path)
        }
        Kind::Task(task) => task_gone::presumed_home(judge, assertion, task),
        _ => None,
    };
    Some(GroundLine { states: vec![mention.text.clone()], is_home: true, ..home? })
}

/// The reference whose home this ground is. A name can have a file for its home.
pub fn reference_of<'a>(assertion: &'a Assertion, ground: &GroundLine) -> Option<&'a Mention> {
    let is_own = |mention: &&Mention| match &mention.kind {
        Kind::Path { .. } | Kind::Name | Kind::Word => ground.is_place(),
        Kind::Task(task) => !ground.is_place() && task.runner.reads(&ground.path),
        Kind::Glob => glob_empty::matches(assertion, &mention.text, &ground.path),
        Kind::Heading { .. } => !ground.is_place() && !is_evidence(&ground.path),
        Kind::Argument(_) | Kind::Default { .. } | Kind::Lines { .. } => !ground.is_place(),
        Kind::Count { .. } | Kind::List { .. } => ground.members > 0,
        Kind::Version(_) => is_manifest(&ground.path),
        Kind::Number => false,
    };
    assertion
        .mentions
        .iter()
        .filter(|it| ground.is_home && ground.states == [it.text.as_str()])
        .find(is_own)
}

/// What the rules make of a ground whose file has changed. The error says why it cannot be checked.
pub fn check(
    judge: &Judge,
    assertion: &Assertion,
    ground: &GroundLine,
    followed: Option<&str>,
) -> Result<Outcome, String> {
    let mention = reference_of(assertion, ground);
    let (sign, line) = match mention.map(|mention| (mention, &mention.kind)) {
        Some((_, Kind::Task(task))) => (task_gone::check(judge, assertion, task, ground)?, None),
        Some((mention, Kind::Glob)) => {
            (glob_empty::check(judge, assertion, &mention.text, ground), None)
        }
        Some((_, Kind::Heading { anchor, .. })) => {
            (heading_gone::check(judge, anchor, ground), None)
        }
        Some((_, Kind::Lines { lines, .. })) => (lines_moved::check(judge, *lines, ground), None),
        Some((_, Kind::Argument(argument))) => {
            (argument_gone::check(judge, argument, ground)?, None)
        }
        Some((mention, Kind::Default { .. })) => {
            (default_changed::check(judge, assertion, mention, ground)?, None)
        }
        Some((_, Kind::Count { count, noun })) => {
            (count_changed::check(judge, assertion, *count, noun, ground)?, None)
        }
        Some((_, Kind::List { items, is_open })) => {
            (members_changed::check(judge, assertion, items, *is_open, ground)?, None)
        }
        Some((_, Kind::Version(version))) => {
            (version_changed::check(judge, assertion, version, ground)?, None)
        }
        Some((mention, _)) => (path_gone::check(judge, assertion, mention, ground, followed), None),
        None if ground.is_place() => (None, None),
        None => check_line(judge, &OldLine::new(ground, assertion), followed)?,
    };
    let Some(mut sign) = sign else { return Ok(Outcome::Holds(line)) };
    if sign.claim.is_none() {
        sign = sign.against(assertion, mention);
    }
    let is_renamed = sign.kind == SignKind::Renamed && sign.rule == name_gone::RULE.0;
    if ground.is_loose && ground.citation.is_none() && !is_renamed {
        sign.outlook = Outlook::Doubtful;
    }
    Ok(Outcome::Sign(Box::new(explained(judge, sign, &ground.path))))
}

fn check_line(
    judge: &Judge,
    old: &OldLine,
    followed: Option<&str>,
) -> Result<(Option<Sign>, Option<usize>), String> {
    let ground = old.ground;
    let own = judge.own_file(&ground.path)?;
    // Following a line is slow, and little that becomes of a home's line matters.
    let states_value = old.assertion.stated_by(ground) & old.assertion.of_kind(Kind::Number) != 0;
    if ground.is_home
        && !states_value
        && !own
            .as_ref()
            .is_some_and(|file| ground.states.iter().any(|name| deprecated::may_apply(file, name)))
        && name_gone::check(judge, old, None).is_none()
    {
        return Ok((name_left::check_home(judge, old), None));
    }
    let sighting = judge.follow(old, followed)?;
    let comparison = sighting.as_ref().map(|(file, fate)| Comparison::new(old, file, fate));
    let sign = match &comparison {
        Some(now) => now.gravest_sign().map(|sign| match name_gone::check(judge, old, Some(now)) {
            // A value that was in no other place has not been renamed.
            Some(gone)
                if sign.outlook > Outlook::Outdated
                    || gone.kind == SignKind::Renamed && gone.claim != sign.claim =>
            {
                gone
            }
            _ if sign.outlook > Outlook::Outdated => {
                name_left::check_cited(old, now.file, now.fate.line()).unwrap_or(sign)
            }
            _ => sign,
        }),
        None => name_gone::check(judge, old, None).or_else(|| {
            let sign = line_deleted::check(old, own.as_deref())?;
            own.as_ref().and_then(|file| name_left::check_cited(old, file, None)).or(Some(sign))
        }),
    };
    let matters = |sign: &Sign| match sign.kind {
        SignKind::Renamed | SignKind::NameGone | SignKind::Deprecated => true,
        SignKind::ValueChanged => states_value && sign.outlook == Outlook::Outdated,
        _ => false,
    };
    if ground.is_home {
        let sign = sign.filter(matters).or_else(|| name_gone::check(judge, old, None));
        return Ok((sign.or_else(|| name_left::check_home(judge, old)), None));
    }
    let line = comparison.filter(|_| old.assertion.is_about_order()).and_then(|now| {
        now.fate
            .line()
            .filter(|line| now.file.path == ground.path && old.is_in_own_symbol(now.file, *line))
    });
    Ok((sign, line))
}

/// `has_grounds` is whether some of its lines bear the statement out, and so speak for the rest.
pub fn check_citation(
    judge: &Judge,
    cited: &Cited,
    assertions: &[Assertion],
    has_grounds: bool,
) -> Option<Sign> {
    let Cited { pin, verdict } = cited;
    if verdict.state == CitationState::Missing {
        return (!has_grounds)
            .then(|| explained(judge, citation_gone::check(judge, cited), &pin.path));
    }
    let file = judge.tracker.tree.file(&verdict.path);
    let file = file.filter(|file| !file.has_digest(pin.file_digest.as_deref()))?;
    let lines = verdict.lines?.indices();
    // Whoever cites so few lines means all of them.
    let is_meant_whole = !has_grounds || pin.text.len() <= 3 && pin.mention.is_none();
    if verdict.state.is_valid() || citation_changed::is_only_restyled(pin, &file, &lines) {
        is_meant_whole.then(|| citation_enclosed::check(pin, &file, &lines))?
    } else {
        citation_changed::check(pin, &file, &lines, (!is_meant_whole).then_some(assertions))
    }
}

/// The sign of a loss, with the path that it was lost from if that has been deleted.
fn explained(judge: &Judge, sign: Sign, path: &str) -> Sign {
    let is_loss = matches!(sign.kind, SignKind::Deleted | SignKind::NameGone);
    let is_deleted = is_loss
        && sign.path.as_deref() == Some(path)
        && !judge.tracker.is_untouched(path, false, None);
    Sign { deleted: is_deleted.then(|| path.to_owned()), ..sign }
}

/// Whether an earlier version of a ground's file would not have given a sign of this kind.
pub fn held<'a>(assertion: &'a Assertion, ground: &'a GroundLine, kind: SignKind) -> FileTest<'a> {
    let old = OldLine::new(ground, assertion);
    let reference = reference_of(assertion, ground);
    Box::new(move |file| match reference.map(|mention| (mention, &mention.kind)) {
        Some((_, Kind::Task(task))) => task.runner.declares(&file.text, &task.name),
        Some((_, Kind::Version(version))) => version_changed::declared_in(file, version).is_some(),
        Some((_, Kind::Heading { anchor, .. })) => heading_gone::is_in(file, anchor),
        Some((_, Kind::Lines { .. })) => lines_moved::holds(file, ground),
        Some((_, Kind::Argument(argument))) => {
            declarations_in(file, &argument.name).iter().any(|it| it.serves(argument))
        }
        Some((mention, Kind::Default { .. })) => old
            .fate_in(file)
            .line()
            .is_some_and(|line| default_changed::holds(file, line, assertion, mention)),
        Some((_, Kind::Count { .. } | Kind::List { .. })) => old
            .fate_in(file)
            .line()
            .is_some_and(|line| held_members(assertion, ground, &Collection::at(file, line))),
        Some((mention, _)) => is_in(file, mention),
        None if ground.is_home && kind != SignKind::Deprecated && ground.states.len() == 1 => {
            assertion.each(assertion.stated_by(ground)).any(|it| {
                let is_symbol = ground.symbol.as_ref().is_some_and(|name| name.ends_with(&it.text));
                let is_member = ground.citation.is_some()
                    && ground.symbol.as_ref().is_some_and(|name| name.contains('.'));
                !(is_symbol && is_member) && Scope::from(&ground.path, is_symbol).has(file, it)
                    || !file.definitions(&it.text).is_empty()
            })
        }
        None => {
            let fate = old.fate_in(file);
            let is_milder = |earlier: Sign| {
                earlier.kind > kind && !matches!(kind, SignKind::Renamed | SignKind::NameGone)
            };
            fate != Fate::Gone
                && Comparison::new(&old, file, &fate).gravest_sign().is_none_or(is_milder)
        }
    })
}

/// Whether a collection is as the sentence counts or gives it.
pub fn held_members(assertion: &Assertion, ground: &GroundLine, collection: &Collection) -> bool {
    match reference_of(assertion, ground).map(|mention| &mention.kind) {
        Some(Kind::Count { count, noun }) => {
            count_changed::counted(collection, noun) == Some(*count)
        }
        Some(Kind::List { items, .. }) => members_changed::holds(collection, items, ground),
        _ => true,
    }
}
