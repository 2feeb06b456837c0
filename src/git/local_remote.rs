//! The remotes that are folders on this machine.

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::repo::Repo;
use super::settings::Settings;
use super::{config_files, layout, reflog};
use crate::error::Result;
use crate::sys::{files, identity, paths};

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
    /// It has a rule for what to fetch.
    pub is_fetched: bool,
}

impl LocalRemote {
    /// Starts no process. A URL that an `insteadOf` rewrites does not count.
    pub fn all_of(repo: &Repo) -> Result<Vec<Self>> {
        Self::in_section(repo, "remote")
    }

    /// Gives the places from which submodules are cloned, as far as the repository's config has them.
    pub fn of_submodules(repo: &Repo) -> Result<Vec<Self>> {
        Self::in_section(repo, "submodule")
    }

    fn in_section(repo: &Repo, section: &str) -> Result<Vec<Self>> {
        let settings = config_files::read_about("url", Some(&repo.dirs()))?;
        let mut remotes = Vec::new();
        for setting in settings.in_section(section) {
            let name = setting
                .subsection(section, "url")
                .or(setting.subsection(section, "pushurl"));
            if let (Some(name), Some(url)) = (name, &setting.value)
                && let Some(spelled) = path_in(url)
                && !is_rewritten(url, &settings)
            {
                remotes.push(Self {
                    name: name.into(),
                    key: setting.key.clone(),
                    url: url.clone(),
                    place: place_of(&repo.home().join(&spelled)),
                    is_fetched: settings.bytes(&format!("remote.{name}.fetch")).is_some(),
                    spelled,
                });
            }
        }
        Ok(remotes)
    }

    /// Whether we can see that git would find nothing there. A file may be a bundle.
    pub fn is_dead(&self) -> bool {
        let is_absent = |path: &Path| matches!(files::stat(path), Ok(None));
        let is_file = self.place.exists() && !self.place.is_dir();
        // A word such as `no_push`, like `/dev/null`, is how people turn a remote off.
        let is_a_word = !self.url.contains(&b'/');
        !is_file
            && !is_a_word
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

/// Gives the folder from which a repository was cloned, as long as its reflog remembers that.
pub fn cloned_from(repo: &Repo) -> Option<PathBuf> {
    let log = reflog::read(&repo.common(), "HEAD").ok()?;
    let source = path_in(log.first()?.message.strip_prefix(b"clone: from ")?)?;
    source.is_absolute().then(|| identity::resolve(&source))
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

/// Whether the repository's own config file has this value. We edit no file that it includes.
pub fn is_in_own_config(repo: &Repo, key: &str, url: &[u8]) -> Result<bool> {
    let own = config_files::read_one(&repo.common_dir.join("config"))?;
    Ok(own.all(key).iter().any(|value| value == url))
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
