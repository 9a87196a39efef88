//! A sentence with what it states, ready to be held against code.

use std::collections::{BTreeMap, HashSet};
use std::mem::discriminant;
use std::sync::Arc;

use foldhash::fast::FixedState;
use itertools::Itertools;

use super::mention::{Citable, Kind, Mention};
use super::reader::mentions;
use crate::code::keys::{Key, each_key, has_name, numbers};
use crate::code::paths::{folder_of, joined, name_of, upwards};
use crate::code::{IndexedFile, SourceFile, hash};
use crate::domain::outlook::GroundLine;
use crate::domain::words::is_one_of;
use crate::prose::{Document, Form, Link, Sentence, example_lines, line_ends};

/// Words by which a sentence says that there is nothing more.
const EXCLUSIVE: [&str; 7] =
    ["only", "nothing else", "just", "exactly", "sole", "solely", "no other"];

const ORDER: [&str; 7] = ["before", "after", "ahead", "first", "last", "then", "order"];

const LATEST: [&str; 4] = ["current", "currently", "latest", "pinned"];

const FOR_CONTRIBUTORS: &str = "agents claude gemini contributing contributor contributors dev develop \
    developer developers development hacking internals architecture";

const READ_FIRST: &str = "agents.md claude.md gemini.md copilot-instructions.md contributing.md";

/// The most sentences that a brief text has.
const BRIEF: usize = 5;

/// How many lines on each side are a sentence's context, and how much of each.
const CONTEXT_LINES: usize = 2;
const CONTEXT_CHARS: usize = 240;

/// Some of an assertion's mentions, with one bit for each.
pub type Set = u128;

#[derive(Clone)]
pub struct Assertion {
    /// The whole text that it stands in.
    pub source: Arc<str>,
    pub sentence: Sentence,
    /// The sentence as it is written, on one line.
    pub written: String,
    /// Its first and last line, from 1.
    pub lines: [usize; 2],
    /// The folder of its document.
    pub folder: String,
    /// The path of its document, if it stands in a file.
    pub document: Option<String>,
    pub mentions: Vec<Mention>,
}

/// The sentences of a text that state anything. `folder` is where its relative paths start.
pub fn assertions(text: &str, folder: &str) -> Vec<Assertion> {
    of_sentences(text, folder, Document::parse(text).sentences())
}

fn of_sentences(text: &str, folder: &str, sentences: Vec<Sentence>) -> Vec<Assertion> {
    let line_ends = line_ends(text);
    let source = Arc::<str>::from(text);
    let assertion = |sentence: Sentence| {
        let mentions = distinct(mentions_in(text, &sentence));
        let lines = [sentence.bytes.start, sentence.bytes.end]
            .map(|at| line_ends.partition_point(|end| *end < at) + 1);
        let words = text[sentence.bytes.clone()].split_whitespace().filter(|word| *word != ">");
        let written = words.collect::<Vec<_>>().join(" ");
        let (source, folder) = (source.clone(), folder.to_owned());
        Assertion { source, sentence, written, lines, folder, document: None, mentions }
    };
    let all = sentences.into_iter().map(assertion);
    all.filter(|assertion| !assertion.mentions.is_empty()).collect()
}

/// The same for the text of a file.
pub fn assertions_in(text: &str, path: &str) -> Vec<Assertion> {
    let in_file = |assertion| Assertion { document: Some(path.to_owned()), ..assertion };
    assertions(text, folder_of(path)).into_iter().map(in_file).collect()
}

/// The lines of a file's examples that are not among its `assertions`. No rule judges them, but a reader can.
pub fn examples_in(text: &str, path: &str, assertions: &[Assertion]) -> Vec<Assertion> {
    let taken: HashSet<_> = assertions.iter().flat_map(|it| it.lines[0]..=it.lines[1]).collect();
    let lines = of_sentences(text, folder_of(path), example_lines(&Document::parse(text)));
    let others = lines.into_iter().filter(|it| !taken.contains(&it.lines[0]));
    others.map(|assertion| Assertion { document: Some(path.to_owned()), ..assertion }).collect()
}

/// Each mention, as often as the sentence has it.
pub(super) fn mentions_in(text: &str, sentence: &Sentence) -> Vec<Mention> {
    let mut mentions = mentions(sentence);
    // An entity, or code that runs over a line end, has more or fewer bytes than it shows.
    for Mention { bytes, .. } in &mut mentions {
        *bytes = text.floor_char_boundary(bytes.start)
            ..text.ceil_char_boundary(bytes.end.max(bytes.start));
    }
    mentions
}

