//! What we store for later releases to read: versioned JSON in which a path may be any bytes.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{files, input, paths};
use crate::error::{Context, Error, Result};

/// The version of every format so far.
const VERSION: u64 = 1;

/// One line of JSON that starts with its version.
pub fn to_line(value: &impl Serialize) -> Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u64,
        #[serde(flatten)]
        value: T,
    }
    let mut line = serde_json::to_vec(&Versioned {
        version: VERSION,
        value,
    })
    .cannot("encode a record")?;
    line.push(b'\n');
    Ok(line)
}

pub fn from_line<T: DeserializeOwned>(line: &[u8], origin: &Path) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
    }
    let Header { version } = serde_json::from_slice(line).at("read", origin)?;
    if version > VERSION {
        let message = format!(
            "{} has format version {version}, which this release cannot read",
            paths::show(origin)
        );
        return Err(Error::new(message).hint("upgrade git-upkeep"));
    }
    serde_json::from_slice(line).at("read", origin)
}

pub fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    files::write_atomic(path, &to_line(value)?)
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    input::read_if_there(path, input::LARGE)?
        .map(|bytes| from_line(&bytes, path))
        .transpose()
}

/// Adds one record to a log.
pub fn append(path: &Path, value: &impl Serialize) -> Result<()> {
    // The leading newline keeps this record apart from one that a full disk cut short.
    files::append(path, &[b"\n", to_line(value)?.as_slice()].concat())
}

/// The records of a log, oldest first, without those that were cut short.
pub fn load_log<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let log = input::read_if_there(path, input::LARGE)?.unwrap_or_default();
    let lines = log
        .split(|byte| *byte == b'\n')
        .filter(|line| !line.is_empty());
    Ok(lines
        .filter_map(|line| from_line(line, path).ok())
        .collect())
}

/// A path that is stored as a string if it is UTF-8, else as an array of bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct AnyPath(pub PathBuf);

impl Serialize for AnyPath {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0.to_str() {
            Some(text) => text.serialize(out),
            None => paths::bytes(&self.0).serialize(out),
        }
    }
}

impl<'de> Deserialize<'de> for AnyPath {
    fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        bstr::BString::deserialize(source).map(|bytes| Self(paths::from_bytes(&bytes)))
    }
}

impl std::ops::Deref for AnyPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl<P: Into<PathBuf>> From<P> for AnyPath {
    fn from(path: P) -> Self {
        Self(path.into())
    }
}
