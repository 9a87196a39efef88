//! The review page: a server on loopback that renders what the library returns. It holds no rules.

mod card;
mod charts;
mod code;
mod details;
mod fields;
mod guard;
mod ledger;
mod markdown;
mod pages;
mod visit;
mod wording;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::Router;
use axum::http::header;
use axum::routing::get;
use engmem::{Engmem, Error, ErrorKind, Options, Result, Timestamp};

use guard::Guard;
use visit::{Site, action, background_action, page, slow_page};

/// Room for the longest statement, percent-encoded.
const MAX_FORM_BYTES: usize = 8 << 20;

const STYLE: &str = concat!(
    include_str!("assets/base.css"),
    include_str!("assets/cards.css"),
    include_str!("assets/panels.css"),
    include_str!("assets/narrow.css")
);

const SCRIPTS: [(&str, &str); 11] = [
    ("/page.js", include_str!("assets/page.js")),
    ("/actions.js", include_str!("assets/actions.js")),
    ("/check.js", include_str!("assets/check.js")),
    ("/dom.js", include_str!("assets/dom.js")),
    ("/keys.js", include_str!("assets/keys.js")),
    ("/news.js", include_str!("assets/news.js")),
    ("/place.js", include_str!("assets/place.js")),
    ("/redraw.js", include_str!("assets/redraw.js")),
    ("/search.js", include_str!("assets/search.js")),
    ("/selection.js", include_str!("assets/selection.js")),
    ("/typed.js", include_str!("assets/typed.js")),
];

pub struct Server {
    listener: TcpListener,
    guard: Guard,
    site: Site,
}

impl Server {
    /// Port 0 is any free one.
    pub fn bind(mut options: Options, port: u16, clock: fn() -> Result<Timestamp>) -> Result<Self> {
        // The page has no working folder: its paths all start from the top of the checkout.
        let root = Engmem::open(options.clone())?.repo_root().to_owned();
        options.db = options.db.map(|db| options.working_dir.join(db));
        options.repo_root = options.repo_root.map(|_| root.clone());
        (options.working_dir, options.resident) = (root, true);
        let bind = || {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            listener.set_nonblocking(true)?;
            listener.local_addr().map(|address| (listener, address.port()))
        };
        let (listener, port) = bind().map_err(|cause| {
            Error::new(ErrorKind::Io, format!("cannot listen on port {port}: {cause}"))
                .with_hint("leave --port out, and a free one is taken")
        })?;
        Ok(Self { listener, guard: Guard::new(port), site: Site::open(&options, clock)? })
    }

    /// The inbox's address, with the token.
    pub fn address(&self) -> String {
        self.guard.address()
    }

    /// Serves until the process is ended. The store is open only during a request.
    pub fn run(self) -> Result<()> {
        let asset = |kind: &'static str, text: &'static str| {
            get(move || async move { ([(header::CONTENT_TYPE, kind)], text) })
        };
        let scripts = SCRIPTS.into_iter().fold(Router::new(), |routes, (path, text)| {
            routes.route(path, asset("text/javascript", text))
        });
        let routes = scripts
            .route("/", page(pages::inbox::show))
            .route("/search", slow_page(pages::search::show))
            .route("/memory", page(pages::memory::show))
            .route("/health", slow_page(pages::health::show))
            .route("/curation", page(pages::curation::show))
            .route("/agents", page(pages::agents::show))
            .route("/cause", page(pages::cause::show))
            .route("/new", page(pages::new::show))
            .route("/add", action(pages::new::add))
            .route("/decide", action(pages::decide::decide))
            .route("/undo", action(pages::decide::undo))
            .route("/redo", action(pages::decide::redo))
            .route("/check", background_action(pages::inbox::check))
            .route("/sync", action(pages::inbox::sync))
            .route("/recompute", action(pages::health::recompute))
            .route("/promote", action(pages::curation::promote))
            .route("/patch", action(pages::curation::take_step))
            .route("/style.css", asset("text/css", STYLE))
            .route("/icon.svg", asset("image/svg+xml", include_str!("assets/icon.svg")))
            .fallback(page(|_| Err(Error::new(ErrorKind::NotFound, "there is no such page"))))
            .with_state(Arc::new(self.site))
            .layer(axum::extract::DefaultBodyLimit::max(MAX_FORM_BYTES))
            .layer(axum::middleware::from_fn_with_state(Arc::new(self.guard), guard::admit));
        let serve =
            async { axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes).await };
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .and_then(|runtime| runtime.block_on(serve))
            .map_err(|cause| Error::new(ErrorKind::Io, format!("the review page stopped: {cause}")))
    }
}
