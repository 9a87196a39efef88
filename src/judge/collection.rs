//! The things of a repository that have members: a folder, a list, and a type with its methods.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::Judge;
use super::assertion::Assertion;
use super::ground::{Source, line_ground};
use super::old_line::OldLine;
use super::search::MAX_LINE_BYTES;
use crate::code::keys::{each_key, last_part, parts, word_key};
use crate::code::paths::name_of;
use crate::code::{
    Class, IndexedFile, Question, Snapshot, SourceFile, indentation, is_handwritten,
};
use crate::domain::outlook::GroundLine;
use crate::domain::words::is_one_of;

/// The files that only tie a folder together.
const GLUE: &str = "__init__ index mod lib readme agents claude package-info doc";

pub struct Collection {
    pub path: String,
    /// The file and the line that opens it. None for a folder.
    pub header: Option<(Arc<SourceFile>, usize)>,
    /// The name of each, or for an item of a list its code.
    pub members: Vec<String>,
}

impl Collection {
    pub fn of_folder(folder: &str, files: &[String]) -> Self {
        let entries = files.iter().filter_map(|it| it.strip_prefix(folder)?.split('/').nth(1));
        let stems = entries.filter_map(|entry| entry.split('.').next());
        let is_member = |stem: &&str| {
            !stem.is_empty()
                && !is_one_of(GLUE, &stem.to_lowercase())
                && !parts(stem).any(|part| is_one_of("test tests", &part.to_lowercase()))
        };
        let members: BTreeSet<_> = stems.filter(is_member).map(String::from).collect();
        Self { path: folder.to_owned(), header: None, members: members.into_iter().collect() }
    }

    /// The one that this line opens or holds.
    pub fn at(file: &Arc<SourceFile>, line: usize) -> Self {
        let items = file.list_items(line);
        let members = if items.first().is_some_and(|first| *first > line) {
            let shown = file.masked();
            items.into_iter().flat_map(|item| items_on(shown, item, 0)).collect()
        } else {
            Some(items_on(file.masked(), line, 1))
                .filter(|items| items.len() > 1)
                .unwrap_or_else(|| definitions_in(file, line))
        };
        Self { path: file.path.clone(), header: Some((file.clone(), line)), members }
    }

    /// What has become of a ground's collection. None if it has gone.
    pub fn today(
        judge: &Judge,
        assertion: &Assertion,
        home: &GroundLine,
    ) -> Result<Option<Self>, String> {
        let now = if home.is_place() {
            let files = judge.tracker.ask(Question::Inside(home.path.clone())).paths();
            Some(Self::of_folder(&home.path, &files.collect::<Vec<_>>()))
        } else {
            let sighting = judge.follow(&OldLine::new(home, assertion), None)?;
            sighting.and_then(|(file, fate)| Some(Self::at(&file, fate.line()?)))
        };
        Ok(now.filter(|now| !now.members.is_empty()))
    }

    /// What its own line calls it, or its folder's name.
    pub fn title(&self) -> &str {
        match &self.header {
            Some((file, line)) => {
                let code = file.masked().code_on(*line);
                code.split(['[', '{']).next().unwrap_or(code).trim_end_matches([' ', '=', ':', '('])
            }
            None => name_of(&self.path),
        }
    }

    /// How a sign names it.
    pub fn name(&self) -> String {
        let Some((file, line)) = &self.header else { return format!("{}/", self.path) };
        let key = file.bindings_on(*line).first().map(|binding| binding.key.as_str());
        let symbol = file.symbols().iter().rfind(|symbol| symbol.lines.start == *line);
        key.or(symbol.map(|symbol| last_part(&symbol.name))).unwrap_or("the list").to_owned()
    }

    pub fn line(&self) -> Option<usize> {
        self.header.as_ref().map(|(_, line)| *line)
    }

    /// The member that has all the words of an item, and the fewest others.
    pub fn member(&self, item: &str) -> Option<&String> {
        self.members.iter().filter(|member| has_words(member, item)).min_by_key(|it| it.len())
    }

    pub fn ground(&self, snapshot: Snapshot, is_loose: bool) -> Option<GroundLine> {
        let home = match &self.header {
            Some((file, line)) if file.line(*line).len() > MAX_LINE_BYTES => return None,
            Some((file, line)) => line_ground(&Source::new(snapshot, file.clone())?, *line, None),
            None if !snapshot.tracks(&self.path) => return None,
            None => GroundLine {
                path: self.path.clone(),
                commit: snapshot.commit().map(String::from),
                ..GroundLine::default()
            },
        };
        Some(GroundLine { members: self.members.len() as u32, is_loose, ..home })
    }
}

type LinesOf<'a> = Box<dyn Fn(&SourceFile) -> Vec<usize> + 'a>;

