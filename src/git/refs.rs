//! Refs: read in process, or by git where they are in a reftable, and always written by git.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bstr::ByteSlice;
use gix::refs::Target;
use gix::refs::file::Store;

use super::head::{BRANCHES, Head};
use super::ids::{ObjectId, parse_id};
use super::repo::Repo;
use crate::error::{Cannot, Error, Result};
use crate::sys::{files, input};
use crate::text::show;

pub const TRACKING_REFS: &str = "refs/remotes/";

/// Git's own limit for a symbolic ref that names another.
const DEEPEST_SYMBOLIC_REF: usize = 5;

#[derive(Clone, Debug)]
pub struct Ref {
    pub name: String,
    pub id: ObjectId,
}

pub fn branch_ref(branch: &str) -> String {
    format!("{BRANCHES}{branch}")
}

/// Gives `main` for `refs/heads/main`, and `origin/main` for `refs/remotes/origin/main`.
pub fn short(name: &str) -> &str {
    name.strip_prefix(BRANCHES)
        .or(name.strip_prefix(TRACKING_REFS))
        .unwrap_or(name)
}

fn store(repo: &Repo) -> Store {
    if repo.is_linked() {
        Store::for_linked_worktree(
            repo.git_dir.clone(),
            repo.common_dir.clone(),
            repo.format.hash,
        )
    } else {
        Store::at(repo.git_dir.clone(), repo.format.hash)
    }
}

enum RefValue {
    Object(ObjectId),
    Symbolic(String),
}

fn read(repo: &Repo, store: &Store, name: &str) -> Result<Option<RefValue>> {
    // Under `core.preferSymlinkRefs` a symbolic ref is a symlink to a ref's name, which gix would follow as a path.
    let home = if name == "HEAD" {
        &repo.git_dir
    } else {
        &repo.common_dir
    };
    if let Ok(target) = std::fs::read_link(home.join(name))
        && target.starts_with("refs")
    {
        return Ok(Some(RefValue::Symbolic(target.to_string_lossy().into())));
    }
    let Some(found) = store
        .try_find(name)
        .cannot(&format!("read the ref {name}"))?
    else {
        return Ok(None);
    };
    // gix also tries the name below refs/heads/ and the like. We ask by full name only.
    if found.name.as_bstr() != name {
        return Ok(None);
    }
    Ok(Some(match found.target {
        Target::Object(id) => RefValue::Object(id),
        Target::Symbolic(target) => RefValue::Symbolic(target.as_bstr().to_str_lossy().into()),
    }))
}

pub fn head(repo: &Repo) -> Result<Head> {
    let branch = symbolic(repo, "HEAD")?.map(|name| short(&name).to_owned());
    // We cannot name a branch that is not UTF-8. As a detached HEAD it is never moved, and its commit is known.
    if branch
        .as_ref()
        .is_some_and(|name| name.contains(char::REPLACEMENT_CHARACTER))
        && let Some(commit) = commit_named(repo, "HEAD")?
    {
        return Ok(Head::detached(commit));
    }
    Ok(Head {
        branch,
        commit: resolve(repo, "HEAD")?,
    })
}

/// Gives the ref that a symbolic ref names in the end, as `git symbolic-ref` does.
pub fn symbolic(repo: &Repo, name: &str) -> Result<Option<String>> {
    if repo.format.is_reftable {
        let target = repo.git().args(["symbolic-ref", "--quiet", name]).ask()?;
        return Ok(target.map(|target| target.trim_end().to_str_lossy().into()));
    }
    let (last_name, _) = follow(repo, name)?;
    Ok((last_name != name).then_some(last_name))
}

/// Gives the object that a ref leads to. The ref is given by its full name.
pub fn resolve(repo: &Repo, name: &str) -> Result<Option<ObjectId>> {
    if repo.format.is_reftable {
        let id = repo
            .git()
            .args(["rev-parse", "--quiet", "--verify", name])
            .ask()?;
        return Ok(id.and_then(|id| parse_id(&id)));
    }
    Ok(follow(repo, name)?.1)
}

pub fn branch_tip(repo: &Repo, branch: &str) -> Result<Option<ObjectId>> {
    resolve(repo, &branch_ref(branch))
}

/// Gives the last ref on the way from `name`, and its object if that ref exists.
fn follow(repo: &Repo, name: &str) -> Result<(String, Option<ObjectId>)> {
    let store = store(repo);
    let mut name = name.to_owned();
    for _ in 0..DEEPEST_SYMBOLIC_REF {
        match read(repo, &store, &name)? {
            None => return Ok((name, None)),
            Some(RefValue::Object(id)) => return Ok((name, Some(id))),
            Some(RefValue::Symbolic(next)) => name = next,
        }
    }
    Err(Error::new(format!("the ref {name} points at itself")))
}

