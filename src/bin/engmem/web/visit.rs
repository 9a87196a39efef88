//! One request: what it asks, the library to answer it with, and the frame around the answer.

use std::str::FromStr;
use std::sync::{Arc, Mutex, PoisonError};

use askama::Template;
use axum::Form;
use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get, post};
use engmem::{Engmem, Error, ErrorKind, Result, Timestamp};

use super::markdown;
use crate::text::without_hidden_characters;

pub const PAGE_SIZE: usize = 20;

const SECTIONS: [(&str, &str); 5] = [
    ("/", "Inbox"),
    ("/search", "Search"),
    ("/health", "Health"),
    ("/curation", "Curation"),
    ("/agents", "Agents"),
];

pub struct App {
    pub engmem: Engmem,
    pub clock: fn() -> Result<Timestamp>,
    /// What the last action did, for the page that follows it.
    pub notice: Option<Notice>,
}

pub struct Notice {
    pub text: String,
    pub warnings: Vec<String>,
}

pub struct Visit<'a> {
    pub engmem: &'a mut Engmem,
    pub now: Timestamp,
    pub fields: Fields,
    pub warnings: Vec<String>,
}

/// The address's parameters, or a form's fields.
#[derive(Clone)]
pub struct Fields {
    path: String,
    pairs: Vec<(String, String)>,
}

pub enum Reply {
    Page {
        title: String,
        body: String,
    },
    /// An action that failed, and a page that keeps what was typed.
    Refusal {
        error: Error,
        body: String,
    },
    /// An action that worked: what to say, and where.
    Done {
        text: String,
        then: String,
    },
}

type Handler = fn(&mut Visit) -> Result<Reply>;
type Shared = Arc<Mutex<App>>;

pub fn page(handler: Handler) -> MethodRouter<Shared> {
    get(move |app, uri, form| answer(handler, app, uri, form))
}

pub fn action(handler: Handler) -> MethodRouter<Shared> {
    // A refusal leaves this address in the browser, where it may be opened again.
    post(move |app, uri, form| answer(handler, app, uri, form)).get(Redirect::to("/"))
}

async fn answer(
    handler: Handler,
    State(app): State<Shared>,
    uri: Uri,
    Form(mut pairs): Form<Vec<(String, String)>>,
) -> Response {
    pairs.retain(|(name, _)| name != "token");
    let fields = Fields { path: uri.path().to_owned(), pairs };
    let work = move || app.lock().unwrap_or_else(PoisonError::into_inner).answer(handler, fields);
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| {
        (StatusCode::INTERNAL_SERVER_ERROR, "engmem failed; its terminal says why.").into_response()
    })
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame {
    title: String,
    repository: String,
    path: String,
    notice: Option<String>,
    error: Option<Error>,
    is_refusal: bool,
    warnings: Vec<String>,
    body: String,
}

impl App {
    fn answer(&mut self, handler: Handler, fields: Fields) -> Response {
        let (path, mut warnings) = (fields.path.clone(), Vec::new());
        let reply = (self.clock)().and_then(|now| {
            self.engmem.begin_request(None, now)?;
            let mut visit = Visit { engmem: &mut self.engmem, now, fields, warnings: Vec::new() };
            let reply = handler(&mut visit);
            warnings = [visit.warnings, self.engmem.warnings()].concat();
            reply
        });
        self.engmem.rest();
        let is_refusal = matches!(reply, Ok(Reply::Refusal { .. }));
        let (title, body, error) = match reply {
            Ok(Reply::Done { text, then }) => {
                self.notice = Some(Notice { text, warnings });
                return Redirect::to(&then).into_response();
            }
            Ok(Reply::Page { title, body }) => (title, body, None),
            Ok(Reply::Refusal { error, body }) => ("Not done".into(), body, Some(error)),
            Err(error) => ("Error".into(), String::new(), Some(error)),
        };
        let notice = self.notice.take().map(|notice| {
            warnings.extend(notice.warnings);
            notice.text
        });
        warnings.sort();
        warnings.dedup();
        let status = error.as_ref().map_or(StatusCode::OK, status_for);
        let repository =
            self.engmem.repo_root().file_name().unwrap_or_default().to_string_lossy().into_owned();
        let frame = Frame { title, repository, path, notice, error, is_refusal, warnings, body };
        (status, Html(without_hidden_characters(&frame.to_string()))).into_response()
    }
}

fn status_for(error: &Error) -> StatusCode {
    match error.kind() {
        ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::Stale => StatusCode::CONFLICT,
        _ if error.is_bad_input() => StatusCode::UNPROCESSABLE_ENTITY,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl Reply {
    pub fn page(title: impl Into<String>, body: impl ToString) -> Result<Self> {
        Ok(Self::Page { title: title.into(), body: body.to_string() })
    }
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

    /// This page's own address.
    pub fn here(&self) -> String {
        address(
            &self.path,
            &Vec::from_iter(self.pairs.iter().map(|(name, value)| (name.as_str(), value.as_str()))),
        )
    }

    /// Where a form asks to go next, if that is a page of this server.
    pub fn back(&self) -> String {
        let back = self.text("back");
        let path = back.split('?').next().unwrap_or_default();
        let is_ours = path == "/memory" || SECTIONS.iter().any(|(section, _)| *section == path);
        if is_ours && back.bytes().all(|byte| byte.is_ascii_graphic()) { back } else { "/" }
            .to_owned()
    }

    /// How many items come before the page that was asked for.
    pub fn offset(&self) -> usize {
        usize::from(self.text("page").parse::<u16>().unwrap_or(1).max(1) - 1) * PAGE_SIZE
    }

    /// `total` need only be right about whether more follow.
    pub fn pager(&self, total: usize) -> Pager {
        let number = self.offset() / PAGE_SIZE + 1;
        let to = |number: usize| {
            let mut other = self.clone();
            other.pairs.retain(|(name, _)| name != "page");
            other.pairs.push(("page".into(), number.to_string()));
            other.here()
        };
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
    previous: Option<String>,
    next: Option<String>,
}

pub fn address(path: &str, parameters: &[(&str, &str)]) -> String {
    let given = Vec::from_iter(parameters.iter().filter(|(_, value)| !value.is_empty()));
    match serde_urlencoded::to_string(given) {
        Ok(query) if !query.is_empty() => format!("{path}?{query}"),
        _ => path.to_owned(),
    }
}
