//! `git wt-guard` under the real Claude Code, Codex, Gemini CLI, Copilot CLI and opencode, each driven by a mock model
//! on loopback.
//!
//! Run it with `cargo test --test agents -- --ignored`. It needs Linux with user namespaces, `unshare`, npm and
//! Node.js 20. The first run installs the newest agents into `target/tmp/agents`; delete that folder to update them.

#![cfg(target_os = "linux")]

mod agent;
mod chat;
mod claude;
mod codex;
mod completions;
mod copilot;
mod gemini;
mod incidents;
#[path = "../suite/lab/mod.rs"]
#[allow(dead_code, unused_imports)]
mod lab;
mod offline;
mod opencode;
mod packages;
mod scenarios;
mod server;

use incidents::*;
use scenarios::*;

/// A module of tests for one agent: the scenarios that hold for all, and those that are listed.
macro_rules! tests {
    ($module:ident, $agent:expr, [$($own:ident),* $(,)?]) => {
        mod $module {
            tests!(
                @each $agent,
                without_the_guard_a_write_makes_a_ghost,
                a_ghost_write_is_denied,
                ordinary_work_passes,
                the_agent_recovers_as_it_is_told,
                a_checkpoint_brings_uncommitted_work_back,
                without_the_guard_each_incident_happens,
                each_incident_is_stopped,
                a_shell_wipe_is_undone,
                a_stale_start_is_told
                $(, $own)*
            );
        }
    };
    (@each $agent:expr, $($scenario:ident),*) => {$(
        #[test]
        #[ignore = "installs the agents from npm"]
        fn $scenario() {
            crate::offline::run(|| crate::$scenario(&$agent));
        }
    )*};
}

tests!(
    claude_code,
    crate::claude::Claude,
    [
        it_recovers_when_its_own_folder_goes,
        the_parent_is_told_of_a_lost_worktree,
        the_parent_is_told_of_a_background_subagent,
        the_parent_hears_nothing_of_a_sound_worktree
    ]
);
tests!(
    codex_cli,
    crate::codex::Codex { trusts_hooks: true },
    [it_fails_closed_when_its_own_folder_goes]
);
tests!(
    gemini_cli,
    crate::gemini::Gemini,
    [one_write_slips_through_when_its_own_folder_goes]
);

tests!(
    copilot_cli,
    crate::copilot::Copilot,
    [it_is_guarded_by_a_projects_entry_for_claude_code]
);
tests!(opencode_cli, crate::opencode::Opencode, []);

mod codex_cli_before_approval {
    tests!(@each crate::codex::Codex { trusts_hooks: false }, a_hook_that_is_not_approved_is_skipped);
}
