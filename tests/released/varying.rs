//! Replaces what differs from one run to the next, and leaves out the lines that have been added since the release.

use jiff::{SignedDuration, Timestamp};

use crate::lab::Lab;

/// How long a rescue is kept unless a setting says otherwise.
const LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);

/// Patterns as for [`replace_with`], and what takes their place.
const PATTERNS: [(&str, &str); 14] = [
    ("########-######", "[STAMP]"),
    ("]T##:##:##.*Z", "]T[TIME]Z"),
    ("]T##:##:##Z", "]T[TIME]Z"),
    (" *s ago", " [A MOMENT] ago"),
    (" *m ago", " [A MOMENT] ago"),
    (" *s old", " [A MOMENT] old"),
    (" *m old", " [A MOMENT] old"),
    ("gone for *s", "gone for [A MOMENT]"),
    ("gone for *m", "gone for [A MOMENT]"),
    ("pid * (", "pid [PID] ("),
    ("  *.# KiB", "  [SIZE]"),
    ("  * B", "  [SIZE]"),
    ("\"bytes\": *", "\"bytes\": \"[NUMBER]\""),
    (
        "\"unreadable_processes\": *",
        "\"unreadable_processes\": \"[NUMBER]\"",
    ),
];

/// A line that is there only if the host has processes that we may not read.
const UNREADABLE: [&str; 2] = [
    "[agent-worktree-prune] Could not inspect 1 process, which matters only for a worktree of another user\n",
    "[agent-worktree-prune] Could not inspect * processes, which matters only for a worktree of another user\n",
];

/// How the lines begin that later releases have added on stderr.
const ADDED: [&str; 2] = ["note: freed ", "note: would free "];

/// After these words comes git's own message, up to the end of the line or of the JSON string.
const BEFORE_GITS_WORDS: [&str; 2] = ["was not reached: ", "cannot run git worktree: "];

pub struct Varying {
    /// Each folder with its placeholder, the innermost first.
    folders: Vec<(String, &'static str)>,
    started: Timestamp,
    /// The rescue ids in the order in which they came up, so that a transcript shows which is which.
    rescues: Vec<String>,
}

impl Varying {
    pub fn new(lab: &Lab) -> Self {
        let folders = [
            (lab.root.as_path(), "[LAB]"),
            (lab.home.as_path(), "[HOME]"),
            (lab.root.parent().unwrap(), "[ABOVE LAB]"),
            (&lab.bin.canonicalize().unwrap(), "[BIN]"),
        ]
        .map(|(folder, name)| (folder.display().to_string(), name));
        Self {
            folders: folders.into(),
            started: Timestamp::now(),
            rescues: Vec::new(),
        }
    }

    pub fn replace(&mut self, text: &str) -> String {
        let is_released = |line: &&str| !ADDED.iter().any(|start| line.starts_with(start));
        let mut text: String = without_padding(text)
            .split_inclusive('\n')
            .filter(is_released)
            .collect();
        for (folder, name) in &self.folders {
            text = text.replace(folder, name);
        }
        text = replace_with(&text, "########-######-%%%%", |id| self.rescue_name(id));
        // Midnight may pass during a test.
        for now in [self.started, Timestamp::now()] {
            text = text.replace(&day(now), "[TODAY]");
            text = text.replace(&day(now + LIFETIME), "[IN 30 DAYS]");
        }
        for (pattern, replacement) in PATTERNS {
            text = replace_with(&text, pattern, |_| replacement.to_owned());
        }
        for line in UNREADABLE {
            text = replace_with(&text, line, |_| String::new());
        }
        for words in BEFORE_GITS_WORDS {
            text = without_gits_words(&text, words);
        }
        text
    }

    fn rescue_name(&mut self, id: &str) -> String {
        if !self.rescues.iter().any(|known| known == id) {
            self.rescues.push(id.to_owned());
        }
        let place = self.rescues.iter().position(|known| known == id).unwrap();
        format!("[RESCUE {}]", place + 1)
    }
}

/// The widths in a list of rescues depend on paths and sizes. Each row is cut where the headings start, so a table
/// that is not aligned still shows as a difference.
fn without_padding(text: &str) -> String {
    let Some(headings) = text.lines().next().filter(|line| line.starts_with("ID  ")) else {
        return text.to_owned();
    };
    let starts: Vec<_> = (1..headings.len())
        .filter(|&at| headings[..at].ends_with("  ") && !headings[at..].starts_with(' '))
        .collect();
    let mut table = String::new();
    for row in text.split_inclusive('\n') {
        let mut from = 0;
        for &start in &starts {
            table += row[from..start].trim_end();
            table += "  ";
            from = start;
        }
        table += &row[from..];
    }
    table
}

fn without_gits_words(text: &str, before: &str) -> String {
    let Some((ours, rest)) = text.split_once(before) else {
        return text.to_owned();
    };
    let end = rest.find(['\n', '"']).unwrap_or(rest.len());
    let rest = without_gits_words(&rest[end..], before);
    format!("{ours}{before}[GIT'S WORDS]{rest}")
}

fn day(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

/// Replaces each match of `pattern`, in which `#` is a digit, `%` a hex digit, and `*` one digit or more.
fn replace_with(text: &str, pattern: &str, mut replacement: impl FnMut(&str) -> String) -> String {
    let mut result = String::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        match after_match(rest, pattern) {
            Some(after) => {
                result += &replacement(&rest[..rest.len() - after.len()]);
                rest = after;
            }
            None => {
                result.push(first);
                rest = &rest[first.len_utf8()..];
            }
        }
    }
    result
}

/// What is left of `text` if it starts with a match.
fn after_match<'a>(mut text: &'a str, pattern: &str) -> Option<&'a str> {
    let is_digit = |c: char| c.is_ascii_digit();
    for wanted in pattern.chars() {
        text = match wanted {
            '#' => text.strip_prefix(is_digit)?,
            '%' => text.strip_prefix(|c: char| c.is_ascii_hexdigit())?,
            '*' => text.strip_prefix(is_digit)?.trim_start_matches(is_digit),
            _ => text.strip_prefix(wanted)?,
        };
    }
    Some(text)
}
