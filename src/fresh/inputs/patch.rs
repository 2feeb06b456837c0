//! The paths and new files of a git diff, a unified diff or a Codex `apply_patch` text.
//!
//! A patch that was cut short is an error, since the part that is missing could be the one that matters.

use std::path::PathBuf;

use bstr::ByteSlice;

use super::list::unquote;
use crate::git::{ObjectId, parse_id};
use crate::sys::paths;

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Bytes(Vec<u8>),
    /// A binary file, which we know only by the id in its header.
    Id(ObjectId),
    Unknown,
}

#[derive(Debug, Default, PartialEq)]
pub struct FileChange {
    pub old: Option<PathBuf>,
    pub new: Option<PathBuf>,
    /// Present for a file that the patch creates.
    pub content: Option<Content>,
    pub from_top: bool,
}

type Parsed<T> = Result<T, String>;

struct Reader<'a> {
    lines: Vec<&'a [u8]>,
    /// Also the number of the line last taken.
    at: usize,
}

impl<'a> Reader<'a> {
    /// Without the CR of a file saved on Windows.
    fn peek(&self, ahead: usize) -> Option<&'a [u8]> {
        self.lines
            .get(self.at + ahead)
            .map(|line| line.trim_end_with(|c| c == '\r'))
    }

    fn take(&mut self, prefix: &str) -> Option<&'a [u8]> {
        let rest = self.peek(0)?.strip_prefix(prefix.as_bytes())?;
        self.at += 1;
        Some(rest)
    }

    fn at_file_header(&self) -> bool {
        self.peek(0).is_some_and(|line| line.starts_with(b"--- "))
            && self.peek(1).is_some_and(|line| line.starts_with(b"+++ "))
    }

    fn fault<T>(&self, what: &str) -> Parsed<T> {
        Err(format!(
            "{what} at line {}",
            (self.at + 1).min(self.lines.len())
        ))
    }
}

pub fn parse(text: &[u8]) -> Parsed<Vec<FileChange>> {
    let line_end = if text.contains(&b'\n') { "\n" } else { "\r" };
    let lines = text
        .strip_suffix(line_end.as_bytes())
        .unwrap_or(text)
        .split_str(line_end)
        .collect();
    let mut reader = Reader { lines, at: 0 };
    let mut changes = Vec::new();
    while let Some(line) = reader.peek(0) {
        if line.trim_ascii().ends_with(b"*** Begin Patch") {
            codex(&mut reader, &mut changes)?;
        } else if let Some(names) = reader.take("diff --git ") {
            changes.push(git_file(&mut reader, names)?);
        } else if reader.at_file_header() {
            changes.push(unified_file(&mut reader)?);
        } else if line.starts_with(b"diff --cc ") || line.starts_with(b"diff --combined ") {
            return reader.fault("a combined diff, which cannot be applied,");
        } else if line.starts_with(b"@@ -")
            || line.starts_with(b"+++ ")
            || CODEX_FILES.iter().any(|h| line.starts_with_str(h))
        {
            return reader.fault("a change without its header");
        } else if reader.peek(1).is_none() && line.starts_with(b"--- ") {
            return reader.fault("a header that is cut short");
        } else {
            // A mail's head, a commit message or the prose around a pasted patch.
            reader.at += 1;
        }
    }
    if changes.is_empty() {
        Err("it holds no change to any file".into())
    } else {
        Ok(changes)
    }
}

fn path(text: &[u8]) -> PathBuf {
    paths::from_bytes(&unquote(text).unwrap_or_else(|| text.to_vec()))
}

/// The name on a `---` or `+++` line; `None` for a file that does not exist on that side.
fn side(text: &[u8]) -> Option<PathBuf> {
    let (name, time) = text.split_once_str("\t").unwrap_or((text, b""));
    // `diff -N` gives an absent file the time zero.
    let epoch = (time.starts_with(b"1970-01-01") || time.starts_with(b"1969-12-31"))
        && time.contains_str(":00.000000000");
    (name.trim_ascii() != b"/dev/null" && !epoch).then(|| path(name.trim_ascii()))
}

