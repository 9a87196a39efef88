//! Which sentences and memories one change can bear on. It goes by the changed files alone, so that
//! judging a change costs what the change costs.

use std::collections::HashSet;
use std::sync::Arc;

use super::Judge;
use super::assertion::Assertion;
use super::home::{defining_line, spellings};
use super::losses::{Losses, is_searched};
use super::mention::{Kind, Mention};
use super::rules::{self, count_changed, glob_empty, name_gone};
use super::search::Search;
use super::surroundings::speaks_of_deprecation;
use super::versions::is_manifest;
use crate::code::keys::{Key, each_key, has_name, last_part, spelling};
use crate::code::paths::{folder_of, has_file_in, name_of, stem, upwards};
use crate::code::{Entry, Snapshot, SourceFile, Tree, is_evidence, is_handwritten};
use crate::domain::citation::is_within;
use crate::domain::vocabulary::Outlook;
use crate::parallel::{self, OnceMap};
use crate::prose::Form;

/// Past this much old code, searching the repository for a sentence is quicker than trying each file.
const MAX_TRIED_BYTES: usize = 256 << 10;

/// Past this much, the old files are not kept to look for the definitions of names in.
const MAX_KEPT_BYTES: usize = 2 << 20;

type Keys = HashSet<Key, foldhash::fast::FixedState>;

#[derive(Default)]
pub struct Reach {
    /// The files that differ, sorted.
    pub(super) paths: Vec<String>,
    /// The files and folders that have gone.
    pub(super) gone: HashSet<String>,
    /// The folders that have gained or lost an entry.
    pub(super) regrouped: HashSet<String>,
    /// The stems of the names of what has gone, and of the files that were edited.
    gone_stems: HashSet<String>,
    edited_stems: HashSet<String>,
    /// Those of the regrouped folders, and in lower case those of their entries.
    folder_stems: HashSet<String>,
    entry_stems: HashSet<String>,
    manifests: Vec<String>,
    keys: FileKeys,
    losses: Losses,
    /// The old versions that a search can take lines from. None if they are many.
    searched: Option<Vec<Arc<SourceFile>>>,
    /// All that are code, each with the keys of its lost lines. None if they are many.
    olds: Option<Vec<(Arc<SourceFile>, Keys)>>,
    /// By a name and whether it is a plain word, whether its home may be on a lost line.
    homes: OnceMap<(String, bool), bool>,
}

/// What the old versions of changed files had.
#[derive(Default)]
struct FileKeys {
    /// On the lines that have gone. All count in a file that now says that something is deprecated.
    lost: Keys,
    all: Keys,
}

struct Changed {
    path: String,
    is_new: bool,
    has_gone: bool,
    keys: FileKeys,
    losses: Losses,
    /// Of its old version, if that is code.
    bytes: usize,
}

impl Judge<'_> {
    /// Of the change from a snapshot to the tree.
    pub fn reach(&self, then: Snapshot) -> Arc<Reach> {
        let read = || Reach::of(&self.tracker.tree, &then.differing(), &|path| then.look(path));
        self.reaches.get_or_init(&then.commit().unwrap_or_default().to_owned(), || read().into())
    }
}

