//! Whether what stands in a credential's place is one, or only speaks of one.

use super::finding::{is_among, leading};
use super::names::{Promise, speaks_of_credentials};
use super::randomness::{
    is_encoded_text, is_jumble, is_random, is_restless, longest_run, parts, wordiness,
};

/// How firmly the text says that this is the value, and not a remark or a reference.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Bond {
    /// It only comes next, as in a sentence or a list of arguments.
    Adjacent,
    /// After a colon or a spaced `=`, where prose and variables stand too.
    Assigned,
    /// In quotes, or where a program takes it as it is.
    Literal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Judgement {
    Harmless,
    /// A plain word, which could be a weak password.
    Doubtful,
    Secret,
}

const PLACEHOLDERS: &str = "your yours my example sample dummy fake placeholder redacted changeme \
    change replace insert todo tbd here masked hidden";

/// What is said of a password, more often than it is one.
const ORDINARY: &str = "true false none null nil undefined empty blank string str text bytes \
    boolean required optional default disabled enabled encrypted hashed plaintext prompt stdin \
    value input unset missing invalid include postgres mysql admin root guest test testing user \
    username passwort bcrypt scrypt keychain keyring";

/// Names of algorithms and formats, which have digits as a password does.
const TECHNICAL: &str = "sha md aes rsa argon pbkdf base utf oauth ed hs rs es ps tls ssl pkcs \
    hmac ecdsa secp chacha blake ntlm fido http iso rfc nist cve int uint varchar char uuid win";

/// A phrase that has one of these is a message.
const GRAMMAR: &str = "a an the is are was be not no or and to of for in on with must please enter";

pub fn judge(value: &str, promise: Promise, bond: Bond) -> Judgement {
    if is_placeholder(value) || is_reference(value) {
        return Judgement::Harmless;
    }
    let least = if promise == Promise::Key { 16 } else { 8 };
    let is_phrase = value.contains(' ');
    if !is_phrase && value.len() >= least && (is_random(value) || is_encoded_text(value)) {
        return Judgement::Secret;
    }
    let is_drawn = value.len() >= least && is_jumble(value) && !is_slug(value) && !is_phrase;
    if is_drawn
        && (bond > Bond::Adjacent || value.len() >= 10)
        && !speaks_of_credentials(value)
        && !is_technical(value)
    {
        return Judgement::Secret;
    }
    let is_made_up = match promise {
        Promise::Key => return Judgement::Harmless,
        Promise::Token => {
            bond > Bond::Adjacent && value.len() >= 12 && !is_slug(value) && is_mangled(value, bond)
        }
        Promise::Secret => {
            !is_slug(value) && is_mangled(value, bond)
                || is_run_together(value)
                || bond == Bond::Literal && value.len() >= 11 && is_plain_password(value)
        }
        Promise::Password => {
            is_mangled(value, bond)
                || is_run_together(value)
                || bond == Bond::Literal && is_plain_password(value)
        }
    };
    let may_be_chosen = promise != Promise::Token || bond == Bond::Literal;
    match is_made_up {
        true => Judgement::Secret,
        false if may_be_chosen && bond > Bond::Adjacent && !is_ordinary(value) => {
            Judgement::Doubtful
        }
        false => Judgement::Harmless,
    }
}

/// Whether it is something to be filled in: `<token>`, `${NAME}`, `xxxx`, `your-key-here`.
pub fn is_placeholder(value: &str) -> bool {
    let is_template = ["${", "{{", "#{", "$(", "%(", "%{", "<%", "***", "...", "…", "[secret:"]
        .iter()
        .any(|mark| value.contains(mark));
    let is_enclosed =
        value.starts_with(['<', '{', '[', '(']) && value.contains(['>', '}', ']', ')']);
    let is_variable = value
        .strip_prefix(['$', '%', '@', ':', '!', '*', '&', '<', '{', '['])
        .is_some_and(|name| {
            name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.:%/>$".contains(c))
                && !is_random(name)
                && (name.len() <= 2 || !is_restless(name) || name.contains('_'))
        });
    let says_so = || {
        parts(value).any(|part| is_among(part, PLACEHOLDERS) && part.len() > 2)
            && !is_random(longest_run(value))
    };
    !value.contains(char::is_alphanumeric)
        || is_template
        || is_variable
        || is_enclosed && !is_random(value)
        || value.to_ascii_lowercase().contains("xxxx")
        || says_so()
}

