//! The reasons to keep a worktree, and each in words.

use std::path::PathBuf;

use jiff::Timestamp;

use super::facts::{Doubt, Users};
use super::policy::Policy;
use crate::git::operation::Operation;
use crate::text::{age, count, show};
use crate::worktree::gitlink::Flaw;
use crate::worktree::nested::Nested;

/// Each variant has the name that the log and the JSON use.
#[derive(Clone, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Reason {
    Current,
    Live(Users),
    Locked {
        reason: String,
    },
    Protected(Protection),
    Recent {
        last_used: Timestamp,
    },
    Dirty {
        changes: usize,
    },
    Ignored(PathBuf),
    Unmerged,
    Operation(Operation),
    Nested(Nested),
    Unsound(Flaw),
    #[strum(serialize = "unsound")]
    Unlisted,
    Missing {
        since: Option<Timestamp>,
    },
    Unknown(Doubt),
}

#[derive(Clone, Debug, strum::Display)]
pub enum Protection {
    #[strum(to_string = "{branch} is a long-lived branch")]
    LongLived { branch: String },
    #[strum(to_string = "it fits the keep pattern {pattern}")]
    KeepPattern { pattern: String },
    #[strum(to_string = "it is not an agent's, and --managed was given")]
    NotAgentOwned,
}

impl Reason {
    pub fn name(&self) -> &'static str {
        self.into()
    }

    pub fn explain(&self, branch: Option<&str>, policy: &Policy, now: Timestamp) -> String {
        match self {
            Self::Current => "you stand in it".into(),
            Self::Live(users) => users.to_string(),
            Self::Locked { reason } if reason.is_empty() => "no reason was given".into(),
            Self::Locked { reason } => reason.clone(),
            Self::Protected(protection) => protection.to_string(),
            Self::Recent { last_used } => format!("used {} ago, within {}", age(*last_used, now), policy.idle),
            Self::Dirty { changes } => count(*changes, "uncommitted change"),
            Self::Ignored(file) => format!("it holds ignored files such as {}", show(file)),
            Self::Unmerged => match policy.base_of(branch).ok().filter(|base| !base.names.is_empty()) {
                Some(base) => format!("its commits are not in {}", base.names.join(" or ")),
                None => "no base is known; name one with --base, or run `git remote set-head origin --auto`".into(),
            },
            Self::Operation(operation) => format!("a `git {operation}` is unfinished"),
            Self::Nested(nested) => nested.to_string(),
            Self::Unsound(flaw) => flaw.to_string(),
            Self::Unlisted => "this repository does not list it".into(),
            Self::Missing { since: Some(since) } => {
                format!("its folder has been gone for {} of {}", age(*since, now), policy.missing_idle)
            }
            Self::Missing { since: None } => "its folder is gone with the one above, as on a volume that is not mounted".into(),
            Self::Unknown(doubt) => doubt.to_string(),
        }
    }

    /// Gives the flag or command that lifts it.
    pub fn remedy(&self) -> Option<&'static str> {
        match self {
            Self::Locked { .. } => Some("git worktree unlock"),
            Self::Recent { .. } => Some("--idle 0"),
            Self::Dirty { .. } | Self::Ignored(_) => Some("--dirty"),
            Self::Unmerged => Some("--unmerged"),
            Self::Unsound(_) | Self::Unlisted => Some("git wt-guard restore"),
            _ => None,
        }
    }
}