/// Each mention once, and no more than a set holds.
fn distinct(mut mentions: Vec<Mention>) -> Vec<Mention> {
    let mut seen = HashSet::with_capacity_and_hasher(mentions.len(), FixedState::default());
    mentions.retain(|it| {
        let is_literal = it.kind == Kind::Name || it.is_reference();
        seen.insert(hash((discriminant(&it.kind), &it.keys, is_literal.then_some(&it.text))))
    });
    if mentions.len() > Set::BITS as usize {
        mentions.sort_by_key(|mention| mention.kind == Kind::Word);
        mentions.truncate(Set::BITS as usize);
    }
    mentions
}

impl Assertion {
    /// The heading above it and the lines around it, among the `lines` of its text.
    pub fn context(&self, lines: &[&str]) -> String {
        let [first, last] = self.lines;
        let start = first.saturating_sub(1 + CONTEXT_LINES);
        let heading = lines.iter().take(start).rfind(|line| line.starts_with('#'));
        let around = lines.iter().take(last + CONTEXT_LINES).skip(start);
        let shown = heading.into_iter().chain(around).filter(|line| !line.trim().is_empty());
        shown.map(|line| format!("{line:.CONTEXT_CHARS$}")).join("\n")
    }

    /// Whether it says that what it lists is all that there is.
    pub fn is_exclusive(&self) -> bool {
        self.says(&EXCLUSIVE)
    }

    /// Whether it says that something comes before or after something else.
    pub fn is_about_order(&self) -> bool {
        self.says(&ORDER)
    }

    /// Whether it says that a version is the one in use.
    pub fn is_about_the_latest(&self) -> bool {
        self.says(&LATEST)
    }

    /// Whether it is a command, or an entry of a tree or a list that begins with this mention.
    pub fn is_entry_for(&self, mention: &Mention) -> bool {
        matches!(self.sentence.form, Form::Command { .. } | Form::TreeEntry { .. })
            || self.sentence.text.starts_with(&mention.text)
    }

    /// The span of code or the command that a mention stands in.
    pub fn code_around(&self, mention: &Mention) -> Option<&str> {
        let mut spans = self.sentence.code.iter();
        let span = spans.find(|it| self.sentence.bytes_of(it).contains(&mention.bytes.start))?;
        self.sentence.text.get(span.clone())
    }

    /// Whether a mention is one of the words of a command, and no flag.
    pub fn is_operand(&self, mention: &Mention) -> bool {
        !mention.text.starts_with('-')
            && self.code_around(mention).is_some_and(|it| it.contains(' '))
    }

    /// Whether it is a memory, or stands in a document for those who work on this repository.
    pub fn is_for_contributors(&self) -> bool {
        self.document.as_ref().is_none_or(|path| {
            let is_telling = |word: &str| is_one_of(FOR_CONTRIBUTORS, &word.to_lowercase());
            path.starts_with('.')
                || path.split(['/', '.', '-', '_']).any(is_telling)
                || !path.contains('/') && !path.starts_with("README")
        })
    }

    /// Whether it is a memory, or stands at the top of the repository or in an agent's instructions.
    pub fn is_read_first(&self) -> bool {
        self.document.as_ref().is_none_or(|path| {
            !path.contains('/') || is_one_of(READ_FIRST, &name_of(path).to_lowercase())
        })
    }

    /// The address on the web that a mention is the label of.
    pub fn address_of(&self, mention: &Mention) -> Option<&str> {
        let is_labelled = |link: &&Link| self.sentence.text[link.at..].starts_with(&mention.text);
        let mut links = self.sentence.links.iter().filter(is_labelled);
        links.find(|link| link.target.contains("://")).map(|link| link.target.as_str())
    }

    pub fn says(&self, cues: &[&str]) -> bool {
        let text = self.sentence.text.to_lowercase();
        cues.iter().any(|cue| has_name(&text, cue))
    }

    /// The folders that a reader might take its paths and commands to start from, the likeliest first.
    pub fn folders(&self) -> Vec<String> {
        let visited = upwards(&self.folder).filter_map(|start| match &self.sentence.form {
            Form::Command { folder } => joined(start, folder.as_ref()?),
            _ => None,
        });
        visited.chain(upwards(&self.folder).map(String::from)).collect()
    }

    /// The names, numbers and words that some code has.
    pub fn found_in(&self, code: &str) -> Set {
        let mut keys = Vec::new();
        each_key(code, |key| keys.push(key));
        self.found_among(code, &keys)
    }

    pub fn found_in_path(&self, file: &IndexedFile) -> Set {
        self.found_among(&file.path, file.keys_of_path())
    }

