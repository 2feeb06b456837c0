//! The remotes that are folders on this machine.

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::repo::Repo;
use super::settings::Settings;
use super::{config_files, layout};
use crate::error::{Error, Hint, Result};
use crate::sys::{files, identity, paths};
use crate::text::show;

const FILE_SCHEME: &[u8] = b"file://";

#[derive(Clone, Debug)]
pub struct LocalRemote {
    pub name: String,
    /// This is the key of its `url` or of its `pushurl`.
    pub key: String,
    pub url: BString,
    /// The path that the URL spells, which may be relative.
    pub spelled: PathBuf,
    /// The real place that it names.
    pub place: PathBuf,
}

impl LocalRemote {
    /// Starts no process. A URL that an `insteadOf` rewrites does not count.
    pub fn all_of(repo: &Repo) -> Result<Vec<Self>> {
        let settings = config_files::read_about("url", Some(&repo.dirs()))?;
        let mut remotes = Vec::new();
        for setting in settings.in_section("remote") {
            let name = setting
                .subsection("remote", "url")
                .or(setting.subsection("remote", "pushurl"));
            if let (Some(name), Some(url)) = (name, &setting.value)
                && let Some(spelled) = path_in(url)
                && !is_rewritten(url, &settings)
            {
                remotes.push(Self {
                    name: name.into(),
                    key: setting.key.clone(),
                    url: url.clone(),
                    place: place_of(&repo.home().join(&spelled)),
                    spelled,
                });
            }
        }
        Ok(remotes)
    }

    /// Whether we can see that git would find nothing there. A file may be a bundle.
    pub fn is_dead(&self) -> bool {
        let is_absent = |path: &Path| matches!(files::stat(path), Ok(None));
        !self.place.is_file()
            && is_absent(&self.place.join(".git"))
            && !layout::is_git_dir(&self.place)
    }

    /// Gives the URL for another place, in the form that this one has.
    pub fn url_for(&self, place: &Path) -> BString {
        if self.url.starts_with(FILE_SCHEME) {
            return [FILE_SCHEME, &paths::bytes(place).replace("%", "%25")]
                .concat()
                .into();
        }
        paths::bytes(place).into()
    }
}

/// Git takes a colon before the first slash for the end of a host's or a scheme's name.
fn path_in(url: &[u8]) -> Option<PathBuf> {
    if let Some(path) = url
        .strip_prefix(FILE_SCHEME)
        .filter(|path| path.starts_with(b"/"))
    {
        let decoded: Vec<u8> = percent_encoding::percent_decode(path).collect();
        return Some(paths::from_bytes(&decoded).into());
    }
    let start = url.split_str("/").next()?;
    // Only git knows the home folder of another user.
    let is_of_other_home = url.starts_with(b"~") && !url.starts_with(b"~/");
    if url.is_empty() || start.contains(&b':') || is_of_other_home {
        return None;
    }
    paths::expand_home(url)
}

fn is_rewritten(url: &[u8], settings: &Settings) -> bool {
    let mut rules = settings
        .in_section("url")
        .filter(|setting| setting.key.ends_with("insteadof"));
    rules.any(|rule| {
        rule.value
            .as_ref()
            .is_some_and(|start| url.starts_with(start))
    })
}

/// Git also tries the path with an ending.
fn place_of(path: &Path) -> PathBuf {
    let path = identity::resolve(path);
    if layout::is_git_dir(&path) || files::exists(&path.join(".git")) {
        return path;
    }
    let mut others = [".git", ".bundle"]
        .map(|ending| paths::suffixed(&path, ending))
        .into_iter();
    others.find(|other| other.exists()).unwrap_or(path)
}

/// Fails unless the repository's own config file has this value, since we edit no file that it includes.
pub fn require_in_own_config(repo: &Repo, key: &str, url: &[u8]) -> Result<()> {
    let file = repo.common_dir.join("config");
    if config_files::read_one(&file)?
        .all(key)
        .iter()
        .any(|value| value == url)
    {
        return Ok(());
    }
    let message = format!("{key} is not set in {} itself", show(&file));
    Err(Error::new(message).hint(Hint::FindSetting { key: key.into() }))
}

/// Replaces one value of `key`, and leaves any other.
pub fn set_url(repo: &Repo, key: &str, old: &[u8], new: &[u8]) -> Result<()> {
    let git = repo.common().git().args([
        "config",
        "--local",
        "--fixed-value",
        "--replace-all",
        "--",
        key,
    ]);
    git.args([new, old].map(paths::from_bytes)).run().map(drop)
}