impl Reach {
    /// `paths` are sorted, and are at least the files that differ. `then` gives what stood at a path.
    pub fn of(tree: &Tree, paths: &[&str], then: &(dyn Fn(&str) -> Entry + Sync)) -> Self {
        let paths: Vec<_> = paths.iter().filter(|path| !is_within(path, ".engmem")).collect();
        let changed = parallel::map_always(&paths, |path| Changed::read(tree, path, then));
        let mut reach = Self::default();
        let (mut losses, mut searched, mut bytes) = (Vec::new(), Vec::new(), 0);
        let (mut olds, mut kept_bytes) = (Vec::new(), 0);
        for file in changed.into_iter().flatten() {
            if file.is_new || file.has_gone {
                reach.note_entry(&file, tree, then);
            } else {
                reach.edited_stems.insert(stem(name_of(&file.path)).to_owned());
            }
            reach.manifests.extend(is_manifest(&file.path).then(|| file.path.clone()));
            reach.keys.lost.extend(&file.keys.lost);
            if file.bytes > 0 {
                kept_bytes += file.bytes;
                olds.extend(
                    (kept_bytes <= MAX_KEPT_BYTES).then(|| (file.path.clone(), file.keys.lost)),
                );
            }
            reach.keys.all.extend(file.keys.all);
            if file.bytes > 0 && is_searched(&file.path) {
                searched.push(file.path.clone());
                bytes += file.bytes;
            }
            losses.push(file.losses);
            reach.paths.push(file.path);
        }
        let places =
            tree.listing().iter().chain(&reach.gone).filter(|_| !reach.regrouped.is_empty());
        for place in places.flat_map(|path| upwards(path)).filter(|place| !place.is_empty()) {
            if reach.regrouped.contains(folder_of(place)) {
                reach.entry_stems.insert(stem(name_of(place)).to_lowercase());
            }
        }
        let read = || searched.iter().filter_map(|path| then(path).file().cloned()).collect();
        let searched = (bytes <= MAX_TRIED_BYTES).then(read);
        let read = |(path, keys): (String, Keys)| Some((then(&path).file()?.clone(), keys));
        let olds =
            (kept_bytes <= MAX_KEPT_BYTES).then(|| olds.into_iter().filter_map(read).collect());
        Self { losses: Losses::joined(losses), searched, olds, ..reach }
    }

