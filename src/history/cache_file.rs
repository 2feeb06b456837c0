//! What the caches of history share: a first line that says whether the rest can be believed.

use std::path::Path;

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_128;

use crate::error::{Error, Result};
use crate::git::repo::Repo;
use crate::sys::{input, write};
use crate::text::show;

/// Gives the first line of a cache of history. It ties the body to the files that can change which commits lie behind
/// one tip.
fn header(repo: &Repo, format: &str, body: &[u8]) -> Result<String> {
    let mut header = format!("{format} {:x}", xxh3_128(body));
    for name in ["shallow", "info/grafts"] {
        header += &format!(
            " {:x}",
            xxh3_128(&input::read_or_empty(
                &repo.common_dir.join(name),
                input::LARGE
            )?)
        );
    }
    Ok(header)
}

/// Gives the body of a cache of history, if its first line vouches for it.
pub(super) fn body_of<'a>(content: &'a [u8], repo: &Repo, format: &str) -> Option<&'a [u8]> {
    let (first_line, body) = content.split_once_str("\n")?;
    (first_line == header(repo, format, body).ok()?.as_bytes()).then_some(body)
}

pub(super) fn write_body(file: &Path, body: &[u8], repo: &Repo, format: &str) -> Result<()> {
    // A build in the background must not bring back the folders of a repository that has gone meanwhile.
    if !repo.objects_folder().exists() {
        return Err(Error::new(format!("{} is gone", show(&repo.common_dir))));
    }
    let content = [header(repo, format, body)?.as_bytes(), b"\n", body].concat();
    write::replace_cache(file, &content, repo.sharing()?)
}
