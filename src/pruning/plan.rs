//! The rule: a worktree goes only if there is no reason to keep it. Nothing here needs git.

use std::collections::HashSet;

use jiff::Timestamp;

use super::facts::{Doubt, Facts, MergeState, Presence, Users};
use super::policy::Policy;
use super::reason::{Protection, Reason};
use crate::text::show_bytes;
use crate::worktree::contents::FolderFacts;

/// What is to happen to one worktree.
#[derive(Debug)]
pub struct Ruling {
    pub facts: Facts,
    pub reasons: Vec<Reason>,
    /// It has no reason to stay, and the person has not said no.
    pub goes: bool,
    pub deletes_branch: bool,
    /// It stays, and its caches go.
    pub clears_caches: bool,
}

pub fn rule(worktrees: Vec<Facts>, policy: &Policy, now: Timestamp) -> Vec<Ruling> {
    let mut rulings = Vec::new();
    for facts in worktrees {
        let reasons = reasons_to_keep(&facts, policy, now);
        rulings.push(Ruling {
            clears_caches: policy.clear_caches && may_clear_caches(&facts, &reasons, policy),
            facts,
            goes: reasons.is_empty(),
            reasons,
            deletes_branch: false,
        });
    }
    rule_on_branches(&mut rulings, policy);
    rulings
}

/// Only the proof that its commits are in the base deletes a branch, and only if no worktree that stays holds it.
fn rule_on_branches(rulings: &mut [Ruling], policy: &Policy) {
    let going = rulings.iter().filter(|ruling| ruling.goes);
    let going: HashSet<_> = going
        .filter_map(|ruling| ruling.facts.admin.clone())
        .collect();
    let mut deleted = HashSet::new();
    for Ruling {
        facts,
        goes,
        deletes_branch,
        ..
    } in rulings
    {
        let Some(branch) = &facts.head.branch else {
            continue;
        };
        *deletes_branch = *goes
            && !policy.keep_branches
            && facts.merge.is_in_base()
            && facts.presence == Presence::Sound
            && facts
                .branch_holders
                .iter()
                .all(|holder| going.contains(holder))
            && deleted.insert(branch.clone());
    }
}

/// Gives every reason to leave this worktree alone. With none it may go.
pub fn reasons_to_keep(worktree: &Facts, policy: &Policy, now: Timestamp) -> Vec<Reason> {
    let mut reasons = cheap_reasons(worktree, policy, now);
    if matches!(worktree.presence, Presence::Unlisted { .. }) && !reasons.is_empty() {
        return reasons;
    }
    if let Some(contents) = &worktree.contents {
        reasons.extend(reasons_in_contents(worktree, contents, policy, now));
    } else if reasons.is_empty() && !matches!(worktree.presence, Presence::Missing { .. }) {
        reasons.push(Reason::Unknown(Doubt::NotExamined));
    }
    reasons
}

/// Whether a worktree that is kept for `reasons` has caches that `--caches` may take.
pub fn may_clear_caches(worktree: &Facts, reasons: &[Reason], policy: &Policy) -> bool {
    let has_caches = worktree
        .contents
        .as_ref()
        .is_some_and(|contents| !contents.caches.is_empty());
    has_caches && !reasons.is_empty() && is_kept_only_for_its_work(worktree, reasons, policy)
}

/// Whether nothing says that somebody still needs the worktree as it is.
pub fn is_kept_only_for_its_work(worktree: &Facts, reasons: &[Reason], policy: &Policy) -> bool {
    let is_about_work = |reason: &Reason| {
        matches!(
            reason,
            Reason::Dirty { .. }
                | Reason::Ignored(_)
                | Reason::Unmerged
                | Reason::Operation(_)
                | Reason::Nested(_)
                | Reason::Protected(Protection::LongLived { .. })
        )
    };
    // Of several protections, only the first is among the reasons.
    reasons.iter().all(is_about_work)
        && worktree.presence == Presence::Sound
        && policy
            .first_keep_pattern(&worktree.root, worktree.head.branch.as_deref())
            .is_none()
        && (worktree.is_agent_owned || !policy.only_agent_owned)
}