/// Gives the commit that a user's revision names.
pub fn commit_named(repo: &Repo, revision: &str) -> Result<Option<ObjectId>> {
    let id = rev_parse(repo, &[], &format!("{revision}^{{commit}}"))?;
    Ok(id.and_then(|id| parse_id(&id)))
}

/// Gives the ref that a user's revision names, if it names one.
pub fn ref_named(repo: &Repo, revision: &str) -> Result<Option<String>> {
    let name = rev_parse(repo, &["--symbolic-full-name"], revision)?.unwrap_or_default();
    let name = name.trim_end().to_str_lossy();
    Ok((!name.is_empty()).then(|| name.into()))
}

fn rev_parse(repo: &Repo, options: &[&str], revision: &str) -> Result<Option<Vec<u8>>> {
    let git = repo
        .git()
        .args(["rev-parse", "--quiet", "--verify"])
        .args(options);
    let finished = git.args(["--end-of-options", revision]).finish()?;
    // Even with --quiet, git dies of an `@{upstream}` or `@{9}` that names nothing.
    if finished.has_died() && revision.contains("@{") {
        return Ok(None);
    }
    finished.answer()
}

/// Gives every ref that this worktree sees and that names an object, whether or not the object is there.
pub fn list(repo: &Repo) -> Result<Vec<Ref>> {
    let mut refs = Vec::new();
    if repo.format.is_reftable {
        let listed = repo
            .git()
            .args(["for-each-ref", "--format=%(objectname) %(refname)"])
            .run()?;
        for (id, name) in listed.lines().filter_map(|line| line.split_once_str(" ")) {
            let id = parse_id(id)
                .ok_or_else(|| Error::new("git for-each-ref printed something unexpected"))?;
            refs.push(Ref {
                name: name.to_str_lossy().into(),
                id,
            });
        }
        return Ok(refs);
    }
    let store = store(repo);
    let all = store.iter().at("read the refs of", &repo.git_dir)?;
    for found in all.all().at("read the refs of", &repo.git_dir)? {
        let found = found.at("read the refs of", &repo.git_dir)?;
        if let Target::Object(id) = found.target {
            refs.push(Ref {
                name: found.name.as_bstr().to_str_lossy().into(),
                id,
            });
        }
    }
    Ok(refs)
}

/// Gives the refs that only this worktree sees.
pub fn private(repo: &Repo) -> Result<Vec<Ref>> {
    const PRIVATE: [&str; 3] = ["refs/bisect/", "refs/rewritten/", "refs/worktree/"];
    let may_have_some = repo.format.is_reftable
        || PRIVATE
            .iter()
            .any(|folder| repo.git_dir.join(folder).exists());
    if !may_have_some {
        return Ok(Vec::new());
    }
    let mut refs = list(repo)?;
    refs.retain(|found| PRIVATE.iter().any(|prefix| found.name.starts_with(prefix)));
    Ok(refs)
}

#[derive(Clone, Copy)]
pub enum Reflog<'a> {
    Head,
    Branch(&'a str),
    /// Every reflog of the git directory but those of [`Self::Tracking`].
    AllButTracking,
    /// The reflogs of the remote-tracking refs. In a reftable they count among the others.
    Tracking,
}

/// Gives every commit that a reflog names.
pub fn logged(repo: &Repo, reflog: Reflog) -> Result<BTreeSet<ObjectId>> {
    if repo.format.is_reftable {
        // With `--stdin`, to have no commit at all is no usage error.
        let git = repo.git().args(["rev-list", "--ignore-missing", "--stdin"]);
        let git = match reflog {
            Reflog::Head => git.args(["--walk-reflogs", "HEAD"]),
            Reflog::Branch(branch) => git.args(["--walk-reflogs", &branch_ref(branch)]),
            Reflog::AllButTracking => git.args(["--reflog", "--no-walk"]),
            Reflog::Tracking => return Ok(BTreeSet::new()),
        };
        return Ok(git.arg("--").run()?.lines().filter_map(parse_id).collect());
    }
    let of_tracking_refs = repo.git_dir.join("logs").join(TRACKING_REFS);
    let logs = match reflog {
        Reflog::Head => repo.git_dir.join("logs/HEAD"),
        Reflog::Branch(branch) => repo.common_dir.join("logs").join(branch_ref(branch)),
        Reflog::AllButTracking => repo.git_dir.join("logs"),
        Reflog::Tracking => of_tracking_refs.clone(),
    };
    let mut ids = BTreeSet::new();
    files::for_each_file(&logs, |log| {
        if matches!(reflog, Reflog::AllButTracking) && log.starts_with(&of_tracking_refs) {
            return Ok(());
        }
        for entry in input::read_or_empty(log, input::LARGE)?.lines() {
            // Each entry starts with the old id and the new one.
            ids.extend(entry.split_str(" ").take(2).filter_map(parse_id));
        }
        Ok(())
    })?;
    ids.retain(|id| !id.is_null());
    Ok(ids)
}

