//! The paths and new files of a git diff, a unified diff or a Codex `apply_patch` text.
//!
//! A patch that was cut short is an error, since the part that is missing could be the one that matters. That is why
//! this is our own parser: diffy's takes a file that ends after its header for whole, refuses CRLF, and passes over a
//! plain diff that stands among git's.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::edits::Hunks;
use super::lines::Lines;
use super::list::unquote;
use crate::agents::codex_patch::PatchLine;
use crate::git::{ObjectId, parse_id};
use crate::sys::paths;

/// The ids of the empty file start like this, in SHA-1 and in SHA-256.
const EMPTY_FILE_IDS: [&str; 2] = ["e69de29", "473a0f4"];
const SUBMODULE_MODE: &[u8] = b"160000";

#[derive(Clone, Debug, PartialEq)]
pub enum PatchContent {
    Bytes(Vec<u8>),
    /// A binary file, which we know only by the id in its header.
    Blob(ObjectId),
    Unknown,
}

#[derive(Debug, Default, PartialEq)]
pub struct FileChange {
    pub old: Option<PathBuf>,
    pub new: Option<PathBuf>,
    /// Only a file that the patch creates has this.
    pub content: Option<PatchContent>,
    pub hunks: Hunks,
    pub is_from_git: bool,
}

#[derive(Debug, strum::Display)]
pub enum PatchFault {
    #[strum(to_string = "it holds no change to any file")]
    Empty,
    #[strum(to_string = "it has no `*** End Patch` line")]
    NoEnd,
    #[strum(to_string = "{what} at line {line}")]
    At { what: &'static str, line: usize },
}

type Parsed<T> = Result<T, PatchFault>;

fn fault<T>(lines: &Lines, what: &'static str) -> Parsed<T> {
    Err(PatchFault::At {
        what,
        line: lines.number(),
    })
}

pub struct Patch<'a> {
    lines: Lines<'a>,
    is_in_codex_patch: bool,
    has_found_a_file: bool,
}

impl<'a> Patch<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            lines: Lines::new(text),
            is_in_codex_patch: false,
            has_found_a_file: false,
        }
    }

    pub fn next_file(&mut self) -> Parsed<Option<FileChange>> {
        while let Some(line) = self.lines.current() {
            let change = if self.is_in_codex_patch {
                self.read_codex(line)?
            } else {
                self.read_diff(line)?
            };
            if change.is_some() {
                self.has_found_a_file = true;
                return Ok(change);
            }
            self.lines.advance();
        }
        if self.is_in_codex_patch {
            return Err(PatchFault::NoEnd);
        }
        if self.has_found_a_file {
            Ok(None)
        } else {
            Err(PatchFault::Empty)
        }
    }

    /// Reads the file that starts at this line. Gives `None` for a mail's head, a commit message or other prose.
    fn read_diff(&mut self, line: &[u8]) -> Parsed<Option<FileChange>> {
        let lines = &mut self.lines;
        if let Some(names) = lines.take("diff --git ") {
            return git_file(lines, names).map(Some);
        }
        if is_at_file_header(lines) {
            return unified_file(lines).map(Some);
        }
        if lines.is_at("diff --cc ") || lines.is_at("diff --combined ") {
            return fault(lines, "a combined diff, which cannot be applied,");
        }
        let as_codex = PatchLine::read(line);
        // A commit message may quote a header of Codex's, and then indents it.
        if lines.is_at("@@ -")
            || lines.is_at("+++ ")
            || (as_codex.starts_file() && lines.is_at("*** "))
        {
            return fault(lines, "a change without its header");
        }
        if lines.is_at("--- ") && lines.is_at_last() {
            return fault(lines, "a header that is cut short");
        }
        self.is_in_codex_patch = as_codex == PatchLine::Begin;
        Ok(None)
    }

    fn read_codex(&mut self, line: &[u8]) -> Parsed<Option<FileChange>> {
        let mut change = FileChange::default();
        match PatchLine::read(line) {
            PatchLine::AddFile(path) => {
                change.new = Some(path.into());
                change.content = Some(PatchContent::Bytes(Vec::new()));
            }
            PatchLine::UpdateFile(path) => {
                change.old = Some(path.into());
                change.new = Some(path.into());
            }
            PatchLine::DeleteFile(path) => change.old = Some(path.into()),
            PatchLine::End => {
                self.is_in_codex_patch = false;
                return Ok(None);
            }
            _ if line.is_empty() => return Ok(None),
            _ => return fault(&self.lines, "a line that belongs to no file"),
        }
        self.lines.advance();
        codex_body(&mut self.lines, &mut change)?;
        Ok(Some(change))
    }
}

