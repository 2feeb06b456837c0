//! The table of deletions on disk. Any doubt about the file means that there is none.

use std::io::Write;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::cache_file::{body_of, write_body};
use super::deletion::Deletion;
use crate::error::Result;
use crate::git::repo::Repo;
use crate::git::run::fields;
use crate::git::{ObjectId, parse_id};
use crate::sys::{input, paths, write};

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
pub enum Coverage {
    Whole,
    /// A first run keeps the deletions of the newest commits here until it is done.
    SoFar,
}

fn file(repo: &Repo, extent: Coverage) -> PathBuf {
    repo.own_path(match extent {
        Coverage::Whole => "cache/deleted",
        Coverage::SoFar => "cache/deleted-so-far",
    })
}

pub fn exists(repo: &Repo) -> bool {
    file(repo, Coverage::Whole).exists()
}

pub fn read(repo: &Repo, extent: Coverage) -> Option<Cached> {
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
        Coverage::Whole
    } else {
        Coverage::SoFar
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
    if extent == Coverage::Whole {
        write::remove(&file(repo, Coverage::SoFar))?;
    }
    Ok(())
}
