//! A setting has another default than the one that a sentence gives, which need not be on its line.

use std::ops::Range;

use crate::code::keys::{has_name, last_part, number_key, numbers};
use crate::code::{Class, Snapshot, SourceFile};
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::domain::words::is_one_of;
use crate::judge::Judge;
use crate::judge::assertion::Assertion;
use crate::judge::edit::with_its_rest;
use crate::judge::ground::{Source, line_ground};
use crate::judge::home::{home_of, spellings};
use crate::judge::mention::{Kind, Mention};
use crate::judge::old_line::OldLine;
use crate::judge::search::MAX_LINE_BYTES;
use crate::judge::sign::Rule;

const RULE: Rule = Rule("default-changed");

const CONSTANTS: &str = "true false none null nil";

/// How many lines of attributes may stand above a setting, and of chained calls below it.
const MAX_DECORATION: usize = 12;

pub fn home(snapshot: Snapshot, assertion: &Assertion, mention: &Mention) -> Option<GroundLine> {
    let Kind::Default { setting, .. } = &mention.kind else { return None };
    let home = home_of(snapshot, setting).filter(|home| home.is_definition)?;
    let is_borne_out = holds(&home.file, home.line, assertion, mention)
        && home.file.line(home.line).len() <= MAX_LINE_BYTES;
    let source = Source::new(snapshot, home.file).filter(|_| is_borne_out)?;
    Some(line_ground(&source, home.line, None))
}

/// Whether the setting on this line has the stated default, in any unit.
pub fn holds(file: &SourceFile, line: usize, assertion: &Assertion, mention: &Mention) -> bool {
    let Kind::Default { setting, value } = &mention.kind else { return false };
    let Some((_, literal)) = default_of(file, line, setting) else { return false };
    let mut stated = assertion.mentions.iter().filter(|it| it.kind == Kind::Number);
    literal.eq_ignore_ascii_case(value)
        || literal.parse::<f64>().is_ok_and(|number| value.parse() == Ok(number))
        || stated.any(|it| it.is_within(mention) && it.keys.contains(&number_key(literal)))
}

pub fn check(
    judge: &Judge,
    assertion: &Assertion,
    mention: &Mention,
    home: &GroundLine,
) -> Result<Option<Sign>, String> {
    let Kind::Default { setting, value } = &mention.kind else { return Ok(None) };
    let Some((file, fate)) = judge.follow(&OldLine::new(home, assertion), None)? else {
        return Ok(None);
    };
    let is_changed = |line: &usize| {
        names(setting).any(|name| has_name(file.code_on(*line), &name))
            && !holds(&file, *line, assertion, mention)
    };
    let new =
        fate.line().filter(is_changed).and_then(|line| default_of(file.masked(), line, setting));
    Ok(new.map(|(line, new)| {
        let text = format!("{setting} now defaults to {new}, not {value}");
        let sign = RULE.sign(SignKind::ValueChanged, Outlook::Outdated, text);
        sign.at(&file.path, line).about(setting).was(value).now(new)
    }))
}

fn names(setting: &str) -> impl Iterator<Item = String> {
    spellings(setting).into_iter().chain([last_part(setting).to_owned()])
}

/// The literal that follows the word "default" in a setting's statement, or else its only one.
fn default_of<'f>(file: &'f SourceFile, line: usize, setting: &str) -> Option<(usize, &'f str)> {
    let tokens = file.tokens(&statement(file, line)).iter().filter(|it| it.class != Class::Comment);
    let mut literals = Vec::new();
    let mut is_default = false;
    for token in tokens {
        // The lexer parts a number at its point.
        let (before, rest) = file.text.split_at(token.bytes.start);
        let number = rest.starts_with(|c: char| c.is_ascii_digit()).then(|| numbers(rest).next());
        let spelling = number.flatten().map_or(file.spelling(token), |(_, number)| number);
        if number.is_some() && before.ends_with('.') {
            continue;
        }
        let bare = spelling.trim_matches(['"', '\'', '`']);
        let is_literal =
            token.class == Class::String && !bare.contains(' ') && !bare.starts_with('-')
                || spelling.starts_with(|c: char| c.is_ascii_digit())
                || is_one_of(CONSTANTS, &spelling.to_lowercase());
        if names(setting).any(|name| name == bare) {
            continue;
        } else if bare.to_lowercase().contains("default") && !bare.contains(' ') && !is_default {
            is_default = true;
        } else if is_literal && is_default {
            return Some((token.line, bare));
        } else if is_literal {
            literals.push((token.line, bare));
        } else if is_default && (spelling == "," || spelling.contains(char::is_alphabetic)) {
            return None;
        }
    }
    literals.pop().filter(|_| literals.is_empty())
}

/// The lines of a declaration, with the attributes above it and the calls that are chained to it.
fn statement(file: &SourceFile, line: usize) -> Range<usize> {
    let is_attribute =
        |line: &usize| ["#[", "@", "["].iter().any(|it| file.code_on(*line).starts_with(it));
    let above = (0..line).rev().take(MAX_DECORATION).take_while(is_attribute).count();
    let mut end = with_its_rest(file, line).end;
    while end < line + MAX_DECORATION && file.code_on(end).starts_with('.') {
        end = with_its_rest(file, end).end;
    }
    line - above..end
}