fn without_first(path: &std::path::Path) -> PathBuf {
    path.iter().skip(1).collect()
}

/// The one file that `a/x b/x`, or `x x`, names.
fn same_file(names: &[u8]) -> Option<PathBuf> {
    names
        .find_iter(" ")
        .take(64)
        .map(|blank| (path(&names[..blank]), path(&names[blank + 1..])))
        .find_map(|(old, new)| {
            let rest = without_first(&new);
            if old == new {
                Some(new)
            } else {
                (without_first(&old) == rest && rest.file_name().is_some()).then_some(rest)
            }
        })
}

fn git_file(reader: &mut Reader, names: &[u8]) -> Parsed<FileChange> {
    let name = same_file(names.trim_ascii());
    let mut change = FileChange {
        old: name.clone(),
        new: name,
        content: None,
        from_top: true,
    };
    let (mut created, mut deleted, mut id, mut whole_without_hunks) = (false, false, None, false);
    loop {
        if let Some(from) = reader.take("rename from ") {
            change.old = Some(path(from));
        } else if let Some(to) = reader
            .take("rename to ")
            .or_else(|| reader.take("copy to "))
        {
            (change.new, whole_without_hunks) = (Some(path(to)), true);
        } else if let Some(mode) = reader.take("new file mode ") {
            (created, whole_without_hunks) = (true, mode == b"160000");
        } else if reader.take("deleted file mode ").is_some() {
            (deleted, whole_without_hunks) = (true, true);
        } else if reader.take("new mode ").is_some() {
            whole_without_hunks = true;
        } else if let Some(ids) = reader.take("index ") {
            let new = ids
                .split_once_str("..")
                .and_then(|(_, new)| new.fields().next())
                .unwrap_or_default();
            // Only an empty file, in either hash, has an id and no hunk.
            let empty = new.starts_with(b"e69de29") || new.starts_with(b"473a0f4");
            (id, whole_without_hunks) = (parse_id(new), deleted || (created && empty));
        } else if [
            "old mode ",
            "similarity index ",
            "dissimilarity index ",
            "copy from ",
        ]
        .iter()
        .all(|h| reader.take(h).is_none())
        {
            break;
        }
    }
    let content = if reader.at_file_header() {
        let plain = unified_file(reader)?;
        if change.new.is_none() {
            (change.old, change.new) = (plain.old.clone(), plain.new.clone());
        }
        (created, deleted) = (
            created || plain.content.is_some(),
            deleted || plain.new.is_none(),
        );
        plain.content.unwrap_or(Content::Unknown)
    } else if reader
        .take("GIT binary patch")
        .or_else(|| reader.take("Binary files "))
        .is_some()
    {
        id.map_or(Content::Unknown, Content::Id)
    } else if whole_without_hunks {
        Content::Bytes(Vec::new())
    } else {
        return reader.fault("a file with no changes after its header");
    };
    if change.old.is_none() && change.new.is_none() {
        return reader.fault("a file whose name cannot be read");
    }
    change.content = created.then_some(content);
    change.old = change.old.filter(|_| !created);
    change.new = change.new.filter(|_| !deleted);
    Ok(change)
}

