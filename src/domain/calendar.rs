//! Days as people write them, in any order and with their own language's months.

use std::collections::BTreeSet;

use chrono::NaiveDate;

macro_rules! names_in {
    ($($locale:ident)*) => {
        [$({
            use pure_rust_locales::$locale::LC_TIME as names;
            ([names::MON, names::ABMON], [names::DAY, names::ABDAY])
        }),*]
    };
}

/// For each language, its months and its weekdays, in full and in short.
type Names = [&'static [&'static str]; 2];
const LANGUAGES: [(Names, Names); 19] = names_in!(
    en_US de_DE de_AT fr_FR es_ES pt_BR it_IT nl_NL sv_SE nb_NO da_DK fi_FI pl_PL cs_CZ ru_RU uk_UA
    tr_TR id_ID ca_ES
);

/// What stands between or after the parts of a date, as in `25th of March` and `2024年3月25日`.
const FILLERS: [&str; 17] = [
    "st", "nd", "rd", "th", "of", "the", "er", "de", "del", "г", "года", "年", "月", "日", "년",
    "월", "일",
];

/// Every day that the start of `text` can mean, and the text after it.
pub fn days_at_start(text: &str) -> Option<(BTreeSet<NaiveDate>, &str)> {
    let (first, after_first) = word(text)?;
    let is_weekday =
        LANGUAGES.iter().flat_map(|(_, days)| days.concat()).any(|day| is_named(day, &first));
    days(text).or_else(|| days(after_first).filter(|_| is_weekday))
}

fn is_named(name: &str, word: &str) -> bool {
    name.trim_matches([' ', '.']).to_lowercase() == word
}

/// The next run of digits or of letters, in lower case.
fn word(text: &str) -> Option<(String, &str)> {
    let text = text.trim_start_matches([' ', '-', '/', '.', ',', '_']);
    let is_number = text.starts_with(|c: char| c.is_ascii_digit());
    let rest =
        text.trim_start_matches(
            |c: char| if is_number { c.is_ascii_digit() } else { c.is_alphabetic() },
        );
    (rest.len() < text.len()).then(|| (text[..text.len() - rest.len()].to_lowercase(), rest))
}

fn days(mut text: &str) -> Option<(BTreeSet<NaiveDate>, &str)> {
    let mut parts = Vec::new();
    while let Some((word, rest)) = word(text) {
        match FILLERS.contains(&&*word) {
            false if parts.len() == 3 => break,
            false => parts.push(word),
            true => {}
        }
        text = rest;
    }
    let [a, b, c] = &parts[..] else { return None };
    let has_full_year = parts.iter().any(|part| part.len() == 4 && part.parse::<u32>().is_ok());
    let read = |(year, month, day): (&String, &String, &String)| {
        let year = match (year.len(), year.parse::<i32>().ok()?) {
            (4, year) => year,
            (2, year) if !has_full_year => 2000 + year,
            _ => return None,
        };
        let day = day.parse().ok().filter(|_| day.len() <= 2)?;
        Some(
            months(month)
                .into_iter()
                .filter_map(move |month| NaiveDate::from_ymd_opt(year, month, day)),
        )
    };
    let days: BTreeSet<_> =
        [(a, b, c), (c, b, a), (c, a, b)].into_iter().filter_map(read).flatten().collect();
    // Three small numbers are as likely a version.
    let is_dated = has_full_year || parts.iter().all(|part| part.len() > 1);
    (is_dated && !days.is_empty()).then_some((days, text))
}

fn months(word: &str) -> BTreeSet<u32> {
    let lists = LANGUAGES.iter().flat_map(|(months, _)| months);
    let named = lists.flat_map(|names| (1..).zip(*names)).filter(|(_, name)| is_named(name, word));
    named.map(|(month, _)| month).chain(word.parse().ok().filter(|_| word.len() <= 2)).collect()
}
