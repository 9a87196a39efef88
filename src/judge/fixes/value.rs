//! A new value, version or count, in the old one's unit, precision and style.

use itertools::Itertools;

use super::site::{self, Site};
use crate::code::keys::{number_key, numbers};
use crate::domain::fix::Fix;
use crate::domain::splice::Splice;
use crate::domain::words::{NUMBER_WORDS, is_one_of};
use crate::judge::mention::{Kind, Mention};

const SWITCHES: [[&str; 2]; 4] =
    [["true", "false"], ["on", "off"], ["enabled", "disabled"], ["yes", "no"]];

const UNITS: &str = "millisecond second minute hour day week month year byte time";

/// How far from a setting's own line its default may stand.
const REACH: usize = 12;

pub fn fix(site: &Site) -> Option<Fix> {
    let bare =
        |value: &'_ Option<String>| Some(value.as_ref()?.trim_matches(['"', '\'', '`']).to_owned());
    let (old, new) = (bare(&site.sign.old)?, bare(&site.sign.new)?);
    let written = &site.source()[site.mention.bytes.clone()];
    let (stated, restated) = match &site.mention.kind {
        Kind::Version(_) => (written, to_precision(&new, written)),
        Kind::Count { .. } => {
            let count = written.split(' ').next()?;
            (count, in_style(&new, count))
        }
        _ => match number_in(site) {
            Some(number) => {
                let stated = &site.source()[number.bytes.clone()];
                (stated, in_unit(site, number, &old, &new).map(|it| in_style(&it, stated))?)
            }
            None => (written, word(written, &old, &new)?),
        },
    };
    let places = site.places_of(site.mention);
    let edits: Vec<Splice> =
        places.iter().filter_map(|it| site.replace(it, stated, &restated)).collect();
    let units: Vec<_> = edits.iter().filter_map(|it| unit_after(site.source(), it)).collect();
    let fix = site::fix(false, stated, &restated, [edits, units].concat());
    // The same number twice may be two settings' values.
    let is_clear = places.len() == 1 || site.mention.kind != Kind::Number;
    Some(fix).filter(|_| is_clear)
}

/// "five minutes" becomes "one minute".
fn unit_after(source: &str, number: &Splice) -> Option<Splice> {
    let rest = source[number.bytes.end..].strip_prefix(' ')?;
    let word = rest.split(|c: char| !c.is_alphabetic()).next()?;
    let unit = Some(word.trim_end_matches('s')).filter(|it| is_one_of(UNITS, it))?;
    let ending = if is_one_of("1 one One", &number.text) { "" } else { "s" };
    let edit = Splice::new(unit.len()..word.len(), ending).after(number.bytes.end + 1);
    // "A 5 minute wait" keeps its singular.
    let was_one = is_one_of("1 one One", &source[number.bytes.clone()]);
    (was_one != ending.is_empty() && word.ends_with('s') != was_one).then_some(edit)
}

fn number_in<'a>(site: &Site<'a>) -> Option<&'a Mention> {
    let mut all = site.assertion.mentions.iter();
    all.find(|it| {
        it.kind == Kind::Number
            && it.bytes.start == site.mention.bytes.start
            && it.is_within(site.mention)
    })
}

/// With as many parts as the stated version has.
fn to_precision(new: &str, stated: &str) -> String {
    new.split('.').chain(std::iter::repeat("0")).take(stated.split('.').count()).join(".")
}

/// A sentence's 45 seconds may be the code's 45000.
fn in_unit(site: &Site, stated: &Mention, old: &str, new: &str) -> Option<String> {
    let (_, new) = numbers(new).exactly_one().ok()?;
    let new = new.replace('_', "");
    let old = match site.mention.kind {
        Kind::Default { .. } if stated.keys.len() > 1 => old_default(site, stated)?,
        _ => numbers(old).exactly_one().map_or(old, |(_, number)| number).replace('_', ""),
    };
    let Some(own) = NUMBER_WORDS
        .iter()
        .position(|it| it.eq_ignore_ascii_case(&stated.text))
        .map(|it| it.to_string())
        .or(Some(stated.text.clone()))
        .filter(|own| number_key(own) != number_key(&old))
    else {
        return Some(new);
    };
    if old.starts_with(&format!("{own}.")) {
        return Some(to_precision(&new, &own));
    }
    let [own, old, new] = [own, old, new].map(|it| it.parse::<f64>().ok());
    let hundredths = 100.0 * new? * own? / old?;
    ((hundredths - hundredths.round()).abs() < 1e-6)
        .then(|| (hundredths.round() / 100.0).to_string())
}

/// The number that the code had for a default which the sentence gives in a unit.
fn old_default(site: &Site, stated: &Mention) -> Option<String> {
    let then = site.judge.tracker.tree.look_at(site.ground.commit.as_ref()?, &site.ground.path);
    let line = site.ground.line as usize;
    let around = then.file()?.lines(line.saturating_sub(REACH)..line + REACH);
    let mut all = [site.ground.text.as_str()].into_iter().chain(around).flat_map(numbers);
    all.find(|(_, it)| stated.keys.contains(&number_key(it))).map(|(_, it)| it.replace('_', ""))
}

/// "five" becomes "six", and "1,000" becomes "20,000".
fn in_style(number: &str, stated: &str) -> String {
    let word = number.parse().ok().and_then(|it: usize| NUMBER_WORDS.get(it));
    match word.filter(|_| stated.starts_with(char::is_alphabetic)) {
        Some(word) => in_case(word, stated),
        None if stated.contains(',') && !number.contains('.') => {
            number.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
        }
        None => number.to_owned(),
    }
}

pub fn in_case(word: &str, stated: &str) -> String {
    match word.split_at_checked(1) {
        _ if !stated.contains(char::is_lowercase) => word.to_uppercase(),
        Some((first, rest)) if stated.starts_with(char::is_uppercase) => {
            first.to_uppercase() + rest
        }
        _ => word.to_owned(),
    }
}

fn word(stated: &str, old: &str, new: &str) -> Option<String> {
    let pair = SWITCHES.iter().find(|pair| pair.contains(&&*stated.to_lowercase()));
    let side = SWITCHES[0].iter().position(|it| it.eq_ignore_ascii_case(new));
    match pair.zip(side) {
        Some((pair, side)) => Some(in_case(pair[side], stated)),
        None if stated == old && !new.is_empty() => Some(new.to_owned()),
        None => stated
            .eq_ignore_ascii_case(old)
            .then(|| in_case(new, stated))
            .filter(|it| !it.is_empty()),
    }
}