    fn found_among(&self, code: &str, keys: &[Key]) -> Set {
        self.such_that(|mention| match mention.kind {
            Kind::Name => {
                mention.keys.iter().all(|key| keys.contains(key)) && has_name(code, &mention.text)
            }
            _ => mention.keys.iter().any(|key| keys.contains(key)),
        })
    }

    /// The same for each line of a file whose code has any.
    pub fn lines_in(&self, file: &SourceFile) -> BTreeMap<usize, Set> {
        let mut lines = BTreeMap::new();
        for (position, mention) in self.mentions.iter().enumerate() {
            let is_name = mention.kind == Kind::Name;
            let keys = mention.keys.iter().take(if is_name { 1 } else { usize::MAX });
            for line in keys.flat_map(|key| file.outline().lines_with(*key)) {
                if !is_name || mention.is_in(file.code_on(line)) {
                    *lines.entry(line).or_default() |= 1 << position;
                }
            }
        }
        lines
    }

    /// Whether it names something or gives a value.
    pub fn is_specific(&self) -> bool {
        self.mentions.iter().any(|it| it.kind != Kind::Word && !it.is_relation() || it.is_quoted)
    }

    /// The mentions that may be references to code. A command has none, since it is an example.
    pub fn citables(&self) -> impl Iterator<Item = (&Mention, Citable<'_>)> {
        let mentions = self.mentions.iter().filter(|_| self.sentence.form == Form::Prose);
        mentions.filter_map(|mention| Some((mention, mention.citable()?)))
    }

    /// Whether some code has a word of the sentence, other than those of this mention.
    pub fn speaks_of(&self, code: &str, beside: &Mention) -> bool {
        self.each(self.found_in(code)).any(|it| !it.is_within(beside) && it.kind != Kind::Number)
    }

    pub fn states(&self, words: &str) -> bool {
        self.mentions.iter().any(|mention| mention.text == words)
    }

    /// All the sentences of a brief text as one. Such a text is about one thing.
    pub fn whole(all: &[Self]) -> Option<Self> {
        let prose = all.iter().filter(|it| it.sentence.form == Form::Prose);
        let mut whole = prose.clone().next().filter(|_| all.len() <= BRIEF)?.clone();
        whole.mentions = distinct(prose.flat_map(|it| it.mentions.clone()).collect());
        Some(whole)
    }

    /// In how many of its words these mentions stand.
    pub fn count_words(&self, set: Set) -> usize {
        let terms = self.each(set).filter(|mention| !mention.is_reference());
        terms.map(|mention| mention.word).sorted_unstable().dedup().count()
    }

    /// The mentions that may be the value of a setting.
    pub fn values(&self) -> Set {
        self.such_that(|it| it.kind == Kind::Number || it.is_quoted && !it.is_reference())
    }

    /// Whether a line gives this mention to something that the sentence speaks of: by its name, in
    /// two words, or if the value is rare, in one.
    pub fn is_value_on(&self, code: &str, value: &Mention) -> bool {
        let number = numbers(code).find(|(_, number)| value.is_in(number)).map(|(at, _)| at);
        let word = || code.to_ascii_lowercase().rfind(&value.text.to_ascii_lowercase());
        let Some(at) = (if value.kind == Kind::Number { number } else { word() }) else {
            return false;
        };
        let lead = self.found_in(&code[..at])
            & self.such_that(|it| !it.is_within(value) && it.kind != Kind::Number);
        let is_named = self.each(lead).any(|it| it.kind == Kind::Name || it.is_quoted);
        let is_given =
            value.kind == Kind::Number || code[..at].trim_end().ends_with(['=', ':', '"', '\'']);
        is_given && (is_named || self.count_words(lead) > usize::from(!value.is_rare()))
    }

    /// The names and the numbers.
    pub fn literals(&self) -> Set {
        self.of_kind(Kind::Name) | self.of_kind(Kind::Number)
    }

    /// The mentions that a ground was recorded for.
    pub fn stated_by(&self, ground: &GroundLine) -> Set {
        self.such_that(|mention| ground.states.contains(&mention.text))
    }

    pub fn such_that(&self, test: impl Fn(&Mention) -> bool) -> Set {
        let passed = self.mentions.iter().enumerate().filter(|(_, mention)| test(mention));
        passed.map(|(position, _)| 1 << position).sum()
    }

    pub fn of_kind(&self, kind: Kind) -> Set {
        self.such_that(|mention| mention.kind == kind)
    }

    pub fn each(&self, set: Set) -> impl Iterator<Item = &Mention> {
        positions(set).filter_map(|position| self.mentions.get(position))
    }

    pub fn weight(&self, set: Set) -> f32 {
        self.each(set).map(|mention| mention.weight).sum()
    }
}

pub fn positions(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(position)
    })
}
