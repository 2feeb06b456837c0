//! A ref's log as lines, and a branch that is created with the log that it once had.

use bstr::{BString, ByteSlice};
use jiff::Timestamp;

use super::ids::{ObjectId, parse_id};
use super::objects::Objects;
use super::refs::{self, RefEdit};
use super::repo::Repo;
use crate::error::Result;
use crate::sys::files;
use crate::sys::meta::Meta;
use crate::sys::{input, write};

/// One move of a ref.
#[derive(Clone, Debug, PartialEq)]
pub struct Move {
    /// A reftable does not tell this, and the first move has none.
    pub from: Option<ObjectId>,
    pub to: ObjectId,
    /// Who made it and when, as in `Name <address> 1700000000 +0000`.
    signature: BString,
    pub message: BString,
}

impl Move {
    pub fn time(&self) -> Option<Timestamp> {
        let seconds = self.signature.rsplit_str(" ").nth(1)?;
        Timestamp::from_second(seconds.to_str().ok()?.parse().ok()?).ok()
    }

    /// Gives the mail address of whoever made it.
    pub fn address(&self) -> Option<&[u8]> {
        Some(self.signature.split_once_str("<")?.1.split_once_str(">")?.0)
    }
}

/// Gives the log of `HEAD` or of a ref with its full name, oldest first.
pub fn read(repo: &Repo, name: &str) -> Result<Vec<Move>> {
    if !repo.format.is_reftable {
        let home = if name == "HEAD" {
            &repo.git_dir
        } else {
            &repo.common_dir
        };
        return Ok(parse(&input::read_or_empty(
            &home.join("logs").join(name),
            input::LARGE,
        )?));
    }
    let git = repo.git().args([
        "log",
        "--walk-reflogs",
        "--ignore-missing",
        "--no-show-signature",
    ]);
    let listed = git
        .args([
            "--date=raw",
            "--format=%H%x00%gn <%ge>%x00%gd%x00%gs",
            name,
            "--",
        ])
        .run()?;
    let read_line = |line: &[u8]| {
        let [to, who, selector, message] = line.split_str("\0").collect::<Vec<_>>()[..] else {
            return None;
        };
        let when = selector.rsplit_once_str("@{")?.1.strip_suffix(b"}")?;
        Some(Move {
            from: None,
            to: parse_id(to)?,
            signature: [who, b" ", when].concat().into(),
            message: message.into(),
        })
    };
    Ok(listed.lines().rev().filter_map(read_line).collect())
}

/// Reads a log in the form that git gives it in a file.
pub fn parse(text: &[u8]) -> Vec<Move> {
    let read_line = |line: &[u8]| {
        let (start, message) = line.split_once_str("\t").unwrap_or((line, b""));
        let mut words = start.splitn_str(3, " ");
        Some(Move {
            from: parse_id(words.next()?).filter(|id| !id.is_null()),
            to: parse_id(words.next()?)?,
            signature: words.next()?.into(),
            message: message.into(),
        })
    };
    text.lines().filter_map(read_line).collect()
}

pub fn to_text(moves: &[Move]) -> Vec<u8> {
    let mut text = Vec::new();
    let mut previous = None;
    for Move {
        to,
        signature,
        message,
        ..
    } in moves
    {
        let from = previous.unwrap_or(ObjectId::null(to.kind()));
        text.extend(format!("{from} {to} ").as_bytes());
        text.extend([signature.as_slice(), b"\t", message, b"\n"].concat());
        previous = Some(*to);
    }
    text
}

/// Creates a branch at `commit`, with those moves of its old log whose commits are still there. It fails if the
/// branch exists.
pub fn create_branch(
    repo: &Repo,
    branch: &str,
    commit: ObjectId,
    mut log: Vec<Move>,
    why: &str,
) -> Result<()> {
    let objects = Objects::open(repo)?;
    log.retain(|step| objects.has(step.to));
    let name = refs::branch_ref(branch);
    if log.last().map(|step| step.to) != Some(commit) {
        return refs::update(repo, why, &[RefEdit::Create(name, commit)]);
    }
    if repo.format.is_reftable {
        return replay(repo, branch, &log, why);
    }
    // The log goes first, so that a kill never leaves the branch without it. Git adds its own line.
    if refs::resolve(repo, &name)?.is_none() {
        let file = repo.common_dir.join("logs").join(&name);
        write::replace_shared(&file, &to_text(&log), repo.sharing()?)?;
    }
    refs::update(repo, why, &[RefEdit::Create(name, commit)])
}

/// Only git writes a reftable. The moves are made again under another name, so that the branch appears in one step.
fn replay(repo: &Repo, branch: &str, log: &[Move], why: &str) -> Result<()> {
    const SCRATCH: &str = "upkeep-restoring-a-branch";
    let scratch = refs::branch_ref(SCRATCH);
    refs::update(repo, why, &[RefEdit::Delete(scratch.clone())])?;
    for step in log {
        let signature = step.signature.to_str_lossy();
        let (name, rest) = signature.split_once(" <").unwrap_or_default();
        let (address, when) = rest.split_once("> ").unwrap_or_default();
        let message = step.message.to_str_lossy();
        repo.git()
            .env("GIT_COMMITTER_NAME", name)
            .env("GIT_COMMITTER_EMAIL", address)
            .env("GIT_COMMITTER_DATE", format!("@{when}"))
            .args(["update-ref", "--create-reflog"])
            .args((!message.is_empty()).then(|| format!("-m{message}")))
            .args([&scratch, &step.to.to_string()])
            .run()?;
    }
    repo.git()
        .args(["branch", "--move", "--", SCRATCH, branch])
        .run()?;
    Ok(())
}

/// Gives each branch that a worktree has switched away from, and when.
pub fn branches_left(worktree: &Repo) -> Result<Vec<(String, Timestamp)>> {
    let left = |step: &Move| {
        let switch = step.message.strip_prefix(b"checkout: moving from ")?;
        Some((
            switch.fields().next()?.to_str().ok()?.to_owned(),
            step.time()?,
        ))
    };
    Ok(read(worktree, "HEAD")?.iter().filter_map(left).collect())
}

/// Says when a branch was last made or moved. If nothing tells, that is now.
pub fn last_move_of_branch(repo: &Repo, branch: &str) -> Result<Timestamp> {
    let name = refs::branch_ref(branch);
    let logged = read(repo, &name)?.last().and_then(Move::time);
    let modified = |file: &str| {
        Some(
            files::stat(&repo.common_dir.join(file))
                .ok()??
                .modified_at(),
        )
    };
    // `git gc` writes the packed refs again, so their time counts only for a branch that has no log.
    let last = logged
        .max(modified(&name))
        .or_else(|| modified("packed-refs"))
        .or_else(|| modified("reftable/tables.list"));
    Ok(last.unwrap_or(Timestamp::MAX))
}
