//! Values that stand after a credential's name, in code, in settings, in a command or in a sentence.

use std::ops::Range;

use super::bare::is_public;
use super::finding::{
    Finding, QUOTES, ahead, behind, is_among, is_in_word, leading, runs, trailing,
};
use super::names::{Promise, may_promise, promise};
use super::randomness::{is_jumble, is_random, longest_run, parts};
use super::value::{Bond, Judgement, is_code, judge};

/// Longest first, where one begins another.
const OPERATORS: [&str; 14] =
    ["===", "!==", "==", "!=", ":=", "=>", "?=", "||", "??", ":-", "<-", "|", "=", ":"];

/// Words that stand between a name and its value.
const LINKS: &str = "is was be to or as now still set bearer basic token bot apikey";

/// How many steps may lie between a name and its value.
const MAX_STEPS: usize = 8;

/// How far from its name a value may begin, if no syntax joins them.
const NEAR_BYTES: usize = 32;

const LOOKS_LIKE: &str = "a password or key";

/// A longer word is no name.
const MAX_NAME_BYTES: usize = 80;

pub fn find(text: &str) -> impl Iterator<Item = Finding> {
    runs(text, is_in_word).flat_map(|name| after_name(text, name).unwrap_or_default())
}

fn after_name(text: &str, bytes: Range<usize>) -> Option<Vec<Finding>> {
    let name = &text[bytes.clone()];
    let promise = match name {
        _ if name.len() > MAX_NAME_BYTES => return None,
        "ConvertTo-SecureString" => Promise::Password,
        "BY" | "by" if parts(behind(text, bytes.start)).any(|it| is_among(it, "identified")) => {
            Promise::Password
        }
        _ if may_promise(name) => {
            let before = text[..bytes.start].strip_suffix([' ', '.']).unwrap_or_default();
            promise(trailing(before, is_in_word), name)?
        }
        _ => return None,
    };
    let reader = Reader {
        text,
        at: bytes.end,
        promise,
        bond: Bond::Adjacent,
        is_flag: name.starts_with('-'),
    };
    let mut found = reader.values();
    if found.is_empty() && promise != Promise::Key {
        found.extend(random_value_near(text, bytes.end));
    }
    Some(found)
}

/// In a syntax that is not known here, a value that is plainly random need only stand close by.
fn random_value_near(text: &str, name_end: usize) -> Option<Finding> {
    let line = leading(ahead(text, name_end), |c| c != '\n');
    let is_value = |word: &Range<usize>| {
        let (before, value) = (&line[..word.start], &line[word.clone()]);
        // In a sentence, hexadecimal digits are more often a commit.
        let is_key = value.len() >= 32 && before.ends_with(['"', '\'', '>']) && is_random(value);
        let is_drawn = longest_run(value).len() >= 12 && is_jumble(value) && is_random(value);
        (is_key || is_drawn)
            && !before.ends_with(['/', '.'])
            && !is_public(behind(text, name_end + word.start), value)
    };
    let word = runs(line, is_in_word).take_while(|word| word.start <= NEAR_BYTES).find(is_value)?;
    Some(Finding::sure(name_end + word.start..name_end + word.end, LOOKS_LIKE))
}

