//! Git config, read in process, `git -c` included.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use bstr::{BString, ByteSlice};
use gix::config::file::{Metadata, includes, init};
use gix::config::{File, Source};

use crate::error::{Context, Error, Result};
use crate::sys::{input, paths};

/// Config files in rising order of rank, and above them the settings of `git -c`.
#[derive(Clone, Default)]
pub struct Settings {
    files: Vec<Arc<File>>,
    command_line: Vec<(String, Option<BString>)>,
}

/// The files of one repository.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub git_dir: &'a Path,
    pub common_dir: &'a Path,
}

impl Settings {
    /// Everything that git would see at `place`, or outside any repository.
    pub fn load(place: Option<Place>) -> Result<Self> {
        // Only git knows where its build keeps the system file.
        static INSTALLATION: OnceLock<Option<PathBuf>> = OnceLock::new();
        let installation = INSTALLATION.get_or_init(|| location(Source::GitInstallation));
        Self::read(installation.clone(), place, &|_| true)
    }

    /// Only the files that may mention `section`, and with no process started: for the hook.
    pub fn load_section(place: Option<Place>, section: &str) -> Result<Self> {
        Self::read(None, place, &|text| {
            let text = text.to_ascii_lowercase();
            text.contains_str(section) || text.contains_str("[include")
        })
    }

    /// One file alone, as git reads a repository's format.
    pub fn of_file(path: &Path) -> Result<Self> {
        let file = parse(path, Source::Local, init::Options::default(), &|_| true)?;
        Ok(Self {
            files: file.into_iter().collect(),
            command_line: Vec::new(),
        })
    }

    fn read(
        installation: Option<PathBuf>,
        place: Option<Place>,
        wanted: &dyn Fn(&[u8]) -> bool,
    ) -> Result<Self> {
        let home = paths::home();
        let head = place.and_then(|place| input::read_line(&place.git_dir.join("HEAD")));
        let branch = head
            .as_ref()
            .and_then(|head| head.strip_prefix(b"ref: ")?.as_bstr().try_into().ok());
        let includes = includes::Options::follow(
            gix::config::path::interpolate::Context {
                home_dir: home.as_deref(),
                ..Default::default()
            },
            includes::conditional::Context {
                git_dir: place.map(|place| place.git_dir),
                branch_name: branch,
            },
        );
        let includes = includes::Options {
            err_on_missing_config_path: false,
            ..includes
        };
        let options = init::Options {
            includes,
            ..Default::default()
        };

        let mut sources = vec![(installation, Source::System)];
        sources.extend(
            [Source::System, Source::Git, Source::User].map(|source| (location(source), source)),
        );
        sources.push((
            place.map(|place| place.common_dir.join("config")),
            Source::Local,
        ));
        sources.push((
            place.map(|place| place.git_dir.join("config.worktree")),
            Source::Worktree,
        ));
        sources.dedup_by(|a, b| a.0 == b.0);

        let mut settings = Self::default();
        for (path, source) in sources {
            let Some(path) = path.filter(|path| path != Path::new("/dev/null")) else {
                continue;
            };
            // Git passes over a user's file that it may not read, as after `su` without a new HOME.
            if !matches!(source, Source::Local | Source::Worktree) && input::open(&path).is_err() {
                continue;
            }
            settings
                .files
                .extend(parse(&path, source, options, wanted)?);
        }
        settings.files.extend(
            File::from_env(options)
                .cannot("read GIT_CONFIG_COUNT and its keys")?
                .map(Arc::new),
        );
        settings.command_line = command_line()?;
        Ok(settings)
    }

    fn on_command_line(&self, key: &str) -> impl DoubleEndedIterator<Item = &Option<BString>> {
        // Only a key's middle part tells upper from lower case.
        let middle = |key: &str| Some(key.split_once('.')?.1.rsplit_once('.')?.0.to_owned());
        let same = move |name: &str| name.eq_ignore_ascii_case(key) && middle(name) == middle(key);
        self.command_line
            .iter()
            .filter(move |(name, _)| same(name))
            .map(|(_, value)| value)
    }

    /// The last value; the inner `None` is a key with no `=`.
    fn last(&self, key: &str) -> Option<Option<BString>> {
        let in_files = || {
            self.files
                .iter()
                .rev()
                .find_map(|file| file.string_implicit(key))
        };
        self.on_command_line(key)
            .next_back()
            .cloned()
            .or_else(in_files)
    }