fn codex_body(lines: &mut Lines, change: &mut FileChange) -> Parsed<()> {
    let is_update = change.old.is_some() && change.new.is_some();
    while let Some(line) = lines.current() {
        match (PatchLine::read(line), &mut change.content) {
            (PatchLine::Added(text), Some(PatchContent::Bytes(content))) => {
                content.extend_from_slice(text);
                content.push(b'\n');
            }
            (PatchLine::MoveTo(path), _) if is_update => change.new = Some(path.into()),
            (PatchLine::UnknownHeader, _) if is_update => return fault(lines, "an unknown header"),
            (PatchLine::Begin, _) if is_update && lines.is_at("*** ") => {
                return fault(lines, "an unknown header");
            }
            (PatchLine::Added(_) | PatchLine::Begin | PatchLine::Other, _) if is_update => {}
            _ if line.is_empty() => {}
            _ => break,
        }
        if line.starts_with(b"@@") {
            change.hunks.start();
        }
        change.hunks.push(line);
        lines.advance();
    }
    Ok(())
}

fn is_at_file_header(lines: &Lines) -> bool {
    lines.is_at("--- ") && lines.is_followed_by("+++ ")
}

fn path_in(text: &[u8]) -> PathBuf {
    unquote(text).unwrap_or_else(|| paths::from_bytes(text).into())
}

fn without_first_part(path: &Path) -> PathBuf {
    path.iter().skip(1).collect()
}

/// Gives the one file that `a/x b/x` or `x x` names. A name may hold blanks, so each is tried as the divide.
fn same_file(names: &[u8]) -> Option<PathBuf> {
    const MOST_BLANKS: usize = 64;
    for blank in names.find_iter(" ").take(MOST_BLANKS) {
        let (old, new) = (path_in(&names[..blank]), path_in(&names[blank + 1..]));
        if old == new {
            return Some(new);
        }
        let name = without_first_part(&new);
        if name.file_name().is_some() && name == without_first_part(&old) {
            return Some(name);
        }
    }
    None
}

/// What the lines after `diff --git` say.
#[derive(Default)]
struct GitHeader {
    old: Option<PathBuf>,
    new: Option<PathBuf>,
    is_created: bool,
    is_deleted: bool,
    new_id: Option<ObjectId>,
    /// The header alone may be the whole change, as for a rename or an empty file.
    needs_no_hunk: bool,
}

impl GitHeader {
    fn read(lines: &mut Lines, names: &[u8]) -> Self {
        const IGNORED_HEADERS: [&str; 4] = [
            "old mode ",
            "similarity index ",
            "dissimilarity index ",
            "copy from ",
        ];
        let name = same_file(names.trim_ascii());
        let mut header = Self {
            old: name.clone(),
            new: name,
            ..Self::default()
        };
        loop {
            if let Some(from) = lines.take("rename from ") {
                header.old = Some(path_in(from));
            } else if let Some(to) = lines.take("rename to ").or_else(|| lines.take("copy to ")) {
                header.new = Some(path_in(to));
                header.needs_no_hunk = true;
            } else if let Some(mode) = lines.take("new file mode ") {
                header.is_created = true;
                header.needs_no_hunk = mode == SUBMODULE_MODE;
            } else if lines.take("deleted file mode ").is_some() {
                header.is_deleted = true;
                header.needs_no_hunk = true;
            } else if lines.take("new mode ").is_some() {
                header.needs_no_hunk = true;
            } else if let Some(ids) = lines.take("index ") {
                let new_id = ids
                    .split_once_str("..")
                    .and_then(|(_, rest)| rest.fields().next())
                    .unwrap_or_default();
                let is_empty = EMPTY_FILE_IDS.iter().any(|id| new_id.starts_with_str(id));
                header.new_id = parse_id(new_id);
                header.needs_no_hunk = header.is_deleted || (header.is_created && is_empty);
            } else if IGNORED_HEADERS.iter().any(|prefix| lines.is_at(prefix)) {
                lines.advance();
            } else {
                return header;
            }
        }
    }
}

fn git_file(lines: &mut Lines, names: &[u8]) -> Parsed<FileChange> {
    let mut header = GitHeader::read(lines, names);
    let mut hunks = Hunks::default();
    let content = if is_at_file_header(lines) {
        let body = unified_file(lines)?;
        hunks = body.hunks;
        header.is_created |= body.content.is_some();
        header.is_deleted |= body.new.is_none();
        if header.new.is_none() {
            header.old = body.old;
            header.new = body.new;
        }
        body.content.unwrap_or(PatchContent::Unknown)
    } else if lines
        .take("GIT binary patch")
        .or_else(|| lines.take("Binary files "))
        .is_some()
    {
        header
            .new_id
            .map_or(PatchContent::Unknown, PatchContent::Blob)
    } else if header.needs_no_hunk {
        PatchContent::Bytes(Vec::new())
    } else {
        return fault(lines, "a file with no changes after its header");
    };
    if header.old.is_none() && header.new.is_none() {
        return fault(lines, "a file whose name cannot be read");
    }
    Ok(FileChange {
        old: if header.is_created { None } else { header.old },
        new: if header.is_deleted { None } else { header.new },
        content: if header.is_created {
            Some(content)
        } else {
            None
        },
        hunks,
        is_from_git: true,
    })
}

