//! Whether a change can bear on a memory. Its code may have moved into the changed files long ago.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use super::Judge;
use super::assertion::{Assertion, assertions};
use super::assessment::owners;
use super::follow::LEAST_CERTAINTY_ELSEWHERE;
use super::mention::Mention;
use super::old_line::OldLine;
use super::presence::Scope;
use super::reach::Reach;
use super::versions::is_manifest;
use crate::code::keys::{has_name, is_in_name, last_part};
use crate::code::{Entry, Line, Snapshot, SourceFile, is_handwritten, is_sideline};
use crate::domain::citation::{Pin, is_within};
use crate::domain::outlook::GroundLine;
use crate::domain::sketch::{line_digest, parsed, path_digest};
use crate::domain::vocabulary::Outlook;

/// With more changed lines than this, comparing them costs more than judging a memory does.
const MAX_LINES: usize = 20_000;

/// A line that is less like an old one is not that line, unless it is in a definition of the same name.
const LEAST_LIKENESS: f32 = 0.6;

/// One change, as memories are held against it.
pub struct Trail<'a> {
    judge: &'a Judge<'a>,
    then: Snapshot<'a>,
    reach: Arc<Reach>,
    /// Of both versions of each changed file. None if they are too long.
    files: Option<Vec<Version>>,
    /// The names that the changed files have had. None if history cannot say.
    former_names: OnceLock<Option<HashSet<String>>>,
}

struct Version {
    file: Arc<SourceFile>,
    is_sideline: bool,
    lines: Vec<Line>,
    digests: HashSet<u64>,
    names: HashSet<String>,
}

impl<'a> Trail<'a> {
    pub fn new(judge: &'a Judge<'a>, then: Snapshot<'a>) -> Self {
        let (reach, tree, mut count) = (judge.reach(then), &judge.tracker.tree, 0);
        let files = reach.paths.iter().flat_map(|path| [then.file(path), tree.file(path)]);
        let files = files.flatten().filter(|file| is_handwritten(&file.text)).map(|file| {
            count += file.line_count();
            (count <= MAX_LINES).then(|| Version {
                file: file.clone(),
                is_sideline: is_sideline(&file.path),
                lines: file.written_lines().to_vec(),
                digests: file.text.lines().filter_map(line_digest).collect(),
                names: file.text.split(|c| !is_in_name(c)).map(String::from).collect(),
            })
        });
        let files = files.collect();
        Self { judge, then, reach, files, former_names: OnceLock::new() }
    }

    /// For a statement whose grounds have yet to be found.
    pub fn leads_to_words(&self, statement: &str, folder: &str) -> bool {
        let all = assertions(statement, folder);
        all.iter().any(|it| self.reach.bears_on(self.judge, it, Outlook::Doubtful))
            || self.reach.bears_on_whole(&all)
    }

    pub fn leads_to_pin(&self, pin: &Pin) -> bool {
        let is_sampled = |file: &Version| {
            let sample = parsed(&pin.sampled());
            2 * sample.iter().filter(|it| file.digests.contains(it)).count() > sample.len()
        };
        let has_left = || match pin.lines {
            Some(_) => {
                let fits = |file: &Arc<SourceFile>| self.judge.tracker.could_be_in(pin, file);
                self.has_taken_in(&pin.path, &pin.text, pin.symbol.as_deref(), fits)
            }
            None if pin.is_folder => {
                let sample = parsed(&pin.sampled());
                let is_sampled = |file: &String| {
                    file.match_indices('/')
                        .any(|(at, _)| sample.contains(&path_digest(&file[at + 1..])))
                };
                self.reach.gone.iter().any(is_sampled) && self.is_absent(&pin.path)
            }
            None => self.is_absent(&pin.path) && self.any_file(&pin.path, is_sampled),
        };
        self.leads_to_place(&pin.path) || has_left()
    }