/// Whether it says where the secret is, or how it looks: a path, an address, a time or a pattern.
fn is_reference(value: &str) -> bool {
    let has_steps = value.contains('/') || value.contains(":\\") || value.matches(':').count() > 1;
    value.contains("://")
        || value.contains("[^")
        || value.starts_with('^') && value.ends_with('$')
        || (has_steps || value.matches('.').count() > 1)
            && (wordiness(value) >= 0.6 || value.matches(char::is_alphabetic).count() <= 2)
            && !is_random(longest_run(value))
}

/// Whether an unquoted value is an expression: a call, an index, a type or a field.
pub fn is_code(value: &str) -> bool {
    let head = leading(value, |c| c.is_ascii_alphanumeric() || "_.:$&*!?->".contains(c));
    let is_applied = value[head.len()..].starts_with(['(', '[', '<', '{']);
    let is_field =
        head.len() == value.len() && ["::", "->", "."].iter().any(|it| head.contains(it));
    let is_name =
        |step: &str| step.len() < 4 || !is_random(step) && !step.starts_with(char::is_numeric);
    (is_applied || is_field) && head.split(['.', ':', '>']).all(is_name)
}

fn is_ordinary(value: &str) -> bool {
    is_among(value, ORDINARY) || value.len() < 4
}

/// As in `db-credentials-v2`.
fn is_slug(value: &str) -> bool {
    value.contains(['-', '_'])
        && value.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        && value
            .split(['-', '_'])
            .all(|word| parts(word).count() <= 2 || is_among(word, "k8s i18n e2e"))
}

/// As in `AES-256-GCM` or `Ed25519PrivateKey`.
fn is_technical(value: &str) -> bool {
    let is_term = |part: &str| is_among(part, TECHNICAL);
    parts(value).next().is_some_and(is_term)
        || parts(value).any(is_term) && (value.contains(['-', '_', '/']) || wordiness(value) > 0.75)
}

/// Whether it has the digits or marks that people put in a password, and no other reason for them.
fn is_mangled(value: &str, bond: Bond) -> bool {
    let parts: Vec<_> = parts(value).collect();
    let is_number = |part: &&str| part.starts_with(|c: char| c.is_ascii_digit());
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let has_mark = value.trim_end_matches(['!', '?']).contains(|c| "!@#$%^&*".contains(c));
    if value.len() < 6 || value.contains(' ') || digits == 0 && !has_mark {
        return false;
    }
    if parts.iter().all(is_number) {
        return bond == Bond::Literal && digits == value.len();
    }
    if value.bytes().filter(u8::is_ascii_alphabetic).count() < 2 {
        return false;
    }
    let is_tame = !has_mark && !value.ends_with('!');
    let is_measure = matches!(parts[..], [number, unit] if is_number(&number)
        && (unit.len() <= 2 || unit.ends_with('s') || is_among(unit, "bit day char min sec hour")));
    let is_name = digits < 3 && speaks_of_credentials(value) && parts.len() <= 6
        || bond < Bond::Literal && (is_slug(value) || value.contains('='))
        || bond < Bond::Literal
            && digits < 3
            && parts.len() > 2
            && wordiness(value) > 0.85
            && !is_restless(value);
    !(is_tame && (is_technical(value) || is_measure || is_name))
}

/// As in `correcthorsebattery`: longer than a word, and with nothing to make it a name.
fn is_run_together(value: &str) -> bool {
    value.len() >= 18 && value.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// A word, or three and more. A label has a capital, and a message has grammar.
fn is_plain_password(value: &str) -> bool {
    let words: Vec<_> = value.split([' ', '-']).collect();
    let is_plain = |word: &&str| {
        word.bytes().all(|byte| byte.is_ascii_lowercase())
            && !is_among(word, GRAMMAR)
            && !is_among(word, ORDINARY)
            && !word.starts_with("pass")
            && !is_among(word, "secret token key")
    };
    value.len() >= 6 && words.len() != 2 && words.iter().all(is_plain)
}