/// A `---` or `+++` line.
#[derive(PartialEq)]
struct Side<'a> {
    text: &'a [u8],
    name: PathBuf,
    exists: bool,
}

impl<'a> Side<'a> {
    fn read(text: &'a [u8]) -> Self {
        let (name, time) = text.split_once_str("\t").unwrap_or((text, b""));
        // `diff -N` gives an absent file the time zero, in the local zone.
        let is_day_zero = time.starts_with(b"1970-01-01") || time.starts_with(b"1969-12-31");
        let is_time_zero = is_day_zero && time.contains_str(":00.000000000");
        let name = name.trim_ascii();
        Self {
            text,
            name: path_in(name),
            exists: name != b"/dev/null" && !is_time_zero,
        }
    }

    /// Gives the file on this side, without the folder that only tells the two sides apart.
    fn file(&self, other: &Self, usual_prefix: &str) -> Option<PathBuf> {
        if !self.exists {
            return None;
        }
        let rest = without_first_part(&self.name);
        // `old/x` and `new/x` are both `x`.
        let compares_two_trees = self.name != other.name
            && rest.file_name().is_some()
            && rest == without_first_part(&other.name);
        let has_usual_prefix = self.name.starts_with(usual_prefix) && self.text != other.text;
        Some(if compares_two_trees || has_usual_prefix {
            rest
        } else {
            self.name.clone()
        })
    }
}

fn unified_file(lines: &mut Lines) -> Parsed<FileChange> {
    let old_side = Side::read(lines.take("--- ").unwrap_or_default());
    let new_side = Side::read(lines.take("+++ ").unwrap_or_default());
    let (old, new) = (old_side.file(&new_side, "a"), new_side.file(&old_side, "b"));
    if old
        .as_ref()
        .or(new.as_ref())
        .is_none_or(|name| name.file_name().is_none())
    {
        return fault(lines, "a file with no name");
    }
    if !lines.is_at("@@ -") {
        return fault(lines, "a file with no hunk");
    }
    let starts_from_nothing = lines.is_at("@@ -0,0 ");
    let mut added = Vec::new();
    let mut hunks = Hunks::default();
    let mut count = 0;
    while lines.is_at("@@ -") {
        hunk(lines, &mut added, &mut hunks)?;
        count += 1;
    }
    if lines.is_at("+") && !lines.is_at("+++ ") {
        return fault(lines, "more lines than the hunk's header counts");
    }
    let is_created = old.is_none() || (starts_from_nothing && count == 1);
    Ok(FileChange {
        old,
        new,
        content: is_created.then_some(PatchContent::Bytes(added)),
        hunks,
        is_from_git: false,
    })
}

/// Reads one hunk, and appends the lines that it adds.
fn hunk(lines: &mut Lines, added: &mut Vec<u8>, hunks: &mut Hunks) -> Parsed<()> {
    let Some((mut old_left, mut new_left)) = lines.current().and_then(hunk_lengths) else {
        return fault(lines, "an unreadable hunk header");
    };
    lines.advance();
    hunks.start();
    while old_left > 0 || new_left > 0 || lines.is_at("\\") {
        match lines.current() {
            Some([b'+', text @ ..]) if new_left > 0 => {
                new_left -= 1;
                added.extend_from_slice(text);
                added.push(b'\n');
            }
            Some([b'-', ..]) if old_left > 0 => old_left -= 1,
            // Editors strip the blank from an empty line of context.
            Some([] | [b' ', ..]) if old_left > 0 && new_left > 0 => {
                old_left -= 1;
                new_left -= 1;
            }
            // This is "\ No newline at end of file".
            Some([b'\\', ..]) => {
                added.pop();
            }
            _ => return fault(lines, "a hunk that is cut short"),
        }
        hunks.push(lines.current().unwrap_or_default());
        lines.advance();
    }
    Ok(())
}

/// Gives the old and the new length in `@@ -1,2 +3,4 @@`. A length that is left out is 1.
fn hunk_lengths(header: &[u8]) -> Option<(u64, u64)> {
    let (ranges, _) = header.strip_prefix(b"@@ -")?.split_once_str(" @@")?;
    let (old, new) = ranges.to_str().ok()?.split_once(" +")?;
    let length = |range: &str| {
        let (start, length) = range.split_once(',').unwrap_or((range, "1"));
        start.parse::<u64>().and(length.parse()).ok()
    };
    Some((length(old)?, length(new)?))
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

    fn parse(text: &[u8]) -> Parsed<Vec<FileChange>> {
        let mut patch = Patch::new(text);
        std::iter::from_fn(|| patch.next_file().transpose()).collect()
    }

    fn summary(text: &str) -> Vec<String> {
        let name = |path: &Option<PathBuf>| path.as_deref().map_or("-".into(), crate::text::show);
        let content = |change: &FileChange| match &change.content {
            Some(PatchContent::Bytes(bytes)) => format!(" {}", crate::text::show_bytes(bytes)),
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
                Err(why) => prop_assert!(!why.to_string().contains('\n')),
            }
        }
    }
}
