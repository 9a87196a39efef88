//! Instants in UTC, and the ways that people write them.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, Datelike, Months, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

use super::calendar::days_at_start;
use super::error::{Error, Result};

const MS_PER_DAY: i64 = 86_400_000;

/// The ways to write a time that leave no doubt which number is the month.
const FORMATS: [&str; 5] = [
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%dT%H:%M",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%d",
];

/// An instant in UTC, to the millisecond. Its text has a fixed width, so it sorts in SQL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Timestamp(DateTime<Utc>);

impl Timestamp {
    /// The system's clock. The library itself never reads it: time is always an argument.
    pub fn now() -> Self {
        let now = Utc::now();
        Self::from_unix_ms(now.timestamp_millis()).unwrap_or(Self(now))
    }

    /// The instant so many milliseconds after 1970, if its year has four digits.
    pub fn from_unix_ms(ms: i64) -> Option<Self> {
        DateTime::from_timestamp_millis(ms)
            .filter(|at| (1000..=9999).contains(&at.year()))
            .map(Self)
    }

    /// Days from `earlier` to this instant; never negative, so a clock set back does no harm.
    pub fn days_since(self, earlier: Self) -> f64 {
        (self.0 - earlier.0).num_milliseconds().max(0) as f64 / MS_PER_DAY as f64
    }

    /// Reads what `from_str` does, and also `now`, `today`, `yesterday`, `30 days ago` and `in 2 weeks`.
    pub fn parse_at(text: &str, now: Self) -> Result<Self> {
        let lower = text.to_lowercase();
        let relative = match lower.split_whitespace().collect::<Vec<_>>()[..] {
            ["now"] => Some(now),
            ["today"] => now.day().parse().ok(),
            ["yesterday"] => now.plus_days(-1).and_then(|then| then.day().parse().ok()),
            [count, unit, "ago"] => {
                count.parse::<u32>().ok().and_then(|count| now.plus(-i64::from(count), unit))
            }
            ["in", count, unit] => {
                count.parse::<u32>().ok().and_then(|count| now.plus(count.into(), unit))
            }
            _ => None,
        };
        relative.map_or_else(|| text.parse(), Ok)
    }

    /// A time, or a day at the start of other words, as in `2026-03-01 (session 4)`. A month with
    /// its year stands for its first day.
    pub(crate) fn at_start_of(text: &str) -> Result<Self> {
        let first_day = format!("1 {text}");
        let is_named = text.starts_with(char::is_alphabetic);
        let of_month = |error| {
            sole_day(&first_day)
                .ok()
                .filter(|(day, _)| is_named && text.contains(&day.year().to_string()))
                .ok_or(error)
        };
        text.parse().or_else(|error: Error| match sole_day(text).or_else(of_month)? {
            (_, rest) if rest.starts_with(|c: char| c.is_ascii_alphanumeric()) => Err(error),
            (day, _) => day.to_string().parse(),
        })
    }

    fn plus(self, count: i64, unit: &str) -> Option<Self> {
        let months = |each: i64| {
            let months = Months::new((count * each).unsigned_abs().try_into().ok()?);
            if count < 0 {
                self.0.checked_sub_months(months)
            } else {
                self.0.checked_add_months(months)
            }
        };
        let ms = |each: i64| self.0.timestamp_millis() + count * each;
        Self::from_unix_ms(match unit.trim_end_matches('s') {
            "minute" => ms(60_000),
            "hour" => ms(3_600_000),
            "day" => ms(MS_PER_DAY),
            "week" => ms(7 * MS_PER_DAY),
            "month" => months(1)?.timestamp_millis(),
            "year" => months(12)?.timestamp_millis(),
            _ => return None,
        })
    }

    pub(crate) fn plus_days(self, days: i64) -> Option<Self> {
        self.plus(days, "day")
    }

    pub(crate) fn plus_seconds(self, seconds: u32) -> Self {
        Self::from_unix_ms(self.0.timestamp_millis() + i64::from(seconds) * 1000).unwrap_or(self)
    }

    pub(crate) fn unix_seconds(self) -> i64 {
        self.0.timestamp()
    }

    /// The calendar day, as `2026-03-01`.
    pub fn day(self) -> String {
        self.0.date_naive().to_string()
    }
}

impl FromStr for Timestamp {
    type Err = Error;

    /// Reads RFC 3339 and RFC 2822, SQL's forms, a day in any spelling that has one meaning, and
    /// seconds or milliseconds since 1970. A time without an offset is taken as UTC.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let standard =
            DateTime::parse_from_rfc3339(text).or_else(|_| DateTime::parse_from_rfc2822(text));
        let in_a_format = |text: &str| FORMATS.iter().find_map(|format| in_format(text, format));
        let spelled =
            || sole_day(text).ok().and_then(|(day, time)| in_a_format(&format!("{day}{time}")));
        let is_iso = text.bytes().take(4).all(|byte| byte.is_ascii_digit());
        standard
            .ok()
            .map(|at| at.timestamp_millis())
            .or_else(|| in_a_format(text).filter(|_| is_iso))
            .or_else(|| since_1970(text))
            .or_else(spelled)
            .and_then(Self::from_unix_ms)
            .ok_or_else(|| {
                sole_day(text).err().unwrap_or_else(|| unreadable(text, "is not a date"))
            })
    }
}

