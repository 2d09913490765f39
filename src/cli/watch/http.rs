//! `--http`: the view of a run, read-only.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use tiny_http::{Header, Method, Request, Response, Server};

use crate::cli::terminal::warn;
use crate::commands::watch::Shared;
use crate::commands::watch::view::{PAGE_ROWS, Selection};
use crate::error::{Error, Result};

/// So many requests are answered at a time, so that one slow reader does not keep Prometheus waiting.
const THREADS: usize = 4;
const TEXT: &str = "text/plain; charset=utf-8";

pub(super) struct Http(Arc<Server>);

impl Http {
    pub(super) fn bind(address: &str) -> Result<Self> {
        let refused = |cause: &dyn std::fmt::Display| {
            Error::Invalid(format!(
                "--http {address}: cannot listen there: {cause}; give a free port, or HOST:PORT"
            ))
        };
        let listener = match address.trim_start_matches(':').parse() {
            Ok(port) => TcpListener::bind((Ipv4Addr::LOCALHOST, port)),
            Err(_) => TcpListener::bind(address),
        };
        let listener = listener.map_err(|error| refused(&error))?;
        let bound = listener.local_addr().map_err(|error| refused(&error))?;
        if !bound.ip().is_loopback() {
            warn(&format!("the view has no authentication, so whoever can reach {bound} can read it"));
        }
        let _ = std::io::Write::write_fmt(
            &mut std::io::stderr(),
            format_args!("the view is at http://{bound}/\n"),
        );
        Ok(Self(Arc::new(Server::from_listener(listener, None).map_err(|error| refused(&error))?)))
    }

    /// Answers from now until the process ends.
    pub(super) fn serve(self, run: &Arc<Shared>) {
        for _ in 0..THREADS {
            let (server, run) = (self.0.clone(), run.clone());
            std::thread::spawn(move || server.incoming_requests().for_each(|request| respond(request, &run)));
        }
    }
}

fn respond(request: Request, run: &Shared) {
    let (status, kind, body) = match request.method() {
        Method::Get | Method::Head => answer(request.url(), run),
        _ => (405, TEXT, "the view is read-only\n".into()),
    };
    let headers = [
        ("Content-Type", kind),
        ("Cache-Control", "no-store"),
        ("X-Content-Type-Options", "nosniff"),
        ("Allow", "GET, HEAD"),
    ];
    let response = Response::from_data(body).with_status_code(status).with_chunked_threshold(usize::MAX);
    let header = |(name, value)| Header::from_bytes(name, value).expect("it is ASCII");
    let _ = request.respond(headers.map(header).into_iter().fold(response, Response::with_header));
}

/// The status, the type and the body.
fn answer(url: &str, run: &Shared) -> (u16, &'static str, String) {
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let get = |key| {
        form_urlencoded::parse(query.as_bytes()).find(|pair| pair.0 == key).map(|pair| pair.1.into_owned())
    };
    let text = get("id").unwrap_or_default();
    let Ok(page) = get("page").map(|page| page.parse::<std::num::NonZeroU16>()).transpose() else {
        return (400, TEXT, "`page` is a whole number from 1\n".into());
    };
    let places =
        page.map(|page| usize::from(page.get() - 1) * PAGE_ROWS).map(|first| first..first + PAGE_ROWS);
    let overview = |places| run.overview(Selection { text: text.clone(), places });
    match path {
        "/" => {
            let link = |page: usize, is_paused: bool| {
                let pairs = [
                    ("id", text.clone()),
                    ("page", page.to_string()),
                    ("pause", if is_paused { "1" } else { "" }.into()),
                ];
                let pairs = pairs.iter().filter(|(_, value)| !value.is_empty());
                format!("?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
            };
            let page = overview(places.unwrap_or(0..PAGE_ROWS)).page(get("pause").is_some(), link);
            (200, "text/html; charset=utf-8", page)
        }
        "/status" => (200, "application/json", overview(places.unwrap_or(0..usize::MAX)).json()),
        "/metrics" => (200, "text/plain; version=0.0.4; charset=utf-8", overview(0..0).metrics()),
        "/healthz" => {
            overview(0..0).trouble().map_or((200, TEXT, "ok\n".into()), |trouble| (503, TEXT, trouble + "\n"))
        }
        _ => (404, TEXT, "there are /, /status, /metrics and /healthz\n".into()),
    }
}
