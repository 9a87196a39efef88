//! Reading a sentence for its mentions.

use std::collections::HashSet;
use std::ops::Range;

use percent_encoding::percent_decode_str;

use super::argument::Argument;
use super::mention::{Kind, Mention, is_compound};
use super::runners::tasks_in;
use super::{relations, versions};
use crate::code::is_evidence;
use crate::code::keys::{is_in_name, number_key, numbers, parts};
use crate::domain::reference::{Part, Reference};
use crate::domain::words::{NUMBER_WORDS, is_filler, is_one_of, is_unspaced};
use crate::prose::{Form, Link, Sentence, Stance};

/// Programs that run the next word, which is then the real program.
const LAUNCHERS: &str = "sudo time env export set source . exec xargs watch sh bash zsh pwsh python \
    python3 py node tsx ts-node deno bun bunx npx uv uvx pipx poetry pdm bundle ruby perl php run";

const LIBRARY_NOUNS: &str = "library crate package gem dependency";

/// What code may have multiplied a quantity by.
const UNITS: [(&str, &[f64]); 9] = [
    ("ms millisecond milliseconds", &[0.001]),
    ("s sec second seconds", &[1e3]),
    ("min minute minutes", &[60.0, 6e4]),
    ("h hour hours", &[60.0, 3600.0, 3.6e6]),
    ("day days", &[24.0, 86_400.0, 8.64e7]),
    ("kb kib", &[1e3, 1024.0]),
    ("mb mib", &[1e6, 1_048_576.0]),
    ("gb gib", &[1e9, 1_073_741_824.0]),
    ("percent", &[0.01]),
];

/// Later words of a command are its operands.
const MAX_SUBCOMMANDS: usize = 3;

/// No path or name is longer. What is, is data.
const MAX_WORD_BYTES: usize = 300;

/// A word of a sentence, and where in its text it begins.
#[derive(Clone, Copy)]
struct Word<'s> {
    at: usize,
    text: &'s str,
}

impl<'s> Word<'s> {
    /// A slice of this word's text, as a word.
    fn part(self, slice: &'s str) -> Self {
        Self { at: self.at + (slice.as_ptr().addr() - self.text.as_ptr().addr()), text: slice }
    }

    fn split(self, is_gap: impl Fn(char) -> bool) -> impl Iterator<Item = Self> {
        self.text.split(is_gap).filter(|it| !it.is_empty()).map(move |it| self.part(it))
    }

    /// Without the sentence's own punctuation. Brackets inside stay, as in `app/[id]/page.tsx`.
    fn bare(self) -> Self {
        let text = self.text.trim_start_matches(['(', '[', '{', '@']);
        let text = text.trim_end_matches([')', ']', '}', '(', ':', '!', '?']);
        let stop = text.strip_suffix('.').filter(|rest| !rest.is_empty() && !rest.ends_with('.'));
        self.part(stop.map_or(text, |rest| rest.trim_end_matches([')', ']'])))
    }
}

/// Each mention of the stretches that are checked.
pub fn mentions(sentence: &Sentence) -> Vec<Mention> {
    let mut reader = Reader { sentence, found: Vec::with_capacity(sentence.text.len() / 6) };
    let whole = Word { at: 0, text: &sentence.text };
    if let Form::TreeEntry { path } = &sentence.form {
        reader.add_path(whole, path, false);
        return reader.found;
    }
    if sentence.form == Form::Scope {
        reader.add_path(whole, whole.text, false);
        return reader.found;
    }
    if sentence.form == Form::Listing {
        for code in &sentence.code {
            reader.read_taken(whole.part(&whole.text[code.clone()]));
        }
        return reader.found;
    }
    for link in &sentence.links {
        reader.add_link(link);
    }
    let mut done = 0;
    for code in sentence.code.iter().chain([&(whole.text.len()..whole.text.len())]) {
        reader.read(whole.part(&whole.text[done..code.start]), false);
        reader.read(whole.part(&whole.text[code.clone()]), true);
        done = code.end;
    }
    for (at, version) in versions::in_prose(whole.text) {
        let number = whole.part(&whole.text[at..at + version.number.len()]);
        reader.add(number, Mention::new(Kind::Version(version), number.text));
    }
    if matches!(sentence.form, Form::Prose | Form::Remark) {
        for (stretch, kind) in relations::in_sentence(sentence, &reader.found) {
            let words = whole.part(&whole.text[stretch]);
            let text = match &kind {
                Kind::Default { setting, .. } => format!("{setting} = {}", words.text),
                _ => words.text.to_owned(),
            };
            reader.add(words, Mention::new(kind, &text));
        }
    }
    // Only a task's own rule knows in which ways it can be provided.
    let tasks = reader.found.iter().filter(|mention| matches!(mention.kind, Kind::Task(_)));
    let tasks: HashSet<_> = tasks.map(|task| task.bytes.clone()).collect();
    reader.found.retain(|mention| mention.is_reference() || !tasks.contains(&mention.bytes));
    reader.found
}

