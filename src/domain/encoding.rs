//! Bytes as text, however an editor or a shell saved them.

use std::borrow::Cow;

use serde::de::DeserializeOwned;

const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

/// Drops byte-order marks and turns UTF-16 into UTF-8. Other bytes pass unchecked; so does
/// UTF-16 that is damaged.
pub fn as_utf8(mut bytes: &[u8]) -> Cow<'_, [u8]> {
    while let Some(rest) = bytes.strip_prefix(UTF8_MARK) {
        bytes = rest;
    }
    let unit: fn([u8; 2]) -> u16 = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => u16::from_be_bytes,
        _ => return Cow::Borrowed(bytes),
    };
    let (pairs, odd) = bytes.as_chunks();
    let decoded: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    match decoded {
        Ok(text) if odd.is_empty() => Cow::Owned(text.trim_start_matches('\u{feff}').into()),
        _ => Cow::Borrowed(bytes),
    }
}

/// Reads UTF-8 or UTF-16, with or without a byte-order mark. None for anything else.
pub fn text_of(bytes: &[u8]) -> Option<String> {
    String::from_utf8(as_utf8(bytes).into_owned()).ok()
}

/// A settings file, or what is wrong with it and on which line.
pub fn from_toml<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    toml::from_str(text).map_err(|cause| {
        // A fault that the parser cannot place, such as a missing key, is said to be at the start.
        let before =
            cause.span().filter(|span| span.start > 0).and_then(|span| text.get(..span.start));
        let line = before.map(|before| format!("line {}: ", before.matches('\n').count() + 1));
        format!("{}{}", line.unwrap_or_default(), cause.message())
    })
}

/// Source code as text with LF line ends, or None if it is binary.
///
/// A byte that is not UTF-8 reads as Latin-1. A replacement character would make different
/// bytes equal, and so hide a change.
pub fn source_text(bytes: &[u8]) -> Option<String> {
    let bytes = as_utf8(bytes);
    if memchr::memchr(0, &bytes).is_some() {
        return None;
    }
    let mut text = String::with_capacity(bytes.len());
    match str::from_utf8(&bytes) {
        Ok(valid) => text.push_str(valid),
        Err(_) => {
            for chunk in bytes.utf8_chunks() {
                text.push_str(chunk.valid());
                text.extend(chunk.invalid().iter().map(|&byte| char::from(byte)));
            }
        }
    }
    Some(if text.contains('\r') { text.replace("\r\n", "\n") } else { text })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_reads_as_the_clean_file() {
        let units = |text: &str, order: fn(u16) -> [u8; 2]| {
            text.encode_utf16().flat_map(order).collect::<Vec<u8>>()
        };
        for bytes in [
            b"\xef\xbb\xbf\xef\xbb\xbfcaf\xc3\xa9\r\n".to_vec(),
            b"caf\xe9\n".to_vec(),
            units("\u{feff}café\r\n", u16::to_le_bytes),
            units("\u{feff}café\n", u16::to_be_bytes),
            units("café\n", u16::to_le_bytes),
        ] {
            assert_eq!(source_text(&bytes).as_deref(), Some("café\n"));
        }
        assert_eq!(source_text(b"\x7fELF\0\0"), None);
    }
}
