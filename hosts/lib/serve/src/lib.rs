//! The server of both dashboards, and where their built pages are.
//!
//! Invariant: a page of another origin can neither read an answer nor cause an effect.

mod built;

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{io, thread};

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::HeaderValue;
use hyper::http::request::Parts;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::sync::oneshot;

pub use built::{Pages, asset, pages};

const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; style-src 'self'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const MOST_BODY_BYTES: usize = 16 << 20;
const WORKERS: usize = 4;
pub const TEXT: &str = "text/plain; charset=utf-8";
pub const JSON: &str = "application/json";

pub struct Request {
    /// Decoded, with no query.
    pub path: String,
    head: Parts,
    body: Bytes,
}

impl Request {
    pub fn is_post(&self) -> bool {
        self.head.method == Method::POST
    }

    pub fn query(&self) -> Option<&str> {
        self.head.uri.query()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.head, name)
    }

    pub fn body(&self) -> &[u8] {
        &self.body
    }
}

/// Empty for a value that is not text, which then equals nothing that is expected.
fn header<'a>(head: &'a Parts, name: &str) -> Option<&'a str> {
    head.headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

pub struct Reply {
    status: u16,
    content_type: &'static str,
    body: Vec<u8>,
}

impl Reply {
    pub fn ok(content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, content_type, body: body.into() }
    }

    pub fn status(status: u16, text: &str) -> Self {
        Self { status, ..Self::ok(TEXT, text) }
    }

    fn into_response(self) -> Response<Full<Bytes>> {
        let mut response = Response::new(Full::from(self.body));
        *response.status_mut() = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        for (name, value) in [
            ("content-type", self.content_type),
            ("content-security-policy", POLICY),
            ("cache-control", "no-store"),
            ("cross-origin-resource-policy", "same-origin"),
            ("cross-origin-opener-policy", "same-origin"),
            ("referrer-policy", "same-origin"),
            ("x-content-type-options", "nosniff"),
        ] {
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        }
        response
    }

    pub fn not_found() -> Self {
        Self::status(404, "not found")
    }

    pub fn page(pages: &Pages, path: &str) -> Self {
        let name = if path == "/" { "index.html" } else { path.strip_prefix('/').unwrap_or_default() };
        let content_type = match Path::new(name).extension().and_then(|extension| extension.to_str()) {
            Some("html") => "text/html; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            Some("wasm") => "application/wasm",
            Some("json") => JSON,
            _ => "application/octet-stream",
        };
        pages.get(name).map_or_else(Self::not_found, |bytes| Self::ok(content_type, bytes.clone()))
    }
}

pub struct Server {
    listener: TcpListener,
    site: Arc<Site>,
}

struct Site {
    address: SocketAddr,
    host: String,
}

/// A request that has passed the checks, and where its reply goes.
type Job = (Request, oneshot::Sender<Reply>);

impl Server {
    pub fn bind(host: &str, port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((host, port))?;
        let site = Site { address: listener.local_addr()?, host: host.to_lowercase() };
        Ok(Self { listener, site: site.into() })
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.site.address)
    }

    pub fn is_loopback(&self) -> bool {
        self.site.is_loopback()
    }

    /// Serves until the process ends. `answer` runs on threads of its own, with stack enough for the engine.
    pub fn run(self, answer: impl Fn(&Request) -> Reply + Sync) -> io::Result<()> {
        let (jobs, queue) = mpsc::channel::<Job>();
        let queue = Mutex::new(queue);
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).recv();
        thread::scope(|scope| {
            for _ in 0..WORKERS {
                thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, || {
                    while let Ok((request, reply_to)) = next() {
                        let _ = reply_to.send(answer(&request));
                    }
                })?;
            }
            tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(self.accept(jobs))
        })
    }

    async fn accept(self, jobs: mpsc::Sender<Job>) -> io::Result<()> {
        self.listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(self.listener)?;
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                // The process may be out of file descriptors, until some connection closes.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let (site, jobs) = (self.site.clone(), jobs.clone());
            tokio::spawn(async move {
                let (site, jobs) = (&site, &jobs);
                let respond =
                    |request| async move { Ok::<_, Infallible>(site.reply(request, jobs).await.into_response()) };
                // An idle connection has no time limit, so it would hold a file descriptor for ever.
                let mut server = http1::Builder::new();
                let _ = server.keep_alive(false).serve_connection(TokioIo::new(stream), service_fn(respond)).await;
            });
        }
    }
}

impl Site {
    fn is_loopback(&self) -> bool {
        self.address.ip().is_loopback()
    }

    async fn reply(&self, request: hyper::Request<Incoming>, jobs: &mpsc::Sender<Job>) -> Reply {
        let (head, body) = request.into_parts();
        let host = header(&head, "Host").unwrap_or_default();
        if !self.is_ours(host) {
            return Reply::status(421, "this server answers only under its own address");
        }
        if header(&head, "Origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Reply::status(403, "this server answers only its own pages");
        }
        if ![Method::GET, Method::HEAD, Method::POST].contains(&head.method) {
            return Reply::status(405, "method not allowed");
        }
        let too_large = Reply::status(413, "the request is too large");
        if body.size_hint().lower() > MOST_BODY_BYTES as u64 {
            return too_large;
        }
        let Ok(body) = Limited::new(body, MOST_BODY_BYTES).collect().await else { return too_large };
        let path = percent_encoding::percent_decode_str(head.uri.path()).decode_utf8_lossy().into_owned();
        let (reply_to, reply) = oneshot::channel();
        let _ = jobs.send((Request { path, head, body: body.to_bytes() }, reply_to));
        reply.await.unwrap_or_else(|_| Reply::status(500, "the request could not be answered"))
    }

    /// Any other name could be a stranger's, whose DNS points here. The port may be a forwarded one.
    fn is_ours(&self, host: &str) -> bool {
        let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
        let name = name.trim_matches(['[', ']']).to_lowercase();
        let is_own_address = name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback() || !self.is_loopback());
        is_own_address || name == "localhost" || name == self.host
    }
}
