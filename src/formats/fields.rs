//! The fields of a JSON row or of front matter, however their owner has spelled them.

use std::str::FromStr;

use serde_json::{Map, Value};

use crate::domain::content::tidy;
use crate::domain::error::{Error, Result};
use crate::domain::time::Timestamp;

/// Those that have not been taken yet.
#[derive(Clone, Debug, Default)]
pub struct Fields(pub Map<String, Value>);

impl Fields {
    /// `createdAt`, `Created-At` and `created_at` are one name.
    pub fn new(given: Map<String, Value>) -> Self {
        let plain = |name: String| {
            let mut plain = String::new();
            for (c, before) in name.trim().chars().zip([' '].into_iter().chain(name.trim().chars()))
            {
                plain.extend((c.is_uppercase() && before.is_lowercase()).then_some('_'));
                plain.extend(if matches!(c, '-' | ' ') { '_' } else { c }.to_lowercase());
            }
            plain
        };
        Self(given.into_iter().map(|(name, value)| (plain(name), value)).collect())
    }

    /// The first of these that has a value.
    pub fn any_text(&mut self, names: &[&str]) -> Result<Option<String>> {
        let texts: Vec<_> = names.iter().map(|name| self.text(name)).collect::<Result<_>>()?;
        Ok(texts.into_iter().flatten().next())
    }

    pub fn text(&mut self, name: &str) -> Result<Option<String>> {
        self.0.remove(name).map_or(Ok(None), |value| scalar(name, value))
    }

    pub fn parsed<T: FromStr<Err = Error>>(&mut self, name: &str) -> Result<Option<T>> {
        let named = |error: Error| error.about(&format!("`{name}`"));
        self.text(name)?.map(|text| text.parse().map_err(named)).transpose()
    }

    /// Those of the object with this name. Anything else has none.
    pub fn nested(&mut self, name: &str) -> Self {
        match self.0.remove(name) {
            Some(Value::Object(members)) => Self::new(members),
            _ => Self::default(),
        }
    }

    pub fn flag(&mut self, name: &str) -> Result<bool> {
        match self.text(name)?.map(|text| text.to_lowercase()).as_deref() {
            None | Some("false" | "no" | "0") => Ok(false),
            Some("true" | "yes" | "1") => Ok(true),
            Some(_) => Err(wrong_type(name, "true or false")),
        }
    }

    pub fn list(&mut self, name: &str) -> Result<Vec<String>> {
        let items = match self.0.remove(name) {
            Some(Value::Array(items)) => items,
            Some(Value::String(text))
                if text.trim_start().starts_with("[\"") || text.trim() == "[]" =>
            {
                serde_json::from_str(&text).map_err(|_| wrong_type(name, "a list"))?
            }
            other => other.into_iter().collect(),
        };
        items.into_iter().filter_map(|item| scalar(name, item).transpose()).collect()
    }
}

fn scalar(name: &str, value: Value) -> Result<Option<String>> {
    match value {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(tidy(&text)).filter(|text| !text.is_empty())),
        Value::Number(_) | Value::Bool(_) => Ok(Some(value.to_string())),
        Value::Array(_) | Value::Object(_) => Err(wrong_type(name, "a string")),
    }
}

pub fn wrong_type(name: &str, wanted: &str) -> Error {
    Error::invalid(format!("`{name}` is not {wanted}"))
        .with_hint("correct the field, or leave it out")
}

/// A date, alone or at the start of other words, whatever emphasis or brackets it has.
pub fn date_in(text: &str) -> Result<Timestamp> {
    Timestamp::at_start_of(text.trim_matches(['`', '*', '_', ' ', '[', ']', '{', '}']))
}
