//! The table of deletions on disk. Any doubt about the file means that there is none.

use std::io::Write;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::deletion::Deletion;
use crate::error::Result;
use crate::git::repo::Repo;
use crate::git::run::fields;
use crate::git::{ObjectId, digest, parse_id};
use crate::sys::{input, paths, write};

const FORMAT: &str = "git-upkeep deleted 1";

pub struct Cached {
    /// The commit whose history the rows describe.
    pub tip: ObjectId,
    pub rows: Vec<Deletion>,
}

fn file(repo: &Repo) -> PathBuf {
    repo.own_path("cache/deleted")
}

pub fn exists(repo: &Repo) -> bool {
    file(repo).exists()
}

/// Ties the content to the files that can change which commits lie behind one tip.
fn header(repo: &Repo, body: &[u8]) -> Result<String> {
    let mut digests = String::new();
    for name in ["shallow", "info/grafts"] {
        digests += &digest(&input::read_or_empty(
            &repo.common_dir.join(name),
            input::LARGE,
        )?);
    }
    digests += &digest(body);
    Ok(format!("{FORMAT} {}", digest(digests.as_bytes())))
}

pub fn read(repo: &Repo) -> Option<Cached> {
    let content = input::read(&file(repo), input::LARGE).ok()?;
    let (first_line, body) = content.split_once_str("\n")?;
    if first_line != header(repo, body).ok()?.as_bytes() {
        return None;
    }
    let (tip, rows) = body.split_once_str("\n")?;
    Some(Cached {
        tip: parse_id(tip)?,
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

pub fn write(repo: &Repo, tip: ObjectId, rows: &[Deletion]) -> Result<()> {
    let mut body = format!("{tip}\n").into_bytes();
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
    let content = [header(repo, &body)?.as_bytes(), b"\n", &body].concat();
    write::replace_shared(&file(repo), &content, repo.sharing()?)
}
