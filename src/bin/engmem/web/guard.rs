//! Who may ask: only the person who has the address, and only from the page itself.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    pub fn new(port: u16) -> Self {
        Self { port, token: uuid::Uuid::new_v4().simple().to_string() }
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    /// Browsers keep cookies by host alone, and two repositories may be served at once.
    fn cookie_prefix(&self) -> String {
        format!("engmem_{}=", self.port)
    }

    /// Digests are compared, so that the time taken says nothing of the token.
    fn is_token(&self, given: &str) -> bool {
        Sha256::digest(given) == Sha256::digest(&self.token)
    }

    /// Whether the token came in the address, or else why the request is refused.
    fn check(&self, request: &Request) -> Result<bool, &'static str> {
        let field = |name: &str| request.headers().get(name).and_then(|value| value.to_str().ok());
        // Another site's name can be made to lead here, but its pages still send that name.
        let host = field("host").unwrap_or_default();
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        if !["127.0.0.1", "localhost"].contains(&name) || port != self.port.to_string() {
            return Err("This page answers only to 127.0.0.1 and localhost.");
        }
        let mut parameters = request.uri().query().unwrap_or_default().split('&');
        let is_in_address = parameters
            .any(|pair| pair.strip_prefix("token=").is_some_and(|token| self.is_token(token)));
        let mut cookies = field("cookie").unwrap_or_default().split(';');
        if !is_in_address
            && !cookies.any(|cookie| {
                cookie
                    .trim()
                    .strip_prefix(&self.cookie_prefix())
                    .is_some_and(|token| self.is_token(token))
            })
        {
            return Err(
                "Open the address that `engmem ui` printed, with its token. Each run has a new one.",
            );
        }
        let is_own_origin = field("origin") == Some(&format!("http://{host}"))
            && field("sec-fetch-site").is_none_or(|site| site == "same-origin");
        if ![Method::GET, Method::HEAD].contains(request.method()) && !is_own_origin {
            return Err("A change must come from the review page itself.");
        }
        Ok(is_in_address)
    }
}

pub async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let verdict = guard.check(&request);
    let mut response = match verdict {
        Ok(_) => next.run(request).await,
        Err(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
    };
    let cookie =
        format!("{}{}; Path=/; HttpOnly; SameSite=Strict", guard.cookie_prefix(), guard.token);
    if let (Ok(true), Ok(cookie)) = (verdict, HeaderValue::try_from(cookie)) {
        response.headers_mut().insert(header::SET_COOKIE, cookie);
    }
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // With `no-referrer`, browsers would hide the origin of the page's own forms.
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
