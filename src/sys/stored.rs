//! What we store for later releases to read: versioned JSON in which a path may be any bytes.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::access::{self, Sharing};
use super::{input, paths, write};
use crate::error::{Cannot, Error, Hint, Result};
use crate::text::show;

/// The version of all our formats but the timeline's.
const VERSION: u64 = 1;

/// Gives one line of JSON that starts with its version.
pub fn to_line(value: &impl Serialize) -> Result<Vec<u8>> {
    to_line_of_version(value, VERSION)
}

pub fn to_line_of_version(value: &impl Serialize, version: u64) -> Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u64,
        #[serde(flatten)]
        value: T,
    }

    let mut line = serde_json::to_vec(&Versioned { version, value }).cannot("encode a record")?;
    line.push(b'\n');
    Ok(line)
}

/// Gives the version of a record from `file`. One that is later than `latest` is an error.
pub fn version_of(line: &[u8], latest: u64, file: &Path) -> Result<u64> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
    }

    // We write the version first, so a long record need not be read twice.
    let version = match line.strip_prefix(b"{\"version\":") {
        Some([digit @ b'0'..=b'9', b',', ..]) => u64::from(digit - b'0'),
        _ => {
            serde_json::from_slice::<Header>(line)
                .at("read", file)?
                .version
        }
    };
    if version > latest {
        let message = format!(
            "{} has format version {version}, which this release cannot read",
            show(file)
        );
        return Err(Error::new(message).hint(Hint::Upgrade));
    }
    Ok(version)
}

pub fn from_line_of_version<T: DeserializeOwned>(
    line: &[u8],
    latest: u64,
    file: &Path,
) -> Result<T> {
    version_of(line, latest, file)?;
    serde_json::from_slice(line).at("read", file)
}

pub fn from_line<T: DeserializeOwned>(line: &[u8], file: &Path) -> Result<T> {
    from_line_of_version(line, VERSION, file)
}

pub fn save(file: &Path, value: &impl Serialize, sharing: Sharing) -> Result<()> {
    write::replace_shared(file, &to_line(value)?, sharing)
}

pub fn load<T: DeserializeOwned>(file: &Path) -> Result<Option<T>> {
    match input::read_if_there(file, input::LARGE)? {
        Some(line) => from_line(&line, file).map(Some),
        None => Ok(None),
    }
}

/// Adds one record to a log.
pub fn append(log: &Path, value: &impl Serialize, sharing: Sharing) -> Result<()> {
    // The leading newline keeps this record apart from one that a full disk cut short.
    let record = [b"\n", to_line(value)?.as_slice()].concat();
    write::append(log, &record, sharing)
}

/// As [`append`], for a folder that somebody may have removed meanwhile, and that must then not come back.
pub fn append_if_folder_is_there(log: &Path, value: &impl Serialize) -> Result<()> {
    let mut file = match File::options().append(true).open(log) {
        Err(error) if input::is_absent(&error) => {
            let file = File::options()
                .append(true)
                .create(true)
                .open(log)
                .at("write", log)?;
            access::give_to_folder_owner(log);
            file
        }
        other => other.at("write", log)?,
    };
    file.write_all(&[b"\n", to_line(value)?.as_slice()].concat())
        .at("write", log)
}

/// Gives the records of a log, oldest first, without those that were cut short or are of a later version.
pub fn load_log<T: DeserializeOwned>(log: &Path) -> Result<Vec<T>> {
    let text = input::read_or_empty(log, input::LARGE)?;
    let lines = text.lines().filter(|line| !line.is_empty());
    Ok(lines.filter_map(|line| from_line(line, log).ok()).collect())
}

/// Gives the folder for what has to outlive every path to its repository.
pub fn user_state_folder() -> Result<PathBuf> {
    match paths::from_variable_or_home("XDG_STATE_HOME", ".local/state") {
        Some(folder) => Ok(folder.join("git-upkeep")),
        None => Err(Error::new("there is no home folder").hint(Hint::SetHomeOrStateFolder)),
    }
}

/// A path that is stored as a string if it is UTF-8, and else as an array of bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StoredPath(PathBuf);

impl Serialize for StoredPath {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.to_str() {
            Some(text) => text.serialize(serializer),
            None => paths::bytes(&self.0).serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for StoredPath {
    fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let bytes = bstr::BString::deserialize(source)?;
        Ok(paths::from_bytes(&bytes).into())
    }
}

impl std::ops::Deref for StoredPath {
    type Target = PathBuf;

    fn deref(&self) -> &PathBuf {
        &self.0
    }
}

impl std::borrow::Borrow<Path> for StoredPath {
    fn borrow(&self) -> &Path {
        &self.0
    }
}

impl<P: Into<PathBuf>> From<P> for StoredPath {
    fn from(path: P) -> Self {
        Self(path.into())
    }
}

/// Stores a map whose keys are paths as a list of pairs, since a key in JSON has to be text.
pub mod pairs {
    use std::collections::BTreeMap;
    use std::path::PathBuf;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer, V: Serialize>(
        map: &BTreeMap<PathBuf, V>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let pair = |(path, value)| (super::StoredPath::from(path), value);
        serializer.collect_seq(map.iter().map(pair))
    }

    pub fn deserialize<'de, D: Deserializer<'de>, V: Deserialize<'de>>(
        source: D,
    ) -> Result<BTreeMap<PathBuf, V>, D::Error> {
        let pairs = Vec::<(super::StoredPath, V)>::deserialize(source)?;
        Ok(pairs
            .into_iter()
            .map(|(path, value)| (path.0, value))
            .collect())
    }
}
