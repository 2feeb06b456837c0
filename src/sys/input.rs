//! Reading what others wrote: within a limit, and never blocking on a FIFO.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::error::{Cannot, Error, Result};

/// The most that we read of a list, patch, catalog, ticket or payload.
pub const LARGE: u64 = 256 << 20;
/// The most that we read of a gitlink, an alternates file or another file of a few lines.
pub const SMALL: u64 = 1 << 20;

/// Opens a regular file and gives its length. A FIFO or device in its place is an error at once.
pub fn open(path: &Path) -> io::Result<(File, u64)> {
    let file = File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(path)?;
    let meta = file.metadata()?;
    if !meta.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok((file, meta.len()))
}

pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, length) = open(path)?;
    if length > limit {
        return Err(too_large(limit));
    }
    read_to_end(file, length, limit)
}

/// As [`read`], where an absent file is no error.
pub fn read_if_there(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    match read(path, limit) {
        Ok(content) => Ok(Some(content)),
        Err(error) if is_absent(&error) => Ok(None),
        Err(error) => Err(Error::at("read", path, error)),
    }
}

/// As [`read`], where an absent file is an empty one.
pub fn read_or_empty(path: &Path, limit: u64) -> Result<Vec<u8>> {
    Ok(read_if_there(path, limit)?.unwrap_or_default())
}

/// As [`read`] for a small file that others rewrite in place, each in their turn.
pub fn read_in_turn(path: &Path) -> io::Result<Vec<u8>> {
    let (file, length) = open(path)?;
    file.lock_shared()?;
    read_to_end(file, length, SMALL)
}

pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// As [`is_absent`], and also for a path that no file could have, or whose symlinks go in a circle.
pub fn leads_nowhere(error: &io::Error) -> bool {
    is_absent(error)
        || matches!(
            error.kind(),
            ErrorKind::InvalidFilename | ErrorKind::InvalidInput
        )
        || error.raw_os_error() == Some(libc::ELOOP)
}

/// Gives a small file without its line ending, or `None` if it cannot be read.
pub fn read_line(path: &Path) -> Option<Vec<u8>> {
    let mut line = read(path, SMALL).ok()?;
    while matches!(line.last(), Some(b'\n' | b'\r')) {
        line.pop();
    }
    Some(line)
}

pub fn read_stdin() -> Result<Vec<u8>> {
    read_to_end(io::stdin().lock(), 0, LARGE).cannot("read standard input")
}

pub fn stdin_is_terminal() -> bool {
    io::stdin().is_terminal()
}

/// Waits for input or its end, and says whether neither has come within `seconds`.
pub fn stdin_stays_silent(seconds: i64) -> bool {
    let stdin = io::stdin();
    let limit = Timespec {
        tv_sec: seconds,
        tv_nsec: 0,
    };
    poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&limit)) == Ok(0)
}

/// Reads a file named on the command line. `-` and the caller's own pipes, as in `<(cmd)`, are read to their end.
pub fn read_argument(path: &Path) -> Result<Vec<u8>> {
    if is_stdin(path) {
        return read_stdin();
    }
    let is_callers_pipe = path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd");
    if is_callers_pipe || path == Path::new("/dev/null") {
        let pipe = File::open(path).at("read", path)?;
        return read_to_end(pipe, 0, LARGE).at("read", path);
    }
    read(path, LARGE).at("read", path)
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdin")
}

fn read_to_end(source: impl Read, expected: u64, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected as usize + 1);
    source.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(too_large(limit));
    }
    Ok(bytes)
}

fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!("it is larger than {} MiB", limit >> 20))
}

/// Drops a byte order mark, and turns UTF-16 that has one into UTF-8. Other bytes stay, since a path may hold any.
pub fn decode(mut bytes: Vec<u8>) -> Vec<u8> {
    match Encoding::for_bom(&bytes) {
        Some((encoding, _)) if encoding != UTF_8 => encoding.decode(&bytes).0.into_owned().into(),
        Some((_, mark_length)) => {
            bytes.drain(..mark_length);
            bytes
        }
        None => bytes,
    }
}

/// Names the likely cause when a text that holds a NUL cannot be read.
pub fn explain_nul(text: &[u8]) -> Option<&'static str> {
    text.contains(&0)
        .then_some("it holds NUL bytes, as UTF-16 with no byte order mark does; save it as UTF-8")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_marked_encoding_gives_the_same_text() {
        let text = "src/é.py\r\nb.py";
        let marked = format!("\u{feff}{text}");
        let little_endian = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big_endian = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for saved in [
            text.into(),
            marked.clone().into_bytes(),
            little_endian,
            big_endian,
        ] {
            assert_eq!(decode(saved), text.as_bytes());
        }
    }

    #[test]
    fn without_a_mark_nothing_is_guessed() {
        for bytes in [&b"a\0b\0c\0d\0"[..], b"caf\xe9"] {
            assert_eq!(decode(bytes.to_vec()), bytes);
        }
    }
}
