//! `stray`: a conversation or subagent that belongs to a linked worktree changes another checkout of that repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::finding::{Finding, Rule};
use super::situation::Situation;
use crate::agents::shell::Effect;
use crate::commands::guard::memory::Home;
use crate::error::Result;
use crate::git::checkout;
use crate::sys::{files, identity, paths};
use crate::text::{cite, quote};
use crate::worktree::checkout::Checkout;

/// What a call would do in one checkout.
enum Change {
    File(PathBuf),
    Git(String),
}

pub fn applies(situation: &Situation) -> bool {
    let writes_elsewhere = || {
        situation
            .files_to_write()
            .any(|(_, checkout, _)| is_foreign(checkout, situation))
    };
    situation.home.is_some() && (!situation.coming_effects().is_empty() || writes_elsewhere())
}

/// An editor may have several checkouts open, and the person has then chosen them all.
fn is_foreign(checkout: &Checkout, situation: &Situation) -> bool {
    let top = checkout.top();
    let is_open = situation.hook.open_folders.iter().any(|folder| {
        folder.starts_with(&top.root) && Checkout::holding(folder).as_ref() == Some(&top)
    });
    situation.home.as_ref().is_some_and(|home| {
        top.root != *home.root
            && identity::is_same(&top.dirs.common_dir, &home.common_dir)
            && !is_open
            && !situation.added.iter().any(|added| **added == top.root)
    })
}

pub fn examine(situation: &Situation) -> Result<Vec<Finding>> {
    let Some(home) = &situation.home else {
        return Ok(Vec::new());
    };
    let mut changes = Vec::new();
    for (file, checkout, _) in situation.files_to_write() {
        changes.push((Some(checkout.clone()), Change::File(file.path.clone())));
    }
    for effect in situation.coming_effects() {
        match effect {
            Effect::Writes(path) => changes.push((
                Checkout::holding(paths::parent(path)),
                Change::File(path.clone()),
            )),
            Effect::Removes(path) | Effect::Moves(path) | Effect::RemovesBelow(path)
                if files::exists(path) =>
            {
                let folder = if files::is_folder(path) {
                    path
                } else {
                    paths::parent(path)
                };
                // To remove a whole worktree is the business of the rule `live`.
                let checkout = Checkout::holding(folder).filter(|checkout| {
                    matches!(effect, Effect::RemovesBelow(_))
                        || checkout.root != *path
                        || !checkout.dirs.is_linked()
                });
                changes.push((checkout, Change::File(path.clone())));
            }
            // A folder that is not there yet may be a worktree that the command is about to add.
            Effect::ChangesCheckout { folder, verb } if folder.is_dir() => {
                changes.push((Checkout::holding(folder), Change::Git(verb.clone())));
            }
            _ => {}
        }
    }
    let mut findings = BTreeMap::new();
    for (checkout, change) in changes {
        let Some(checkout) = checkout.filter(|checkout| is_foreign(checkout, situation)) else {
            continue;
        };
        let top = checkout.top().root;
        if !findings.contains_key(&top) && counts(&change, &checkout)? {
            let finding = judge(
                &change,
                &top,
                home,
                situation.hook.subagent.as_deref(),
                home.root.exists(),
            );
            findings.insert(top, finding);
        }
    }
    Ok(findings.into_values().collect())
}

/// An ignored file, such as a note or a local setting, is nobody's tracked work.
fn counts(change: &Change, checkout: &Checkout) -> Result<bool> {
    match change {
        Change::File(path) if *path != checkout.root => Ok(checkout::ignored_among(
            &checkout.open()?,
            &[paths::below(&checkout.root, path)],
        )?
        .is_empty()),
        _ => Ok(true),
    }
}

fn judge(
    change: &Change,
    other: &Path,
    home: &Home,
    subagent: Option<&str>,
    home_exists: bool,
) -> Finding {
    let actor = if subagent.is_some() {
        "subagent"
    } else {
        "conversation"
    };
    let (deed, advice) = match change {
        Change::File(path) if path == other => (
            "remove files".into(),
            format!("Your own is {}.", cite(&*home.root)),
        ),
        Change::File(path) => {
            let own = paths::joined(&home.root, paths::below(other, path));
            (
                format!("change {}", cite(paths::below(other, path))),
                format!("Your own is {}.", cite(own)),
            )
        }
        Change::Git(verb) => (
            format!("run `git {verb}`"),
            format!("Go back to your own first:\n    cd {}", quote(&*home.root)),
        ),
    };
    let what = format!(
        "this would {deed} in the checkout {}, where others may have uncommitted work, but this {actor} belongs to the \
         worktree {}",
        cite(other),
        cite(&*home.root)
    );
    let advice = if home_exists {
        advice
    } else {
        format!(
            "That worktree is gone. This brings it back:\n    git wt-guard restore {}",
            quote(&*home.root)
        )
    };
    let way_out =
        format!("{advice}\nA conversation that is started in the main checkout may work in any.");
    Finding::new(
        Rule::Stray,
        other,
        subagent.unwrap_or_default(),
        what,
        way_out,
    )
}
