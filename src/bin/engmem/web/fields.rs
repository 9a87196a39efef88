//! What a request asks: an address's parameters or a form's fields, and the addresses made from them.

use std::str::FromStr;

use askama::Template;
use engmem::{Error, Result};

pub const PAGE_SIZE: usize = 20;

/// The pages to which an action may lead.
const PAGES: [&str; 8] =
    ["/", "/search", "/health", "/curation", "/agents", "/memory", "/cause", "/new"];

#[derive(Clone, Default, PartialEq)]
pub struct Fields {
    pub path: String,
    pub pairs: Vec<(String, String)>,
}

impl Fields {
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let given =
            self.pairs.iter().filter(move |(key, value)| key == name && !value.trim().is_empty());
        given.map(|(_, value)| value.as_str())
    }

    /// Empty if it was not given.
    pub fn text<'a>(&'a self, name: &'a str) -> &'a str {
        self.all(name).next().unwrap_or_default()
    }

    pub fn parsed<T: FromStr<Err = Error>>(&self, name: &str) -> Result<Option<T>> {
        self.all(name).next().map(str::parse).transpose()
    }

    pub fn without(&self, name: &str) -> Self {
        let mut rest = self.clone();
        rest.pairs.retain(|(key, _)| key != name);
        rest
    }

    pub fn with(&self, name: &str, value: impl ToString) -> Self {
        let mut other = self.without(name);
        other.pairs.push((name.to_owned(), value.to_string()));
        other
    }

    /// This page's own address.
    pub fn here(&self) -> String {
        let pairs = self.pairs.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        address(&self.path, &pairs.collect::<Vec<_>>())
    }

    /// Where a form asks to go next, if that is a page of this server.
    pub fn back(&self) -> String {
        let back = self.text("back");
        let is_ours = PAGES.contains(&back.split('?').next().unwrap_or_default());
        if is_ours && back.bytes().all(|byte| byte.is_ascii_graphic()) { back } else { "/" }
            .to_owned()
    }

    /// The id of the memory whose page that is, if it is one's.
    pub fn memory_to_go_back_to(&self) -> Option<String> {
        let query = self.text("back").strip_prefix("/memory?")?;
        let pairs: Vec<(String, String)> = serde_urlencoded::from_str(query).ok()?;
        pairs.into_iter().find_map(|(name, value)| (name == "id").then_some(value))
    }

    /// How many items come before the page that was asked for.
    pub fn offset(&self) -> usize {
        usize::from(self.text("page").parse::<u16>().unwrap_or(1).max(1) - 1) * PAGE_SIZE
    }

    /// `total` need only be right about whether more follow.
    pub fn pager(&self, total: usize) -> Pager {
        let number = self.offset() / PAGE_SIZE + 1;
        let to = |number: usize| self.with("page", number).here();
        let previous = (number - 1).min(total.div_ceil(PAGE_SIZE).max(1));
        Pager {
            number,
            previous: (previous > 0).then(|| to(previous)),
            next: (number * PAGE_SIZE < total).then(|| to(number + 1)),
        }
    }
}

#[derive(Template)]
#[template(path = "pager.html")]
pub struct Pager {
    pub number: usize,
    pub previous: Option<String>,
    pub next: Option<String>,
}

/// The tags in a field. The page shows each after a `#`, so people type that too.
pub fn tags_in(text: &str) -> Vec<String> {
    let parts = text.split(',').map(str::trim).flat_map(|part| match part.strip_prefix('#') {
        Some(marked) => marked.split(" #").collect(),
        None => vec![part],
    });
    parts.map(|tag| tag.trim().to_lowercase()).filter(|tag| !tag.is_empty()).collect()
}

/// What [`tags_in`] reads as this tag.
pub fn tag_as_typed(tag: &str) -> String {
    if tag.starts_with('#') { format!("#{tag}") } else { tag.to_owned() }
}

pub fn address(path: &str, parameters: &[(&str, &str)]) -> String {
    let given: Vec<_> = parameters.iter().filter(|(_, value)| !value.is_empty()).collect();
    match serde_urlencoded::to_string(given) {
        Ok(query) if !query.is_empty() => format!("{path}?{query}"),
        _ => path.to_owned(),
    }
}
