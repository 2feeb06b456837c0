//! Lists of planned paths.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::git::run::fields;
use crate::sys::paths;

#[derive(Debug)]
pub enum ListedPath<'a> {
    /// Git quoted it or a NUL ended it, so it has no stray blanks to forgive.
    Exact(PathBuf),
    Typed(&'a Path),
}

/// No path holds a NUL, so a list with one is NUL-separated whether or not the caller said so.
pub fn paths(list: &[u8], is_nul_separated: bool) -> Box<dyn Iterator<Item = ListedPath<'_>> + '_> {
    if is_nul_separated || list.contains(&0) {
        // `echo` adds a newline after the last NUL.
        let names = fields(list).filter(|name| *name != b"\n");
        return Box::new(names.map(|name| ListedPath::Exact(paths::from_bytes(name).into())));
    }
    let lines = list.split(|byte| matches!(byte, b'\n' | b'\r'));
    Box::new(lines.filter(|line| !line.trim().is_empty()).map(path_on))
}

fn path_on(line: &[u8]) -> ListedPath<'_> {
    if let Some(exact) = unquote(line.trim()) {
        return ListedPath::Exact(exact);
    }
    // Windows copies a path in quotes, with backslashes that escape nothing.
    let in_quotes = line
        .strip_prefix(b"\"")
        .and_then(|rest| rest.strip_suffix(b"\""));
    ListedPath::Typed(paths::from_bytes(in_quotes.unwrap_or(line)))
}

/// Gives the path in git's C-style quotes, if `text` is exactly that.
pub fn unquote(text: &[u8]) -> Option<PathBuf> {
    if !text.starts_with(b"\"") {
        return None;
    }
    let (path, length) = gix::quote::ansi_c::undo(text.as_bstr()).ok()?;
    (length == text.len()).then(|| paths::from_bytes(&path).into())
}

/// UTF-16 with no mark would pass as a list of nonsense that names no deleted file. We do not guess at its text, but
/// we know nonsense: control characters, a NUL beside a newline, or one-letter names in a row.
pub fn is_unmarked_utf16(list: &[u8]) -> bool {
    if !list.len().is_multiple_of(2) {
        return false;
    }
    let has_control_character = list
        .iter()
        .any(|byte| matches!(byte, 1..=8 | 11 | 12 | 14..=26 | 28..=31));
    let has_wide_newline =
        list.contains_str(b"\n\0") || (list.contains_str(b"\0\n") && !list.is_utf8());
    let mut neighbours = fields(list).zip(fields(list).skip(1));
    let has_letters_in_a_row =
        neighbours.any(|(first, second)| first.len() == 1 && second.len() == 1);
    has_control_character || has_wide_newline || has_letters_in_a_row
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(list: &[u8], is_nul_separated: bool) -> Vec<PathBuf> {
        let plain = |listed| match listed {
            ListedPath::Exact(path) => path,
            ListedPath::Typed(path) => Path::to_owned(path),
        };
        paths(list, is_nul_separated).map(plain).collect()
    }

    #[test]
    fn utf16_with_no_mark_is_known_in_any_script() {
        for name in [
            "src/a.py",
            "Makefile",
            "документы/отчёт.md",
            "отчёт",
            "文档/报告.md",
            "报告\n",
            "Ünï\r\n",
        ] {
            let little_endian: Vec<_> = name.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big_endian: Vec<_> = name.encode_utf16().flat_map(u16::to_be_bytes).collect();
            assert!(is_unmarked_utf16(&little_endian), "{name}");
            assert!(is_unmarked_utf16(&big_endian), "{name}");
        }
    }

    #[test]
    fn a_list_of_real_names_is_not_taken_for_utf16() {
        let lists: [&[u8]; 5] = [
            b"a.py\0b\0src/c.py\0",
            b"caf\xe9\0bar.c\0\0",
            b"a.py\0\n",
            b"a\nb\n",
            b"two\nlines\0",
        ];
        for list in lists {
            assert!(
                list.len().is_multiple_of(2) && !is_unmarked_utf16(list),
                "{}",
                list.as_bstr()
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn no_path_is_longer_than_its_list(
            list in prop::collection::vec(prop::sample::select(b"a\"\\\n\r\0 \xff\xfe07".to_vec()), 0..24),
            is_nul_separated: bool,
        ) {
            for path in read(&list, is_nul_separated) {
                prop_assert!(paths::bytes(&path).len() <= list.len());
            }
        }

        #[test]
        fn a_list_reads_back_however_its_lines_end(
            names in prop::collection::vec("[a-zé]{2,6}/[a-z]{2,6}", 1..5),
            end in "\n|\r\n|\r|\0|\n\n",
        ) {
            let list = names.join(&end).into_bytes();
            prop_assert!(!is_unmarked_utf16(&list));
            prop_assert_eq!(read(&list, false), names.iter().map(PathBuf::from).collect::<Vec<_>>());
        }
    }
}
