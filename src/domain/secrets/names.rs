//! Which names promise a credential.

use super::finding::is_among;
use super::randomness::parts;

/// What a name promises, and so how little its value need do to count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Promise {
    /// A person may have made the value up.
    Password,
    /// The same, but the word is also used for the name of one, or for something else.
    Secret,
    /// A machine made the value.
    Token,
    /// It may as well be an id, so it must be long too.
    Key,
}

/// These count at the end of a longer word too, as in `PGPASSWORD`.
const ENDINGS: [(Promise, &str); 3] = [
    (
        Promise::Password,
        "password passwd passphrase passcode requirepass storepass keypass dbpass sshpass rootpw \
         bindpw masterauth pwd",
    ),
    (Promise::Secret, "secret"),
    (Promise::Token, "token apikey accesskey secretkey privatekey authkey appkey"),
];

const WORDS: [(Promise, &str); 3] = [
    (Promise::Secret, "pass pw psk"),
    (Promise::Token, "auth authorization bearer basic credential credentials creds"),
    (
        Promise::Key,
        "key keys sig salt pepper cookie sessionid phpsessid jsessionid appid pat secrets tokens",
    ),
];

/// Before `key`, these make it one that opens something.
const OPENING_KEYS: &str = "api secret access private account signing encryption master license \
    licence client app application shared subscription auth service admin jwt hmac aes session";

/// Before `key` or `token`, these make it one that only names something.
const NAMING_KEYS: &str = "public pub publishable site cache idempotency primary foreign partition \
    sort row object dedup lookup hash host gpg pgp page next continuation cancellation sync \
    kms project issue routing lock map index the a";

/// After a credential's name, these make it the name of something about one.
const ATTRIBUTES: &str = "id ids name names path file dir url uri endpoint hash digest sha type \
    length len size prefix header field ref arn fingerprint version address pattern regex label";

/// Every name has one of these in it, which is quick to look for.
pub fn may_promise(word: &str) -> bool {
    let has_stem = |three: &[u8]| {
        matches!(
            &[three[0] | 0x20, three[1] | 0x20, three[2] | 0x20],
            b"pas"
                | b"pwd"
                | b"psk"
                | b"sec"
                | b"tok"
                | b"key"
                | b"aut"
                | b"bea"
                | b"bas"
                | b"cre"
                | b"sig"
                | b"sal"
                | b"pep"
                | b"coo"
                | b"ses"
                | b"pat"
                | b"app"
        )
    };
    word.as_bytes().windows(3).any(has_stem) || ends_with(word, "pw")
}

fn ends_with(word: &str, ending: &str) -> bool {
    let start = word.len().checked_sub(ending.len());
    start.and_then(|start| word.get(start..)).is_some_and(|end| end.eq_ignore_ascii_case(ending))
}

fn promise_of_part(part: &str) -> Option<Promise> {
    if !may_promise(part) {
        return None;
    }
    let by_ending = ENDINGS
        .iter()
        .find(|(_, list)| list.split_ascii_whitespace().any(|it| ends_with(part, it)));
    by_ending.or_else(|| WORDS.iter().find(|(_, list)| is_among(part, list))).map(|(it, _)| *it)
}

/// What `name` promises. The word before it may qualify it, as in "API key".
pub fn promise(word_before: &str, name: &str) -> Option<Promise> {
    let own: Vec<_> =
        parts(name).filter(|it| !it.starts_with(|c: char| c.is_ascii_digit())).collect();
    let (at, promise) =
        own.iter().enumerate().rev().find_map(|(at, part)| Some((at, promise_of_part(part)?)))?;
    let qualifier = at.checked_sub(1).map_or(word_before, |before| own[before]);
    let promise = match promise {
        Promise::Key if is_among(qualifier, OPENING_KEYS) => Promise::Token,
        Promise::Key if is_among(qualifier, NAMING_KEYS) => return None,
        Promise::Token if qualifier.len() > 3 && is_among(qualifier, NAMING_KEYS) => return None,
        // `DB_PASS` is no verb.
        Promise::Secret if at > 0 && !ends_with(own[at], "secret") => Promise::Password,
        promise => promise,
    };
    match (&own[at + 1..], promise) {
        ([], _) => Some(promise),
        (rest, _) if rest.iter().any(|part| is_among(part, ATTRIBUTES)) => None,
        (_, Promise::Key) => None,
        // As in `PASSWORD_PROD` or `secret_key_base`.
        _ => Some(Promise::Token),
    }
}

/// Whether it has a word such as `password`, `token` or `login`.
pub fn speaks_of_credentials(text: &str) -> bool {
    parts(text).any(|part| promise_of_part(part).is_some() || is_among(part, "login hooks webhook"))
}
