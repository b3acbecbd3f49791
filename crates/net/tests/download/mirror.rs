//! A mirror on loopback that misbehaves to order.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use md5::{Digest, Md5};
use sha1::Sha1;

/// What happens to one request for a dump file.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// Closes the connection after this many bytes of the body.
    Cut(usize),
    /// The same, having stated no length.
    CutUnsized(usize),
    /// Sends the whole file whatever the range, but at most this many bytes.
    IgnoreRange(usize),
    /// Falls silent after this many bytes.
    Stall(usize),
    /// Starts one byte later than was asked.
    LateRange,
    /// Claims that the file is an exabyte.
    Huge,
    /// Answers with a status line and any further headers.
    Answer(&'static str),
    /// Redirects to another path to the same file.
    Move,
}

#[derive(Default)]
pub struct State {
    pub files: BTreeMap<String, Vec<u8>>,
    pub faults: VecDeque<Fault>,
    /// Whether an absent file is answered with 403, as object stores do.
    pub hides_absence: bool,
    pub has_no_indexes: bool,
    /// Files that are listed, and answered with 403.
    pub forbidden: Vec<String>,
    /// The offset that each request for a dump file asked for.
    pub offsets: Vec<usize>,
    /// Every request's head, in lower case.
    pub requests: Vec<String>,
}

pub struct Mirror {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Mirror {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mirror = Self { url: format!("http://{}/pub/", listener.local_addr().unwrap()), state: Arc::default() };
        let state = Arc::clone(&mirror.state);
        std::thread::spawn(move || listener.incoming().for_each(|stream| _ = answer(&stream.unwrap(), &state)));
        mirror
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Adds a file at `DIRECTORY/DATE/PROJECT-DATE-ENDING`, with its lines in the checksum lists.
    pub fn publish(&self, path: &str, content: &[u8]) {
        let (directory, name) = path.rsplit_once('/').unwrap();
        let stem = name.split('-').take(2).collect::<Vec<_>>().join("-");
        let files = &mut self.state().files;
        files.insert(path.into(), content.into());
        for (kind, sum) in [("sha1", Sha1::digest(content).to_vec()), ("md5", Md5::digest(content).to_vec())] {
            let sum: String = sum.iter().map(|byte| format!("{byte:02x}")).collect();
            writeln!(files.entry(format!("{directory}/{stem}-{kind}sums.txt")).or_default(), "{sum}  {name}").unwrap();
        }
    }
}

fn answer(mut stream: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let lines: Vec<_> =
        BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let head = lines.join("\n").to_lowercase();
    let path = lines[0].split(' ').nth(1).unwrap().trim_start_matches("/moved").trim_start_matches("/pub/");
    let range = head.split_once("range: bytes=").map(|(_, rest)| rest.split('-').next().unwrap().parse().unwrap());

    let mut state = state.lock().unwrap();
    state.requests.push(head);
    let (mut content, mut fault) = (state.files.get(path).cloned(), None);
    if path.ends_with('/') {
        let children = state.files.keys().filter_map(|file| file.strip_prefix(path)?.split('/').next());
        let links: String = children.map(|child| format!("<a href=\"{child}/\">{child}/</a>\n")).collect();
        content = (!links.is_empty() && !state.has_no_indexes).then(|| links.into_bytes());
    } else if !path.ends_with(".txt") {
        state.offsets.push(range.unwrap_or(0));
        fault = state.faults.pop_front();
    }
    let is_forbidden = state.forbidden.iter().any(|file| file == path) || state.hides_absence && content.is_none();
    drop(state);

    let mut bare = |status: &str| write!(stream, "HTTP/1.1 {status}\r\nContent-Length: 0\r\n\r\n");
    if is_forbidden {
        return bare("403 Forbidden");
    }
    let Some(content) = content else { return bare("404 Not Found") };
    let (size, mut start, mut most) = (content.len(), range, usize::MAX);
    match fault {
        Some(Fault::Answer(status)) => return bare(status),
        Some(Fault::Move) => return bare(&format!("302 Found\r\nLocation: /moved/pub/{path}")),
        Some(Fault::Huge) => return write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", 1u64 << 60),
        Some(Fault::Cut(bytes) | Fault::Stall(bytes)) => most = bytes,
        Some(Fault::IgnoreRange(bytes) | Fault::CutUnsized(bytes)) => (start, most) = (None, bytes),
        Some(Fault::LateRange) => start = Some(start.unwrap_or(0) + 1),
        None => {}
    }
    match start {
        Some(start) if start >= size => return bare("416 Range Not Satisfiable"),
        Some(start) => {
            write!(stream, "HTTP/1.1 206 Partial Content\r\nContent-Range: bytes {start}-{}/{size}\r\n", size - 1)?
        }
        None => write!(stream, "HTTP/1.1 200 OK\r\n")?,
    }
    let body = &content[start.unwrap_or(0)..];
    if !matches!(fault, Some(Fault::CutUnsized(_))) {
        write!(stream, "Content-Length: {}\r\n", body.len())?;
    }
    write!(stream, "Connection: close\r\n\r\n")?;
    stream.write_all(&body[..most.min(body.len())])?;
    if let Some(Fault::Stall(_)) = fault {
        // Until the client hangs up.
        stream.read_to_end(&mut Vec::new())?;
    }
    Ok(())
}
