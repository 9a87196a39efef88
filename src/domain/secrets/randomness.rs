//! Telling what a machine drew at random from what a person named.

/// The letters and digits of `value`, split wherever a name would have a new word.
pub fn parts(value: &str) -> impl Iterator<Item = &str> {
    let mut rest = value;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let bytes = rest.as_bytes();
        let run = |from: usize, is_in: fn(&u8) -> bool| {
            from + bytes[from..].iter().take_while(|byte| is_in(byte)).count()
        };
        let length = match run(0, u8::is_ascii_uppercase) {
            0 if bytes.first()?.is_ascii_digit() => run(0, u8::is_ascii_digit),
            capitals @ (0 | 1) => run(capitals, u8::is_ascii_lowercase),
            // The last capital of `HTTPRequest` begins the next word.
            capitals => {
                capitals - usize::from(bytes.get(capitals).is_some_and(u8::is_ascii_lowercase))
            }
        };
        let part;
        (part, rest) = rest.split_at(length);
        Some(part)
    })
}

fn is_vowel(letter: char) -> bool {
    matches!(letter.to_ascii_lowercase(), 'a' | 'e' | 'i' | 'o' | 'u' | 'y')
}

fn can_be_said(part: &str) -> bool {
    let count = |is_in: fn(char) -> bool| part.chars().filter(|c| is_in(*c)).count();
    let rare = count(|c| matches!(c.to_ascii_lowercase(), 'j' | 'q' | 'x' | 'z'));
    part.len() >= 2
        && count(is_vowel) * 6 >= part.len()
        && rare * 4 <= part.len()
        && part.split(is_vowel).all(|consonants| consonants.len() <= 5)
}

/// The share of its letters that are in words which one could say.
pub fn wordiness(value: &str) -> f32 {
    let letters = value.bytes().filter(u8::is_ascii_alphabetic).count();
    let said: usize = parts(value).filter(|part| can_be_said(part)).map(str::len).sum();
    said as f32 / letters.max(1) as f32
}

fn alphanumerics(value: &str) -> impl Iterator<Item = u8> + Clone {
    value.bytes().filter(u8::is_ascii_alphanumeric)
}

/// In words, a letter seldom gives way to a digit or a capital, and never every fourth time.
pub fn is_restless(value: &str) -> bool {
    let class = |c: u8| (c.is_ascii_digit(), c.is_ascii_uppercase());
    let letters = alphanumerics(value);
    let turns = letters.clone().zip(letters.clone().skip(1)).filter(|&(one, next)| {
        class(one) != class(next) && !(one.is_ascii_uppercase() && next.is_ascii_lowercase())
    });
    turns.count() * 4 > letters.count()
}

pub fn longest_run(value: &str) -> &str {
    value.split(|c: char| !c.is_ascii_alphanumeric()).max_by_key(|run| run.len()).unwrap_or("")
}

fn is_hex(value: &str, least: usize) -> bool {
    alphanumerics(value).all(|c| c.is_ascii_hexdigit()) && alphanumerics(value).count() >= least
}

/// Whether it is random, or has a random stretch, as far as so few characters can tell.
pub fn is_random(value: &str) -> bool {
    let is_drawn = |run: &str| {
        let has = |is_in: fn(&u8) -> bool| run.as_bytes().iter().any(is_in);
        let (length, has_digit) = (alphanumerics(run).count(), has(u8::is_ascii_digit));
        // The longer a run without a break, the less it takes to show that it is no name.
        let most_wordiness = match (is_restless(run), length) {
            (true, 20..) if has_digit => 0.9,
            (true, 10..) => 0.75,
            (false, 20..) if has_digit => 0.7,
            (false, 16..) => 0.5,
            _ => 0.0,
        };
        has(u8::is_ascii_alphabetic)
            && (has_digit && is_hex(run, 10) || wordiness(run) < most_wordiness)
    };
    let run = longest_run(value);
    is_drawn(run) || (run.len() >= 10 || is_hex(value, 24)) && is_drawn(value)
}

/// Whether it mixes both cases in pieces too short to be words, as keys and drawn passwords do.
pub fn is_jumble(value: &str) -> bool {
    let length = alphanumerics(value).count();
    let has_share = |is_in: fn(&u8) -> bool| value.bytes().filter(is_in).count() * 8 >= length;
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    has_share(u8::is_ascii_uppercase)
        && has_share(u8::is_ascii_lowercase)
        && parts(value).count() * 7 >= length * 2
        && wordiness(value) < if has_digit { 0.88 } else { 0.82 }
}

/// A rough test that errs towards yes. Stored grounds were masked by it, so it must not change.
pub fn may_be_random(value: &str) -> bool {
    let (run, letters) = (longest_run(value).len(), alphanumerics(value).count());
    is_hex(value, 16)
        || run >= 10 && is_restless(value)
        || run >= 16 && value.matches(is_vowel).count() * 4 < letters
}

/// Whether it is base64 for printable text, as Basic authentication and Kubernetes have it.
pub fn is_encoded_text(value: &str) -> bool {
    let sextet = |c: u8| match c {
        b'A'..=b'Z' => Some(c - b'A'),
        b'a'..=b'z' => Some(c - b'a' + 26),
        b'0'..=b'9' => Some(c - b'0' + 52),
        _ => b"+/".iter().position(|mark| *mark == c).map(|at| 62 + at as u8),
    };
    let sextets: Option<Vec<u8>> = value.trim_end_matches('=').bytes().map(sextet).collect();
    let is_printable = |four: &[u8]| {
        let bytes =
            four.windows(2).zip([2, 4, 6]).map(|(two, up)| two[0] << up | two[1] >> (6 - up));
        bytes.into_iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
    };
    value.len() >= 8
        && value.len().is_multiple_of(4)
        && value.bytes().filter(u8::is_ascii_uppercase).count() >= 2
        && sextets.is_some_and(|sextets| sextets.chunks(4).all(is_printable))
}
