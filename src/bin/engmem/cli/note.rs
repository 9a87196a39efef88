//! One line of evidence against a memory or a claim, ready for any format.

use std::fmt;

use engmem::{Citation, CitationState, Fix, Outlook, Sign};

use crate::labels;

/// A sign, a citation that is not valid, or why a memory could not be read.
pub struct Note {
    /// Whether it is certain, and not only a doubt.
    pub is_certain: bool,
    pub place: Option<Place>,
    /// Whether the text names the place by itself.
    pub names_place: bool,
    pub text: String,
    /// The sentence of a long statement that it speaks against.
    pub sentence: Option<String>,
    pub diff: Option<String>,
    pub fix: Option<Fix>,
}

pub struct Place {
    pub path: String,
    /// The first and the last, from 1.
    pub lines: Option<(usize, usize)>,
}

impl Note {
    pub fn new(text: String) -> Self {
        Self {
            is_certain: true,
            place: None,
            names_place: false,
            text,
            sentence: None,
            diff: None,
            fix: None,
        }
    }

    pub fn for_sign(sign: &Sign, statement: &str) -> Self {
        let lines = sign.line.map(|line| (line as usize, line as usize));
        Self {
            is_certain: sign.outlook == Outlook::Outdated,
            place: sign.path.clone().map(|path| Place { path, lines }),
            names_place: labels::place(sign).is_none(),
            sentence: labels::sentence(sign, statement),
            fix: sign.fix.clone(),
            ..Self::new(sign.text.clone() + &labels::culprit(sign))
        }
    }

    pub fn for_citation(citation: &Citation) -> Self {
        let lines = citation.line.zip(citation.end_line);
        let lines = lines.map(|(first, last)| (first as usize, last as usize));
        let reason = citation.mismatch_reason.as_ref().map(|why| format!(": {why}"));
        Self {
            is_certain: citation.state != CitationState::Unchecked,
            place: Some(Place { path: citation.path.clone(), lines }),
            diff: citation.diff.clone(),
            ..Self::new(format!("{}{}", citation.state, reason.unwrap_or_default()))
        }
    }

    /// The place to show before the text.
    pub fn lead(&self) -> Option<String> {
        self.place.as_ref().filter(|_| !self.names_place).map(Place::to_string)
    }
}

/// The place and the text.
impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lead() {
            Some(place) => write!(f, "{place}  {}", self.text),
            None => f.write_str(&self.text),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lines {
            Some((first, last)) if first < last => write!(f, "{}:{first}-{last}", self.path),
            Some((line, _)) => write!(f, "{}:{line}", self.path),
            None => f.write_str(&self.path),
        }
    }
}
