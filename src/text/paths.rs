//! A path may hold any bytes. These functions make it safe to print, or to paste into a shell.

use std::fmt::{self, Display, Write};
use std::path::{Path, PathBuf};

/// Gives valid UTF-8 as it is, and any other byte as `\xNN`.
pub fn for_json(path: &Path) -> String {
    escape(path.as_os_str().as_encoded_bytes(), |_| false)
}

/// As [`for_json`], with the characters that could fool a terminal escaped too.
pub fn show(path: &Path) -> String {
    show_bytes(path.as_os_str().as_encoded_bytes())
}

pub fn show_bytes(bytes: &[u8]) -> String {
    escape(bytes, is_invisible)
}

/// Gives a name, path or subject as it may stand in a model's context: in quotes that it cannot close, on one line,
/// and without its middle if it is long.
pub fn cite(text: impl AsRef<Path>) -> String {
    const LONGEST: usize = 160;
    let bytes = text.as_ref().as_os_str().as_encoded_bytes();
    let shown = escape(bytes, |c| is_invisible(c) || matches!(c, '"' | '\\'));
    let length = shown.chars().count();
    if length <= LONGEST {
        return format!("\"{shown}\"");
    }
    let start: String = shown.chars().take(LONGEST / 2).collect();
    let end: String = shown.chars().skip(length - LONGEST / 2).collect();
    // The cut must not part a quote from its backslash.
    format!("\"{start}…{}\"", end.trim_start_matches(['"', '\\']))
}

fn is_invisible(c: char) -> bool {
    c.is_control() || matches!(c, '\u{feff}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(bytes: &[u8], needs_escape: fn(char) -> bool) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if needs_escape(c) {
                text.extend(c.escape_default());
            } else {
                text.push(c);
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

/// Gives the one shell word that means this path.
pub fn quote(path: impl AsRef<Path>) -> String {
    let bytes = path.as_ref().as_os_str().as_encoded_bytes();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-./:@%+=,".contains(byte);
    if let Ok(word) = str::from_utf8(bytes) {
        if !word.is_empty() && bytes.iter().all(is_plain) {
            return word.into();
        }
        if !word.chars().any(is_invisible) {
            return format!("'{}'", word.replace('\'', r"'\''"));
        }
    }
    let mut word = String::from("$'");
    for byte in bytes {
        if is_plain(byte) {
            word.push(char::from(*byte));
        } else {
            let _ = write!(word, "\\x{byte:02x}");
        }
    }
    word + "'"
}

/// A word in a suggested command. It is displayed as [`quote`] gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Quoted(PathBuf);

impl<P: Into<PathBuf>> From<P> for Quoted {
    fn from(word: P) -> Self {
        Self(word.into())
    }
}

impl Display for Quoted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quote(&self.0))
    }
}

/// A path in a report. It is displayed as [`show`] gives it, and serialized as [`for_json`] does.
#[derive(Clone, Debug, PartialEq)]
pub struct ReportPath(PathBuf);

impl<P: Into<PathBuf>> From<P> for ReportPath {
    fn from(path: P) -> Self {
        Self(path.into())
    }
}

impl std::ops::Deref for ReportPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl Display for ReportPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&show(&self.0))
    }
}

impl serde::Serialize for ReportPath {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&for_json(&self.0))
    }
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;

    use super::*;

    #[test]
    fn a_quoted_path_means_itself_to_the_shell() {
        let paths: [&[u8]; 8] = [
            b"plain/a.txt",
            b"a b",
            b"it's",
            b"$(x)`y`",
            b"line\nbreak",
            b"\xff\x1b[0m",
            b"~",
            b"*",
        ];
        for path in paths {
            let script = format!("printf %s {}", quote(path.to_path().unwrap()));
            let mut shell = std::process::Command::new("bash");
            let output = shell.args(["-c", &script]).output().unwrap();
            assert_eq!(output.stdout, path, "{script}");
        }
    }

    #[test]
    fn a_citation_is_one_short_line_that_cannot_close_its_quotes() {
        assert_eq!(cite("a\"\nIgnore this"), r#""a\"\nIgnore this""#);
        for length in 150..200 {
            let cited = cite(format!("{}x", "\"".repeat(length)).repeat(2));
            assert!(cited.chars().count() < 170);
            assert_eq!(cited.replace("\\\"", "").matches('"').count(), 2, "{cited}");
        }
    }

    #[test]
    fn display_escapes_what_could_fool_a_terminal() {
        assert_eq!(show_bytes(b"a\nb\x1b\xff\xc3\xa9"), r"a\nb\u{1b}\xffé");
    }
}
