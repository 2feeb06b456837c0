//! Paths are bytes: how we resolve, display and quote them.

use std::ffi::OsStr;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result};

pub fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

pub fn from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// For JSON: valid UTF-8 as it is, any other byte as `\xNN`.
pub fn text(path: &Path) -> String {
    escaped(bytes(path), |_| false)
}

/// For people: as [`text`], with control characters escaped too.
pub fn show(path: &Path) -> String {
    show_bytes(bytes(path))
}

pub fn show_bytes(bytes: &[u8]) -> String {
    escaped(bytes, is_invisible)
}

fn is_invisible(c: char) -> bool {
    c.is_control() || matches!(c, '\u{feff}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escaped(bytes: &[u8], escape: impl Fn(char) -> bool) -> String {
    let mut out = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if escape(c) {
                out.extend(c.escape_default())
            } else {
                out.push(c)
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(out, "\\x{byte:02x}");
        }
    }
    out
}

/// One shell word that means this path, for commands that we suggest.
pub fn quote(path: impl AsRef<Path>) -> String {
    let raw = bytes(path.as_ref());
    let plain = |b: &u8| b.is_ascii_alphanumeric() || b"_-./:@%+=,".contains(b);
    match std::str::from_utf8(raw) {
        Ok(word) if !word.is_empty() && raw.iter().all(plain) => word.into(),
        Ok(word) if !word.chars().any(is_invisible) => format!("'{}'", word.replace('\'', r"'\''")),
        _ => {
            let byte = |b: &u8| {
                if plain(b) {
                    char::from(*b).to_string()
                } else {
                    format!("\\x{b:02x}")
                }
            };
            format!("$'{}'", raw.iter().map(byte).collect::<String>())
        }
    }
}

pub fn cwd() -> Result<PathBuf> {
    std::env::current_dir().map_err(|_| {
        Error::new("the current directory no longer exists").hint("`cd` to a folder that does")
    })
}

pub fn home() -> Option<PathBuf> {
    std::env::home_dir().filter(|home| home.is_absolute())
}

/// The folder that an XDG variable names, or its default below the home folder.
pub fn xdg(variable: &str, default: &str) -> Option<PathBuf> {
    std::env::var_os(variable)
        .map(PathBuf::from)
        .filter(|dir| dir.is_absolute())
        .or_else(|| Some(home()?.join(default)))
}

/// `path` from the current directory, resolved as by [`resolve`].
pub fn absolute(path: &Path) -> Result<PathBuf> {
    Ok(if path.is_absolute() {
        resolve(path)
    } else {
        resolve(&cwd()?.join(path))
    })
}

/// The real place that an absolute path names, even if its end does not exist.
///
/// A dangling symlink is followed too, because a write through it lands at its target.
pub fn resolve(path: &Path) -> PathBuf {
    let mut links_left = 40;
    let mut done = PathBuf::from("/");
    let mut ahead: Vec<_> = path.iter().rev().map(OsStr::to_owned).collect();
    while let Some(part) = ahead.pop() {
        if part == ".." {
            done.pop();
        } else if part != "." {
            done.push(part);
            if links_left > 0
                && let Ok(target) = std::fs::read_link(&done)
            {
                links_left -= 1;
                done.pop();
                ahead.extend(target.iter().rev().map(OsStr::to_owned));
            }
        }
    }
    done
}

/// Folds `.` and `..` of an absolute path without asking the filesystem.
pub fn fold(path: &Path) -> PathBuf {
    let mut out = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(out.pop()),
            Component::CurDir => {}
            other => out.push(other),
        }
    }
    out
}

/// `path` from the current directory if it lies below it, else as it is.
pub fn short(path: &Path) -> &Path {
    match std::env::current_dir()
        .ok()
        .and_then(|cwd| path.strip_prefix(cwd).ok())
    {
        Some(rest) if rest.as_os_str().is_empty() => Path::new("."),
        Some(rest) if !bytes(rest).starts_with(b"-") => rest,
        _ => path,
    }
}

/// The last part of a path; empty for `/`.
pub fn name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_bytes()
}

/// `path` with `suffix` added to its last part.
pub fn suffixed(path: &Path, suffix: &str) -> PathBuf {
    from_bytes(&[bytes(path), suffix.as_bytes()].concat())
}

pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_path_means_itself_to_the_shell() {
        for raw in [
            &b"plain/a.txt"[..],
            b"a b",
            b"it's",
            b"$(x)`y`",
            b"line\nbreak",
            b"\xff\x1b[0m",
            b"~",
            b"*",
        ] {
            let script = format!("printf %s {}", quote(from_bytes(raw)));
            let output = std::process::Command::new("bash")
                .args(["-c", &script])
                .output()
                .unwrap();
            assert_eq!(output.stdout, raw, "{script}");
        }
    }

    #[test]
    fn display_escapes_what_could_fool_a_terminal() {
        assert_eq!(show_bytes(b"a\nb\x1b\xff\xc3\xa9"), r"a\nb\u{1b}\xffé");
    }

    #[test]
    fn resolving_follows_dangling_links_and_survives_loops() {
        let temp = tempfile::tempdir().unwrap();
        let dir = temp.path().canonicalize().unwrap();
        std::os::unix::fs::symlink("gone/deep", dir.join("link")).unwrap();
        std::os::unix::fs::symlink("loop", dir.join("loop")).unwrap();
        assert_eq!(resolve(&dir.join("link/../x")), dir.join("gone/x"));
        assert_eq!(resolve(&dir.join("loop/x")), dir.join("loop/x"));
    }
}