fn unreadable(text: &str, fault: &str) -> Error {
    Error::invalid(format!("\"{text}\" {fault}"))
        .with_hint("write it as 2026-03-01 or 2026-03-01T09:30:00+02:00")
}

/// The day that `text` begins with, and the rest.
fn sole_day(text: &str) -> Result<(NaiveDate, &str)> {
    let (days, rest) = days_at_start(text).unwrap_or_default();
    match Vec::from_iter(days)[..] {
        [day] => Ok((day, rest)),
        [] => Err(unreadable(text, "is not a date")),
        [one, .., other] => {
            Err(unreadable(text, &format!("is ambiguous as a date: it may be {one} or {other}")))
        }
    }
}

/// In milliseconds since 1970. An offset may follow a time of day.
fn in_format(text: &str, format: &str) -> Option<i64> {
    let text = text.trim_end_matches(" UTC");
    let at = DateTime::parse_from_str(text, &format!("{format} %#z"))
        .map(|at| at.naive_utc())
        .or_else(|_| NaiveDateTime::parse_from_str(text, format));
    let day = || NaiveDate::parse_from_str(text, format).ok().filter(|_| !format.contains("%H"));
    Some(at.ok().or_else(|| Some(day()?.and_time(NaiveTime::MIN)))?.and_utc().timestamp_millis())
}

/// Only numbers of the right length count, so that `20260301` and `202603010930` are not misread.
fn since_1970(text: &str) -> Option<i64> {
    match text.parse::<f64>().ok()? {
        seconds @ 1e8..1e10 => Some((seconds * 1000.0) as i64),
        ms @ 3e11..1e13 => Some(ms as i64),
        _ => None,
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

impl TryFrom<String> for Timestamp {
    type Error = Error;

    /// Reads the stored form, which is RFC 3339 and nothing else, so that every reader of a log agrees.
    fn try_from(text: String) -> Result<Self> {
        let at = DateTime::parse_from_rfc3339(&text).ok().map(|at| at.timestamp_millis());
        at.and_then(Self::from_unix_ms).ok_or_else(|| {
            Error::invalid(format!("\"{text}\" is not a time such as 2026-03-01T09:30:00.000Z"))
        })
    }
}

impl From<Timestamp> for String {
    fn from(at: Timestamp) -> Self {
        at.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_becomes_utc() {
        for (text, utc) in [
            ("2026-03-01", "2026-03-01T00:00:00.000Z"),
            ("1 Mar 2026", "2026-03-01T00:00:00.000Z"),
            ("25/03/2024", "2024-03-25T00:00:00.000Z"),
            ("03/25/2024 14:30", "2024-03-25T14:30:00.000Z"),
            ("04.04.2024", "2024-04-04T00:00:00.000Z"),
            ("2024/3/4", "2024-03-04T00:00:00.000Z"),
            ("Monday, March 4th, 2024", "2024-03-04T00:00:00.000Z"),
            ("4. März 2024", "2024-03-04T00:00:00.000Z"),
            ("4 de marzo de 2024", "2024-03-04T00:00:00.000Z"),
            ("4 марта 2024", "2024-03-04T00:00:00.000Z"),
            ("2024年3月4日", "2024-03-04T00:00:00.000Z"),
            ("30 days ago", "2026-03-01T12:00:00.000Z"),
            ("1 month ago", "2026-02-28T12:00:00.000Z"),
            ("2026-06-01T00:30+02:00", "2026-05-31T22:30:00.000Z"),
            ("2026-06-01 02:30:00 +0200", "2026-06-01T00:30:00.000Z"),
            ("2026-06-01 02:30:00.5+02", "2026-06-01T00:30:00.500Z"),
            ("2026-06-01 00:30:00 UTC", "2026-06-01T00:30:00.000Z"),
            ("2026-06-01 00:30", "2026-06-01T00:30:00.000Z"),
            ("Mon, 1 Jun 2026 02:30:00 +0200", "2026-06-01T00:30:00.000Z"),
            ("1780273800", "2026-06-01T00:30:00.000Z"),
            ("1780273800000", "2026-06-01T00:30:00.000Z"),
            ("2026-06-01T00:30Z", "2026-06-01T00:30:00.000Z"),
            ("2026-06-01 08:00:01.2349", "2026-06-01T08:00:01.234Z"),
        ] {
            assert_eq!(
                Timestamp::parse_at(text, "2026-03-31T12:00:00Z".parse().unwrap())
                    .unwrap()
                    .to_string(),
                utc
            );
        }
    }

    #[test]
    fn the_stored_form_has_one_spelling() {
        let stored = |text: &str| serde_json::from_value::<Timestamp>(text.into()).ok();
        assert_eq!(stored("2024-03-04T02:00:00+02:00"), "2024-03-04".parse().ok());
        for text in [
            "4. März 2024",
            "2024-03-04",
            "2024-03-04T00:00:00",
            "1780273800",
            " 2024-03-04T00:00:00Z",
        ] {
            assert_eq!(stored(text), None, "{text}");
        }
    }

    #[test]
    fn doubtful_dates_are_refused() {
        for text in [
            "03/04/2026",
            "03-04-26",
            "25/03/24",
            "03.04.2024",
            "1.2.3",
            "2026-02-30",
            "+12026-01-01",
            "20260301",
            "202603010930",
            "2026-03-01T25:00",
            "",
        ] {
            assert!(text.parse::<Timestamp>().is_err(), "{text}");
        }
    }
}
