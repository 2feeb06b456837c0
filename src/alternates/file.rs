//! `objects/info/alternates`, read exactly as git reads it. gix cannot open some of the repositories that need us most.

use std::ops::Range;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::sys::paths;

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Where it stands in the file, without the byte that ends it.
    pub span: Range<usize>,
    pub path: PathBuf,
}

pub fn path_in(store: &Path) -> PathBuf {
    store.join("info/alternates")
}

/// Nothing is trimmed, only LF ends a line, and a NUL ends the file.
pub fn parse(file: &[u8]) -> Vec<Entry> {
    let file = until_nul(file);
    let (mut entries, mut start) = (Vec::new(), 0);
    while start < file.len() {
        let rest = &file[start..];
        let line = &rest[..rest.find_byte(b'\n').unwrap_or(rest.len())];
        let (path, length) = match rest[0] {
            b'#' => (Vec::new(), line.len()),
            _ => unquote(rest).unwrap_or((line.to_vec(), line.len())),
        };
        if !path.is_empty() {
            entries.push(Entry {
                span: start..start + length,
                path: paths::from_bytes(until_nul(&path)),
            });
        }
        // Git skips one byte after a closing quote, whatever it is.
        start += length + 1;
    }
    entries
}

fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.find_byte(0).unwrap_or(bytes.len())]
}

/// A C-style string at the start of `text`, and its length there. It may span lines.
fn unquote(text: &[u8]) -> Option<(Vec<u8>, usize)> {
    let (mut out, mut rest) = (Vec::new(), text.strip_prefix(b"\"")?);
    loop {
        let (byte, after) = match rest {
            [] => return None,
            [b'"', after @ ..] => return Some((out, text.len() - after.len())),
            [
                b'\\',
                a @ b'0'..=b'3',
                b @ b'0'..=b'7',
                c @ b'0'..=b'7',
                after @ ..,
            ] => ((a & 7) << 6 | (b & 7) << 3 | c & 7, after),
            [b'\\', letter, after @ ..] => (
                b"\x07\x08\x0c\n\r\t\x0b\\\""[b"abfnrtv\\\"".find_byte(*letter)?],
                after,
            ),
            [byte, after @ ..] => (*byte, after),
        };
        out.push(byte);
        rest = after;
    }
}

/// The text of an entry that means `store`.
pub fn entry_for(store: &Path) -> Vec<u8> {
    let raw = paths::bytes(store);
    if raw.contains(&b'\n') {
        gix::quote::ansi_c::quote(raw.as_bstr()).to_vec()
    } else {
        raw.to_vec()
    }
}

/// The file with each entry in `spans` replaced by `new`, or taken out. All else stays as it is.
pub fn replace(file: &[u8], spans: &[Range<usize>], new: Option<&Path>) -> Vec<u8> {
    let (mut out, mut done) = (Vec::new(), 0);
    for span in spans {
        out.extend_from_slice(&file[done..span.start]);
        out.extend(
            new.into_iter()
                .flat_map(|store| [entry_for(store), b"\n".to_vec()].concat()),
        );
        done = span.end + usize::from(file.get(span.end).is_some_and(|end| *end != 0));
    }
    [&out, &file[done..]].concat()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn paths_of(file: &[u8]) -> Vec<PathBuf> {
        parse(file).into_iter().map(|entry| entry.path).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded(5000))]

        #[test]
        fn entries_lie_in_order_inside_any_file(file in prop::collection::vec(prop::sample::select(b"a/\"\"\\\\\n\n\r# 017n\0\xff".to_vec()), 0..40)) {
            let spans: Vec<_> = parse(&file).into_iter().map(|entry| entry.span).collect();
            prop_assert!(spans.is_sorted_by(|a, b| a.end < b.start) && spans.iter().all(|span| span.end <= file.len()));
            prop_assert_eq!(paths_of(&replace(&file, &spans, None)), Vec::<PathBuf>::new());
        }

        #[test]
        fn any_path_that_we_write_reads_back(name in prop::collection::vec(1..=255u8, 1..12)) {
            let store = paths::from_bytes(&[b"/", &name[..]].concat());
            let file = replace(b"# kept\nold\nother\n", std::slice::from_ref(&(7..10)), Some(&store));
            prop_assert_eq!(paths_of(&file), [store, "other".into()]);
        }
    }
}
