//! Git config as a list of values, and how to get that list from git itself.

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use bstr::{BString, ByteSlice};

use super::run::{Git, fields};
use crate::error::{Error, Hint, Result};
use crate::text::show_bytes;

#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    /// As `git config --list` spells it: only the middle part may have capitals.
    pub key: String,
    /// A key with no `=` has none, which means true.
    pub value: Option<BString>,
}

impl Setting {
    pub fn new(key: &str, value: Option<BString>) -> Self {
        Self {
            key: canonical(key),
            value,
        }
    }

    /// Gives `origin` for `remote.origin.url`, when asked for `remote` and `url`.
    pub fn subsection(&self, section: &str, name: &str) -> Option<&str> {
        let rest = self.key.strip_prefix(section)?.strip_prefix('.')?;
        rest.strip_suffix(name)?.strip_suffix('.')
    }

    pub fn is_in(&self, section: &str) -> bool {
        self.key.split('.').next() == Some(section)
    }
}

fn canonical(key: &str) -> String {
    let (Some(first_dot), Some(last_dot)) = (key.find('.'), key.rfind('.')) else {
        return key.to_ascii_lowercase();
    };
    let section = key[..first_dot].to_ascii_lowercase();
    let name = key[last_dot..].to_ascii_lowercase();
    format!("{section}{}{name}", &key[first_dot..last_dot])
}

/// A later value outranks an earlier one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings(pub Vec<Setting>);

impl Settings {
    /// Asks git, which has to come from [`Git::with_users_settings`].
    pub fn ask(git: Git, options: &[&str]) -> Result<Self> {
        let listed = git.args(["config", "--list", "-z"]).args(options).run()?;
        let setting = |field: &[u8]| match field.split_once_str("\n") {
            Some((key, value)) => Setting::new(&key.to_str_lossy(), Some(value.into())),
            None => Setting::new(&field.to_str_lossy(), None),
        };
        Ok(Self(fields(&listed).map(setting).collect()))
    }

    pub fn outside_any_repository() -> Result<Self> {
        let git = Git::with_users_settings(Path::new("/")).env("GIT_DIR", "/dev/null");
        Self::ask(git, &[])
    }

    fn with_key(&self, key: &str) -> impl DoubleEndedIterator<Item = &Setting> {
        let key = canonical(key);
        self.0.iter().filter(move |setting| setting.key == key)
    }

    pub fn in_section<'a>(&'a self, section: &'a str) -> impl Iterator<Item = &'a Setting> {
        self.0.iter().filter(move |setting| setting.is_in(section))
    }

    /// Gives every value of a key that may be given many times.
    pub fn all(&self, key: &str) -> Vec<BString> {
        self.with_key(key)
            .map(|setting| setting.value.clone().unwrap_or_default())
            .collect()
    }

    pub fn bytes(&self, key: &str) -> Option<BString> {
        self.all(key).pop()
    }

    pub fn text(&self, key: &str) -> Option<String> {
        Some(self.bytes(key)?.to_str_lossy().into())
    }

    /// A bad value is an error, never a default.
    pub fn parsed<T: FromStr<Err: Display>>(&self, key: &str) -> Result<Option<T>> {
        let Some(text) = self.text(key) else {
            return Ok(None);
        };
        text.parse()
            .map(Some)
            .map_err(|why| bad_value(key, text.as_bytes(), why))
    }

    pub fn is_on(&self, key: &str) -> Result<bool> {
        let Some(setting) = self.with_key(key).next_back() else {
            return Ok(false);
        };
        let Some(value) = &setting.value else {
            return Ok(true);
        };
        match gix::config::Boolean::try_from(value.clone()) {
            Ok(boolean) => Ok(boolean.0),
            Err(_) => Err(bad_value(key, value, "write true or false")),
        }
    }

    /// Gives the names of the remotes, `origin` first.
    pub fn remotes(&self) -> Vec<String> {
        let mut names: Vec<_> = self
            .0
            .iter()
            .filter_map(|setting| setting.subsection("remote", "url"))
            .collect();
        names.sort_by_key(|name| (*name != "origin", *name));
        names.dedup();
        names.into_iter().map(str::to_owned).collect()
    }

    /// Gives the remotes that have promised the objects which a partial clone lacks.
    pub fn promisor_remotes(&self) -> Result<Vec<String>> {
        let mut promisors = Vec::from_iter(self.text("extensions.partialClone"));
        for setting in &self.0 {
            if let Some(remote) = setting.subsection("remote", "promisor")
                && self.is_on(&setting.key)?
            {
                promisors.push(remote.into());
            }
        }
        Ok(promisors)
    }
}

pub fn bad_value(key: &str, value: &[u8], why: impl Display) -> Error {
    Error::new(format!(
        "bad value '{}' for {key}: {why}",
        show_bytes(value)
    ))
    .hint(Hint::FindSetting { key: key.into() })
}
