//! How a sign is put.

use crate::code::SourceFile;
use crate::domain::outlook::Sign;
use crate::domain::secrets;
use crate::domain::vocabulary::{Outlook, SignKind};

const MAX_QUOTED_CHARS: usize = 90;

pub fn sign_at(
    kind: SignKind,
    outlook: Outlook,
    file: &SourceFile,
    line: usize,
    text: String,
) -> Sign {
    Sign {
        path: Some(file.path.clone()),
        line: Some(line as u32 + 1),
        ..Sign::new(kind, outlook, secrets::mask_random(&text))
    }
}

pub fn quoted(code: &str) -> String {
    let code = code.trim().trim_end_matches([',', ';', '{']).trim_end().replace('`', "'");
    match code.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("`{}…`", &code[..end]),
        None => format!("`{code}`"),
    }
}