/// Gives the reasons that need no look at the files. Where one holds that no flag lifts, the files are not read.
pub fn cheap_reasons(worktree: &Facts, policy: &Policy, now: Timestamp) -> Vec<Reason> {
    let mut reasons = Vec::new();
    if worktree.is_current {
        reasons.push(Reason::Current);
    }
    if !worktree.users.is_empty() {
        reasons.push(Reason::Live(worktree.users.clone()));
    }
    if let Some(lock) = &worktree.lock
        && !lock.is_abandoned
    {
        reasons.push(Reason::Locked {
            reason: lock.reason.clone(),
        });
    }
    if let Some(protection) = protection(worktree, policy) {
        reasons.push(Reason::Protected(protection));
    }
    if let Some(operation) = worktree.operation {
        reasons.push(Reason::Operation(operation));
    }
    if let Some(nested) = &worktree.nested {
        reasons.push(Reason::Nested(nested.clone()));
    }
    match &worktree.presence {
        Presence::Sound => {}
        Presence::Unsound(flaw) => reasons.push(Reason::Unsound(flaw.clone())),
        Presence::Unlisted { is_orphan: true } if policy.remove_orphans => {}
        Presence::Unlisted { .. } => reasons.push(Reason::Unlisted),
        Presence::Missing { since: Some(since) } if policy.missing_idle.has_passed(*since, now) => {
        }
        Presence::Missing { since } => reasons.push(Reason::Missing { since: *since }),
    }
    if let Some(doubt) = &worktree.doubt {
        reasons.push(Reason::Unknown(doubt.clone()));
    }
    reasons
}

fn reasons_in_contents(
    worktree: &Facts,
    contents: &FolderFacts,
    policy: &Policy,
    now: Timestamp,
) -> Vec<Reason> {
    let mut reasons = Vec::new();
    if let Some(user) = &contents.user {
        reasons.push(Reason::Live(Users {
            processes: vec![user.clone()],
            job: None,
        }));
    }
    if !policy.idle.has_passed(contents.last_used, now) {
        reasons.push(Reason::Recent {
            last_used: contents.last_used,
        });
    }
    if contents.changes > 0 && !policy.remove_dirty {
        reasons.push(Reason::Dirty {
            changes: contents.changes,
        });
    }
    if let Some(file) = &contents.unique_ignored_file
        && !worktree.is_agent_owned
        && !policy.remove_dirty
    {
        reasons.push(Reason::Ignored(file.clone()));
    }
    if worktree.presence == Presence::Sound
        && worktree.merge == MergeState::Unmerged
        && !policy.remove_unmerged
    {
        reasons.push(Reason::Unmerged);
    }
    reasons
}