    /// Notes a file that has come or gone, and the folders that have with it.
    fn note_entry(&mut self, file: &Changed, tree: &Tree, then: &dyn Fn(&str) -> Entry) {
        for place in upwards(&file.path).take_while(|place| !place.is_empty()) {
            if file.has_gone {
                self.gone.insert(place.to_owned());
                self.gone_stems.insert(stem(name_of(place)).to_owned());
            }
            let folder = folder_of(place);
            self.folder_stems.insert(stem(name_of(folder)).to_owned());
            let is_known = !self.regrouped.insert(folder.to_owned()) && file.is_new;
            // An emptied folder is there until the commit, which changes no file.
            let is_left = || has_file_in(tree.listing(), folder);
            let was_there = || !matches!(then(folder), Entry::Absent);
            let stays = || if file.has_gone { is_left() } else { was_there() };
            if is_known || folder.is_empty() || stays() {
                break;
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    pub fn has(&self, path: &str) -> bool {
        self.paths.binary_search_by(|own| own.as_str().cmp(path)).is_ok()
    }

    /// False if it is plain from a text's letters that the change bears on none of its sentences.
    pub fn may_bear_on_text(&self, text: &str) -> bool {
        let is_only_prose =
            self.regrouped.is_empty() && !self.paths.iter().any(|it| is_evidence(it));
        !is_only_prose || self.edited_stems.iter().any(|stem| text.contains(stem))
    }

    /// Whether the change can give a sentence that cites nothing a sign as grave as `least`.
    pub fn bears_on(&self, judge: &Judge, assertion: &Assertion, least: Outlook) -> bool {
        let by_line = || {
            let at_stake = || self.losses.at_stake(judge, assertion, |_| true);
            (least > Outlook::Outdated || at_stake().is_none_or(|lines| !lines.is_empty()))
                && self.has_line_for(assertion)
        };
        !self.is_empty()
            && (assertion.mentions.iter().any(|it| self.may_move(judge, assertion, it, least))
                || assertion.sentence.form == Form::Prose && by_line())
    }

    /// Whether it took the last use of a name, whose home may have gone long before.
    pub fn ends_a_name(&self, judge: &Judge, assertion: &Assertion) -> bool {
        let was_used = |it: &&Mention| match it.kind {
            Kind::Word if !it.is_quoted => it.is_proper && is_in(&self.keys.lost, it),
            Kind::Name | Kind::Word => self.has_lost_spelling(&it.text),
            _ => false,
        };
        assertion.mentions.iter().filter(was_used).any(|it| !name_gone::is_present(judge, it))
    }

    /// Whether it bears on the lines that stand in for a brief text's citation.
    pub fn bears_on_whole(&self, assertions: &[Assertion]) -> bool {
        // Those may be in a test too.
        let has = |it: &Mention| it.keys.iter().any(|key| self.keys.all.contains(key));
        Assertion::whole(assertions).is_some_and(|whole| whole.such_that(has) != 0)
    }

    /// Whether a search could take a line of a changed file for a sentence.
    fn has_line_for(&self, assertion: &Assertion) -> bool {
        let has = |it: &Mention| it.keys.iter().any(|key| self.keys.all.contains(key));
        assertion.such_that(has) != 0
            && self
                .searched
                .as_ref()
                .is_none_or(|files| files.iter().any(|file| Search::could_take(assertion, file)))
    }

    /// Whether the change may have done anything to a mention's home. Finding that means parsing files.
    pub(super) fn may_move(
        &self,
        judge: &Judge,
        assertion: &Assertion,
        mention: &Mention,
        least: Outlook,
    ) -> bool {
        let is_named = |path: &str| {
            let own = stem(name_of(path.trim_end_matches('/')));
            self.gone_stems.contains(own) || self.edited_stems.contains(own)
        };
        let is_touched = match &mention.kind {
            Kind::Number => false,
            Kind::Word if !mention.is_quoted => {
                mention.is_proper && !self.manifests.is_empty() && is_in(&self.keys.lost, mention)
            }
            Kind::Name | Kind::Word => {
                self.has_lost_place(&mention.text) || self.may_have_lost_home(mention)
            }
            Kind::Argument(argument) if argument.is_for_script() => {
                is_named(&argument.program) && is_spelled_in(&self.keys.lost, &argument.name)
            }
            Kind::Argument(argument) => is_spelled_in(&self.keys.lost, &argument.name),
            Kind::Path { reference, .. } => is_named(&reference.path),
            Kind::Heading { path, .. } | Kind::Lines { path, .. } if path.is_empty() => {
                assertion.document.as_ref().is_some_and(|own| self.has(own))
            }
            Kind::Heading { path, .. } | Kind::Lines { path, .. } => is_named(path),
            Kind::Glob => glob_empty::matches_any(assertion, &mention.text, &self.gone),
            // A manifest can include a file of any name.
            Kind::Task(task) => {
                self.paths.iter().any(|path| task.runner.reads(path))
                    || task.runner.can_include() && self.has_lost_spelling(&task.name)
            }
            Kind::Version(_) => !self.manifests.is_empty(),
            Kind::Default { setting, .. } => {
                let defines_it = |file: &Arc<_>| {
                    forms_of(setting).any(|it| defining_line(file, setting, &it, true).is_some())
                };
                is_spelled_in(&self.keys.all, setting)
                    && self
                        .olds
                        .as_ref()
                        .is_none_or(|files| files.iter().any(|(file, _)| defines_it(file)))
            }
            Kind::Count { count, noun } => {
                let has_it = |file: &Arc<_>| {
                    !count_changed::lines_at_a_glance(file, *count, noun).is_empty()
                };
                self.folder_stems.contains(noun)
                    || is_in(&self.keys.all, &Mention::word(noun))
                        && self.searched.as_ref().is_none_or(|files| files.iter().any(has_it))
            }
            Kind::List { items, .. } => {
                let is_entry =
                    |it: &String| self.entry_stems.contains(&stem(name_of(it)).to_lowercase());
                let words = rules::members_changed::words_of(items);
                items.first().is_some_and(is_entry)
                    || words.iter().all(|word| is_in(&self.keys.all, word))
            }
        };
        is_touched && !(least == Outlook::Outdated && rules::is_sound(judge, assertion, mention))
    }

    /// Whether a lost line had a whole name in any spelling.
    pub(super) fn has_lost_spelling(&self, name: &str) -> bool {
        !self.keys.lost.is_empty()
            && spellings(name).iter().any(|form| has_form(&self.keys.lost, form))
    }

    /// Whether the lost lines had all its words, in any case.
    pub(super) fn has_lost_words(&self, name: &str) -> bool {
        is_in(&self.keys.lost, &Mention::name(&name.to_lowercase()))
    }

    fn may_have_lost_home(&self, mention: &Mention) -> bool {
        let (name, is_word) = (&mention.text, mention.kind == Kind::Word);
        // What is only used has its home there too, unless it is a plain word.
        let is_home = |file: &SourceFile, form: &String| {
            !is_word && form == name && has_name(&file.text, name)
                || defining_line(file, name, form, true).is_some()
        };
        let search = || {
            forms_of(name).filter(|form| has_form(&self.keys.lost, form)).any(|form| {
                let is_in_it =
                    |(file, keys): &(Arc<_>, Keys)| has_form(keys, &form) && is_home(file, &form);
                self.olds.as_ref().is_none_or(|files| files.iter().any(is_in_it))
            })
        };
        !self.keys.lost.is_empty() && self.homes.get_or_init(&(name.clone(), is_word), search)
    }

    /// Whether a file or a folder that has gone went by a name.
    pub(super) fn has_lost_place(&self, name: &str) -> bool {
        let is_place =
            |path: &str| self.gone_stems.contains(stem(name_of(path.trim_end_matches('/'))));
        !self.gone_stems.is_empty()
            && (is_place(name) || name_gone::as_module(name).is_some_and(|it| is_place(&it)))
    }

    pub(super) fn has_manifest(&self) -> bool {
        !self.manifests.is_empty()
    }
}

fn is_in(keys: &Keys, mention: &Mention) -> bool {
    !mention.keys.is_empty() && mention.keys.iter().all(|key| keys.contains(key))
}

fn is_spelled_in(keys: &Keys, name: &str) -> bool {
    !keys.is_empty() && forms_of(name).any(|form| has_form(keys, &form))
}

fn forms_of(name: &str) -> impl Iterator<Item = String> {
    spellings(name).into_iter().chain([last_part(name).to_owned()])
}

fn has_form(keys: &Keys, form: &str) -> bool {
    spelling(form).all(|key| keys.contains(&key))
}

impl Changed {
    /// None if the file is the same.
    fn read(tree: &Tree, path: &str, then: &dyn Fn(&str) -> Entry) -> Option<Self> {
        let (old, new) = (then(path), tree.look(path));
        let is_file = |entry: &Entry| !matches!(entry, Entry::Absent | Entry::Folder);
        if old.file().zip(new.file()).is_some_and(|(old, new)| old.text == new.text) {
            return None;
        }
        let code = old.file().filter(|old| is_evidence(path) && is_handwritten(&old.text));
        let searched = code.filter(|_| is_searched(path));
        let today = new.file().map(|new| new.text.as_str());
        Some(Self {
            path: path.to_owned(),
            is_new: !is_file(&old),
            has_gone: !is_file(&new),
            keys: code.map(|old| FileKeys::of(old, new.file())).unwrap_or_default(),
            losses: Losses::of_file(path, searched.iter().map(|old| (&old.text, 0..1)), today),
            bytes: code.map_or(0, |old| old.text.len()),
        })
    }
}

impl FileKeys {
    fn of(old: &SourceFile, new: Option<&Arc<SourceFile>>) -> Self {
        let warnings =
            |file: &SourceFile| file.text.lines().filter(|it| speaks_of_deprecation(it)).count();
        let new = new.filter(|new| warnings(new) <= warnings(old));
        let kept: HashSet<_> = new
            .iter()
            .flat_map(|new| (0..new.line_count()).map(|line| new.code_on(line)))
            .collect();
        let mut keys = Self::default();
        for code in (0..old.line_count()).map(|line| old.code_on(line)) {
            let is_lost = !kept.contains(code);
            keys.all.extend(spelling(code));
            keys.lost.extend(spelling(code).filter(|_| is_lost));
            each_key(code, |key| {
                keys.all.insert(key);
                keys.lost.extend(is_lost.then_some(key));
            });
        }
        keys
    }
}
