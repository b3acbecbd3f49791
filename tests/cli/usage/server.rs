//! An HTTP server on loopback, for the tests of `--follow` and `--deliver`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

/// Runs `talk` for each connection, on a thread of its own. Returns the address.
pub fn listen(talk: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> String {
    let (listener, talk) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(talk));
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let talk = talk.clone();
            std::thread::spawn(move || talk(stream));
        }
    });
    address
}

/// Answers one request with what `answer` makes of its lower-cased head and its body.
pub fn respond(stream: TcpStream, answer: impl Fn(&str, &str) -> String) -> io::Result<()> {
    let (mut stream, mut head, mut body) = (BufReader::new(stream), String::new(), String::new());
    while stream.read_line(&mut head)? > 2 {}
    head.make_ascii_lowercase();
    let length = header(&head, "content-length").map_or(0, |length| length.parse().unwrap());
    stream.by_ref().take(length).read_to_string(&mut body)?;
    stream.get_mut().write_all(answer(&head, &body).as_bytes())
}

/// Answers every request as [`respond`] does. Returns the URL.
pub fn serve(answer: impl Fn(&str, &str) -> String + Send + Sync + 'static) -> String {
    format!("http://{}", listen(move |stream| respond(stream, &answer)))
}

pub fn header<'a>(head: &'a str, name: &str) -> Option<&'a str> {
    head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}

/// The request's `since` parameter.
pub fn since(head: &str) -> Option<i64> {
    head.lines().next()?.split_once("since=")?.1.split([' ', '&']).next()?.parse().ok()
}

pub fn status(code: u32) -> String {
    format!("HTTP/1.1 {code} X\r\nconnection: close\r\ncontent-length: 0\r\n\r\n")
}

/// A stream's answer from a server whose clock shows `now`, in milliseconds.
pub fn event_stream(now: i64, events: &str) -> String {
    let date = chrono::DateTime::from_timestamp_millis(now).unwrap().format("%a, %d %b %Y %T GMT");
    format!("HTTP/1.1 200 OK\r\ndate: {date}\r\ncontent-type: text/event-stream; charset=utf-8\r\n\r\n:ok\n\n{events}")
}

/// An edit of the item with this number, as Wikimedia sends it, with its data on two lines.
pub fn edit_event(item: u64, topic: &str, time: i64, id: &str) -> String {
    let dt = chrono::DateTime::from_timestamp_millis(time).unwrap().to_rfc3339();
    let meta = format!(r#"{{"id":"e{item}","dt":"{dt}","topic":"{topic}","domain":"www.wikidata.org"}}"#);
    format!(
        "event: message\nid: {id}\ndata: {{\"meta\":{meta},\ndata: \"wiki\":\"wikidatawiki\",\"title\":\"Q{item}\"}}\n\n"
    )
}
