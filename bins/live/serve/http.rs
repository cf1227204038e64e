//! Serving the API with tiny_http, on a thread for each request.
//!
//! tiny_http has no limit on the size of a head, on slow clients or on connections. So it listens on loopback only,
//! and `live-front` enforces those limits for everything that comes from another machine.

use std::io::{self, Cursor, Read};
use std::net::TcpListener;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use http::request::Parts;
use live_api::{Api, Exchange, MAX_BODY_BYTES, Response, Step};
use tiny_http::{Header, Request, Server};

use super::app::App;

pub fn start(app: &Arc<App>, api: &Arc<Api<App>>, listener: TcpListener) -> Result<()> {
    let server = Server::from_listener(listener, None).map_err(|error| anyhow!(error))?;
    let (app, api) = (Arc::clone(app), Arc::clone(api));
    std::thread::spawn(move || {
        loop {
            // After an error, such as running out of descriptors, tiny_http never accepts again.
            // The panic ends the process, and a new server is started.
            let request = server.recv().unwrap_or_else(|error| panic!("cannot accept connections: {error}"));
            let (app, api) = (Arc::clone(&app), Arc::clone(&api));
            std::thread::spawn(move || serve(&app, &api, request));
        }
    });
    Ok(())
}

fn serve(app: &App, api: &Api<App>, mut request: Request) {
    let Ok(head) = head_of(&request) else { return respond(request, live_api::malformed_request()) };
    let mut exchange = api.exchange(head);
    let response = run(app, &mut exchange, |max_bytes| read_body(&mut request, max_bytes));
    respond(request, response);
}

fn head_of(request: &Request) -> Result<Parts> {
    let mut head = http::Request::builder().method(request.method().as_str()).uri(request.url());
    for header in request.headers() {
        head = head.header(header.field.as_str().as_str(), header.value.as_str());
    }
    Ok(head.body(())?.into_parts().0)
}

/// Steps an exchange to its response, on this thread.
pub fn run(
    app: &App,
    exchange: &mut Exchange<App>,
    mut read_body: impl FnMut(usize) -> io::Result<Vec<u8>>,
) -> Response {
    let mut subscription = None;
    loop {
        match exchange.step() {
            Step::ReadBody { max_bytes } => exchange.set_body(read_body(max_bytes)),
            Step::Wait { session, timeout } => match &mut subscription {
                None => subscription = Some(app.changes.subscribe(session.as_deref())),
                Some(subscription) => subscription.wait(timeout),
            },
            Step::Relay => unreachable!("a machine serves every route itself"),
            Step::Respond(response) => return response,
        }
    }
}

fn read_body(request: &mut Request, max_bytes: usize) -> io::Result<Vec<u8>> {
    // After `Connection: upgrade`, tiny_http's reader is the bare socket, and does not end with the body.
    let length = if is_chunked(request) { None } else { Some(request.body_length().unwrap_or(0).min(max_bytes)) };
    let mut body = Vec::new();
    request.as_reader().take(length.unwrap_or(max_bytes) as u64).read_to_end(&mut body)?;
    // tiny_http reports no error when the client closes early.
    match length.is_none_or(|length| length == body.len()) {
        true => Ok(body),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

fn is_chunked(request: &Request) -> bool {
    request.headers().iter().any(|header| header.field.equiv("Transfer-Encoding"))
}

fn respond(mut request: Request, response: Response) {
    // tiny_http skips an unread body only if it has a length. It would parse unread chunks as the next request.
    if is_chunked(&request) {
        let _ = io::copy(&mut request.as_reader().take(MAX_BODY_BYTES as u64), &mut io::sink());
    }
    let (head, body) = response.into_parts();
    let headers =
        head.headers.iter().filter_map(|(name, value)| Header::from_bytes(name.as_str(), value.as_bytes()).ok());
    let length = Some(body.len());
    let response =
        tiny_http::Response::new(head.status.as_u16().into(), headers.collect(), Cursor::new(body), length, None);
    // The page sets its timeout from `Content-Length`, which a chunked response lacks.
    let _ = request.respond(response.with_chunked_threshold(usize::MAX));
}