fn unified_file(reader: &mut Reader) -> Parsed<FileChange> {
    let (old_text, new_text) = (
        reader.take("--- ").unwrap_or_default(),
        reader.take("+++ ").unwrap_or_default(),
    );
    let named = |text: &[u8]| path(text.split_str("\t").next().unwrap_or_default().trim_ascii());
    let (old_name, new_name) = (named(old_text), named(new_text));
    // `a/x` and `b/x`, or `old/x` and `new/x`, are both `x`.
    let two_trees = old_name != new_name
        && old_name.iter().count() > 1
        && without_first(&old_name) == without_first(&new_name);
    let strip = |prefix| {
        move |name: PathBuf| {
            if two_trees || (name.starts_with(prefix) && old_text != new_text) {
                without_first(&name)
            } else {
                name
            }
        }
    };
    let (old, new) = (
        side(old_text).map(strip("a")),
        side(new_text).map(strip("b")),
    );
    if old
        .iter()
        .chain(&new)
        .next()
        .is_none_or(|name| name.file_name().is_none())
    {
        return reader.fault("a file with no name");
    }

    let (mut added, mut hunks, mut from_nothing) = (Vec::new(), 0, false);
    while let Some(ranges) = reader.take("@@ -") {
        from_nothing = hunks == 0 && ranges.starts_with(b"0,0 ");
        hunks += 1;
        hunk(reader, ranges, &mut added)?;
    }
    let overrun = reader
        .peek(0)
        .is_some_and(|line| line.starts_with(b"+") && !line.starts_with(b"+++ "));
    match hunks {
        0 => reader.fault("a file with no hunk"),
        _ if overrun => reader.fault("more lines than the hunk's header counts"),
        _ => {
            let content = (old.is_none() || from_nothing).then_some(Content::Bytes(added));
            Ok(FileChange {
                old,
                new,
                content,
                from_top: false,
            })
        }
    }
}

fn hunk(reader: &mut Reader, ranges: &[u8], added: &mut Vec<u8>) -> Parsed<()> {
    let length = |range: &[u8]| {
        let (start, length) = range
            .to_str()
            .ok()?
            .split_once(',')
            .unwrap_or((range.to_str().ok()?, "1"));
        start.parse::<u64>().and(length.parse::<u64>()).ok()
    };
    let counts = ranges
        .split_once_str(" +")
        .and_then(|(old, rest)| length(old).zip(length(rest.split_once_str(" @@")?.0)));
    let Some((mut old, mut new)) = counts else {
        return Err(format!("an unreadable hunk header at line {}", reader.at));
    };
    while old > 0 || new > 0 || reader.peek(0).is_some_and(|line| line.starts_with(b"\\")) {
        match reader.peek(0) {
            Some([b'+', text @ ..]) if new > 0 => {
                new -= 1;
                added.extend_from_slice(text);
                added.push(b'\n');
            }
            Some([b'-', ..]) if old > 0 => old -= 1,
            // Editors strip the blank from an empty line of context.
            Some([] | [b' ', ..]) if old > 0 && new > 0 => (old, new) = (old - 1, new - 1),
            Some([b'\\', ..]) => drop(added.pop()),
            _ => return reader.fault("a hunk that is cut short"),
        }
        reader.at += 1;
    }
    Ok(())
}

const CODEX_FILES: [&str; 3] = ["*** Add File: ", "*** Update File: ", "*** Delete File: "];