    /// Every value of a key that may be given many times.
    pub fn all(&self, key: &str) -> Vec<BString> {
        let in_files = self
            .files
            .iter()
            .flat_map(|file| file.strings(key).unwrap_or_default());
        in_files
            .chain(
                self.on_command_line(key)
                    .map(|value| value.clone().unwrap_or_default()),
            )
            .collect()
    }

    pub fn bytes(&self, key: &str) -> Option<BString> {
        self.last(key).map(Option::unwrap_or_default)
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.bytes(key).map(|value| value.to_str_lossy().into())
    }

    /// A bad value is an error, never a default.
    pub fn parsed<T: FromStr<Err: Display>>(&self, key: &str) -> Result<Option<T>> {
        self.text(key)
            .map(|text| {
                text.parse()
                    .map_err(|why| bad_value(key, text.as_bytes(), why))
            })
            .transpose()
    }

    pub fn is_on(&self, key: &str) -> Result<bool> {
        match self.last(key) {
            None => Ok(false),
            Some(None) => Ok(true),
            Some(Some(value)) => gix::config::Boolean::try_from(value.clone())
                .map(|boolean| boolean.0)
                .map_err(|_| bad_value(key, &value, "write true or false")),
        }
    }

    /// Every key of a section in the files, in full.
    pub fn keys(&self, section: &str) -> Vec<String> {
        let mut keys = Vec::new();
        for part in self
            .files
            .iter()
            .flat_map(|file| file.sections_by_name(section).into_iter().flatten())
        {
            let middle = part
                .header()
                .subsection_name()
                .map(|name| format!("{name}."))
                .unwrap_or_default();
            keys.extend(
                part.value_names()
                    .map(|name| format!("{section}.{middle}{}", name.to_lowercase())),
            );
        }
        keys.sort();
        keys.dedup();
        keys
    }

    /// The names of the remotes, `origin` first.
    pub fn remotes(&self) -> Vec<String> {
        let name = |key: &String| {
            Some(
                key.strip_prefix("remote.")?
                    .strip_suffix(".url")?
                    .to_owned(),
            )
        };
        let mut names: Vec<_> = self.keys("remote").iter().filter_map(name).collect();
        names.sort_by_key(|name| name != "origin");
        names
    }
}

pub fn bad_value(key: &str, value: &[u8], why: impl Display) -> Error {
    Error::new(format!(
        "bad value '{}' for {key}: {why}",
        paths::show_bytes(value)
    ))
    .hint(format!(
        "`git config --show-origin --get-all {key}` shows where it is set"
    ))
}

fn location(source: Source) -> Option<PathBuf> {
    source.storage_location(&mut |name| std::env::var_os(name))
}

fn parse(
    path: &Path,
    source: Source,
    options: init::Options,
    wanted: &dyn Fn(&[u8]) -> bool,
) -> Result<Option<Arc<File>>> {
    let Some(mut text) = input::read_if_there(path, input::LARGE)?.filter(|text| wanted(text))
    else {
        return Ok(None);
    };
    let meta = Metadata::from(source).at(path);
    let file = File::from_bytes_owned(&mut text, meta, options).at("read the settings in", path);
    file.map(|file| Some(Arc::new(file)))
        .map_err(|error| error.hint("`git config --list` names the bad line"))
}

/// `git -c` reaches us as shell words: `'key'='value'`, `'key'=` for a bare key, or the older `'key=value'`.
fn command_line() -> Result<Vec<(String, Option<BString>)>> {
    let Some(raw) = std::env::var_os("GIT_CONFIG_PARAMETERS") else {
        return Ok(Vec::new());
    };
    let raw = raw.as_encoded_bytes();
    let words = shlex::bytes::split(raw)
        .ok_or_else(|| Error::new("cannot read the settings given with `git -c`"))?;
    let setting = |word: Vec<u8>| {
        let (key, value) = word
            .split_once_str("=")
            .map_or((&word[..], None), |(key, value)| (key, Some(value)));
        let explicitly_empty = || raw.contains_str([b"'", key, b"'=''"].concat());
        (
            key.to_str_lossy().into(),
            value
                .filter(|value| !value.is_empty() || explicitly_empty())
                .map(BString::from),
        )
    };
    Ok(words.into_iter().map(setting).collect())
}
