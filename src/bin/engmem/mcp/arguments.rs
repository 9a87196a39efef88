//! A tool call's arguments. Clients send lists, numbers and objects as strings too, so both are read.

use std::str::FromStr;

use engmem::internal::mended_json;
use engmem::{Error, Result};
use serde_json::{Map, Value};

/// Each argument is taken once, so that those which nothing took can be reported.
#[derive(Default)]
pub struct Arguments {
    left: Map<String, Value>,
    /// As the client sent them.
    pub given: Value,
}

pub fn missing(name: &str) -> Error {
    Error::invalid(format!("{name}: it is required"))
        .with_hint("the tool's description says what it takes")
}

fn wrong(name: &str, expected: &str) -> Error {
    Error::invalid(format!("{name}: it must be {expected}")).with_hint("correct it and call again")
}

impl Arguments {
    pub fn new(given: Map<String, Value>) -> Self {
        let mut left = given.clone();
        // Some models fill in every optional field, with nothing.
        left.retain(|_, value| {
            !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty())
        });
        Self { left, given: given.into() }
    }

    pub fn rest(&mut self) -> Map<String, Value> {
        std::mem::take(&mut self.left)
    }

    /// Lets an argument go by another name too.
    pub fn alias(&mut self, name: &str, other: &str) {
        if !self.left.contains_key(name)
            && let Some(value) = self.left.shift_remove(other)
        {
            self.left.insert(name.to_owned(), value);
        }
    }

    /// The argument, with a string that holds a JSON list or object read as that.
    pub fn value(&mut self, name: &str) -> Result<Option<Value>> {
        let value = self.left.shift_remove(name);
        match value.as_ref().and_then(Value::as_str).map(str::trim) {
            Some(text) if text.starts_with(['[', '{']) => {
                match serde_json::from_str(&mended_json(text)) {
                    Ok(parsed) => Ok(Some(parsed)),
                    // A path may begin with a bracket, as in `[id]/page.tsx`.
                    Err(_)
                        if text.starts_with('[')
                            && text.contains("]")
                            && !text.contains(['"', '\''])
                            && !text.ends_with(']') =>
                    {
                        Ok(value)
                    }
                    Err(cause) => Err(wrong(name, &format!("plain text or valid JSON ({cause})"))),
                }
            }
            _ => Ok(value),
        }
    }

    pub fn text(&mut self, name: &str) -> Result<Option<String>> {
        match self.left.shift_remove(name) {
            None => Ok(None),
            Some(Value::String(text)) => Ok(Some(text)),
            Some(Value::Number(number)) => Ok(Some(number.to_string())),
            Some(_) => Err(wrong(name, "a string")),
        }
    }

    /// The argument, which stays for its tool to take.
    pub fn peek(&self, name: &str) -> Option<&str> {
        self.left.get(name)?.as_str()
    }

    pub fn flag(&mut self, name: &str) -> Result<bool> {
        match self.left.shift_remove(name) {
            None => Ok(false),
            Some(Value::Bool(flag)) => Ok(flag),
            Some(other) => other
                .as_str()
                .and_then(|it| it.parse().ok())
                .ok_or_else(|| wrong(name, "true or false")),
        }
    }

    pub fn required(&mut self, name: &str) -> Result<String> {
        self.text(name)?.ok_or_else(|| missing(name))
    }

    pub fn word<T: FromStr<Err = Error>>(&mut self, name: &str) -> Result<Option<T>> {
        self.text(name)?
            .map(|text| text.parse().map_err(|error: Error| error.about(name)))
            .transpose()
    }

    pub fn list(&mut self, name: &str) -> Result<Vec<String>> {
        self.value(name)?.map_or(Ok(Vec::new()), |value| strings(name, value))
    }

    pub fn count(&mut self, name: &str) -> Result<Option<u32>> {
        let is_count = |number: &f64| number.fract() == 0.0 && *number >= 1.0;
        let read =
            |text: String| text.trim().parse().ok().filter(is_count).map(|number| number as u32);
        let refuse = || wrong(name, "a whole number from 1");
        self.text(name).map_err(|_| refuse())?.map(|text| read(text).ok_or_else(refuse)).transpose()
    }
}

/// A list of strings, or one string with commas between its items.
pub fn strings(name: &str, value: Value) -> Result<Vec<String>> {
    let items: Option<Vec<&str>> = match &value {
        Value::String(text) if text.contains('{') => Some(vec![text]),
        Value::String(text) => Some(text.split(',').collect()),
        Value::Array(items) => items.iter().map(Value::as_str).collect(),
        _ => None,
    };
    let items = items.ok_or_else(|| wrong(name, "a list of strings"))?;
    Ok(items
        .into_iter()
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(str::to_owned)
        .collect())
}
