//! The rule: a worktree goes only if there is no reason to keep it. Pure.

use std::path::PathBuf;

use jiff::Timestamp;

use super::policy::Policy;
use super::survey::{Facts, Merge, Presence};
use crate::sys::paths::{show, show_bytes};
use crate::sys::words::{age, count};

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    Current,
    Live(String),
    Locked(String),
    Protected(String),
    Recent(Timestamp),
    Dirty(usize),
    Ignored(PathBuf),
    Unmerged,
    Operation(&'static str),
    Nested(String),
    Unsound(String),
    /// Since when; `None` if its parent folder is gone too.
    Missing(Option<Timestamp>),
    Unknown(String),
}

/// Every reason to leave this worktree alone; none means that it may go.
pub fn reasons_to_keep(worktree: &Facts, policy: &Policy, now: Timestamp) -> Vec<Reason> {
    let mut reasons = cheap_reasons(worktree, policy, now);
    match &worktree.contents {
        Some(contents) => {
            let is_recent = !policy.idle.has_passed(contents.last_used, now);
            let personal = contents
                .personal
                .clone()
                .filter(|_| !worktree.fits_shape && !policy.dirty);
            reasons.extend(
                contents
                    .user
                    .as_ref()
                    .map(|user| Reason::Live(user.to_string())),
            );
            reasons.extend(is_recent.then_some(Reason::Recent(contents.last_used)));
            reasons.extend(
                (contents.changes > 0 && !policy.dirty).then_some(Reason::Dirty(contents.changes)),
            );
            reasons.extend(personal.map(Reason::Ignored));
            reasons.extend(
                (worktree.merge == Merge::Unmerged && !policy.unmerged).then_some(Reason::Unmerged),
            );
        }
        None if reasons.is_empty() && worktree.presence == Presence::Sound => {
            reasons.push(Reason::Unknown("it was not examined".into()))
        }
        None => {}
    }
    reasons
}

/// The reasons that need no look at the files. No flag lifts them, so where one holds the files are not read.
pub fn cheap_reasons(worktree: &Facts, policy: &Policy, now: Timestamp) -> Vec<Reason> {
    let mut reasons = Vec::from_iter(worktree.is_current.then_some(Reason::Current));
    reasons.extend((!worktree.users.is_empty()).then(|| Reason::Live(worktree.users.join("; "))));
    reasons.extend(
        worktree
            .lock
            .clone()
            .filter(|lock| !lock.is_abandoned)
            .map(|lock| Reason::Locked(lock.reason)),
    );
    reasons.extend(protection(worktree, policy).map(Reason::Protected));
    reasons.extend(worktree.operation.map(Reason::Operation));
    reasons.extend(worktree.nested.clone().map(Reason::Nested));
    reasons.extend(match &worktree.presence {
        Presence::Sound => None,
        Presence::Unsound(why) => Some(Reason::Unsound(why.clone())),
        Presence::Missing(Some(since)) if policy.missing_idle.has_passed(*since, now) => None,
        Presence::Missing(since) => Some(Reason::Missing(*since)),
    });
    reasons.extend(worktree.failure.clone().map(Reason::Unknown));
    reasons
}

fn protection(worktree: &Facts, policy: &Policy) -> Option<String> {
    let branch = worktree.head.branch.as_deref();
    let by_branch = branch
        .filter(|branch| policy.is_long_lived(branch))
        .map(|branch| format!("{branch} is a long-lived branch"));
    let by_glob = || {
        policy
            .kept_by(&worktree.root, branch)
            .map(|glob| format!("it fits the keep pattern {}", show_bytes(glob)))
    };
    let by_place = || {
        (policy.managed && !worktree.fits_shape)
            .then(|| "it is not an agent's, and --managed was given".into())
    };
    by_branch.or_else(by_glob).or_else(by_place)
}

/// Only the proof that its commits are in the base deletes a branch.
pub fn deletes_branch(worktree: &Facts, policy: &Policy) -> bool {
    worktree.head.branch.is_some()
        && worktree.merge == Merge::InBase
        && worktree.presence == Presence::Sound
        && !policy.keep_branches
}

