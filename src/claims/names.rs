//! Searching code for many names at once, in each spelling that code may give them.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::code::keys::{is_in_name, parts};

/// For more spellings than this, the fastest kind of automaton takes too long to build.
const MANY: usize = 6000;

/// The words that stand before a name where it is defined.
const DECLARING: &str = "fn def func function fun class struct enum trait interface type object \
    record module mod namespace const let var val static define macro_rules";

/// The words by which a line reads the environment, or declares a flag.
const READS_VARIABLE: [&str; 4] = ["env", "Env", "ENV[", "ENV."];
const DECLARES_FLAG: [&str; 10] =
    ["argument", "option", "flag", "parser", "argv", "long", "arg(", "usage", "case ", "== "];

/// One place where code has a name.
pub struct Occurrence<'t> {
    /// Its position among those that are searched for.
    pub name: usize,
    text: &'t [u8],
    at: Range<usize>,
}

pub struct Search<'n> {
    names: &'n [&'n str],
    automaton: Option<AhoCorasick>,
    /// For each spelling, the position of its name.
    owners: Vec<usize>,
}

fn is_variable(name: &str) -> bool {
    name.contains('_') && !name.contains(char::is_lowercase)
}

/// What a sign calls it, with a space after.
pub fn noun_for(name: &str) -> &'static str {
    if name.starts_with('-') { "the flag " } else { "" }
}

/// `--dry-run` may be declared as `dry_run` or `dryRun`, and `APP_LOG_LEVEL` as `log_level`.
fn spellings(name: &str) -> Vec<String> {
    let bare = name.strip_prefix("--no-").unwrap_or(name).trim_start_matches('-');
    let words: Vec<_> = bare.split('-').flat_map(parts).collect();
    let shortened = words.get(1..).filter(|rest| is_variable(name) && rest.len() > 1);
    let forms = [&words[..]].into_iter().chain(shortened);
    let joined = forms.flat_map(|words| ["", "_", "-"].map(|mark| words.join(mark)));
    let mut all: Vec<_> =
        joined.chain([name.to_owned()]).map(|it| it.to_ascii_lowercase()).collect();
    all.sort_unstable();
    all.dedup();
    all.retain(|spelling| !spelling.is_empty());
    all
}

impl<'n> Search<'n> {
    /// For those of `names` that are at these positions.
    pub fn new(names: &'n [&'n str], wanted: impl IntoIterator<Item = usize>) -> Self {
        let each = |at: usize| spellings(names[at]).into_iter().map(move |spelling| (at, spelling));
        let (owners, patterns): (Vec<_>, Vec<_>) = wanted.into_iter().flat_map(each).unzip();
        let kind = (patterns.len() <= MANY).then_some(AhoCorasickKind::DFA);
        let automaton =
            AhoCorasick::builder().ascii_case_insensitive(true).kind(kind).build(patterns);
        Self { names, automaton: automaton.ok().filter(|_| !owners.is_empty()), owners }
    }

    pub fn is_empty(&self) -> bool {
        self.automaton.is_none()
    }

    /// Comments outlive what they are about, and do not count.
    pub fn find<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = Occurrence<'t>> {
        let matches = self.automaton.iter().flat_map(move |it| it.find_overlapping_iter(text));
        matches.filter_map(move |found| {
            let (name, at) = (self.owners[found.pattern()], found.range());
            let is_dashed = self.names[name].contains('-');
            let goes_on = |byte: &u8| is_in_name(*byte as char);
            let (before, after) = (&text[..at.start], &text[at.end..]);
            let is_joined = before.last().is_some_and(goes_on)
                || after.first().is_some_and(|byte| goes_on(byte) || is_dashed && *byte == b'-');
            let occurrence = Occurrence { name, text, at };
            (!is_joined && !occurrence.is_in_comment() && occurrence.could_be(self.names[name]))
                .then_some(occurrence)
        })
    }
}

/// No line of code is longer, and minified files have no lines.
const MAX_LINE_BYTES: usize = 300;

