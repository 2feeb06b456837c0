//! One folder is one folder, however it is spelled: through a symlink, in other case, or in another Unicode form.
//!
//! [`resolve`] gives the spelling that the volume has stored, so two resolved paths that exist compare as bytes. For a
//! path that may be gone, or that was recorded earlier, use [`is_same`] and [`is_within`].

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::meta::{FileId, Meta};
use super::paths;
use super::platform::{Host, Platform};
pub use super::spelling::{are_alike, fold};

/// Gives the real place that an absolute path names, even if its end does not exist.
pub fn resolve(path: &Path) -> PathBuf {
    let (real, heeds_case) = match existing_without_links(path) {
        // The path is there, so to miss it in other case is proof enough.
        Some(real) => {
            let twin = in_other_case(&real);
            (real, twin.is_some_and(|twin| id_of(&twin).is_none()))
        }
        None => (follow_each_link(path), false),
    };
    if !Host::IGNORES_UNICODE_FORM && (heeds_case || !ignores_case(&real)) {
        return real;
    }
    let Some(existing) = real.ancestors().find(|place| place.exists()) else {
        return real;
    };
    let mut stored = Host::stored_spelling(existing);
    stored.extend(paths::below(existing, &real));
    stored
}

/// As [`resolve`], keeping the spelling. A dangling symlink is followed too, since a write lands at its target.
pub fn follow_links(path: &Path) -> PathBuf {
    existing_without_links(path).unwrap_or_else(|| follow_each_link(path))
}

/// Gives the real path where one look shows it, as it does for most paths.
fn existing_without_links(path: &Path) -> Option<PathBuf> {
    (path.is_absolute() && Host::is_surely_free_of_links(path)).then(|| paths::without_dots(path))
}

fn follow_each_link(path: &Path) -> PathBuf {
    const MOST_LINKS: u8 = 40;
    let follow = |path: &Path| gix::path::realpath_opts(path, Path::new("/"), MOST_LINKS);
    // gix refuses a `..` above the root, which the system allows. A loop of links leads nowhere, so it stays as it is.
    follow(path).unwrap_or_else(|_| {
        let plain = paths::without_dots(path);
        follow(&plain).unwrap_or(plain)
    })
}

/// Whether the volume that holds `path` ignores case. It looks up the innermost name that exists, in other case.
pub fn ignores_case(path: &Path) -> bool {
    for place in path.ancestors() {
        if let Some(twin) = in_other_case(place)
            && let Some(id) = id_of(place)
        {
            return id_of(&twin) == Some(id);
        }
    }
    false
}

/// Gives a path with its last name in other case, if that has a letter.
fn in_other_case(path: &Path) -> Option<PathBuf> {
    let name = paths::name(path);
    let other_case = if name.iter().any(u8::is_ascii_lowercase) {
        name.to_ascii_uppercase()
    } else {
        name.to_ascii_lowercase()
    };
    (other_case != name).then(|| path.with_file_name(paths::from_bytes(&other_case)))
}

fn id_of(path: &Path) -> Option<FileId> {
    Some(path.symlink_metadata().ok()?.file_id())
}

/// Whether two resolved paths are spellings of one name. Neither needs to exist.
pub fn is_same_name(a: &Path, b: &Path) -> bool {
    if a == b {
        return true;
    }
    if !are_alike(paths::bytes(a), paths::bytes(b)) {
        return false;
    }
    let composed = |path: &Path| path.to_string_lossy().nfc().collect::<String>();
    ignores_case(a) || (Host::IGNORES_UNICODE_FORM && composed(a) == composed(b))
}

/// Whether two resolved paths are one place, also through a bind mount.
pub fn is_same(a: &Path, b: &Path) -> bool {
    is_same_name(a, b) || id_of(a).is_some_and(|id| id_of(b) == Some(id))
}

/// Gives the part of `path` below `folder`, if it lies there.
pub fn relative_to<'a>(path: &'a Path, folder: &Path) -> Option<&'a Path> {
    if let Ok(rest) = path.strip_prefix(folder) {
        return Some(rest);
    }
    let top = match id_of(folder) {
        Some(id) => path.ancestors().find(|above| id_of(above) == Some(id)),
        None => path.ancestors().find(|above| is_same_name(above, folder)),
    };
    Some(paths::below(top?, path))
}

/// Whether `path` is `folder` or lies below it.
pub fn is_within(path: &Path, folder: &Path) -> bool {
    relative_to(path, folder).is_some()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn resolving_follows_dangling_links_and_survives_loops() {
        let temp = tempfile::tempdir().unwrap();
        let dir = temp.path().canonicalize().unwrap();
        symlink("gone/deep", dir.join("link")).unwrap();
        symlink("loop", dir.join("loop")).unwrap();
        assert_eq!(resolve(&dir.join("link/../x")), dir.join("gone/x"));
        assert_eq!(resolve(&dir.join("loop/x")), dir.join("loop/x"));

        let from_above_root = paths::suffixed(Path::new("/.."), dir.to_str().unwrap());
        assert_eq!(
            resolve(&from_above_root.join("link")),
            dir.join("gone/deep")
        );
    }

    #[test]
    fn a_path_that_exists_is_resolved_like_any_other() {
        let temp = tempfile::tempdir().unwrap();
        let dir = temp.path().canonicalize().unwrap();
        std::fs::create_dir_all(dir.join("a/b")).unwrap();
        symlink("a/b", dir.join("link")).unwrap();
        for (typed, real) in [
            ("a//./b/", "a/b"),
            ("a/b/../../a", "a"),
            ("link", "a/b"),
            ("link/..", "a"),
            ("a/../link/../b", "a/b"),
        ] {
            let resolved = resolve(&dir.join(typed));
            assert_eq!(resolved.as_os_str(), dir.join(real).as_os_str());
        }
    }

    #[test]
    fn names_are_alike_in_other_case_and_other_unicode_form() {
        assert!(are_alike("Caf\u{e9}".as_bytes(), "CAFE\u{301}".as_bytes()));
        assert!(are_alike(b"A\xff", b"a\xff"));
        assert!(!are_alike("caf\u{e9}".as_bytes(), b"cafe"));
    }

    #[test]
    fn the_volume_decides_whether_alike_names_are_one_folder() {
        let temp = tempfile::tempdir().unwrap();
        let (lower, upper) = (temp.path().join("code"), temp.path().join("CODE"));
        std::fs::create_dir(&lower).unwrap();
        let are_two_folders = std::fs::create_dir(&upper).is_ok();
        assert_eq!(ignores_case(&lower), !are_two_folders);
        assert_eq!(is_within(&upper.join("gone"), &lower), !are_two_folders);
    }
}
