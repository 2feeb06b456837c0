//! Object ids and other hashes, as text.

use std::path::{Path, PathBuf};

pub use gix::ObjectId;
use serde::{Deserialize, Serialize};

/// Reads a full object id in hex.
pub fn parse_id(hex: &[u8]) -> Option<ObjectId> {
    ObjectId::from_hex(hex.trim_ascii()).ok()
}

pub fn abbreviate(id: ObjectId) -> String {
    id.to_hex_with_len(7).to_string()
}

/// Gives an id for a suggested command, long enough to name one commit in any repository.
pub fn for_command(id: ObjectId) -> String {
    id.to_hex_with_len(12).to_string()
}

/// Gives the file that an object has in a store while it is in no pack.
pub fn loose_path(store: &Path, id: ObjectId) -> PathBuf {
    let hex = id.to_string();
    store.join(&hex[..2]).join(&hex[2..])
}

/// Gives the SHA-256 of some bytes, in hex.
pub fn digest(content: &[u8]) -> String {
    let mut hasher = gix::hash::hasher(gix::hash::Kind::Sha256);
    hasher.update(content);
    // Only SHA-1 can fail here, when it detects a collision attack.
    hasher
        .try_finalize()
        .map(|id| id.to_string())
        .unwrap_or_default()
}

/// Gives a hash that is quick, and the same in every release. Two texts may share one, so a match is only a lead.
pub fn short_hash(content: &[u8]) -> u32 {
    xxhash_rust::xxh3::xxh3_64(content) as u32
}

/// An object id that is written in hex in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct StoredId(pub ObjectId);

impl From<StoredId> for String {
    fn from(id: StoredId) -> Self {
        id.0.to_string()
    }
}

impl TryFrom<String> for StoredId {
    type Error = &'static str;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        parse_id(hex.as_bytes()).map(Self).ok_or("not an object id")
    }
}
