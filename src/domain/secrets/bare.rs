//! Long random strings that nothing names, unless something shows that they are public.

use std::cell::LazyCell;
use std::ops::Range;

use super::finding::{Finding, behind, is_among, is_in_word, leading, runs, trailing};
use super::names::speaks_of_credentials;
use super::randomness::{is_jumble, longest_run, parts, wordiness};

pub const LOOKS_LIKE: &str = "a random key";

/// Most ids are shorter than this, and most keys are not.
const LENGTH: usize = 30;

/// The length that is enough on a line that speaks of credentials.
const LENGTH_IF_SUSPECT: usize = 20;

/// Words that introduce a hash, an id or a public value, and how far before it they may stand.
const PUBLIC: &str = "sha md hash hashes hashed digest checksum integrity fingerprint thumbprint \
    sri etag tag commit revision id ids uid guid uuid cid ksuid nanoid identifier nonce cursor \
    public pub pubkey publishable sitekey site verification pin pins pinned ssh ecdsa recipient \
    address wallet certificate cert idempotency trace";
const WORDS_BEFORE: usize = 5;

/// How public keys, hashes and images begin, and the ids of GitHub's and other services' objects.
const PUBLIC_STARTS: &str = "AAAAB3Nza AAAAC3Nza AAAAE2Vj MIIBIjAN MFkwEwYH sha1- sha256- sha384- \
    sha512- sha1/ sha256/ pk_ pk- phc_ iVBORw0K R0lGOD Qm price_ prod_ cus_ sub_ acct_ evt_ req_ msg_ \
    pi_ ch_ cs_ toolu_ call_ chatcmpl- asst_ thread_ user_ org_ org-";

pub fn find(text: &str) -> impl Iterator<Item = Finding> {
    let armoured = LazyCell::new(|| public_blocks(text));
    let is_in_value = |c| is_in_word(c) || c == '+' || c == '/';
    runs(text, is_in_value).filter(|run| run.len() >= LENGTH_IF_SUSPECT).filter_map(move |run| {
        let bytes = random_stretch(text, run.clone())?;
        let (before, value) = (behind(text, bytes.start), &text[bytes.clone()]);
        let block = armoured.get(armoured.partition_point(|block| block.end <= bytes.start));
        if block.is_some_and(|block| block.contains(&bytes.start)) {
            return None;
        }
        let is_long = value.len() >= LENGTH || speaks_of_credentials(before);
        let padding = leading(&text[bytes.end..], |c| c == '=').len().min(2);
        (is_long && !is_public(before, value) && !is_public("", &text[run]))
            .then(|| Finding::sure(bytes.start..bytes.end + padding, LOOKS_LIKE))
    })
}

/// Where the text has certificates and public keys.
fn public_blocks(text: &str) -> Vec<Range<usize>> {
    let block = |(start, opening): (usize, &str)| {
        let (label, rest) = text[start + opening.len()..].split_once("-----")?;
        let end = text.len() - rest.len() + rest.find("-----")?;
        (!label.contains("PRIVATE") && text[end..].starts_with("-----END ")).then_some(start..end)
    };
    text.match_indices("-----BEGIN ").filter_map(block).collect()
}

/// All of the run if it is random, or else its longest part, as in a path or after a prefix.
fn random_stretch(text: &str, run: Range<usize>) -> Option<Range<usize>> {
    let is_random = |value: &&str| {
        let longest = longest_run(value);
        value.len() >= LENGTH_IF_SUSPECT
            && longest.len() >= 12
            && !longest.bytes().all(|byte| byte.is_ascii_hexdigit())
            && wordiness(longest) < 1.0
            && is_jumble(value)
    };
    let whole = &text[run.clone()];
    // In an address, a slash parts one thing from the next.
    let is_in_address = text[..run.start].ends_with(['.', ':']) && whole.contains('/');
    let step = whole.split('/').max_by_key(|step| step.len()).filter(|_| is_in_address);
    let value = [step.unwrap_or(whole), longest_run(whole)].into_iter().find(is_random)?;
    let start = run.start + whole.find(value)?;
    Some(start..start + value.len())
}

/// Whether it is plainly a hash, an id or a public key, by its start or by what stands before it.
pub fn is_public(before: &str, value: &str) -> bool {
    let attached = trailing(before, |c| !c.is_whitespace() && c != '"' && c != '\'');
    if attached.contains("://") {
        // An address names a document, unless it is one that a program calls.
        return !parts(attached)
            .any(|part| is_among(part, "hook hooks webhook webhooks api bot v"));
    }
    let words: Vec<_> = parts(trailing(before, |c| c != ';')).collect();
    let mut near = words.iter().rev().take(WORDS_BEFORE);
    near.any(|word| is_among(word, PUBLIC))
        || attached.ends_with("h1:")
        || attached.contains(";base64,")
        || PUBLIC_STARTS.split_ascii_whitespace().any(|start| value.starts_with(start))
        || value.split_once('_').is_some_and(|(_, id)| id.starts_with("kw") || id.starts_with("kg"))
}