/// Gives the commits that `tips` have, and that neither HEAD nor any branch or tag holds. The newest comes first.
pub fn unheld_commits(repo: &Repo, tips: &[ObjectId]) -> Result<Vec<ObjectId>> {
    commits_not_in(repo, tips, &["HEAD", "--branches", "--remotes", "--tags"])
}

/// As [`unheld_commits`], where `holders` are arguments of `git rev-list`.
pub fn commits_not_in(repo: &Repo, tips: &[ObjectId], holders: &[&str]) -> Result<Vec<ObjectId>> {
    if tips.is_empty() {
        return Ok(Vec::new());
    }
    let tips: String = tips.iter().map(|tip| format!("{tip}\n")).collect();
    let git = repo.git().args([
        "rev-list",
        "--topo-order",
        "--ignore-missing",
        "--stdin",
        "--not",
    ]);
    let listed = git.args(holders).arg("--").input(tips).run()?;
    Ok(listed.lines().filter_map(parse_id).collect())
}

/// Whether a branch, a tag or a tracking ref contains the commit.
pub fn is_on_some_ref(repo: &Repo, commit: ObjectId) -> Result<bool> {
    let git = repo.git().args([
        "for-each-ref",
        "--count=1",
        "--contains",
        &commit.to_string(),
    ]);
    Ok(!git
        .args(["refs/heads", "refs/tags", "refs/remotes"])
        .run()?
        .is_empty())
}

/// Git gives up quickly on the locks of the packed refs and the config, so our threads take turns.
pub fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One step of [`update`].
pub enum RefEdit {
    Set(String, ObjectId),
    /// Fails if the ref exists.
    Create(String, ObjectId),
    Delete(String),
    /// Fails if the ref has moved.
    DeleteAt(String, ObjectId),
}

/// Applies all the edits or none.
pub fn update(repo: &Repo, why: &str, edits: &[RefEdit]) -> Result<()> {
    if edits.is_empty() {
        return Ok(());
    }
    // Without start and commit, git would apply half a script if we were killed while sending it.
    let mut script = String::from("start\n");
    for edit in edits {
        script += &match edit {
            RefEdit::Set(name, id) => format!("update {name} {id}\n"),
            RefEdit::Create(name, id) => format!("create {name} {id}\n"),
            RefEdit::Delete(name) => format!("delete {name}\n"),
            RefEdit::DeleteAt(name, id) => format!("delete {name} {id}\n"),
        };
    }
    script += "commit\n";
    let _turn = take_turn();
    repo.git()
        .config(&[
            "core.packedRefsTimeout=5000",
            "core.filesRefLockTimeout=2000",
            "reftable.lockTimeout=5000",
        ])
        .args([
            "update-ref",
            "--no-deref",
            "--create-reflog",
            "-m",
            why,
            "--stdin",
        ])
        .input(script)
        .run()?;
    Ok(())
}

/// Points HEAD at the branch or, with none, at the commit. No file changes.
pub fn set_head(repo: &Repo, head: &Head, why: &str) -> Result<()> {
    if let Some(branch) = &head.branch {
        repo.git()
            .args(["symbolic-ref", "-m", why, "HEAD", &branch_ref(branch)])
            .run()?;
        return Ok(());
    }
    let Some(commit) = head.commit else {
        return Err(Error::new(format!(
            "no commit to put {} on",
            show(&repo.git_dir)
        )));
    };
    update(repo, why, &[RefEdit::Set("HEAD".into(), commit)])
}

/// Gives the tracking ref of a remote's default branch, as last fetched.
pub fn remote_default(repo: &Repo, remote: &str) -> Result<Option<Ref>> {
    let named = symbolic(repo, &format!("refs/remotes/{remote}/HEAD"))?;
    let guesses = ["main", "master"].map(|name| format!("refs/remotes/{remote}/{name}"));
    for name in named.into_iter().chain(guesses) {
        if let Some(id) = resolve(repo, &name)? {
            return Ok(Some(Ref { name, id }));
        }
    }
    Ok(None)
}
