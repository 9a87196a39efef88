//! One request: the library to answer it with, and the frame around the answer.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use askama::Template;
use axum::Form;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodFilter, MethodRouter, on};
use engmem::{Engmem, Error, ErrorKind, Options, Result, Timestamp};

use super::fields::Fields;
use super::ledger::{Ledger, Notice, Undo};
use super::{markdown, wording};
use crate::text::without_hidden_characters;

const SECTIONS: [(&str, &str); 5] = [
    ("/", "Inbox"),
    ("/search", "Search"),
    ("/health", "Health"),
    ("/curation", "Curation"),
    ("/agents", "Agents"),
];

/// It takes one request at a time. One that the browser abandons while it waits is never begun.
type Lane = Arc<tokio::sync::Mutex<Engmem>>;

pub struct Site {
    main: Lane,
    /// For the pages that may have to check every memory, so that they hold up no decision.
    slow: Lane,
    /// For the check that an open inbox starts, so that it holds up no search either.
    background: Lane,
    clock: fn() -> Result<Timestamp>,
    ledger: Mutex<Ledger>,
}

pub struct Visit<'a> {
    pub engmem: &'a mut Engmem,
    pub now: Timestamp,
    pub fields: Fields,
    pub warnings: Vec<String>,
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
    Done(Notice),
    /// An action whose outcome the page itself shows.
    Back,
}

type Handler = fn(&mut Visit) -> Result<Reply>;
type Route = MethodRouter<Arc<Site>>;

pub fn page(handler: Handler) -> Route {
    route(MethodFilter::GET, handler, |site| &site.main)
}

pub fn slow_page(handler: Handler) -> Route {
    route(MethodFilter::GET, handler, |site| &site.slow)
}

pub fn action(handler: Handler) -> Route {
    // A refusal leaves this address in the browser, where it may be opened again.
    route(MethodFilter::POST, handler, |site| &site.main).get(Redirect::to("/"))
}

pub fn background_action(handler: Handler) -> Route {
    route(MethodFilter::POST, handler, |site| &site.background).get(Redirect::to("/"))
}

fn route(method: MethodFilter, handler: Handler, lane: fn(&Site) -> &Lane) -> Route {
    on(method, move |site, uri, headers, form| answer(handler, lane, site, uri, headers, form))
}

async fn answer(
    handler: Handler,
    lane: fn(&Site) -> &Lane,
    State(site): State<Arc<Site>>,
    uri: Uri,
    headers: HeaderMap,
    Form(pairs): Form<Vec<(String, String)>>,
) -> Response {
    let fields = Fields { path: uri.path().to_owned(), pairs }.without("token");
    let is_minimal = headers.get("prefer").is_some_and(|it| it == "return=minimal");
    let mut engmem = lane(&site).clone().lock_owned().await;
    let work = move || site.answer(&mut engmem, handler, &fields, is_minimal);
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| {
        (StatusCode::INTERNAL_SERVER_ERROR, "engmem failed; its terminal says why.").into_response()
    })
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    title: String,
    repository: String,
    fields: &'a Fields,
    notice: Option<Notice>,
    recent: Vec<Notice>,
    error: Option<Error>,
    is_refusal: bool,
    warnings: Vec<String>,
    body: String,
}

impl Site {
    pub fn open(options: &Options, clock: fn() -> Result<Timestamp>) -> Result<Self> {
        let first = Engmem::open(options.clone())?;
        let [slow, background, main] =
            [first.open_again()?, first.open_again()?, first].map(|engmem| Arc::new(engmem.into()));
        Ok(Self { main, slow, background, clock, ledger: Mutex::default() })
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The script asks for a minimal answer where it wants no confirmation, and no redirection.
    fn answer(
        &self,
        engmem: &mut Engmem,
        handler: Handler,
        fields: &Fields,
        is_minimal: bool,
    ) -> Response {
        let go_to = |address: String| {
            let status = if is_minimal { StatusCode::NO_CONTENT } else { StatusCode::SEE_OTHER };
            (status, [(header::LOCATION, address)]).into_response()
        };
        let mut warnings = Vec::new();
        let reply = (self.clock)().and_then(|now| {
            engmem.begin_request(None, now)?;
            if let Some(notice) = self.repeated(engmem, fields) {
                return Ok(Reply::Done(notice));
            }
            let mut visit = Visit { engmem, now, fields: fields.clone(), warnings: Vec::new() };
            let reply = handler(&mut visit);
            warnings = [visit.warnings, engmem.warnings()].concat();
            reply
        });
        let has_frame = !is_minimal && !matches!(reply, Ok(Reply::Done(_) | Reply::Back));
        let (mut notice, recent) = if has_frame { self.news(engmem) } else { Default::default() };
        engmem.rest();
        let is_refusal = matches!(reply, Ok(Reply::Refusal { .. }));
        let (title, body, error) = match reply {
            Ok(Reply::Done(mut notice)) => {
                notice.warnings.extend(warnings);
                let next = notice.leads_to.clone().unwrap_or_else(|| fields.back());
                self.ledger().note(fields, notice);
                return go_to(next);
            }
            Ok(Reply::Back) => return go_to(fields.back()),
            Ok(Reply::Page { title, body }) => (title, body, None),
            Ok(Reply::Refusal { error, body }) => ("Not done".into(), body, Some(error)),
            Err(error) => ("Error".into(), String::new(), Some(error)),
        };
        let error = error.map(wording::for_the_page);
        warnings.sort();
        warnings.dedup();
        if let Some(it) = &mut notice {
            it.warnings.retain(|own| !warnings.contains(own));
        }
        let status = error.as_ref().map_or(StatusCode::OK, status_for);
        let repository =
            engmem.repo_root().file_name().unwrap_or_default().to_string_lossy().into_owned();
        let frame =
            Frame { title, repository, fields, notice, recent, error, is_refusal, warnings, body };
        (status, Html(without_hidden_characters(&frame.to_string()))).into_response()
    }

    /// The confirmation that has not been shown yet, and the recent ones.
    fn news(&self, engmem: &mut Engmem) -> (Option<Notice>, Vec<Notice>) {
        let (mut notice, mut recent) = {
            let mut ledger = self.ledger();
            (ledger.unshown.take(), ledger.recent())
        };
        for each in notice.iter_mut().chain(&mut recent) {
            each.is_final = each.undo.as_ref().is_some_and(|undo| !undo.would_work(engmem));
        }
        (notice, recent)
    }

    /// The confirmation of the same request, if what that did still stands.
    fn repeated(&self, engmem: &mut Engmem, fields: &Fields) -> Option<Notice> {
        let notice = self.ledger().echo_of(fields)?;
        let Some(Undo::Write(receipt)) = &notice.undo else { return None };
        engmem.is_latest(receipt).is_ok_and(|stands| stands).then_some(notice)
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
