//! Changes entries of the alternates file, and keeps the old file beside it.

use std::ops::Range;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::claim::Claim;
use crate::borrowing::alternates_file;
use crate::borrowing::borrower::Borrower;
use crate::borrowing::chain::Chain;
use crate::error::Result;
use crate::sys::{files, paths, write};
use crate::text::stamp;

/// Points each entry that is spelled as the first of a pair at the second. Gives the backup, if there was such an entry.
pub fn repoint(
    borrower: &Borrower,
    places: &[(PathBuf, PathBuf)],
    now: Timestamp,
) -> Result<Option<PathBuf>> {
    let _claim = Claim::take(borrower, now)?;
    let chain = Chain::read(&borrower.store)?;
    let mut entries = Vec::new();
    for link in chain.own_links() {
        let place = places.iter().find(|(old, _)| *old == link.spelled);
        entries.extend(place.map(|(_, new)| (link.span.clone(), Some(new.as_path()))));
    }
    if entries.is_empty() {
        return Ok(None);
    }
    replace_entries(&chain, entries, now).map(Some)
}

/// An entry with no new store is taken out, and the file goes if none is left. Returns the backup.
pub(super) fn replace_entries(
    chain: &Chain,
    mut entries: Vec<(Range<usize>, Option<&Path>)>,
    now: Timestamp,
) -> Result<PathBuf> {
    // From the last to the first, no change moves the entries that are still to come.
    entries.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
    let mut content = chain.file.clone();
    for (span, new) in entries {
        content = alternates_file::replace(&content, &[span], new);
    }
    let file = alternates_file::path_in(&chain.store);
    let backup = backup_name(&file, now);
    if alternates_file::parse(&content).is_empty() {
        write::rename(&file, &backup)?;
    } else {
        write::replace(&backup, &chain.file)?;
        write::replace(&file, &content)?;
    }
    Ok(backup)
}

pub(super) fn backup_name(file: &Path, now: Timestamp) -> PathBuf {
    files::free_name(&paths::suffixed(file, &format!(".upkeep-{}", stamp(now))))
}