fn protection(worktree: &Facts, policy: &Policy) -> Option<Protection> {
    let branch = worktree.head.branch.as_deref();
    if let Some(branch) = branch
        && policy.is_long_lived(branch)
    {
        return Some(Protection::LongLived {
            branch: branch.into(),
        });
    }
    if let Some(pattern) = policy.first_keep_pattern(&worktree.root, branch) {
        return Some(Protection::KeepPattern {
            pattern: show_bytes(&pattern.text),
        });
    }
    if policy.only_agent_owned && !worktree.is_agent_owned {
        return Some(Protection::NotAgentOwned);
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::git::head::Head;
    use crate::git::operation::Operation;
    use crate::history::base::Base;
    use crate::history::merged::Proof;
    use crate::pruning::facts::WorktreeLock;
    use crate::pruning::policy::{KeepPattern, USUAL_IDLE, USUAL_MISSING_IDLE};
    use crate::sys::clock::Clock;

    use crate::sys::lock::Holder;
    use crate::sys::working_dir::WorkingDir;
    use crate::worktree::nested::Nested;

    fn now() -> Timestamp {
        Clock::STOPPED.now()
    }

    fn policy() -> Policy {
        Policy {
            idle: USUAL_IDLE,
            missing_idle: USUAL_MISSING_IDLE,
            rescue_lifetime: Default::default(),
            base: Base::default(),
            keep: vec![KeepPattern::new(b"keep-*", &WorkingDir::at("/"))],
            shapes: Default::default(),
            caches: Default::default(),
            branches_ignore_case: false,
            only_agent_owned: false,
            keep_branches: false,
            remove_unmerged: false,
            remove_dirty: false,
            needs_process_table: false,
            clear_caches: false,
            delete_branches: false,
            remove_orphans: false,
            fetch_base: false,
            own_bases: Default::default(),
        }
    }

    fn finished(name: &str, branch: &str) -> Facts {
        Facts {
            root: format!("/w/{name}").into(),
            admin: Some(name.into()),
            head: Head::on_branch(branch),
            merge: MergeState::InBase(Proof::Ancestry),
            branch_holders: vec![name.into()],
            contents: Some(FolderFacts::default()),
            ..Facts::default()
        }
    }

    fn contents(facts: &mut Facts) -> &mut FolderFacts {
        facts.contents.get_or_insert_default()
    }

    /// None of the flags that these tests vary lifts these.
    const HAZARDS: [fn(&mut Facts); 12] = [
        |facts| facts.is_current = true,
        |facts| facts.users.job = Some(Holder::default()),
        |facts| {
            facts.lock = Some(WorktreeLock {
                reason: String::new(),
                is_abandoned: false,
            })
        },
        |facts| facts.head = Head::on_branch("release/1/a"),
        |facts| facts.root = "/w/keep-1".into(),
        |facts| contents(facts).last_used = now(),
        |facts| facts.operation = Some(Operation::Rebase),
        |facts| facts.nested = Some(Nested::NewMount),
        |facts| facts.presence = Presence::Unlisted { is_orphan: true },
        |facts| facts.presence = Presence::Missing { since: Some(now()) },
        |facts| facts.doubt = Some(Doubt::IndexLock),
        |facts| facts.contents = None,
    ];

    proptest! {
        #![proptest_config(crate::seeded(4000))]
        #[test]
        fn goes_exactly_when_nothing_speaks_for_keeping(
            hazards in prop::array::uniform12(prop::bool::weighted(0.08)),
            [is_dirty, has_ignored, is_unmerged, is_agent_owned] in any::<[bool; 4]>(),
            [only_agent_owned, remove_dirty, remove_unmerged, keep_branches] in any::<[bool; 4]>(),
        ) {
            let policy =
                Policy { only_agent_owned, remove_dirty, remove_unmerged, keep_branches, ..policy() };
            let mut facts = finished("x", "x");
            facts.lock = Some(WorktreeLock { reason: String::new(), is_abandoned: true });
            facts.is_agent_owned = is_agent_owned;
            contents(&mut facts).changes = is_dirty.into();
            contents(&mut facts).unique_ignored_file = has_ignored.then(|| ".env".into());
            if is_unmerged {
                facts.merge = MergeState::Unmerged;
            }
            for (add, _) in HAZARDS.iter().zip(hazards).filter(|(_, is_there)| *is_there) {
                add(&mut facts);
            }

            let must_stay = hazards.contains(&true)
                || (only_agent_owned && !is_agent_owned)
                || (!remove_dirty && (is_dirty || (has_ignored && !is_agent_owned)))
                || (!remove_unmerged && is_unmerged);
            let ruling = &rule(vec![facts], &policy, now())[0];
            prop_assert_eq!(ruling.goes, !must_stay);
            prop_assert_eq!(ruling.deletes_branch, !must_stay && !is_unmerged && !keep_branches);
        }
    }

    #[test]
    fn a_shared_branch_goes_once_and_only_with_its_last_holder() {
        let mut pair = vec![finished("a", "shared"), finished("b", "shared")];
        for facts in &mut pair {
            facts.branch_holders = vec!["a".into(), "b".into()];
        }
        let mut rulings = rule(pair, &policy(), now());
        assert!(rulings[0].deletes_branch && !rulings[1].deletes_branch);

        rulings[1].goes = false;
        rule_on_branches(&mut rulings, &policy());
        assert!(rulings[0].goes && !rulings[0].deletes_branch);
    }

    #[test]
    fn main_in_other_case_is_long_lived_only_where_branches_ignore_case() {
        for branches_ignore_case in [false, true] {
            let policy = Policy {
                branches_ignore_case,
                ..policy()
            };
            let ruling = &rule(vec![finished("x", "Main")], &policy, now())[0];
            assert_eq!(ruling.goes, !branches_ignore_case);
        }
    }

    #[test]
    fn a_missing_worktree_goes_in_the_end_and_keeps_its_branch() {
        let mut facts = finished("x", "x");
        facts.contents = None;
        facts.presence = Presence::Missing {
            since: Some(Timestamp::UNIX_EPOCH),
        };
        let ruling = &rule(vec![facts], &policy(), now())[0];
        assert!(ruling.goes && !ruling.deletes_branch);
    }
}