    /// `sentences` are those of its statement.
    pub fn leads_to_ground<'s>(
        &self,
        ground: &GroundLine,
        sentences: impl Fn() -> &'s [Assertion],
    ) -> bool {
        let (tree, path) = (&self.judge.tracker.tree, ground.path.as_str());
        // A name that has left its own file may have lived on only in a changed one.
        let has_lost_its_last_place = |name: &String| {
            let own = Mention::name(if ground.is_place() { name } else { last_word(name) });
            let has_left = || match tree.file(path) {
                _ if ground.is_place() => self.is_absent(path),
                file => {
                    has_name(&ground.text, &own.text)
                        && file.is_none_or(|it| !Scope::NARROWEST.has(&it, &own))
                }
            };
            // An argument is not there just because its name is.
            let may_be_lost =
                || name.contains(' ') || !self.judge.is_anywhere(&own, Scope::NARROWEST);
            ground.is_place() && self.reach.has_lost_place(name) && has_left()
                || self.reach.has_lost_spelling(&own.text) && has_left() && may_be_lost()
        };
        let fits = |file: &Arc<SourceFile>| {
            owners(sentences(), ground).into_iter().any(|assertion| {
                OldLine::new(ground, assertion)
                    .fate_if_sure(file, LEAST_CERTAINTY_ELSEWHERE)
                    .line()
                    .is_some()
            })
        };
        let may_end_a_library = || {
            self.reach.has_manifest()
                || ground.states.iter().any(|it| self.reach.has_lost_words(it))
        };
        let lines = std::slice::from_ref(&ground.text);
        self.leads_to_place(path)
            || ground.is_place() && ground.members > 0 && self.reach.regrouped.contains(path)
            || ground.is_home && is_manifest(path) && may_end_a_library()
            || ground.states.iter().any(has_lost_its_last_place)
            || !ground.is_home && self.has_taken_in(path, lines, ground.symbol.as_deref(), fits)
    }

    fn leads_to_place(&self, path: &str) -> bool {
        let was_renamed = || {
            let names = self.former_names.get_or_init(|| {
                let history = &self.judge.tracker.tree.history;
                let paths: Vec<_> = self.reach.paths.iter().collect();
                history.former_names(self.then.commit()?, &paths)
            });
            names.as_ref().is_none_or(|names| names.iter().any(|name| is_within(name, path)))
        };
        self.reach.has(path)
            || self.reach.gone.contains(path)
            || self.is_absent(path) && was_renamed()
    }

    /// Whether some lines are no longer in their own file, and a changed file has the like of them.
    fn has_taken_in(
        &self,
        path: &str,
        lines: &[String],
        symbol: Option<&str>,
        fits: impl Fn(&Arc<SourceFile>) -> bool,
    ) -> bool {
        let own = Line::all(lines.iter().map(String::as_str));
        let name = symbol.and_then(|symbol| symbol.rsplit(|c| !is_in_name(c)).next());
        let has_their_like = |file: &Version| {
            let least = if name.is_some_and(|it| file.names.contains(it)) {
                LEAST_LIKENESS / 2.0
            } else {
                LEAST_LIKENESS
            };
            let found =
                own.iter().filter(|it| file.lines.iter().any(|new| it.likeness(new) >= least));
            2.0 * found.map(|it| it.weight).sum::<f32>() >= own.iter().map(|it| it.weight).sum()
        };
        let is_in_place = || {
            let file = self.judge.tracker.tree.file(path);
            file.is_some_and(|file| file.text.contains(&lines.join("\n")))
        };
        self.any_file(path, |it| has_their_like(it) && !is_in_place() && fits(&it.file))
    }

    /// Code does not move into tests or examples, unless that is where it was.
    fn any_file(&self, path: &str, test: impl Fn(&Version) -> bool) -> bool {
        let may_hold = |file: &&Version| !file.is_sideline || is_sideline(path);
        self.files.as_ref().is_none_or(|files| files.iter().filter(may_hold).any(test))
    }

    fn is_absent(&self, path: &str) -> bool {
        let tree = &self.judge.tracker.tree;
        tree.survey().position(path).is_none() && matches!(tree.look(path), Entry::Absent)
    }
}

/// Of a member, or of a command's argument.
fn last_word(name: &str) -> &str {
    last_part(name.rsplit(' ').next().unwrap_or(name))
}