struct Reader<'s> {
    sentence: &'s Sentence,
    found: Vec<Mention>,
}

impl Reader<'_> {
    fn add(&mut self, word: Word, mention: Mention) {
        let stretch = word.at..word.at + word.text.len();
        let is_all_of = |code: &Range<usize>| {
            self.sentence.text[code.clone()].trim().trim_end_matches("()") == word.text
        };
        let first = self.sentence.code.partition_point(|code| code.end <= word.at);
        let is_quoted =
            self.sentence.code.get(first).is_some_and(|it| it.contains(&word.at) && is_all_of(it));
        let bytes = self.sentence.bytes_of(&stretch);
        let start =
            self.sentence.text[..word.at].trim_end_matches(|c: char| c.is_ascii_graphic()).len();
        let whole = self.sentence.bytes_of(&(start..start)).start;
        self.keep(word.at, Mention { bytes, word: whole, is_quoted, ..mention });
    }

    fn keep(&mut self, at: usize, mention: Mention) {
        let stance = self.sentence.stance_at(at);
        if stance.is_checked() && (mention.is_reference() || !mention.keys.is_empty()) {
            let (before, rest) = self.sentence.text.split_at(at);
            let is_rough = before.ends_with(['~', '≈'])
                || rest.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('+');
            let is_hedged = stance == Stance::Hedged || is_rough && mention.kind == Kind::Number;
            self.found.push(Mention { is_hedged, ..mention });
        }
    }

    fn add_link(&mut self, link: &Link) {
        let target = percent_decode_str(&link.target).decode_utf8_lossy();
        let reference = target.split('?').next().and_then(Reference::parse_quietly);
        let reference = reference.filter(|it| !it.path.contains([':', '#']));
        let part = match (&reference, target.split_once('#')) {
            (Some(Reference { path, part: Part::Lines(lines), .. }), _) => {
                Some(Kind::Lines { path: path.clone(), lines: *lines })
            }
            (_, Some((path, anchor)))
                if !path.contains(':') && anchor.starts_with(char::is_alphanumeric) =>
            {
                Some(Kind::Heading { path: path.to_owned(), anchor: anchor.to_owned() })
            }
            _ => None,
        };
        if let Some(part) = part {
            let mention = Mention::new(part, &link.target);
            self.keep(link.at, Mention { bytes: link.bytes.clone(), ..mention });
        }
        if let Some(reference) = reference {
            let mention = Mention::new(Kind::Path { reference, is_link: true }, &link.target);
            self.keep(link.at, Mention { bytes: link.bytes.clone(), ..mention });
        }
    }

    /// As much of it as is a literal path: `src` of `src/**/*.rs`.
    fn add_path(&mut self, word: Word, typed: &str, may_be_bare: bool) {
        if !may_be_bare && typed.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return;
        }
        let Some(mut reference) = Reference::parse_quietly(&typed.replace('\\', "/")) else {
            return;
        };
        let path = &reference.path;
        let name = path.rsplit('/').next().unwrap_or(path);
        let has_ending =
            name.rsplit_once('.').is_some_and(|(_, it)| it.starts_with(char::is_alphabetic));
        // `Makefile:12`
        let has_lines = path != typed && name.starts_with(char::is_uppercase);
        let is_path = has_ending || path.contains('/') || has_lines || may_be_bare;
        if let Some(at) = path.find(['*', '<', '{', '$', '…']).or_else(|| path.find("...")) {
            reference.path.truncate(path[..at].rfind('/').map_or(0, |slash| slash + 1));
        }
        // A link's words only label it. What counts is where it leads.
        let is_label = self.sentence.links.binary_search_by_key(&word.at, |link| link.at).is_ok();
        let is_here = reference.path.contains(char::is_alphabetic) && !typed.starts_with('~');
        if !is_path || !is_here || is_label {
            return;
        }
        if typed.contains('*') && !typed.contains(['<', '$', ' ']) {
            self.add(word, Mention::new(Kind::Glob, word.text));
        }
        if let Part::Symbol(anchor) = &reference.part
            && !is_evidence(&reference.path)
        {
            let heading = Kind::Heading { path: reference.path.clone(), anchor: anchor.clone() };
            self.add(word, Mention::new(heading, word.text));
        }
        // An agent's `@docs/style.md` is read from the document's own folder, as a link is.
        let before = &self.sentence.text[..word.at];
        let is_link = typed.ends_with(".md")
            && before.strip_suffix('@').is_some_and(|it| it.is_empty() || it.ends_with(' '));
        self.add(word, Mention::new(Kind::Path { reference, is_link }, word.text));
    }

    /// Reads a name that a listing imports or calls. What a variable holds is not known.
    fn read_taken(&mut self, name: Word) {
        let is_import = !self.sentence.text[name.at + name.text.len()..].starts_with('(');
        if name.text.contains(['.', ':'])
            && (is_import || name.text.starts_with(char::is_uppercase))
        {
            self.add(name, Mention::name(name.text));
        }
        for part in name.split(|c| !is_in_name(c)).filter(|part| is_compound(part.text)) {
            if part.text.starts_with(char::is_uppercase) || name.text.ends_with(part.text) {
                self.add(part, Mention::name(part.text));
            }
        }
    }

    /// Reads the prose between two spans of code, or one of those.
    fn read(&mut self, stretch: Word, is_code: bool) {
        let is_wanted = |word: &Word| {
            word.text.len() <= MAX_WORD_BYTES
                && !(word.text.bytes().any(|it| it == b':') && word.text.contains("://"))
        };
        for command in stretch.split(|c| matches!(c, '|' | ';' | '&')) {
            // Scripts without spaces run right up to a path, which only backticks set apart.
            let is_gap = |c: char| {
                c.is_whitespace()
                    || matches!(c, '"' | '\'' | ',')
                    || !c.is_ascii() && !"…–".contains(c) && !c.is_alphanumeric()
                    || !is_code && is_unspaced(c)
            };
            let words: Vec<_> = command.split(is_gap).filter(is_wanted).map(Word::bare).collect();
            self.read_references(&words, is_code);
        }
        // Only between backticks can a path have spaces.
        if is_code
            && stretch.text.contains(' ')
            && stretch.text.contains('/')
            && is_wanted(&stretch)
        {
            self.add_path(stretch, stretch.text, false);
        }
        let mut words = stretch.split(char::is_whitespace).filter(is_wanted).peekable();
        while let Some(word) = words.next() {
            self.read_terms(word, words.peek().map_or("", |next| next.text), is_code);
        }
    }

    fn read_references(&mut self, words: &[Word], is_code: bool) {
        let texts: Vec<_> = words.iter().map(|word| word.text).collect();
        for (at, task) in tasks_in(&texts, is_code) {
            self.add(words[at], Mention::new(Kind::Task(task), texts[at]));
        }
        let is_program = |text: &str| {
            !is_one_of(LAUNCHERS, text) && !text.contains('=') && !text.starts_with('-')
        };
        if let Some(at) = texts.iter().position(|text| is_code && is_program(text)) {
            self.read_arguments(&words[at..]);
        }
        for (at, word) in words.iter().enumerate() {
            let before = at.checked_sub(1).map_or("", |before| words[before].text);
            for part in word.split(|c| c == '=').filter(|part| !part.text.starts_with("--")) {
                if before == "-m" {
                    self.add_path(part, &part.text.replace('.', "/"), false);
                } else {
                    self.add_path(part, part.text, is_code && before == "cd");
                }
            }
        }
    }

    /// Reads what is given to the program that is the first word.
    fn read_arguments(&mut self, words: &[Word]) {
        let (program, rest) = match words {
            [cargo, task, rest @ ..] if cargo.text == "cargo" && task.text == "xtask" => {
                (task, rest)
            }
            [program, rest @ ..] => (program, rest),
            [] => return,
        };
        // A placeholder or a quoted string has something else than a space before it.
        let is_subcommand = |word: &&Word| {
            word.text.starts_with(|c: char| c.is_ascii_lowercase())
                && word.text.chars().all(|c| c.is_ascii_lowercase() || "-_:".contains(c))
                && self.sentence.text[..word.at].ends_with(' ')
        };
        let subcommands: Vec<_> =
            rest.iter().take(MAX_SUBCOMMANDS).take_while(is_subcommand).collect();
        let own = rest.iter().take_while(|word| word.text != "--");
        let flags = own.filter_map(|word| word.split(|c| c == '=').next());
        let flags = flags.filter(|word| word.text.starts_with("--") && word.text.len() > 4);
        let mut parents = Vec::new();
        for word in subcommands.into_iter().copied().chain(flags) {
            let argument = Argument {
                program: program.text.to_owned(),
                parents: parents.clone(),
                name: word.text.to_owned(),
            };
            let text = format!("{} {}", argument.owner(), word.text);
            parents.extend((!argument.is_flag()).then(|| word.text.to_owned()));
            self.add(word, Mention::new(Kind::Argument(argument), &text));
        }
    }

    fn read_terms(&mut self, word: Word, next: &str, is_code: bool) {
        // Most words are no more than that.
        if let [first, rest @ ..] = word.text.trim_end_matches([',', '.', ':']).as_bytes()
            && first.is_ascii_alphabetic()
            && rest.iter().all(u8::is_ascii_lowercase)
        {
            return self.read_identifier(word.part(&word.text[..=rest.len()]), next, is_code);
        }
        let is_edge = |c: char| !is_in_name(c) || !is_code && is_unspaced(c);
        let digits = word.part(word.text.trim_matches(is_edge));
        let is_thousands = |group: &str| group.len() == 3 && group.parse::<u16>().is_ok();
        if digits.text.contains(',') && digits.text.split(',').skip(1).all(is_thousands) {
            return self.add_number(digits, &digits.text.replace(',', ""), next, 2.5);
        }
        for literal in word.split(|c| is_edge(c) && !"./-:@".contains(c)) {
            // `<branch_name>`, `{user_id}` and `$myVariable` are the writer's own.
            let before = &word.text[..literal.at - word.at];
            let is_placeholder = before.ends_with(['<', '{'])
                && !before[..before.len() - 1].ends_with(is_in_name)
                || before.ends_with('$');
            let is_set_here = before.is_empty()
                && word.text[literal.text.len()..].trim_start_matches('=').starts_with("$(");
            let first = literal.text.split('-').flat_map(parts).next().unwrap_or_default();
            let is_invented =
                first != literal.text && is_one_of("my your foo", &first.to_lowercase());
            if is_placeholder && literal.text.contains(char::is_lowercase)
                || is_set_here
                || is_invented
            {
                continue;
            }
            let is_called =
                word.text.contains('(') && word.text.contains(&format!("{}(", literal.text));
            let trimmed = literal.text.trim_end_matches(is_edge).trim_start_matches([':', '/']);
            let literal = literal.part(trimmed);
            let bare = literal.part(trimmed.trim_start_matches(is_edge));
            let is_number = starts_with_digit(bare.text.trim_start_matches('v'));
            if !is_number && is_name(literal.text, is_code || is_called) {
                self.add(literal, Mention::name(literal.text));
            }
            for name in bare.split(is_edge).filter(|name| !starts_with_digit(name.text)) {
                self.read_identifier(name, next, is_code);
            }
            // A date is no value, and nor is a serial number or one in a file's name.
            let is_label =
                is_number && bare.text.matches('-').count() > 1 || bare.text.contains("-0");
            for (at, number) in
                numbers(bare.text).filter(|_| !is_label && (is_number || !bare.text.contains('/')))
            {
                if is_number || !bare.text[..at].ends_with(is_in_name) {
                    let glued = &bare.text[at + number.len()..];
                    let unit = if glued.is_empty() { next } else { glued };
                    let weight = if matches!(number, "0" | "1") { 1.0 } else { 2.5 };
                    self.add_number(bare.part(number), number, unit, weight);
                }
            }
        }
    }

    fn read_identifier(&mut self, name: Word, next: &str, is_code: bool) {
        let text = name.text;
        let count = NUMBER_WORDS.iter().position(|word| word.eq_ignore_ascii_case(text));
        if is_compound(text) {
            // Prose writes `FastAPI` and `GitHub` where code has them in any case.
            let is_proper = !is_code && text.starts_with(char::is_uppercase) && !text.contains('_');
            self.add(name, Mention { is_proper, ..Mention::name(text) });
            if is_proper {
                self.add(name, Mention { is_proper, ..Mention::word(&text.to_lowercase()) });
            }
        } else if let Some(count) = count.filter(|count| *count > 1) {
            self.add_number(name, &count.to_string(), next, 1.0);
        } else if parts(text).all(|part| part.len() > 1) || text.len() > 2 {
            // `before` in backticks, GET and Go 1.21 are no filler.
            let has_version = text.starts_with(char::is_uppercase)
                && numbers(next).any(|(at, number)| at == 0 && number.contains('.'));
            if is_code || has_version || !text.contains(char::is_lowercase) || !is_filler(text) {
                let weight = if is_code { 1.5 } else { 1.0 };
                let before = self.sentence.text[..name.at].trim_end();
                let is_proper = is_one_of(LIBRARY_NOUNS, next.trim_end_matches([',', '.']))
                    || text.starts_with(char::is_uppercase) && before.ends_with(char::is_lowercase);
                self.add(name, Mention { weight, is_proper, ..Mention::word(text) });
            }
        }
    }

    fn add_number(&mut self, word: Word, digits: &str, unit: &str, weight: f32) {
        let unit = unit.trim_matches(|c| !is_in_name(c)).to_lowercase();
        let known = UNITS.iter().find(|(names, _)| is_one_of(names, &unit));
        let factors = known.map_or(&[][..], |(_, factors)| factors);
        let converted = factors.iter().filter_map(|it| Some(digits.parse::<f64>().ok()? * it));
        let all = converted
            .map(|number| ((number * 1e6).round() / 1e6).to_string())
            .chain([digits.to_owned()]);
        let keys = all.map(|number| number_key(&number)).collect();
        let weight = if factors.is_empty() { weight } else { 2.5 };
        let stated = word.text.replace(',', "");
        self.add(word, Mention { keys, weight, ..Mention::new(Kind::Number, &stated) });
    }
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether it can only be meant as code. In prose, `read/write`, `opt-in` and `e.g` are not.
fn is_name(literal: &str, is_marked: bool) -> bool {
    let has_letters = literal.chars().filter(|c| c.is_alphabetic()).count() > 2;
    let is_dotted = literal.contains(['.', ':', '@']) || literal.matches('/').count() > 1;
    has_letters
        && (literal.starts_with('-')
            || is_dotted
            || is_marked && (literal.contains(['/', '-']) || is_compound(literal)))
}