/// Where the collection that a sentence means may be.
pub struct Sites<'a> {
    pub folders: Vec<String>,
    pub files: Vec<Arc<IndexedFile>>,
    /// The lines of a file that may open it or stand in it. For a glance, at least those.
    pub lines_of: LinesOf<'a>,
    pub lines_at_a_glance: LinesOf<'a>,
}

impl Sites<'_> {
    /// Each of a file costs a parse.
    pub fn collections(&self, snapshot: Snapshot) -> Vec<Collection> {
        let in_folder = |folder: &String| Collection::of_folder(folder, &snapshot.inside(folder));
        let mut found: Vec<_> = self.folders.iter().map(in_folder).collect();
        let files = self.files.iter().filter_map(|file| snapshot.file(&file.path));
        for file in files.filter(|file| is_handwritten(&file.text)) {
            let lines = (self.lines_of)(&file).into_iter();
            let headers = lines.flat_map(|it| file.outline().headers(it).take(1).chain([it]));
            let headers: BTreeSet<_> = headers.collect();
            found.extend(headers.into_iter().map(|header| Collection::at(&file, header)));
        }
        found
    }

    /// Whether their folders have the same members, and today's files have each of their blocks to the letter.
    pub fn are_untouched(&self, judge: &Judge, then: Snapshot) -> bool {
        let is_untouched = |old: Arc<SourceFile>| {
            let new = LazyCell::new(|| judge.tracker.tree.file(&old.path));
            let is_kept = |line: usize| {
                new.as_ref().is_some_and(|new| new.text.contains(block_around(&old, line)))
            };
            (self.lines_at_a_glance)(&old).into_iter().all(is_kept)
        };
        let changed = self.files.iter().filter(|file| then.differs(&file.path));
        let has_same_members = |folder: &String| {
            let members = |it: Snapshot| Collection::of_folder(folder, &it.inside(folder)).members;
            members(then) == members(Snapshot::present(&judge.tracker))
        };
        self.folders.iter().all(has_same_members)
            && changed.filter_map(|it| then.file(&it.path)).all(is_untouched)
    }
}

/// The text of the block that a line is in, from its header to the first line after it.
pub fn block_around(file: &SourceFile, line: usize) -> &str {
    let is_code = |line: &usize| file.line(*line).trim_start().starts_with(|c| !"#/*".contains(c));
    let depth = |line: usize| indentation(file.line(line));
    let first = (0..line).rev().filter(is_code).find(|it| depth(*it) < depth(line)).unwrap_or(line);
    let is_outside =
        |it: &usize| is_code(it) && depth(*it) <= depth(first) && file.line(*it).trim() != "{";
    let last = (line + 1..file.line_count()).find(is_outside);
    let start_of = |line: usize| file.line(line).as_ptr().addr() - file.text.as_ptr().addr();
    // A block at the end of its file is taken to have grown.
    last.map_or("\0", |last| &file.text[start_of(first)..start_of(last) + file.line(last).len()])
}

/// Whether code has each word of a text, in any spelling.
pub fn has_words(code: &str, text: &str) -> bool {
    let mut keys = Vec::new();
    each_key(code, |key| keys.push(key));
    let mut words = text.split(|c: char| !c.is_alphanumeric()).flat_map(parts).peekable();
    words.peek().is_some()
        && words.all(|word| {
            keys.contains(&word_key(word))
                || !word.contains(char::is_alphabetic) && code.contains(word)
        })
}

/// What commas part on a line, within so many of the brackets that it opens. Of each, the words
/// before its own brackets or its value count.
fn items_on(file: &SourceFile, line: usize, level: i32) -> Vec<String> {
    let mut items = Vec::new();
    let mut item = None::<std::ops::Range<usize>>;
    let mut is_named = false;
    let mut depth = 0;
    for token in file.tokens(&(line..line + 1)).iter().filter(|it| it.class != Class::Comment) {
        let step = token.bracket_step(&file.text);
        let spelling = file.spelling(token);
        if depth == level && (spelling == "," || step < 0) {
            items.extend(item.take());
            is_named = false;
        } else if depth == level && item.is_some() && matches!(spelling, ":" | "=" | "=>") {
            is_named = true;
        } else if depth >= level && step == 0 && !is_named {
            item = Some(item.map_or(token.bytes.start, |it| it.start)..token.bytes.end);
        }
        depth += step;
    }
    items.extend(item.filter(|_| level == 0));
    items.into_iter().map(|bytes| file.text[bytes].trim_matches(['"', '\'']).to_owned()).collect()
}

fn definitions_in(file: &SourceFile, line: usize) -> Vec<String> {
    let Some(owner) = file.symbols().iter().find(|it| it.lines.start == line) else {
        return Vec::new();
    };
    let inside = file.symbols().iter().filter(|symbol| owner.lines.contains(&symbol.lines.start));
    let names = inside.filter_map(|it| it.name.strip_prefix(&owner.name)?.strip_prefix('.'));
    names.filter(|name| !name.contains('.') && !name.starts_with('_')).map(String::from).collect()
}
