//! All that we know of git. gix answers what is asked often; the executable changes checkouts and uses the network.

pub mod expected;
pub mod find;
pub mod gitlink;
pub mod index;
pub mod objects;
pub mod operation;
pub mod refs;
mod reftable;
pub mod registry;
pub mod repo;
pub mod run;
pub mod settings;
pub mod shape;
pub mod status;

pub use gix::ObjectId;

use crate::sys::paths::bytes;

/// A full object id in hex.
pub fn parse_id(hex: &[u8]) -> Option<ObjectId> {
    ObjectId::from_hex(hex.trim_ascii()).ok()
}

pub fn abbreviate(id: ObjectId) -> String {
    id.to_hex_with_len(7).to_string()
}

/// The SHA-256 of some bytes, in hex.
pub fn digest(content: &[u8]) -> String {
    let mut hasher = gix::hash::hasher(gix::hash::Kind::Sha256);
    hasher.update(content);
    hasher
        .try_finalize()
        .map(|id| id.to_string())
        .unwrap_or_default()
}

/// The fields of git's `-z` output.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split(|byte| *byte == 0)
        .filter(|field| !field.is_empty())
}

/// Paths as git's `-z --stdin` reads them.
pub fn nul_separated(paths: impl IntoIterator<Item = impl AsRef<std::path::Path>>) -> Vec<u8> {
    paths
        .into_iter()
        .flat_map(|path| [bytes(path.as_ref()), b"\0"].concat())
        .collect()
}
