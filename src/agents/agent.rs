//! What we need to know of each agent.

use std::path::{Path, PathBuf};

use super::call::{HookCall, Moment, ToolCall};
use super::envelope::Fields;
use super::payload::{Header, Payload};
use super::reply::{Answer, Reply};
use super::wiring::Wiring;
use crate::error::Result;

pub trait Agent: Sync {
    /// Gives its name on our command line, which is also that of its program.
    fn name(&self) -> &'static str;

    /// Gives the user's folder of settings, or `None` if there is no home folder.
    fn users_folder(&self) -> Option<PathBuf>;

    /// Gives a project's folder of settings, from the top of its checkout.
    fn project_folder(&self) -> &'static str;

    /// Says which file in such a folder makes it run our hook, and how.
    fn wiring(&self) -> Wiring;

    /// Says what only the user can do after an install.
    fn left_to_do(&self) -> &'static str;

    /// Says why it would not run a hook from its folder of settings at all.
    fn why_hooks_are_off(&self, _folder: &Path) -> Option<String> {
        None
    }

    /// Says where it would not run one, although it does elsewhere.
    fn where_hooks_are_off(&self, _folder: &Path) -> Option<String> {
        None
    }

    /// Whether a payload bears its mark. Agents load each other's settings, so an entry does not tell who runs it.
    fn has_sent(&self, envelope: &Fields) -> bool;

    fn read_header(&self, envelope: &Fields) -> Result<Header> {
        Header::usual(envelope)
    }

    /// Gives its names for the moments that concern us.
    fn events(&self) -> &'static [(&'static str, Moment)];

    /// Whether an event is none of our business, whatever its tool.
    fn is_beside_the_point(&self, _envelope: &Fields) -> bool {
        false
    }

    /// Gives `None` for a tool that is not one of its write, shell or worktree tools.
    fn read_call(&self, payload: &Payload) -> Result<Option<ToolCall>>;

    /// Whether it can put a call to the person.
    fn can_ask(&self, call: &HookCall) -> bool;

    /// Whether text that we add before a tool runs reaches its model. Afterwards it does for all.
    fn listens_before_a_tool(&self) -> bool;

    fn reply(&self, event: &str, answer: &Answer) -> Reply {
        Reply::usual(event, answer)
    }

    /// Gives the shapes of the places where it keeps worktrees of its own.
    fn worktree_places(&self) -> Vec<PathBuf>;

    /// Gives the pid in the reason of a `git worktree lock`, if that has this agent's format.
    fn pid_in_lock_reason<'a>(&self, _reason: &'a str) -> Option<&'a str> {
        None
    }
}
