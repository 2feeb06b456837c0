//! The policy: facts and options in, findings out. Pure.

mod ghosts;
mod head;

use std::path::PathBuf;

pub use ghosts::judge as judge_ghosts;

use super::args::CheckArgs;
use super::catalog::{self, Catalog};
use super::finding::{Finding, Kind, Verdict};
use super::survey::{Dirt, Facts};
use crate::git::abbreviate;
use crate::git::status::Change;
use crate::sys::lock::Holder;
use crate::sys::paths::{quote, show, show_bytes};
use crate::sys::words::{age, count};

pub fn judge(facts: &Facts, args: &CheckArgs) -> Verdict {
    let mut verdict = Verdict {
        root: Some(facts.root.clone()),
        branch: facts.branch.clone(),
        head: Some(facts.head),
        skipped: args.skip.clone(),
        ..Verdict::default()
    };
    verdict.findings.extend(facts.holder.as_ref().map(locked));
    if let Some(position) = &facts.position {
        head::judge(facts, position, args, &mut verdict);
    }
    if let Some(dirt) = &facts.dirt {
        let findings = judge_dirt(facts, dirt);
        verdict
            .well
            .extend((!findings.iter().any(Finding::is_fault)).then(|| "clean".into()));
        verdict.findings.extend(findings);
    }
    if let Some((catalog, committed)) = &facts.catalog {
        let hint = match (committed, &args.catalog) {
            (true, _) => {
                format!(
                    "a committed catalog cannot name its own commit: `{} rm --cached {}`",
                    facts.git,
                    catalog::PATH
                )
            }
            (false, Some(file)) => format!("write {} again from `git ls-files`", show(file)),
            (false, None) => format!("rebuild it: `{} fresh catalog`", facts.git),
        };
        verdict
            .findings
            .extend(judge_catalog(facts, catalog).map(|finding| finding.hint(hint)));
    }
    verdict.findings.extend(judge_ghosts(&facts.ghosts, args));
    verdict
        .findings
        .sort_by_key(|finding| (!finding.is_fault(), finding.code()));
    verdict
}

pub fn locked(holder: &Holder) -> Finding {
    Finding::warning(Kind::Locked, format!("{holder} holds this worktree"))
        .fails(format!("locked by {holder}"))
        .hint("try again later, or queue with `git fresh run --wait 10m -- CMD`")
}

fn judge_dirt(facts: &Facts, dirt: &Dirt) -> Vec<Finding> {
    const DIRTY: &str = "dirty worktree";
    let (git, changes) = (&facts.git, &dirt.changes);
    let mut findings = Vec::new();
    let only_missing = changes.iter().all(Change::is_missing)
        && dirt.operation.is_none()
        && dirt.index_lock.is_none();
    if !changes.is_empty() && only_missing {
        let finding = Finding::warning(
            Kind::Missing,
            format!("{} missing", count(changes.len(), "tracked file")),
        )
        .fails("deleted paths still in worktree view")
        .listing(
            changes
                .iter()
                .map(|change| (change.path.clone(), show(&change.path))),
        );
        findings.push(finding.hint(format!(
            "commit the deletion, or bring a file back with `{git} restore PATH`"
        )));
    } else if !changes.is_empty() {
        let number =
            |test: fn(&Change) -> bool| changes.iter().filter(|change| test(change)).count();
        let hidden = number(|change| change.hidden);
        let parts = [
            (number(|change| !change.is_untracked()), "changed file"),
            (number(Change::is_untracked), "untracked file"),
        ];
        let parts: Vec<_> = parts
            .iter()
            .filter(|(n, _)| *n > 0)
            .map(|(n, noun)| count(*n, noun))
            .collect();
        let aside = if hidden > 0 {
            format!(" ({hidden} hidden from `git status`)")
        } else {
            String::new()
        };
        let finding = Finding::warning(Kind::Dirty, parts.join(", ") + &aside)
            .fails(DIRTY)
            .listing(
                changes
                    .iter()
                    .map(|change| (change.path.clone(), change.line())),
            );
        findings.push(finding.hint(match hidden {
            0 => format!("commit when you are ready, or set them aside with `{git} stash -u`"),
            _ => format!(
                "`{git} ls-files -v` shows the bits that hide files; a submodule that is not checked out hides all"
            ),
        }));
    }
    if let Some(operation) = dirt.operation {
        let way_out = if operation == "bisect" {
            "reset"
        } else {
            "--continue"
        };
        let finding = Finding::warning(Kind::Operation, format!("an unfinished `git {operation}`"))
            .fails(DIRTY);
        findings.push(finding.hint(format!("finish it: `{git} {operation} {way_out}`")));
    }
    if let Some((lock, since)) = &dirt.index_lock {
        let finding = Finding::warning(
            Kind::IndexLock,
            format!("index.lock is there, {} old", age(*since, facts.now)),
        )
        .fails(DIRTY);
        findings.push(finding.hint(format!(
            "once you are sure that no git is running here, remove {}",
            quote(lock)
        )));
    }
    if dirt.left_out > 0 {
        let finding = Finding::warning(
            Kind::Incomplete,
            format!(
                "a sparse checkout leaves out {}",
                count(dirt.left_out, "path")
            ),
        );
        findings.push(finding.hint(format!(
            "if that is a leftover: `{git} sparse-checkout disable`"
        )));
    }
    if !dirt.absent_submodules.is_empty() {
        let finding = Finding::warning(
            Kind::Incomplete,
            format!(
                "{} not checked out",
                count(dirt.absent_submodules.len(), "submodule")
            ),
        );
        findings.push(
            finding
                .listing(plainly(&dirt.absent_submodules))
                .hint(format!("`{git} submodule update --init`")),
        );
    }
    findings
}

fn plainly<'a>(
    paths: impl IntoIterator<Item = &'a PathBuf>,
) -> impl Iterator<Item = (PathBuf, String)> {
    paths.into_iter().map(|path| (path.clone(), show(path)))
}

fn judge_catalog(facts: &Facts, catalog: &Catalog) -> Option<Finding> {
    let (head, extra, missing) = match catalog {
        Catalog::Absent => return None,
        Catalog::Unreadable(why) => {
            let finding = Finding::warning(
                Kind::CatalogUnreadable,
                format!("the catalog is unreadable: {why}"),
            );
            return Some(finding.fails("index missing head field"));
        }
        Catalog::Read {
            head,
            extra,
            missing,
        } => (head, extra, missing),
    };
    // Only hex counts: a name such as `HEAD` would always be right.
    let finding = if head.len() < 7 || !facts.head.to_string().starts_with(&head.to_lowercase()) {
        let named = show_bytes(head.as_bytes());
        let message = format!(
            "the catalog describes {named:.12}, and HEAD is {}",
            abbreviate(facts.head)
        );
        Finding::warning(Kind::CatalogHead, message)
            .fails(format!("index head {named} != {}", facts.head))
    } else if !extra.is_empty() || !missing.is_empty() {
        let message = format!(
            "the catalog lists {} that git does not track, and lacks {}",
            count(extra.len(), "file"),
            missing.len()
        );
        Finding::warning(Kind::CatalogFiles, message).fails("index files != git ls-files")
    } else {
        return None;
    };
    let rows = |paths: &[PathBuf], label: &str| {
        plainly(paths)
            .map(|(path, name)| (path, format!("{label} {name}")))
            .collect::<Vec<_>>()
    };
    Some(finding.listing([rows(extra, "gone:    "), rows(missing, "unlisted:")].concat()))
}
