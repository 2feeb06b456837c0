//! An HTTP server on loopback that hands each JSON request to the test, which answers when it is ready.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};

use serde_json::Value;

pub struct Server {
    pub url: String,
    pub requests: Receiver<Request>,
}

pub struct Request {
    pub body: Value,
    stream: TcpStream,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = channel();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                // A client may connect ahead of need and send nothing.
                let sender = sender.clone();
                std::thread::spawn(move || {
                    Request::read(stream).map(|request| sender.send(request).is_ok())
                });
            }
        });
        Self { url, requests }
    }
}

impl Request {
    /// Turns away whatever does not ask a model to generate something.
    fn read(stream: TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(&stream);
        let head: Vec<_> = reader
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let length = head.iter().find_map(|line| {
            line.to_lowercase()
                .strip_prefix("content-length:")?
                .trim()
                .parse()
                .ok()
        });
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body).ok()?;
        let path = head.first()?.split([' ', '?']).nth(1)?;
        if [
            "/messages",
            "/responses",
            ":streamGenerateContent",
            "/chat/completions",
        ]
        .iter()
        .any(|end| path.ends_with(end))
        {
            return Some(Self {
                body: serde_json::from_slice(&body).expect("a JSON body of a stated length"),
                stream,
            });
        }
        respond(&stream, "404 Not Found", "");
        None
    }

    pub fn answer(self, events: &str) {
        respond(&self.stream, "200 OK", events);
    }
}

/// A client that has hung up shows in its exit status, so a failed write is no news.
fn respond(mut stream: &TcpStream, status: &str, body: &str) {
    let headers = format!(
        "Content-Type: text/event-stream\r\nContent-Length: {}\r\nConnection: close",
        body.len()
    );
    let _ = stream.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").as_bytes());
}
