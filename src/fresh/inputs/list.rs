//! Lists of planned paths.

use std::path::PathBuf;

use bstr::ByteSlice;

use crate::git::fields;
use crate::sys::{input, paths};

/// Each path, and whether it is exact: one that git quoted or a NUL ended has no stray blanks to forgive.
pub fn parse(list: Vec<u8>, nul: bool) -> Vec<(PathBuf, bool)> {
    // With -z, one-letter names would look like UTF-16 that has no mark.
    let marked = list.starts_with(b"\xff\xfe")
        || list.starts_with(b"\xfe\xff")
        || list.starts_with(b"\xef\xbb\xbf");
    let list = if nul && !marked {
        list
    } else {
        input::decode(list)
    };
    // No path holds a NUL, so a list with one is NUL-separated whether or not the caller said so.
    if nul || list.contains(&0) {
        return fields(&list)
            .filter(|path| *path != b"\n")
            .map(|path| (paths::from_bytes(path), true))
            .collect();
    }
    let lines = list
        .split(|byte| matches!(byte, b'\n' | b'\r'))
        .filter(|line| !line.trim().is_empty());
    let path = |line: &[u8]| match unquote(line.trim()) {
        Some(exact) => (paths::from_bytes(&exact), true),
        None => (
            paths::from_bytes(
                line.strip_prefix(b"\"")
                    .and_then(|rest| rest.strip_suffix(b"\""))
                    .unwrap_or(line),
            ),
            false,
        ),
    };
    lines.map(path).collect()
}

/// The path in git's C-style quotes, if `text` is exactly that.
pub fn unquote(text: &[u8]) -> Option<Vec<u8>> {
    let (path, used) = gix::quote::ansi_c::undo(text.as_bstr()).ok()?;
    (text.len() > 1 && text.starts_with(b"\"") && text.ends_with(b"\"") && used == text.len())
        .then(|| path.to_vec())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn any_bytes_give_only_usable_paths(list in prop::collection::vec(prop::sample::select(b"a\"\\\n\r\0 \xff\xfe07".to_vec()), 0..24), nul: bool) {
            for (path, _) in parse(list, nul) {
                prop_assert!(paths::bytes(&path).len() < 100);
            }
        }

        #[test]
        fn a_list_reads_back_however_its_lines_end(names in prop::collection::vec("[a-zé]{2,6}/[a-z]{2,6}", 1..5), end in "\n|\r\n|\r|\0|\n\n") {
            let read: Vec<_> = parse(names.join(&end).into_bytes(), false).into_iter().map(|(path, _)| path).collect();
            prop_assert_eq!(read, names.iter().map(PathBuf::from).collect::<Vec<_>>());
        }
    }
}