fn codex(reader: &mut Reader, changes: &mut Vec<FileChange>) -> Parsed<()> {
    reader.at += 1;
    let first = changes.len();
    while let Some(raw) = reader.peek(0) {
        let line = raw.trim_ascii();
        let named = |header: &str| {
            line.strip_prefix(header.as_bytes())
                .map(|name| paths::from_bytes(name.trim_ascii()))
        };
        let [add, update, delete] = CODEX_FILES.map(named);
        let current = changes[first..].last_mut();
        if line.starts_with(b"*** End Patch") {
            reader.at += 1;
            return Ok(());
        } else if add.is_some() {
            changes.push(FileChange {
                new: add,
                content: Some(Content::Bytes(Vec::new())),
                ..FileChange::default()
            });
        } else if update.is_some() || delete.is_some() {
            changes.push(FileChange {
                old: update.clone().or(delete),
                new: update,
                ..FileChange::default()
            });
        } else {
            match (current, raw) {
                (_, []) => {}
                (
                    Some(FileChange {
                        content: Some(Content::Bytes(bytes)),
                        ..
                    }),
                    [b'+', text @ ..],
                ) => {
                    bytes.extend_from_slice(text);
                    bytes.push(b'\n');
                }
                (
                    Some(FileChange {
                        old: Some(_),
                        new: Some(new),
                        ..
                    }),
                    _,
                ) => {
                    if let Some(moved) = named("*** Move to: ") {
                        *new = moved;
                    } else if raw.starts_with(b"*** ") && line != b"*** End of File" {
                        return reader.fault("an unknown header");
                    }
                }
                _ => return reader.fault("a line that belongs to no file"),
            }
        }
        reader.at += 1;
    }
    Err("it has no `*** End Patch` line".into())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const GIT: &str = "diff --git a/n w.py b/n w.py\nnew file mode 100644\nindex 0000000..1111111\n--- /dev/null\n+++ b/n w.py\t\n\
        @@ -0,0 +1,2 @@\n+--- x\n+y\n\\ No newline at end of file\n\
        diff --git a/old b/new\nsimilarity index 100%\nrename from old\nrename to new\n\
        diff --git \"a/\\303\\251\" \"b/\\303\\251\"\nindex 1..2 100644\n--- \"a/\\303\\251\"\n+++ \"b/\\303\\251\"\n@@ -1,2 +1 @@ f\n\n--- gone\n";
    const CODEX: &str = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-x\n+*** Add File: no\n  *** Add File: c \r\n+x\n\
        *** Delete File: d\n*** End Patch\n";

    fn summary(text: &str) -> Vec<String> {
        let name = |path: &Option<PathBuf>| path.as_deref().map_or("-".into(), paths::show);
        let content = |change: &FileChange| match &change.content {
            Some(Content::Bytes(bytes)) => format!(" {}", paths::show_bytes(bytes)),
            _ => String::new(),
        };
        parse(text.as_bytes())
            .unwrap()
            .iter()
            .map(|c| format!("{}>{}{}", name(&c.old), name(&c.new), content(c)))
            .collect()
    }

    #[test]
    fn reads_each_format() {
        assert_eq!(summary(GIT), [r"->n w.py --- x\ny", "old>new", "é>é"]);
        assert_eq!(summary(&GIT.replace('\n', "\r\n")), summary(GIT));
        assert_eq!(summary(CODEX), ["a>b", r"->c x\n", "d>-"]);
        let diff_n = "--- old/x\t1970-01-01 00:00:00.000000000 +0000\n+++ new/x\t2020-01-01\n@@ -0,0 +1 @@\n+a\n";
        assert_eq!(summary(diff_n), [r"->x a\n"]);
        assert_eq!(
            summary("--- a/x\n+++ a/x\n@@ -1 +1 @@\n-a\n+b\n"),
            ["a/x>a/x"]
        );
    }

    #[test]
    fn a_patch_cut_inside_a_file_is_refused() {
        for lines in [1, 2, 3, 4, 5, 6, 7, 10, 11, 14, 15, 16, 17, 18, 19] {
            let cut: Vec<_> = GIT.lines().take(lines).collect();
            assert!(parse(cut.join("\n").as_bytes()).is_err(), "{lines} lines");
        }
        assert!(parse(CODEX.replace("*** End Patch\n", "").as_bytes()).is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded(5000))]

        #[test]
        fn a_mangled_patch_is_refused_or_names_its_files(edits in prop::collection::vec((any::<usize>(), 0..9usize, "[ab@+,0-9\"\\\\/ \n\t*-]{0,3}"), 1..5), codex: bool) {
            let mut text = if codex { CODEX } else { GIT }.as_bytes().to_vec();
            for (at, cut, paste) in edits {
                let at = at % text.len();
                text.splice(at..(at + cut).min(text.len()), paste.bytes());
            }
            match parse(&text) {
                Ok(changes) => prop_assert!(!changes.is_empty()),
                Err(why) => prop_assert!(!why.contains('\n')),
            }
        }
    }
}
