//! Passwords that are known by their place: in an address, after a program's flag, or in a table.

use std::ops::Range;

use super::finding::{
    Finding, QUOTES, ahead, behind, is_among, is_in_word, leading, runs, trailing,
};
use super::names::Promise;
use super::randomness::is_random;
use super::value::{Bond, Judgement, is_placeholder, judge};

/// A flag, what stands between it and a password, and the programs for which that is so.
const FLAGS: [(&str, &str, &str); 7] = [
    ("-p", "", "mysql mysqldump mysqladmin mariadb mariadb-dump 7z"),
    ("-p", " ", "sshpass login mongo mongosh mongodump mongorestore"),
    ("-a", " ", "redis-cli"),
    ("-P", " ", "sqlcmd bcp mosquitto_pub mosquitto_sub zip unzip ipmitool"),
    ("-w", " ", "ldapsearch ldapadd ldapmodify"),
    ("-u", ":", "curl"),
    ("--user", ":", "curl"),
];

pub fn find(text: &str) -> impl Iterator<Item = Finding> {
    let in_addresses = text.match_indices('@').filter_map(|(at, _)| in_address(text, at));
    let by_words = runs(text, is_in_word).filter_map(|word| {
        after_flag(text, &word).or_else(|| in_call(text, &word)).or_else(|| in_table(text, &word))
    });
    in_addresses.chain(by_words)
}

fn is_in_value(c: char) -> bool {
    c.is_ascii_graphic() && !QUOTES.contains(&c)
}

fn password(start: usize, value: &str, bond: Bond) -> Option<Finding> {
    (judge(value, Promise::Password, bond) == Judgement::Secret)
        .then(|| Finding::sure(start..start + value.len(), "a password"))
}

/// `user:password@host`, with a scheme or without, or a token in the user's place.
fn in_address(text: &str, at: usize) -> Option<Finding> {
    let (before, host) = (trailing(behind(text, at), is_in_value), ahead(text, at + 1));
    if !host.starts_with(|c: char| c.is_ascii_alphanumeric() || "[(${<".contains(c))
        || host.starts_with("sha256:")
    {
        return None;
    }
    let (has_scheme, login) = before.rsplit_once("://").map_or((false, before), |it| (true, it.1));
    let in_url = |value: &str| Finding::sure(at - value.len()..at, "a password in a URL");
    let Some((user, value)) = login.split_once(':') else {
        let is_token = has_scheme && login.len() >= 16 && !login.contains('/') && is_random(login);
        return is_token.then(|| in_url(login));
    };
    if user.contains('/') || is_placeholder(value) || value.contains('/') && !is_random(value) {
        None
    } else if has_scheme || host.starts_with("tcp(") {
        let is_stock = user == value || is_among(value, "password pass passwd pwd secret token");
        Some(Finding { is_sure: !is_stock, ..in_url(value) })
    } else {
        let is_scheme = is_among(trailing(user, is_in_word), "mailto npm jsr sip xmpp acct");
        password(at - value.len(), value, Bond::Adjacent).filter(|_| !is_scheme)
    }
}

fn after_flag(text: &str, word: &Range<usize>) -> Option<Finding> {
    let (flag, link, _) = FLAGS.iter().find(|(flag, _, programs)| {
        text[word.clone()].starts_with(flag)
            && behind(text, word.start).split(|c| !is_in_word(c)).any(|it| is_among(it, programs))
    })?;
    let rest = ahead(text, word.start + flag.len());
    let (user, value) = rest.split_once(link)?;
    if user.trim_start_matches(' ').contains(char::is_whitespace)
        || *link == " " && !user.is_empty()
    {
        return None;
    }
    let value = value.trim_start_matches(QUOTES);
    let start = word.start + flag.len() + rest.len() - value.len();
    password(start, leading(value, is_in_value).trim_end_matches(['.', ',']), Bond::Literal)
}

/// The last of the strings that a call such as `login("ann", "…")` is given.
fn in_call(text: &str, word: &Range<usize>) -> Option<Finding> {
    let calls = "login authenticate signIn getConnection mysqli_connect NetworkCredential";
    if !text[word.end..].starts_with('(') || !is_among(&text[word.clone()], calls) {
        return None;
    }
    let arguments = leading(ahead(text, word.end), |c| c != '\n' && c != ')');
    let (others, last) = arguments.strip_suffix(QUOTES)?.rsplit_once(QUOTES)?;
    password(word.end + others.len() + 1, last, Bond::Adjacent).filter(|_| others.contains(','))
}

/// A row of `.pgpass`: host, port, database, user and password.
fn in_table(text: &str, port: &Range<usize>) -> Option<Finding> {
    let is_port = text[..port.start].ends_with(':')
        && (4..=5).contains(&port.len())
        && text[port.clone()].bytes().all(|byte| byte.is_ascii_digit());
    if !is_port {
        return None;
    }
    let row = leading(ahead(text, port.end), is_in_value);
    let ["", _, user, value] = row.splitn(4, ':').collect::<Vec<_>>()[..] else { return None };
    // The groups of an IPv6 address are no longer than four.
    password(port.end + row.len() - value.len(), value, Bond::Literal)
        .filter(|_| !user.is_empty() && !value.contains(':'))
}
