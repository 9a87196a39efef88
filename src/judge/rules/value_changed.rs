//! A line has another value than the one that a sentence states.

use super::Comparison;
use crate::code::keys::{has_name, is_in_name, numbers, parts};
use crate::code::{Binding, Purpose, SourceFile};
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::SignKind;
use crate::domain::words::is_one_of;
use crate::judge::assertion::Assertion;
use crate::judge::collection::has_words;
use crate::judge::edit::{Edit, Token};
use crate::judge::mention::{Kind, Mention};
use crate::judge::sign::{Rule, outdated_if};
use crate::judge::versions::{Version, is_manifest};

const RULE: Rule = Rule("value-changed");

/// A key that a file has more often than this is a field of records, and no setting.
const MAX_NAMESAKES: usize = 5;

/// The words of a key that a sentence puts in its own way.
const GENERIC: &str =
    "default max min num count ms sec secs seconds millis size limit value feature";

/// The old value, the new one, and the mention that states the old.
type Change<'a> = (&'a str, &'a str, Option<&'a Mention>);

pub fn check(now: &Comparison) -> Option<Sign> {
    let edit = now.edit.as_ref()?;
    let change =
        string(now, edit).or_else(|| number(now, edit)).or_else(|| only_token(now, edit))?;
    let (old, new, mention) = change;
    let name = subject(now.file.masked(), edit.line, new);
    let is_cited = now.old.ground.citation.is_some();
    let is_sure = mention.is_some_and(|mention| is_cited || is_meant(now, edit, change, mention));
    let text = format!("{} is now {new}, not {old}", name.unwrap_or("the value"));
    let mut sign = RULE.sign(SignKind::ValueChanged, outdated_if(is_sure), text);
    if let Some(name) = name {
        sign = sign.about(name);
    }
    Some(sign.at(&now.file.path, edit.line).was(old).now(new).against(now.old.assertion, mention))
}

/// Whether the sentence surely means this value. A line that nobody cited may have it by chance,
/// so it must be the same setting, and the sentence must speak of that.
fn is_meant(now: &Comparison, edit: &Edit, (old, new, _): Change, mention: &Mention) -> bool {
    let (fragment, assertion) = (&now.old.fragment, now.old.assertion);
    let key = subject(fragment, 1, old);
    let is_same_setting = key == subject(now.file.masked(), edit.line, new)
        && now.file.path == now.old.ground.path
        && (mention.kind == Kind::Number || edit.removed.len() == 1);
    let is_whole = mention.kind == Kind::Number
        || old.trim_matches(['"', '\'', '`']).eq_ignore_ascii_case(&mention.text);
    let is_in_records = now.file.syntax().purpose != Purpose::Code
        && key.is_some_and(|key| now.file.definitions(key).len() > MAX_NAMESAKES);
    let key = key.unwrap_or_default();
    // A release is named for what it brought, and a manifest has most numbers by chance.
    let is_its_value = if (old.contains('.') || mention.kind != Kind::Number)
        && (is_manifest(&now.file.path) || has_words(key, "version"))
    {
        key != "version" && is_version_of(now, mention)
            || assertion.is_about_the_latest() && speaks_of(assertion, key)
    } else {
        is_given_to(now, key, mention)
    };
    is_same_setting
        && is_whole
        && !is_in_records
        && is_its_value
        && assertion.is_value_on(&now.old.ground.text, mention)
}

/// Whether the word before a number is in the name of a library, as `Jackson` is in `jackson-core`.
fn is_version_of(now: &Comparison, number: &Mention) -> bool {
    let mut same = now.old.assertion.mentions.iter().filter(|it| it.bytes == number.bytes);
    is_manifest(&now.file.path)
        && !now.file.path.starts_with('.')
        && same.any(|it| match &it.kind {
            // An image has one of the versions that will do.
            Kind::Version(Version { tool, is_minimum, .. }) => {
                !(*is_minimum && now.file.path.ends_with("Dockerfile"))
                    && tool.len() > 2
                    && has_words(&now.old.ground.text, tool)
            }
            _ => false,
        })
}

