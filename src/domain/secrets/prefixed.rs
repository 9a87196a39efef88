//! Credentials that say what they are: private keys, and tokens with their issuer's mark.

use std::ops::Range;

use super::finding::{Finding, ahead, is_in_word, leading, runs};
use super::randomness::{is_random, longest_run, wordiness};
use super::value::is_placeholder;

const TOKEN: &str = "an access token";
const KEY: &str = "an API key";

/// No issuer makes a shorter token.
const LEAST_LENGTH: usize = 15;

/// Prefixes that no ordinary name has. One that ends in a dot has more of them further on.
const PREFIXES: [(&str, &str); 3] = [
    (
        TOKEN,
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glptt- glrt- gldt- glcbt- gloas- glsoat- \
         GR1348941 xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xoxc- xoxd- xapp- npm_ hf_ api_org_ pypi- \
         rubygems_ CLOJARS_ dckr_pat_ dop_v1_ doo_v1_ dor_v1_ shpat_ shpss_ shpca_ shppa_ sq0atp- \
         sq0csp- glc_ glsa_ sntrys_ sntryu_ ATATT ATBB ATCTT pul- pscale_tkn_ pscale_pw_ sbp_ \
         nfp_ tfp_ figd_ ntn_ bkua_ CCIPAT_ CFPAT- fo1_ fm2_ ops_ tskey- hvs. hvb. hvr. ya29. \
         dp.pt. dp.st. dt0c01. atlasv1. sl.",
    ),
    (
        KEY,
        "sk- sk_live_ sk_test_ rk_live_ rk_test_ sb_secret_ AIza gsk_ xai- pplx- nvapi- r8_ lsv2_ \
         pcsk_ lin_api_ PMAK- NRAK- NRII- xkeysib- xsmtpsib- AKCp phx_ rnd_ shippo_live_ SG.",
    ),
    ("a secret key", "whsec_ GOCSPX- AGE-SECRET-KEY-1 FLWSECK- django-insecure-"),
];

/// Prefixes that only count before just so many hexadecimal digits.
const BEFORE_HEX: [(&str, usize); 7] = [
    ("SK", 32),
    ("key-", 32),
    ("dapi", 32),
    ("squ_", 40),
    ("sqp_", 40),
    ("sqa_", 40),
    ("sgp_", 40),
];

pub fn find(text: &str) -> impl Iterator<Item = Finding> {
    let may_be_token = |word: &Range<usize>| {
        let next = || leading(&text[word.end + 1..], is_in_word);
        word.len() >= LEAST_LENGTH
            || text[word.end..].starts_with('.')
                && (word.len() == 2 || next().len() >= LEAST_LENGTH)
    };
    let words = runs(text, is_in_word).filter(may_be_token);
    private_keys(text).chain(words.filter_map(|word| token(text, word)))
}

fn token(text: &str, word: Range<usize>) -> Option<Finding> {
    // A flag's dashes, or a diff's, are no part of it.
    let start = word.start + leading(&text[word.clone()], |c| c == '-').len();
    let whole = &text[start..word.end];
    let dotted = || {
        let near = leading(ahead(text, start), |c| is_in_word(c) || c == '.').len();
        let length = near + leading(&text[start + near..], is_in_word).len();
        text[start..start + length].trim_end_matches('.')
    };
    let found = |token: &str, what| Some(Finding::sure(start..start + token.len(), what));
    let is_hex = |digits: &str, count| {
        digits.len() == count && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    let is_capital = |c: u8| c.is_ascii_uppercase() || c.is_ascii_digit();
    if ["AKIA", "ASIA", "ABIA", "ACCA"].iter().any(|prefix| whole.starts_with(prefix))
        && whole.len() == 20
        && whole.bytes().all(is_capital)
    {
        return found(whole, TOKEN).filter(|_| !is_filler(&whole[4..]));
    }
    if whole.starts_with("eyJ") {
        let part_after = |end: usize| {
            let part = leading(text[end..].strip_prefix('.')?, is_in_word);
            (part.len() >= 8).then_some(end + 1 + part.len())
        };
        let end = part_after(part_after(word.end)?)?;
        return Some(Finding::sure(start..end, "a JSON web token"));
    }
    // Mailchimp puts its mark at the end.
    if whole.split_once("-us").is_some_and(|(key, site)| is_hex(key, 32) && site.len() <= 2)
        || BEFORE_HEX
            .iter()
            .any(|(prefix, count)| whole.strip_prefix(prefix).is_some_and(|it| is_hex(it, *count)))
    {
        return found(whole, KEY);
    }
    // Most long words are names, and need no walk through the list.
    let dotted = dotted();
    if longest_run(dotted).len() < 16 && !is_random(dotted) {
        return None;
    }
    PREFIXES.iter().find_map(|(what, prefixes)| {
        let prefix = prefixes.split_ascii_whitespace().find(|it| dotted.starts_with(it))?;
        let token = if prefix.ends_with('.') { dotted } else { whole };
        found(token, what).filter(|_| token.get(prefix.len()..).is_some_and(is_body))
    })
}

/// As in `ghp_xxxx`.
fn is_filler(body: &str) -> bool {
    longest_run(body).bytes().all(|byte| b"xX0".contains(&byte))
}

/// Words after a prefix make a slug or a name. A token has one long run.
fn is_body(body: &str) -> bool {
    let run = longest_run(body);
    let has_digit = run.contains(|c: char| c.is_ascii_digit());
    let is_long = run.len() >= 30 || run.len() >= 16 && (has_digit || wordiness(run) < 0.75);
    !is_filler(body) && (is_long || body.len() >= 20 && is_random(body))
}

/// From the line that opens a key to the one that closes it, or to the end of what is left of it.
fn private_keys(text: &str) -> impl Iterator<Item = Finding> {
    let marks = move |opening: &'static str| {
        text.match_indices(opening).filter_map(move |(start, _)| {
            let is_in_label = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == ' ';
            let label = leading(&text[start + opening.len()..], is_in_label);
            let end = start + opening.len() + label.len();
            (label.contains("PRIVATE KEY") && text[end..].starts_with("-----"))
                .then_some(start..end + 5)
        })
    };
    let mut closings = None;
    marks("-----BEGIN ").filter_map(move |opening| {
        let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
        let mut end = opening.end;
        loop {
            let space = leading(&text[end..], char::is_whitespace).len();
            match leading(&text[end + space..], is_base64).len() {
                length @ 16.. => end += space + length,
                _ => break,
            }
        }
        let closings: &Vec<_> = closings.get_or_insert_with(|| marks("-----END ").collect());
        let closing = closings.get(closings.partition_point(|it| it.start < opening.end));
        let end = closing.map_or(end, |closing| closing.end);
        // A sentence may name the line that a key begins with.
        let inside = ahead(text, opening.end).split("-----END ").next()?;
        let has_body =
            longest_run(inside).len() >= 16 || inside.contains('\n') && !is_placeholder(inside);
        (end > opening.end && has_body).then(|| Finding::sure(opening.start..end, "a private key"))
    })
}