impl Occurrence<'_> {
    /// What stands on its line before it.
    fn before(&self) -> &[u8] {
        let near = &self.text[self.at.start.saturating_sub(MAX_LINE_BYTES)..self.at.start];
        near[memchr::memrchr(b'\n', near).map_or(0, |end| end + 1)..].trim_ascii_start()
    }

    fn after(&self) -> &[u8] {
        let near = &self.text[self.at.end..self.text.len().min(self.at.end + MAX_LINE_BYTES)];
        &near[..memchr::memchr(b'\n', near).unwrap_or(near.len())]
    }

    pub fn line(&self) -> String {
        String::from_utf8_lossy(&[self.before(), self.spelling(), self.after()].concat()).into()
    }

    fn spelling(&self) -> &[u8] {
        &self.text[self.at.clone()]
    }

    fn is_in_comment(&self) -> bool {
        ["//", "# ", "* ", "/*", "-- ", "<!--"]
            .iter()
            .any(|mark| self.before().starts_with(mark.as_bytes()))
    }

    pub fn is_quoted(&self) -> bool {
        let quote = self.before().last().filter(|byte| b"\"'`".contains(byte));
        quote.is_some() && quote == self.after().first()
    }

    /// The word `force` is everywhere, and stands for `--force` only as a string or a field.
    fn could_be(&self, name: &str) -> bool {
        let is_one_word = name.strip_prefix("--").is_some_and(|word| !word.contains(['-', '_']));
        // `fileSystems` is `FileSystems` to a reader, but a call of `Filesystems` does not compile.
        let is_run_together = |word: &[u8]| {
            word.iter().all(u8::is_ascii_alphanumeric) && word.iter().any(u8::is_ascii_lowercase)
        };
        let is_miscased = is_run_together(name.as_bytes())
            && is_run_together(self.spelling())
            && name.starts_with(char::is_uppercase)
            && self.spelling()[0].is_ascii_uppercase()
            && name.as_bytes() != self.spelling();
        !is_miscased
            && (!is_one_word
                || self.spelling().starts_with(b"-")
                || self.is_quoted()
                || self.after().starts_with(b":"))
    }

    /// Whether the repository defines the name here. What it only uses may well live on elsewhere.
    pub fn defines(&self, name: &str) -> bool {
        let [before, after] = [self.before(), self.after()].map(String::from_utf8_lossy);
        let is_exact = self.spelling() == name.as_bytes();
        let word_before = before
            .trim_end_matches([' ', '!', '*', '&'])
            .rsplit([' ', '#'])
            .next()
            .unwrap_or_default();
        let is_declared = DECLARING.split(' ').any(|word| word == word_before)
            && before.ends_with([' ', '*'])
            && !before.starts_with("import ");
        if name.starts_with("--") {
            let line = format!("{before}{after}").to_lowercase();
            let is_a_case = after.starts_with([')', '|'])
                && before.chars().all(|c| "-|".contains(c) || c.is_alphabetic());
            let is_a_field = !is_exact
                && after.starts_with(": ")
                && matches!(before.trim(), "" | "pub")
                && after.ends_with(',');
            let stands_first =
                is_exact && self.is_quoted() && before.len() == 1 && self.follows_a_declaration();
            return is_a_case
                || is_a_field && self.follows_a_declaration()
                || stands_first
                || (is_exact || self.is_quoted())
                    && DECLARES_FLAG.iter().any(|word| line.contains(word));
        }
        if is_variable(name) && !is_declared {
            let is_read = READS_VARIABLE.iter().any(|word| before.contains(word))
                || before.ends_with(['$', '{']) && after.starts_with(":-");
            let is_constant =
                before.is_empty() && after.starts_with([' ', ':']) && after.contains("= ");
            return is_exact
                && (is_read || is_constant || self.is_quoted() && before.contains('='));
        }
        let start_of_line = self.text[..self.at.start - before.len().min(self.at.start)].last();
        let is_local = ["const ", "let "].contains(&&*before)
            && start_of_line.is_some_and(|byte| b" \t".contains(byte));
        if is_local && !is_variable(name) {
            return false;
        }
        let is_typed = after.starts_with('(')
            && before.ends_with(' ')
            && ["func ", "public ", "private ", "protected ", "static ", "void ", "async "]
                .iter()
                .any(|start| before.starts_with(start))
            && !before.contains('=');
        let rest =
            if self.is_quoted() { &after[1..] } else { &after }.trim_start_matches([' ', '?']);
        // One quoted word is as likely an entry in a table of someone else's names.
        let is_key = rest.starts_with([':', '='])
            && (!self.is_quoted() || name.contains('-') || parts(name).nth(1).is_some())
            && !rest.starts_with("::")
            && !rest.starts_with("==")
            && !before
                .trim_end_matches("self.")
                .trim_start_matches("pub ")
                .contains(|c| is_in_name(c) || c == '<');

        let is_a_command = self.is_quoted()
            && ["command", "parser", "use:", "case "]
                .iter()
                .any(|word| before.to_lowercase().contains(word));
        is_exact && (is_declared || is_typed || is_key || is_a_command)
    }

    /// Whether the line above declares a flag, as `#[arg(long)]` or `add_argument(` does.
    fn follows_a_declaration(&self) -> bool {
        let above = self.text[self.at.start.saturating_sub(MAX_LINE_BYTES)..self.at.start]
            .rsplit(|byte| *byte == b'\n')
            .nth(1);
        let above = String::from_utf8_lossy(above.unwrap_or_default()).to_lowercase();
        DECLARES_FLAG.iter().any(|word| above.contains(word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn role(name: &str, code: &str) -> &'static str {
        let names = [name];
        let search = Search::new(&names, [0]);
        match search.find(code.as_bytes()).map(|it| it.defines(name)).max() {
            Some(true) => "defined",
            Some(false) => "used",
            None => "absent",
        }
    }

    #[test]
    fn a_definition_is_told_from_a_use() {
        for (name, code, expected) in [
            ("reap_idle", "def reap_idle(pool):", "defined"),
            ("reapIdle", "func (p *Pool) reapIdle() {", "defined"),
            ("max_idle", "  max_idle: 4", "defined"),
            ("schemaPath", "f() {\n  const schemaPath = 1", "used"),
            ("Filesystems", "func FileSystems() {", "absent"),
            ("useEffect", "import { useEffect } from 'react'\nuseEffect(() => {})", "used"),
            ("reap_idle", "// reap_idle was here\nreap_idle2()", "absent"),
            ("APP_LOG_LEVEL", "level = os.environ['APP_LOG_LEVEL']", "defined"),
            ("RUST_LOG", "  RUST_LOG: debug", "used"),
            ("--dry-run", "parser.add_argument(\n    \"--dry-run\",", "defined"),
            ("--dry-run", "#[arg(long)]\n    dry_run: bool,", "defined"),
            ("--dry-run", "  -n|--dry-run) dry=1;;", "defined"),
            ("--dry-run", "git push --dry-run", "used"),
            ("--force", "we force it with --force-all", "absent"),
        ] {
            assert_eq!(role(name, code), expected, "{name} in {code}");
        }
    }
}
