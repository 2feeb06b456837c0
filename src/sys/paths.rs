//! Paths as bytes, and the places that the environment names.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;

pub fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

pub fn from_bytes(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// Gives the last part of a path, which is empty for `/`.
pub fn name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_bytes()
}

/// Gives the folder above. That of `/` is `/`.
pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Gives the path that `entry` would have in `folder`.
pub fn moved_into(folder: &Path, entry: &Path) -> PathBuf {
    folder.join(from_bytes(name(entry)))
}

/// Gives a path that a walk of `top` came to, as it reads from there.
pub fn below<'a>(top: &Path, path: &'a Path) -> &'a Path {
    path.strip_prefix(top).unwrap_or(path)
}

/// As `Path::join`, where an empty `relative` gives `top` itself, with no slash at its end.
pub fn joined(top: &Path, relative: &Path) -> PathBuf {
    top.iter().chain(relative).collect()
}

/// Gives the relative path that leads from one real folder to another.
pub fn way_between(from: &Path, to: &Path) -> PathBuf {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let up = from.iter().skip(shared).map(|_| OsStr::new(".."));
    up.chain(to.iter().skip(shared)).collect()
}

/// Gives the places at which `old` may be if it has moved along with `anchor`: each ending of it, the longest first,
/// below each folder at or above `anchor`. The old place itself is among them.
pub fn places_after_a_move<'a>(
    old: &'a Path,
    anchor: &'a Path,
) -> impl Iterator<Item = PathBuf> + 'a {
    (1..old.iter().count()).flat_map(move |left_out| {
        let ending: PathBuf = old.iter().skip(left_out).collect();
        anchor.ancestors().map(move |above| above.join(&ending))
    })
}

/// Counts the parts that two paths share at their ends.
pub fn shared_ending(a: &Path, b: &Path) -> usize {
    let backwards = a.iter().rev().zip(b.iter().rev());
    backwards.take_while(|(a, b)| a == b).count()
}

/// Whether a relative path stays below the folder at which it starts.
pub fn stays_below(relative: &Path) -> bool {
    relative
        .components()
        .all(|part| matches!(part, Component::Normal(_)))
}

/// Adds `suffix` to the last part of a path.
pub fn suffixed(path: &Path, suffix: &str) -> PathBuf {
    let mut suffixed = path.as_os_str().to_owned();
    suffixed.push(suffix);
    suffixed.into()
}

/// Takes `.` and `..` out of an absolute path without asking the filesystem.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => {
                plain.pop();
            }
            Component::CurDir => {}
            other => plain.push(other),
        }
    }
    plain
}

/// Gives a typed path without the blanks around it, and with the slashes that git uses.
pub fn tidy(path: &Path) -> PathBuf {
    from_bytes(&bytes(path).trim().replace("\\", "/")).into()
}

/// A path that starts with a dash would be taken for an option.
pub fn as_operand(path: &Path) -> PathBuf {
    if bytes(path).starts_with(b"-") {
        return Path::new(".").join(path);
    }
    path.into()
}

/// Gives a path in the home folder with `~` for that.
pub fn from_home(path: &Path) -> PathBuf {
    match home()
        .filter(|home| home.parent().is_some())
        .and_then(|home| path.strip_prefix(home).ok())
    {
        Some(rest) => joined(Path::new("~"), rest),
        None => path.into(),
    }
}

/// Gives a path in or beside `folder` as it reads from there, and any other as [`from_home`] does.
pub fn as_seen_from(folder: &Path, path: &Path) -> PathBuf {
    if path == folder {
        ".".into()
    } else if let Ok(inside) = path.strip_prefix(folder) {
        inside.into()
    } else if let Ok(beside) = path.strip_prefix(parent(folder)) {
        joined(Path::new(".."), beside)
    } else {
        from_home(path)
    }
}

pub fn home() -> Option<PathBuf> {
    std::env::home_dir().filter(|home| home.is_absolute())
}

/// Expands a leading `~/`. Gives `None` if that is needed and there is no home folder.
pub fn expand_home(text: &[u8]) -> Option<PathBuf> {
    match text.strip_prefix(b"~/") {
        Some(rest) => Some(home()?.join(from_bytes(rest))),
        None => Some(from_bytes(text).into()),
    }
}

/// Gives the folder that a variable names. A relative one does not count.
pub fn from_variable(variable: &str) -> Option<PathBuf> {
    let folder = PathBuf::from(std::env::var_os(variable)?);
    folder.is_absolute().then_some(folder)
}

/// Gives the folder that an XDG variable names, or its default below the home folder.
pub fn from_variable_or_home(variable: &str, default: &str) -> Option<PathBuf> {
    from_variable(variable).or_else(|| Some(home()?.join(default)))
}
