//! A ticket: free text that may cite paths, and whose hash keys the overrides.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::error::{Error, Hint, Result};
use crate::git::digest;
use crate::sys::{input, paths};
use crate::text::show;

pub struct Ticket {
    /// This is the same whichever encoding and line endings the file was saved with.
    pub hash: String,
    pub file: PathBuf,
    text: String,
}

impl Ticket {
    pub fn new(saved: Vec<u8>, file: &Path) -> Result<Self> {
        let text = normalize(input::decode(saved));
        let refuse = |why: &str| {
            Error::new(format!("the ticket {} is {why}", show(file))).hint(Hint::SaveTicketAsText)
        };
        if text.is_empty() {
            return Err(refuse("empty"));
        }
        if let Some(cause) = input::explain_nul(&text) {
            return Err(refuse("not text").caused_by(cause));
        }
        Ok(Self {
            file: file.into(),
            hash: digest(&text),
            text: text.to_str_lossy().into(),
        })
    }

    /// Calls `visit` for each word that could be a path, perhaps more than once. A word with no dot or slash counts
    /// only in backticks, or "build" would be one.
    pub fn for_each_citation(&self, mut visit: impl FnMut(&str)) {
        let text = self.without_escapes();
        let is_in_path = |c: char| c.is_alphanumeric() || "/._-+@~$%".contains(c);
        let plain_words = text.split(|c| !is_in_path(c));
        // Brackets usually surround a path, but some frameworks put them in one.
        let words_with_brackets = text.split(|c| !is_in_path(c) && !"[]()".contains(c));
        for word in plain_words.chain(words_with_brackets) {
            let word = word.trim_end_matches('.').trim_start_matches("./");
            if word.contains(['/', '.']) && word.contains(char::is_alphanumeric) {
                visit(word.trim_end_matches('/'));
            }
        }
        for line in text.lines() {
            let in_backticks = line.split('`').skip(1).step_by(2);
            in_backticks
                .filter(|word| !word.is_empty())
                .for_each(&mut visit);
        }
    }

    /// Undoes the escapes of Markdown and of an export as JSON, and turns the slashes of Windows.
    fn without_escapes(&self) -> String {
        let mut replacements = Vec::new();
        if serde_json::from_str::<serde::de::IgnoredAny>(&self.text).is_ok() {
            replacements.extend([("\\n", " "), ("\\r", " "), ("\\t", " ")]);
        }
        replacements.extend([("\\_", "_"), ("\\/", "/"), ("\\\\", "/"), ("\\", "/")]);
        let mut text = self.text.clone();
        for (escape, meaning) in replacements {
            if text.contains(escape) {
                text = text.replace(escape, meaning);
            }
        }
        text
    }

    /// This is for a path with a blank in it, which is no single word.
    pub fn contains(&self, path: &Path) -> bool {
        self.text.as_bytes().contains_str(paths::bytes(path))
    }
}

/// Gives the text with LF, and without blanks at the ends of lines or around the whole. Stored overrides rely on this.
fn normalize(saved: Vec<u8>) -> Vec<u8> {
    let mut text = Vec::with_capacity(saved.len());
    for line in saved.trim().lines().flat_map(|line| line.split_str("\r")) {
        text.extend_from_slice(line.trim_end());
        text.push(b'\n');
    }
    text.pop();
    text
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    fn ticket(text: &str) -> Ticket {
        Ticket::new(text.into(), Path::new("t")).unwrap()
    }

    fn cited(text: &str) -> BTreeSet<String> {
        let mut words = BTreeSet::new();
        ticket(text).for_each_citation(|word| {
            words.insert(word.to_owned());
        });
        words
    }

    #[test]
    fn finds_a_path_however_prose_wraps_it() {
        for text in [
            "see src/a.py.",
            "(src/a.py:12)",
            "**src/a.py**,",
            "[x](./src/a.py#L3)",
            r"src\a.py",
            "“src/a.py”'s",
            r#"{"body": "Fix\nsrc\/a.py"}"#,
        ] {
            assert!(cited(text).contains("src/a.py"), "{text}");
        }
        assert!(cited("fix pages/[id].js").contains("pages/[id].js"));
        assert_eq!(
            cited("the build uses `Makefile`"),
            ["Makefile".to_owned()].into()
        );
    }

    #[test]
    fn each_kind_of_line_ending_is_one_line_break() {
        assert_eq!(
            normalize(b"\n a \r\nb\rc\r\r\nd\n\ne \r\n".to_vec()),
            b"a\nb\nc\n\nd\n\ne"
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(1000))]

        #[test]
        fn line_endings_never_change_the_hash(lines in prop::collection::vec("x\\PC{0,20}", 1..5)) {
            let unix = lines.join("\n");
            let windows = format!("\u{feff}{}\r\n", lines.join("\r\n"));
            prop_assert_eq!(ticket(&unix).hash, ticket(&windows).hash);
            prop_assert_eq!(cited(&unix), cited(&windows));
        }
    }
}
