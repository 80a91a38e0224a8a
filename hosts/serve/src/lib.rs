//! The server of both dashboards, and where their built pages are.
//!
//! Invariant: a page of another origin can neither read an answer nor cause an effect.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use tiny_http::{HTTPVersion, Header, Method};

const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; style-src 'self'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const MOST_BODY_BYTES: u64 = 16 << 20;
const WORKERS: usize = 4;
pub const TEXT: &str = "text/plain; charset=utf-8";
pub const JSON: &str = "application/json";

/// The bytes of a flat folder's files, by name.
pub type Pages = BTreeMap<String, Vec<u8>>;

/// A file or folder of the built dashboards, which the wheel installs beside the programs.
pub fn asset(name: &str) -> io::Result<PathBuf> {
    let installed = || Some(env::current_exe().ok()?.canonicalize().ok()?.parent()?.with_file_name("share/nightward"));
    let folder = env::var_os("NIGHTWARD_WEB").map(PathBuf::from).or_else(installed);
    folder.map(|folder| folder.join(name)).filter(|path| path.exists()).ok_or_else(|| {
        io::Error::other("this build has none; install the wheel, or set NIGHTWARD_WEB to a built hosts/web/dist")
    })
}

pub fn pages(dashboard: &str) -> io::Result<Pages> {
    let read = |entry: fs::DirEntry| Ok((entry.file_name().to_string_lossy().into_owned(), fs::read(entry.path())?));
    fs::read_dir(asset(dashboard)?)?.map(|entry| read(entry?)).collect()
}

pub struct Request<'a> {
    /// Decoded, with no query.
    pub path: String,
    inner: &'a mut tiny_http::Request,
}

impl Request<'_> {
    pub fn is_post(&self) -> bool {
        *self.inner.method() == Method::Post
    }

    pub fn header(&self, name: &'static str) -> Option<&str> {
        self.inner.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
    }

    pub fn body(&mut self) -> impl Read {
        self.inner.as_reader().take(MOST_BODY_BYTES)
    }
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
    inner: tiny_http::Server,
    address: SocketAddr,
    host: String,
}

impl Server {
    pub fn bind(host: &str, port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((host, port))?;
        let address = listener.local_addr()?;
        let inner = tiny_http::Server::from_listener(listener, None).map_err(io::Error::other)?;
        Ok(Self { inner, address, host: host.to_lowercase() })
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.address)
    }

    pub fn is_loopback(&self) -> bool {
        self.address.ip().is_loopback()
    }

    /// Serves until the process ends.
    pub fn run(&self, answer: impl Fn(&mut Request) -> Reply + Sync) {
        thread::scope(|scope| {
            for _ in 0..WORKERS {
                let worker = thread::Builder::new().stack_size(8 << 20);
                let serve = || self.inner.incoming_requests().for_each(|request| self.respond(request, &answer));
                let _ = worker.spawn_scoped(scope, serve);
            }
        });
    }

    fn respond(&self, mut inner: tiny_http::Request, answer: &impl Fn(&mut Request) -> Reply) {
        if inner.body_length().is_some_and(|length| length as u64 > MOST_BODY_BYTES) {
            // To answer or to drop it, the library would allocate the whole length that is claimed.
            return std::mem::forget(inner);
        }
        let is_known = matches!(inner.method(), Method::Get | Method::Head | Method::Post);
        let encoded = inner.url().split('?').next().unwrap_or_default();
        let path = percent_encoding::percent_decode_str(encoded).decode_utf8_lossy().into_owned();
        let mut request = Request { path, inner: &mut inner };
        let host = request.header("Host").unwrap_or_default();
        let reply = if !self.is_ours(host) {
            Reply::status(421, "this server answers only under its own address")
        } else if request.header("Origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            Reply::status(403, "this server answers only its own pages")
        } else if is_known {
            answer(&mut request)
        } else {
            Reply::status(405, "method not allowed")
        };
        let mut response = tiny_http::Response::from_data(reply.body).with_status_code(reply.status);
        for (name, value) in [
            ("Content-Type", reply.content_type),
            ("Content-Security-Policy", POLICY),
            ("Cache-Control", "no-store"),
            ("Cross-Origin-Resource-Policy", "same-origin"),
            ("Cross-Origin-Opener-Policy", "same-origin"),
            ("Referrer-Policy", "same-origin"),
            ("X-Content-Type-Options", "nosniff"),
        ] {
            Header::from_bytes(name, value).into_iter().for_each(|header| response.add_header(header));
        }
        // In a burst the library can queue a connection behind idle ones. After HTTP/1.0, clients leave none idle.
        let is_head = *inner.method() == Method::Head;
        let mut writer = inner.into_writer();
        let _ = response.raw_print(&mut writer, HTTPVersion(1, 0), &[], is_head, None).and_then(|()| writer.flush());
    }

    /// Any other name could be a stranger's, whose DNS points here. The port may be a forwarded one.
    fn is_ours(&self, host: &str) -> bool {
        let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
        let name = name.trim_matches(['[', ']']).to_lowercase();
        let is_own_address = name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback() || !self.is_loopback());
        is_own_address || name == "localhost" || name == self.host
    }
}
