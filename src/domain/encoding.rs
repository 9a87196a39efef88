//! Bytes as text. A byte-order mark is honoured, and nothing is guessed.

use std::borrow::Cow;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use regex::{Captures, Regex};
use serde::de::DeserializeOwned;

use super::error::{Error, Result};

/// UTF-8, or UTF-16 with a byte-order mark.
pub fn text_of(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    match encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]) {
        // UTF-16 without its mark is mostly valid UTF-8, with a NUL after each letter.
        Some(text) if !text.contains('\0') => Ok(text),
        _ => Err(Error::invalid("it is not UTF-8 text, or UTF-16 with a byte-order mark")
            .with_hint("save it as UTF-8")),
    }
}

/// A file's text with its byte-order mark and its line ends, so that it can be saved as it was.
#[derive(Clone, Debug)]
pub struct ExactText {
    pub text: String,
    encoding: &'static Encoding,
}

impl ExactText {
    /// None unless it is UTF-8, or UTF-16 with a byte-order mark.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let encoding = Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding);
        let text = encoding.decode_without_bom_handling_and_without_replacement(bytes)?;
        Some(Self { text: text.into_owned(), encoding })
    }

    /// The bytes of another text in the same encoding.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        match self.encoding {
            it if it == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            it if it == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into(),
        }
    }
}

/// JSON in which each lone surrogate has become U+FFFD. JavaScript writes one when it cuts a string
/// in the middle of an emoji, and no Rust string can hold it.
pub fn mended_json(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        // A pair and an escaped backslash are matched only to be passed over.
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
            .expect("it is a constant")
    });
    let mend = |found: &Captures| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned();
    let may_have_one = json.contains(r"\ud") || json.contains(r"\uD");
    if may_have_one { ESCAPE.replace_all(json, mend) } else { json.into() }
}

/// A settings file, or what is wrong with it and on which line.
pub fn from_toml<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    from_toml_noting_unknown(text, drop)
}

/// The same, and gives `note` the dotted name of each key that `T` does not have.
pub fn from_toml_noting_unknown<T: DeserializeOwned>(
    text: &str,
    mut note: impl FnMut(String),
) -> Result<T, String> {
    let read = |document| serde_ignored::deserialize(document, |key| note(key.to_string()));
    toml::Deserializer::parse(text).and_then(read).map_err(|cause| {
        // A fault that the parser cannot place, such as a missing key, is said to be at the start.
        let before =
            cause.span().filter(|span| span.start > 0).and_then(|span| text.get(..span.start));
        let line = before.map(|before| format!("line {}: ", before.matches('\n').count() + 1));
        format!("{}{}", line.unwrap_or_default(), cause.message())
    })
}

/// Whether this is what Git LFS leaves in a file's place.
pub fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.len() < 1024 && bytes.starts_with(b"version https://git-lfs.github.com/spec/")
}

/// Source code, which is compared by its bytes whatever their encoding.
#[derive(Debug, Default, PartialEq)]
pub struct SourceText {
    /// With LF line ends. A byte that is not UTF-8 stands as the character with its number.
    pub text: String,
    /// The line and the byte within it, from 0, of each such character. They tell `\xe9` from `é`.
    pub stray_bytes: Vec<(usize, usize)>,
}

impl SourceText {
    /// None for a binary file.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let mut source = match text_of(bytes) {
            Ok(text) => {
                Self { text: text.trim_start_matches('\u{feff}').into(), ..Self::default() }
            }
            Err(_) if bytes.contains(&0) => return None,
            Err(_) => {
                Self::byte_for_byte(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
            }
        };
        if source.text.contains('\r') {
            source.text = source.text.replace("\r\n", "\n");
        }
        Some(source)
    }

    fn byte_for_byte(bytes: &[u8]) -> Self {
        let mut source = Self::default();
        for (number, line) in bytes.split_inclusive(|&byte| byte == b'\n').enumerate() {
            let start = source.text.len();
            for chunk in line.utf8_chunks() {
                source.text.push_str(chunk.valid());
                for &byte in chunk.invalid() {
                    source.stray_bytes.push((number, source.text.len() - start));
                    source.text.push(byte.into());
                }
            }
        }
        source
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(order).collect()
    }

    #[test]
    fn a_marked_file_reads_as_the_clean_one() {
        for bytes in [
            "\u{feff}café\r\n".into(),
            utf16("\u{feff}café\r\n", u16::to_le_bytes),
            utf16("\u{feff}café\r\n", u16::to_be_bytes),
        ] {
            assert_eq!(text_of(&bytes).unwrap(), "café\r\n");
            assert_eq!(SourceText::of(&bytes), SourceText::of("café\n".as_bytes()));
        }
    }

    #[test]
    fn half_an_emoji_becomes_a_replacement_character() {
        let json = r#""\ud83d\ude00 \uD83D \ude00\ud83d\ud83d\ude00 \\ud83d \ud7ff""#;
        let text: String = serde_json::from_str(&mended_json(json)).unwrap();
        assert_eq!(text, "😀 \u{fffd} \u{fffd}\u{fffd}😀 \\ud83d \u{d7ff}");
    }

    #[test]
    fn nothing_is_guessed() {
        for bytes in [b"caf\xe9".into(), utf16("cafe", u16::to_le_bytes), b"\xff\xfea".into()] {
            assert_eq!(text_of(&bytes).unwrap_err().hint(), Some("save it as UTF-8"));
        }
        let source = SourceText::of(b"a\r\n\xc3\xa9\xe9\n").unwrap();
        assert_eq!((&*source.text, &*source.stray_bytes), ("a\néé\n", &[(1, 2)][..]));
        assert_eq!(SourceText::of(b"\x7fELF\0\0"), None);
    }
}