impl Reason {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Live(_) => "live",
            Self::Locked(_) => "locked",
            Self::Protected(_) => "protected",
            Self::Recent(_) => "recent",
            Self::Dirty(_) => "dirty",
            Self::Ignored(_) => "ignored",
            Self::Unmerged => "unmerged",
            Self::Operation(_) => "operation",
            Self::Nested(_) => "nested",
            Self::Unsound(_) => "unsound",
            Self::Missing(_) => "missing",
            Self::Unknown(_) => "unknown",
        }
    }

    pub fn explain(&self, policy: &Policy, now: Timestamp) -> String {
        match self {
            Self::Current => "you stand in it".into(),
            Self::Locked(reason) if reason.is_empty() => "no reason was given".into(),
            Self::Live(why)
            | Self::Locked(why)
            | Self::Protected(why)
            | Self::Nested(why)
            | Self::Unsound(why)
            | Self::Unknown(why) => why.clone(),
            Self::Recent(since) => format!("used {} ago, within {}", age(*since, now), policy.idle),
            Self::Dirty(changes) => count(*changes, "uncommitted change"),
            Self::Ignored(path) => format!("it holds ignored files such as {}", show(path)),
            Self::Unmerged => match &policy.base.name {
                Some(base) => format!("its commits are not in {base}"),
                None => "no base is known; name one with --base, or run `git remote set-head origin --auto`".into(),
            },
            Self::Operation(name) => format!("a `git {name}` is unfinished"),
            Self::Missing(Some(since)) => {
                format!("its folder has been gone for {} of {}", age(*since, now), policy.missing_idle)
            }
            Self::Missing(None) => "its folder is gone with the one above, as on a volume that is not mounted".into(),
        }
    }

    /// The flag or command that lifts it.
    pub fn remedy(&self) -> Option<&'static str> {
        match self {
            Self::Locked(_) => Some("git worktree unlock"),
            Self::Recent(_) => Some("--idle 0"),
            Self::Dirty(_) | Self::Ignored(_) => Some("--dirty"),
            Self::Unmerged => Some("--unmerged"),
            Self::Unsound(_) => Some("git wt-guard restore"),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::git::refs::Head;
    use crate::git::shape::Shapes;
    use crate::prune::policy::Base;
    use crate::prune::survey::{Contents, WorktreeLock};
    use crate::sys::duration::Duration;

    proptest! {
        #![proptest_config(crate::seeded(4000))]

        #[test]
        fn goes_exactly_when_nothing_speaks_for_keeping(hazards in prop::array::uniform15(prop::bool::weighted(0.1)), flags: [bool; 5]) {
            let [current, live, locked, long_lived, globbed, recent, dirty, ignored, unmerged, operation, nested, unsound, missing, failed, unread] = hazards;
            let [fits_shape, managed, may_dirty, may_unmerged, keep_branches] = flags;
            let now = Timestamp::from_second(10_000_000).unwrap();
            let last_used = if recent { now } else { Timestamp::UNIX_EPOCH };
            let policy = Policy {
                idle: Duration::days(1), missing_idle: Duration::days(14), lifetime: Duration::Never, base: Base::default(),
                keep: vec![b"keep-*".to_vec()], shapes: Shapes::built_in(), caches: Vec::new(),
                managed, keep_branches, unmerged: may_unmerged, dirty: may_dirty, strict: false,
            };
            let contents = Contents { last_used, changes: dirty.into(), personal: ignored.then(|| ".env".into()), ..Contents::default() };
            let facts = Facts {
                root: if globbed { "/w/keep-1" } else { "/w/x" }.into(),
                head: Head { branch: Some(if long_lived { "release/1/a" } else { "x" }.into()), commit: None },
                presence: match (unsound, missing) {
                    (true, _) => Presence::Unsound("no .git".into()),
                    (_, true) => Presence::Missing(Some(now)),
                    _ => Presence::Sound,
                },
                is_current: current,
                users: Vec::from_iter(live.then(|| "pid 1".into())),
                lock: Some(WorktreeLock { reason: String::new(), is_abandoned: !locked }),
                fits_shape,
                operation: operation.then_some("rebase"),
                nested: nested.then(|| "a repository".into()),
                merge: if unmerged { Merge::Unmerged } else { Merge::InBase },
                failure: failed.then(|| "git failed".into()),
                contents: (!unread).then_some(contents),
                ..Facts::default()
            };

            let never_lifted = [current, live, locked, long_lived, globbed, recent, operation, nested, unsound, missing, failed, unread];
            let must_stay = never_lifted.contains(&true)
                || (managed && !fits_shape)
                || (!may_dirty && (dirty || (ignored && !fits_shape)))
                || (!may_unmerged && unmerged);
            prop_assert_eq!(!reasons_to_keep(&facts, &policy, now).is_empty(), must_stay);
            prop_assert!(!(deletes_branch(&facts, &policy) && (unmerged || keep_branches)));
        }
    }
}
