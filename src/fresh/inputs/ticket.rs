//! A ticket: free text that may cite paths, and whose hash keys the overrides.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::error::{Error, Result};
use crate::git::digest;
use crate::sys::{input, paths};

pub struct Ticket {
    /// The same whichever encoding and line endings the file was saved with.
    pub hash: String,
    pub file: PathBuf,
    text: String,
}

impl Ticket {
    pub fn new(bytes: Vec<u8>, file: &Path) -> Result<Self> {
        let bytes = input::decode(bytes);
        let lines = bytes.replace("\r\n", "\n").replace("\r", "\n");
        let lines: Vec<_> = lines.trim().lines().map(|line| line.trim_end()).collect();
        let text = lines.join(&b'\n');
        if text.is_empty() || text.contains(&0) {
            let what = if text.is_empty() { "empty" } else { "not text" };
            return Err(
                Error::new(format!("the ticket {} is {what}", paths::show(file)))
                    .hint("save the ticket as plain text"),
            );
        }
        Ok(Self {
            file: file.into(),
            hash: digest(&text),
            text: text.to_str_lossy().into(),
        })
    }

    /// The words that could be a path. A word with no dot or slash counts only in backticks, or "build" would be one.
    pub fn cited(&self) -> BTreeSet<String> {
        // A ticket exported as JSON has its line breaks and slashes escaped.
        let is_json = serde_json::from_str::<serde::de::IgnoredAny>(&self.text).is_ok();
        let text = if is_json {
            self.text
                .replace("\\n", " ")
                .replace("\\r", " ")
                .replace("\\t", " ")
        } else {
            self.text.clone()
        };
        let text = text
            .replace("\\_", "_")
            .replace("\\/", "/")
            .replace("\\\\", "/")
            .replace('\\', "/");
        let in_path = |c: char| c.is_alphanumeric() || "/._-+@~$%".contains(c);
        let loose = |c: char| in_path(c) || "[]()".contains(c);
        let mut words = BTreeSet::new();
        for word in text.split(|c| !in_path(c)).chain(text.split(|c| !loose(c))) {
            let word = word.trim_end_matches('.').trim_start_matches("./");
            if word.contains(['/', '.']) && word.contains(char::is_alphanumeric) {
                words.insert(word.trim_end_matches('/').to_owned());
            }
        }
        let in_backticks = text
            .lines()
            .flat_map(|line| line.split('`').skip(1).step_by(2));
        words.extend(
            in_backticks
                .filter(|word| !word.is_empty())
                .map(str::to_owned),
        );
        words
    }

    /// For a path with a blank in it, which is no single word.
    pub fn contains(&self, path: &Path) -> bool {
        self.text.as_bytes().contains_str(paths::bytes(path))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn ticket(text: &str) -> Ticket {
        Ticket::new(text.into(), Path::new("t")).unwrap()
    }

    #[test]
    fn finds_a_path_however_prose_wraps_it() {
        let wrapped = [
            "see src/a.py.",
            "(src/a.py:12)",
            "**src/a.py**,",
            "[x](./src/a.py#L3)",
            r"src\a.py",
            "“src/a.py”'s",
        ];
        for text in wrapped.into_iter().chain([r#"{"body": "Fix\nsrc\/a.py"}"#]) {
            assert!(ticket(text).cited().contains("src/a.py"), "{text}");
        }
        assert!(
            ticket("fix pages/[id].js")
                .cited()
                .contains("pages/[id].js")
        );
        assert_eq!(
            ticket("the build uses `Makefile`").cited(),
            ["Makefile".to_owned()].into()
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(1000))]

        #[test]
        fn line_endings_never_change_the_hash(lines in prop::collection::vec("x\\PC{0,20}", 1..5)) {
            let (unix, windows) = (ticket(&lines.join("\n")), ticket(&format!("\u{feff}{}\r\n", lines.join("\r\n"))));
            prop_assert_eq!((&unix.hash, unix.cited()), (&windows.hash, windows.cited()));
        }
    }
}
