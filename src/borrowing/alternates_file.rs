//! `objects/info/alternates`, read exactly as git reads it. gix cannot open some of the repositories that need us most.

use std::ops::Range;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::git::run::quoted_line;
use crate::sys::paths;

#[derive(Clone, Debug, PartialEq)]
pub struct FileEntry {
    /// Where it stands in the file, without the byte that ends it.
    pub span: Range<usize>,
    pub path: PathBuf,
}

pub fn path_in(store: &Path) -> PathBuf {
    store.join("info/alternates")
}

/// Nothing is trimmed, only LF ends a line, and a NUL ends the file.
pub fn parse(file: &[u8]) -> Vec<FileEntry> {
    let file = until_nul(file);
    let mut entries = Vec::new();
    let mut start = 0;
    while start < file.len() {
        let rest = &file[start..];
        let line = &rest[..rest.find_byte(b'\n').unwrap_or(rest.len())];
        let (path, length) = match rest[0] {
            b'#' => (Vec::new(), line.len()),
            // A quoted entry may span lines. One that is not well quoted is taken as it stands.
            b'"' if let Ok((path, length)) = gix::quote::ansi_c::undo(rest.as_bstr()) => {
                (path.to_vec(), length)
            }
            _ => (line.to_vec(), line.len()),
        };
        if !path.is_empty() {
            let path = paths::from_bytes(until_nul(&path)).into();
            entries.push(FileEntry {
                span: start..start + length,
                path,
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

/// Gives the line that means `store`. It is quoted only if it has to be, for the sake of other readers of the file.
fn line_for(store: &Path) -> Vec<u8> {
    let name = paths::bytes(store);
    if name.contains(&b'\n') {
        quoted_line(store)
    } else {
        [name, b"\n"].concat()
    }
}

/// Gives the file with each entry in `spans` replaced by `new`, or taken out. All else stays as it is.
pub fn replace(file: &[u8], spans: &[Range<usize>], new: Option<&Path>) -> Vec<u8> {
    let mut result = Vec::new();
    let mut copied = 0;
    for span in spans {
        result.extend_from_slice(&file[copied..span.start]);
        if let Some(store) = new {
            result.extend(line_for(store));
        }
        // The byte that ends an entry goes with it, unless it is the NUL that ends the file.
        let has_own_ending = file.get(span.end).is_some_and(|ending| *ending != 0);
        copied = if has_own_ending {
            span.end + 1
        } else {
            span.end
        };
    }
    result.extend_from_slice(&file[copied..]);
    result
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
            let store = paths::from_bytes(&[b"/", &name[..]].concat()).to_owned();
            let file = replace(b"# kept\nold\nother\n", std::slice::from_ref(&(7..10)), Some(&store));
            prop_assert_eq!(paths_of(&file), [store, "other".into()]);
        }
    }
}
