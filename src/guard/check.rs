//! `check`: the hook's judgement for people and dispatchers, and a closer look at a sound worktree.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::args::CheckArgs;
use super::survey::{self, Remains};
use crate::error::Result;
use crate::git::gitlink::Link;
use crate::git::refs;
use crate::git::repo::Repo;
use crate::sys::paths::{self, quote, show};
use crate::ui::{Tone, Ui};

pub struct Judgement {
    pub ok: bool,
    root: Option<PathBuf>,
    state: &'static str,
    pub message: String,
    hint: Option<String>,
    warnings: Vec<String>,
}

impl Judgement {
    fn passes(root: Option<&Path>, state: &'static str, message: &str) -> Self {
        Self {
            ok: true,
            root: root.map(Path::to_owned),
            state,
            message: message.into(),
            hint: None,
            warnings: Vec::new(),
        }
    }

    fn fails(self, state: &'static str, message: String, hint: String) -> Self {
        Self {
            ok: false,
            state,
            message,
            hint: Some(hint),
            ..self
        }
    }
}

pub fn run(args: &CheckArgs, ui: &Ui) -> Result<u8> {
    let here = [PathBuf::from(".")];
    let mut judged = Vec::new();
    for path in if args.paths.is_empty() {
        &here
    } else {
        &args.paths[..]
    } {
        let path = super::real(path)?;
        judged.push((judge(&path, args.linked, args.branch.as_deref())?, path));
    }
    let ok = judged.iter().all(|(judgement, _)| judgement.ok);
    let describe = |(found, path): &(Judgement, PathBuf)| {
        let root = found.root.as_deref().map(paths::text);
        json!({"path": paths::text(path), "root": root, "state": found.state, "message": found.message, "hint": found.hint})
    };
    if !ui.json(|| json!({"ok": ok, "paths": judged.iter().map(describe).collect::<Vec<_>>()})) {
        for (found, path) in &judged {
            let (tone, label) = match (found.ok, ui.is_terminal()) {
                (true, terminal) => (Tone::Good, if terminal { "✓" } else { "OK:" }),
                (false, terminal) => (Tone::Bad, if terminal { "✗" } else { "FAIL:" }),
            };
            let line = format!(
                "{} {}: {}",
                ui.paint(tone, label),
                show(path),
                found.message
            );
            if found.ok {
                ui.say(line)
            } else {
                ui.line(line)
            }
            found.warnings.iter().for_each(|warning| ui.warn(warning));
            found.hint.iter().for_each(|hint| ui.hint(hint));
        }
    }
    Ok(u8::from(!ok))
}

pub fn judge(path: &Path, linked: bool, branch: Option<&str>) -> Result<Judgement> {
    let site = survey::locate(path, &[])?;
    let root = site.as_ref().map(|site| site.root.as_path());
    let mut found = match site.as_ref().map(|site| (site, &site.link)) {
        None => Judgement::passes(None, "unguarded", "no linked worktree is expected here"),
        Some((_, Link::Whole { .. })) => {
            Judgement::passes(root, "repository", "a whole repository")
        }
        Some((site, Link::Linked { admin, .. })) => look_closer(&site.root, admin)?,
        Some((site, Link::Broken(flaw))) => {
            let remains = Remains::find(site, flaw);
            let problem = if path == site.root {
                format!("not really there: {flaw}")
            } else {
                remains.problem()
            };
            let message = format!("{problem}; {}", remains.whereabouts());
            return Ok(Judgement::passes(root, "", "").fails(
                flaw.name(),
                message,
                format!("run `{}`", remains.way_back()),
            ));
        }
    };
    if linked && found.ok && found.state != "sound" {
        let hint = "create one with `git wt-guard add PATH -b BRANCH`".into();
        found = found.fails("not-linked", "it is not in a linked worktree".into(), hint);
    }
    if let Some(wanted) = branch.map(refs::short).filter(|_| found.ok) {
        let dir = path.ancestors().find(|dir| dir.is_dir());
        let actual = Repo::discover(dir)
            .and_then(|repo| refs::head(&repo))
            .ok()
            .and_then(|head| head.branch);
        if actual.as_deref() != Some(wanted) {
            let message = format!(
                "it is on {}, not on {wanted}",
                actual.as_deref().unwrap_or("no branch")
            );
            found = found.fails(
                "wrong-branch",
                message,
                format!("run `git switch {}` there", quote(wanted)),
            );
        }
    }
    Ok(found)
}

/// What the hook has no time for.
fn look_closer(root: &Path, admin: &Path) -> Result<Judgement> {
    let repo = Repo::open(admin, Some(root))?.trusted()?;
    let head = refs::head(&repo)?;
    let on = head
        .branch
        .as_ref()
        .map_or("a detached HEAD".into(), Clone::clone);
    let mut found = Judgement::passes(Some(root), "sound", &format!("a sound worktree on {on}"));
    if head.commit.is_none() {
        found.warnings.push(format!(
            "its branch {on} has no commit, or has been deleted"
        ));
    }
    if !repo.index_path().exists() {
        found
            .warnings
            .push("it has no index; `git reset` there makes one and changes no file".into());
    }
    Ok(match repo.work_tree.as_deref() {
        Some(tree) if tree == root => found,
        other => {
            let message = format!(
                "its settings make git work on {}",
                other.map_or("no worktree".into(), show)
            );
            found.fails(
                "redirected",
                message,
                format!("see `git -C {} config --worktree --list`", quote(root)),
            )
        }
    })
}