fn is_given_to(now: &Comparison, key: &str, value: &Mention) -> bool {
    let assertion = now.old.assertion;
    let is_name = |it: &&Mention| it.kind == Kind::Name && !it.is_proper;
    if value.kind != Kind::Number {
        // One of many models is not the default.
        return speaks_of(assertion, key)
            && (!has_words(key, "default") || has_words(&assertion.sentence.text, "default"));
    }
    // The 3 of `model-3` is no value.
    !assertion.mentions.iter().filter(is_name).any(|name| value.is_within(name))
        && (assertion.each(now.old.had).any(|it| is_name(&it)) || speaks_of(assertion, key))
}

/// Whether a sentence quotes a key, or has most of its words.
fn speaks_of(assertion: &Assertion, key: &str) -> bool {
    let is_telling = |part: &&str| part.len() > 1 && !is_one_of(GENERIC, &part.to_lowercase());
    let words: Vec<_> = key.split('-').flat_map(parts).filter(is_telling).collect();
    let count = words.iter().filter(|word| has_words(&assertion.sentence.text, word)).count();
    2 * count > words.len() || assertion.mentions.iter().any(|it| it.is_quoted && it.text == key)
}

fn number<'a>(now: &Comparison<'a>, edit: &Edit) -> Option<Change<'a>> {
    let (assertion, old_code) = (now.old.assertion, now.old.ground.text.trim());
    let lost = edit.lost & assertion.of_kind(Kind::Number);
    let stated = |number| assertion.each(assertion.found_in(number) & lost).next();
    let (at, old, mention) = numbers(old_code).find_map(|(at, it)| Some((at, it, stated(it)?)))?;
    let added = numbers(now.shown(edit.line))
        .filter(|(_, new)| numbers(old_code).all(|(_, old)| old != *new));
    let (_, new) = added.min_by_key(|(new_at, _)| new_at.abs_diff(at))?;
    Some((old, new, Some(mention)))
}

/// An on/off setting matters even if the sentence gives no value for it.
fn only_token<'a>(now: &Comparison<'a>, edit: &Edit<'a>) -> Option<Change<'a>> {
    let ([old], [new]) = (&edit.removed[..], &edit.added[..]) else { return None };
    let is_value = |token: &Token| {
        token.is_string
            || token.is_number()
            || now.file.syntax().purpose == Purpose::Settings
            || matches!(token.text, "true" | "false" | "True" | "False")
    };
    let assertion = now.old.assertion;
    let mention = assertion.each(assertion.found_in(old.text) & edit.lost).next();
    let mention = mention.filter(|_| !old.bare().contains(' '));
    let is_switch = old.is_logic() && new.is_logic();
    (is_value(old) && is_value(new) && (mention.is_some() || is_switch))
        .then_some((old.text, new.text, mention))
}

fn string<'a>(now: &Comparison<'a>, edit: &Edit<'a>) -> Option<Change<'a>> {
    let stated =
        |token: &Token| now.old.assertion.each(edit.lost).find(|it| it.text == token.bare());
    let mut removed = edit.removed.iter().filter(|token| token.is_literal());
    let (old, mention) = removed.find_map(|token| Some((token, stated(token)?)))?;
    let new = edit.added.iter().rfind(|token| token.is_literal())?;
    Some((old.text, new.text, Some(mention)))
}

/// The key that has the value, or else the name before it.
fn subject<'a>(file: &'a SourceFile, line: usize, value: &str) -> Option<&'a str> {
    let has_it = |binding: &&Binding| has_name(&file.text[binding.value.clone()], value);
    let key = file.bindings_on(line).iter().rfind(has_it).map(|binding| binding.key.as_str());
    let before = file.code_on(line).split(value).next()?;
    key.or_else(|| {
        before
            .rsplit(|c| !is_in_name(c) && c != '-')
            .find(|it| it.len() > 1 && it.contains(char::is_alphabetic))
    })
}
