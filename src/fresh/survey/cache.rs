//! The table of deletions on disk. Any doubt about the file means that there is none.

use std::io::Write;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::deleted::Deletion;
use crate::git::repo::Repo;
use crate::git::{ObjectId, digest, fields, parse_id};
use crate::sys::{files, input, paths};

const FORMAT: &str = "git-upkeep deleted 1";

fn file(repo: &Repo) -> PathBuf {
    repo.ours("cache").join("deleted")
}

pub fn exists(repo: &Repo) -> bool {
    file(repo).exists()
}

/// Ties the content to the files that can change which commits lie behind one tip.
fn seal(repo: &Repo, body: &[u8]) -> String {
    let cuts = ["shallow", "info/grafts"]
        .map(|name| input::read(&repo.common_dir.join(name), input::LARGE).unwrap_or_default());
    format!(
        "{FORMAT} {}",
        digest(
            [digest(&cuts[0]), digest(&cuts[1]), digest(body)]
                .concat()
                .as_bytes()
        )
    )
}

pub fn read(repo: &Repo) -> Option<(ObjectId, Vec<Deletion>)> {
    let content = input::read(&file(repo), input::LARGE).ok()?;
    let (_, body) = content
        .split_once_str("\n")
        .filter(|(header, body)| *header == seal(repo, body).as_bytes())?;
    let (tip, records) = body.split_once_str("\n")?;
    let deletion = |record: &[u8]| {
        let [commit, blob, time, in_merge, repeats, path] =
            record.splitn_str(6, " ").collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Deletion {
            path: paths::from_bytes(path),
            blob: parse_id(blob)?,
            commit: parse_id(commit)?,
            time: time.to_str().ok()?.parse().ok()?,
            in_merge: in_merge == b"1",
            repeats: repeats.to_str().ok()?.into(),
        })
    };
    Some((
        parse_id(tip)?,
        fields(records).map(deletion).collect::<Option<_>>()?,
    ))
}

/// A failure is no fault: the check works without the cache, as in a read-only repository.
pub fn write(repo: &Repo, tip: ObjectId, table: &[Deletion]) {
    let mut body = format!("{tip}\n").into_bytes();
    for Deletion {
        path,
        blob,
        commit,
        time,
        in_merge,
        repeats,
    } in table
    {
        let _ = write!(
            body,
            "{commit} {blob} {time} {} {repeats} ",
            u8::from(*in_merge)
        );
        body.extend_from_slice(paths::bytes(path));
        body.push(0);
    }
    let _ = files::write_atomic(
        &file(repo),
        &[seal(repo, &body).as_bytes(), b"\n", &body].concat(),
    );
}
