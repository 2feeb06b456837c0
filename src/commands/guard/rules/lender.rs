//! `lender`: a command removes or moves a repository from which a clone borrows objects.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::finding::{Finding, Rule};
use super::situation::Situation;
use crate::agents::shell::Effect;
use crate::borrowing::at_stake;
use crate::error::Result;
use crate::git::layout;
use crate::sys::paths;
use crate::text::{cite, count, quote};

const MOST_NAMED: usize = 3;

pub fn applies(situation: &Situation) -> bool {
    situation.folders_that_go().next().is_some()
}

pub fn examine(situation: &Situation) -> Result<Vec<Finding>> {
    let effects = situation.coming_effects();
    let is_removed = |store: &Path| {
        effects
            .iter()
            .any(|effect| matches!(effect, Effect::Removes(path) if store.starts_with(path)))
    };
    let mut findings = Vec::new();
    for (folder, verb) in situation.folders_that_go() {
        let is_released = effects
            .iter()
            .any(|effect| matches!(effect, Effect::Releases(path) if folder.starts_with(path)));
        if !is_released {
            findings.extend(judge(
                folder,
                verb,
                &at_stake::borrowers(folder, is_removed),
            ));
        }
    }
    Ok(findings)
}

fn judge(folder: &Path, verb: &str, borrowers: &BTreeSet<PathBuf>) -> Option<Finding> {
    if borrowers.is_empty() {
        return None;
    }
    let named: Vec<_> = borrowers.iter().take(MOST_NAMED).map(cite).collect();
    let more = if borrowers.len() > MOST_NAMED {
        " and others"
    } else {
        ""
    };
    let what = format!(
        "this command would {verb} {}, and so break {} that borrowed objects there: {}{more}",
        cite(folder),
        count(borrowers.len(), "clone"),
        named.join(", ")
    );
    // The folders above the borrowers also hold those that we have not seen.
    let roots: BTreeSet<_> = borrowers
        .iter()
        .map(|borrower| quote(paths::parent(borrower)))
        .collect();
    // `--release` takes a repository, or a folder above one.
    let git_dir = [folder, paths::parent(folder)]
        .into_iter()
        .find(|place| layout::is_git_dir(place));
    let released = git_dir.map_or(folder, layout::home_of);
    let way_out = format!(
        "Give each clone objects of its own, and then try again:\n    git alternates-fix --release {} {}",
        quote(released),
        Vec::from_iter(roots).join(" ")
    );
    Some(Finding::new(Rule::Lender, folder, "", what, way_out))
}
