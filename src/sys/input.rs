//! Reading what others wrote: bounded, never blocking on a FIFO, and in whatever encoding they saved it.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use crate::error::{Context, Result};

/// The most that we read of a list, patch, catalog, ticket or payload.
pub const LARGE: u64 = 256 << 20;
/// The most that we read of a gitlink, an alternates file or another file of a few lines.
pub const SMALL: u64 = 1 << 20;

/// Opens a regular file; a FIFO or device in its place is an error at once.
pub fn open(path: &Path) -> io::Result<(File, u64)> {
    let file = File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(path)?;
    let meta = file.metadata()?;
    if meta.is_file() {
        Ok((file, meta.len()))
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, length) = open(path)?;
    if length > limit {
        Err(too_large(limit))
    } else {
        drain(file, length, limit)
    }
}

/// As [`read`], where an absent file is no error.
pub fn read_if_there(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    match read(path, limit) {
        Err(error) if is_absent(&error) => Ok(None),
        other => other.map(Some).at("read", path),
    }
}

pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// A small file without its line ending; `None` if it cannot be read.
pub fn read_line(path: &Path) -> Option<Vec<u8>> {
    let mut line = read(path, SMALL).ok()?;
    while line.pop_if(|byte| matches!(byte, b'\n' | b'\r')).is_some() {}
    Some(line)
}

pub fn read_stdin() -> Result<Vec<u8>> {
    drain(io::stdin().lock(), 0, LARGE).cannot("read standard input")
}

/// A file named on the command line. `-` and the caller's own pipes, as in `<(cmd)`, are read to their end.
pub fn read_argument(path: &Path) -> Result<Vec<u8>> {
    if is_stdin(path) {
        read_stdin()
    } else if path.starts_with("/dev/fd")
        || path.starts_with("/proc/self/fd")
        || path == Path::new("/dev/null")
    {
        File::open(path)
            .and_then(|pipe| drain(pipe, 0, LARGE))
            .at("read", path)
    } else {
        read(path, LARGE).at("read", path)
    }
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdin")
}

fn drain(source: impl Read, expected: u64, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected as usize + 1);
    source.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        Err(too_large(limit))
    } else {
        Ok(bytes)
    }
}

fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!("it is larger than {} MiB", limit >> 20))
}

/// Drops a byte order mark and turns UTF-16 into UTF-8. Other bytes pass unchanged.
pub fn decode(mut bytes: Vec<u8>) -> Vec<u8> {
    let utf16 = |body: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(
            &body
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(unit)
                .collect::<Vec<_>>(),
        )
        .into_bytes()
    };
    // Without a mark, UTF-16 shows as a zero in most of the high bytes and next to none of the low ones.
    let zeros = |start| {
        bytes
            .iter()
            .take(512)
            .skip(start)
            .step_by(2)
            .filter(|byte| **byte == 0)
            .count()
    };
    let unmarked = |high: usize| {
        bytes.len() >= 6
            && bytes.len().is_multiple_of(2)
            && zeros(high) * 3 > bytes.len().min(512)
            && zeros(1 - high) * 8 < zeros(high)
    };
    match bytes.as_slice() {
        [0xff, 0xfe, body @ ..] => utf16(body, u16::from_le_bytes),
        [0xfe, 0xff, body @ ..] => utf16(body, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, ..] => bytes.split_off(3),
        body if unmarked(1) => utf16(body, u16::from_le_bytes),
        body if unmarked(0) => utf16(body, u16::from_be_bytes),
        _ => bytes,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "src/é.py\r\nb.py";
        for mark in ["", "\u{feff}"] {
            let marked = format!("{mark}{text}");
            assert_eq!(decode(marked.clone().into_bytes()), text.as_bytes());
            assert_eq!(
                decode(marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
                text.as_bytes()
            );
            assert_eq!(
                decode(marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
                text.as_bytes()
            );
        }
    }

    #[test]
    fn a_nul_separated_list_is_not_taken_for_utf16() {
        assert_eq!(decode(b"a.py\0src/b.py\0".to_vec()), b"a.py\0src/b.py\0");
    }
}
