//! The table of deletions on disk. Any doubt about the file means that there is none.

use std::io::Write;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_128;

use super::deletion::Deletion;
use crate::error::{Error, Result};
use crate::git::repo::Repo;
use crate::git::run::fields;
use crate::git::{ObjectId, parse_id};
use crate::sys::{input, paths, write};
use crate::text::show;

const FORMAT: &str = "git-upkeep deleted 2";

pub struct Cached {
    /// The commit whose history the rows describe.
    pub tip: ObjectId,
    /// The commits behind these may not have been read yet.
    pub unread: Vec<ObjectId>,
    pub rows: Vec<Deletion>,
}

/// Which of the two files is meant.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    /// A first run keeps the deletions of the newest commits here until it is done.
    SoFar,
}

fn file(repo: &Repo, extent: Extent) -> PathBuf {
    repo.own_path(match extent {
        Extent::Whole => "cache/deleted",
        Extent::SoFar => "cache/deleted-so-far",
    })
}

pub fn exists(repo: &Repo) -> bool {
    file(repo, Extent::Whole).exists()
}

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

pub fn read(repo: &Repo, extent: Extent) -> Option<Cached> {
    let content = input::read(&file(repo, extent), input::LARGE).ok()?;
    let (commits, rows) = body_of(&content, repo, FORMAT)?.split_once_str("\n")?;
    let mut commits = commits.fields().map(parse_id);
    Some(Cached {
        tip: commits.next()??,
        unread: commits.collect::<Option<_>>()?,
        rows: fields(rows).map(parse_row).collect::<Option<_>>()?,
    })
}

fn parse_row(row: &[u8]) -> Option<Deletion> {
    let mut words = row.splitn_str(6, " ");
    Some(Deletion {
        commit: parse_id(words.next()?)?,
        blob: parse_id(words.next()?)?,
        time: words.next()?.to_str().ok()?.parse().ok()?,
        is_in_merge: words.next()? == b"1",
        repeats: words.next()?.as_chunks().0.to_vec(),
        path: paths::from_bytes(words.next()?).into(),
    })
}

pub fn write(repo: &Repo, tip: ObjectId, unread: &[ObjectId], rows: &[Deletion]) -> Result<()> {
    let extent = if unread.is_empty() {
        Extent::Whole
    } else {
        Extent::SoFar
    };
    let commits: Vec<_> = [tip]
        .iter()
        .chain(unread)
        .map(ObjectId::to_string)
        .collect();
    let mut body = format!("{}\n", commits.join(" ")).into_bytes();
    for row in rows {
        let _ = write!(
            body,
            "{} {} {} {} ",
            row.commit,
            row.blob,
            row.time,
            u8::from(row.is_in_merge)
        );
        body.extend_from_slice(row.repeats.as_flattened());
        body.push(b' ');
        body.extend_from_slice(paths::bytes(&row.path));
        body.push(0);
    }
    write_body(&file(repo, extent), &body, repo, FORMAT)?;
    if extent == Extent::Whole {
        write::remove(&file(repo, Extent::SoFar))?;
    }
    Ok(())
}