/// A walk from a name to the values that may be its own.
struct Reader<'a> {
    text: &'a str,
    at: usize,
    promise: Promise,
    bond: Bond,
    is_flag: bool,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        ahead(self.text, self.at)
    }

    fn skip(&mut self, belongs: impl Fn(char) -> bool) -> bool {
        let length = leading(self.rest(), belongs).len();
        self.at += length;
        length > 0
    }

    fn take(&mut self, start: &str) -> bool {
        let is_there = self.rest().starts_with(start);
        self.at += if is_there { start.len() } else { 0 };
        is_there
    }

    fn skip_spaces(&mut self) -> bool {
        self.skip(|c| c == ' ' || c == '\t')
    }

    fn values(mut self) -> Vec<Finding> {
        let mut found = Vec::new();
        // What closes the name: a quote, an index, a call, or Markdown's emphasis.
        let closing = leading(self.rest(), |c| QUOTES.contains(&c) || "\\])*".contains(c));
        self.at += closing.len();
        if self.take(">") {
            self.skip(char::is_whitespace);
            self.bond = Bond::Literal;
            let ends_element =
                |it: &Finding| ahead(self.text, it.bytes.end).trim_start().starts_with('<');
            return Vec::from_iter(self.unquoted().filter(ends_element));
        }
        if self.rest().starts_with('(') {
            return self.arguments();
        }
        for step in 0..MAX_STEPS {
            let is_spaced = self.skip_spaces();
            if self.take_operator(is_spaced) || self.take_value_key() {
                continue;
            }
            let word = leading(self.rest(), |c| c.is_ascii_alphabetic());
            let after_word = &self.rest()[word.len()..];
            if is_among(word, LINKS) && after_word.starts_with([' ', ':']) {
                self.at += word.len();
            } else if step == 0 && is_among(word, "for of on in") && after_word.starts_with(' ') {
                // "The password for the admin account is …"
                let clause = leading(self.rest(), |c| !",;\n".contains(c));
                let end = [" is ", ": "].iter().filter_map(|link| clause.find(link)).min();
                let Some(end) = end.filter(|end| *end < 60) else { break };
                self.at += end;
            } else if step == 0 && !closing.is_empty() && self.take(",") {
                // A default, or a header and its value.
                self.skip_spaces();
                return Vec::from_iter(self.quoted());
            } else if self.bond > Bond::Adjacent && self.rest().starts_with('(') {
                found.extend(self.arguments());
                break;
            } else if step == 0 && !is_spaced {
                break;
            } else if let Some(value) = self.opening_quote() {
                let is_given = self.bond > Bond::Adjacent || self.is_flag || !self.is_in_prose();
                self.bond = if is_given { Bond::Literal } else { Bond::Adjacent };
                found.extend(self.quoted_from(value));
                break;
            } else if !self.skip_type() {
                found.extend(self.unquoted());
                // As in `[]byte("…")`, `Secret("…")` or `getenv("NAME", "…")`.
                self.skip(|c| is_in_word(c) || "[].: ".contains(c));
                if self.bond > Bond::Adjacent && self.rest().starts_with('(') {
                    found.extend(self.arguments());
                }
                break;
            }
        }
        found
    }

    /// A sentence goes on after a quoted word. A statement of SQL or of a settings file ends there.
    fn is_in_prose(&self) -> bool {
        let line = leading(self.rest(), |c| c != '\n').trim_end();
        let is_stated = self.text[..self.at].ends_with(" is ");
        line.starts_with('`') || !is_stated && !line.trim_end_matches(';').ends_with(QUOTES)
    }

    fn take_operator(&mut self, is_spaced: bool) -> bool {
        let Some(operator) = OPERATORS.iter().find(|it| self.rest().starts_with(**it)) else {
            return false;
        };
        if self.rest().starts_with("::") || self.rest().starts_with(":'") && is_spaced {
            return false;
        }
        self.at += operator.len();
        if self.rest().starts_with("** ") {
            self.at += 2;
        }
        let is_tight =
            matches!(*operator, "=" | ":-") && !is_spaced && !self.rest().starts_with(' ');
        self.bond = if is_tight { Bond::Literal } else { Bond::Assigned };
        true
    }

    /// As in `key="password" value="…"`, or a `name:` with its `value:` on the next line.
    fn take_value_key(&mut self) -> bool {
        let next = self.rest().trim_start_matches(|c: char| c.is_whitespace() || "\",".contains(c));
        let is_there = self.bond == Bond::Adjacent
            && ["value=", "value:", "value\":", "value ="].iter().any(|key| next.starts_with(key));
        if is_there {
            self.at += self.rest().len() - next.len() + "value".len();
            self.take("\"");
        }
        is_there
    }

    /// As in `KEY: &str = "…"` or `key string = "…"`.
    fn skip_type(&mut self) -> bool {
        let name = leading(self.rest(), |c| c.is_ascii_alphanumeric() || "&[]<>?_".contains(c));
        let is_type = !name.is_empty() && self.rest()[name.len()..].starts_with(" = ");
        self.at += if is_type { name.len() } else { 0 };
        is_type
    }

    /// The quoted arguments of a call, or the one string between brackets.
    fn arguments(&mut self) -> Vec<Finding> {
        let mut found = Vec::new();
        self.bond = Bond::Adjacent;
        for _ in 0..MAX_STEPS {
            if !(self.take("(") || self.take(",")) {
                break;
            }
            self.skip(char::is_whitespace);
            found.extend(self.quoted());
            self.skip(|c| is_in_word(c) || c == '.');
        }
        found
    }

    /// Where a string that begins here has its quote mark, after a prefix such as `b` or `@`.
    fn opening_quote(&self) -> Option<usize> {
        let prefix = leading(self.rest(), |c| "bruf@LN\\".contains(c));
        (prefix.len() <= 2 && self.rest()[prefix.len()..].starts_with(QUOTES))
            .then_some(self.at + prefix.len())
    }

    fn quoted(&mut self) -> Option<Finding> {
        self.quoted_from(self.opening_quote()?)
    }

    fn quoted_from(&mut self, opening: usize) -> Option<Finding> {
        let (quote, start) = (self.text[opening..].chars().next()?, opening + 1);
        let inside = leading(ahead(self.text, start), |c| c != quote && c != '\n');
        self.at = start + inside.len();
        let is_closed = self.take(&self.text[opening..start]);
        // The quote may have closed a longer string, as in `"password=" + password + "&"`.
        let is_whole = is_closed && !inside.starts_with([' ', ',', ')', '+']);
        let inside = inside.trim_end_matches('\\');
        let scheme = inside.split_once(' ').filter(|(scheme, _)| is_among(scheme, LINKS));
        let value = scheme.map_or(inside, |(_, value)| value);
        self.judged(start + inside.len() - value.len(), value).filter(|_| is_whole)
    }

    fn unquoted(&self) -> Option<Finding> {
        let is_in_value = |c: char| c.is_ascii_graphic() && !QUOTES.contains(&c) && c != '\\';
        let run = leading(self.rest(), is_in_value);
        // In a query or a connection string, the next setting ends it.
        let begins_setting = |(at, _): &(usize, &str)| {
            let name = leading(&run[at + 1..], is_in_word);
            name.len() < 20 && run[at + 1 + name.len()..].starts_with('=')
        };
        let end = run.match_indices(['&', ';', ',']).find(begins_setting).map(|(at, _)| at);
        let run = &run[..end.or_else(|| run.find("</")).unwrap_or(run.len())];
        let value = run.trim_end_matches(['.', ',', ';', ':', ')', ']', '}', '*']);
        // A keyword argument has a variable for its value.
        let is_argument = run[value.len()..].starts_with([',', ')']);
        let bond = match self.bond {
            Bond::Literal if is_argument => Bond::Assigned,
            Bond::Adjacent if self.is_flag => Bond::Assigned,
            bond => bond,
        };
        let finding = Self { bond, ..*self }.judged(self.at, value)?;
        let is_variable = is_argument || self.bond == Bond::Assigned && value.contains('_');
        (!is_code(run.trim_end_matches(['.', ',', ';', ':', ')', '}']))
            && !value.starts_with("--")
            && (finding.is_sure || !is_variable))
            .then_some(finding)
    }

    fn judged(&self, start: usize, value: &str) -> Option<Finding> {
        // "Pass" and "secret" are everyday words, and what merely follows them is seldom one.
        let promise = match (self.promise, self.bond) {
            (Promise::Secret, Bond::Adjacent) if !self.text[..start].ends_with(" is ") => {
                Promise::Token
            }
            (promise, _) => promise,
        };
        let judgement = judge(value, promise, self.bond);
        (judgement != Judgement::Harmless).then_some(Finding {
            bytes: start..start + value.len(),
            looks_like: LOOKS_LIKE,
            is_sure: judgement == Judgement::Secret,
        })
    }
}
