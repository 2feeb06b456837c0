//! `install` and `uninstall`: our entries in each agent's settings.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use clap::ValueEnum;
use serde_json::{Value, json};

use super::settings_file::{Group, SettingsFile};
use crate::error::{Context, Error, Result};
use crate::git::repo::Repo;
use crate::guard::args::{Agent, InstallArgs};
use crate::sys::files;
use crate::sys::paths::{self, quote, show};
use crate::ui::{Ui, error_json};

impl Agent {
    fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    fn folder(self, project: bool) -> Result<PathBuf> {
        let own = format!(".{}", self.name());
        if project {
            return Ok(Repo::discover(None)?.root()?.join(own));
        }
        let variable = |name| {
            std::env::var_os(name)
                .map(PathBuf::from)
                .filter(|dir| dir.is_absolute())
        };
        let moved = match self {
            Self::Claude => variable("CLAUDE_CONFIG_DIR"),
            Self::Codex => variable("CODEX_HOME"),
            Self::Gemini => variable("GEMINI_CLI_HOME").map(|home| home.join(&own)),
        };
        moved
            .or(paths::home().map(|home| home.join(own)))
            .ok_or_else(|| Error::new("there is no home folder").hint("set HOME"))
    }

    fn is_set_up(self) -> bool {
        let path = std::env::var_os("PATH").unwrap_or_default();
        self.folder(false).is_ok_and(|folder| folder.exists())
            || std::env::split_paths(&path).any(|dir| dir.join(self.name()).is_file())
    }

    fn groups(self, command: &str, checkpoints: bool) -> Vec<Group> {
        // Gemini CLI counts in milliseconds, and has no way to fail closed.
        let (before, after, tools, timeout) = match self {
            Self::Claude => (
                "PreToolUse",
                "PostToolUse",
                "Write|Edit|MultiEdit|NotebookEdit|Bash",
                60,
            ),
            Self::Codex => ("PreToolUse", "PostToolUse", "apply_patch|Bash", 60),
            Self::Gemini => (
                "BeforeTool",
                "AfterTool",
                "write_file|replace|run_shell_command",
                60_000,
            ),
        };
        let hook = json!({"type": "command", "command": command, "timeout": timeout});
        let mut gate = hook.clone();
        if self != Self::Gemini {
            gate["onFailure"] = "block".into();
        }
        let group = |event: &str, matcher: &str, hook: &Value| {
            (
                event.to_owned(),
                json!({"matcher": matcher, "hooks": [hook]}),
            )
        };
        let mut groups = vec![group(before, tools, &gate)];
        groups.extend((self == Self::Claude).then(|| group(after, "Agent|Task", &hook)));
        groups.extend(checkpoints.then(|| group(after, tools, &hook)));
        groups
    }

    /// What only the user can do.
    fn left_to_do(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code: restart the sessions that are running",
            Self::Codex => {
                "Codex skips a hook until you trust it: start codex and approve it under /hooks. If the folder that it was started in vanishes, it blocks every tool until you run `git wt-guard restore`"
            }
            Self::Gemini => {
                "Gemini CLI: restart it; it cannot start any hook once the folder that it was started in is gone"
            }
        }
    }
}

pub fn run(args: &InstallArgs, install: bool, ui: &Ui) -> Result<u8> {
    let mut agents = args.agents.clone();
    if agents.is_empty() && install {
        agents.extend(
            Agent::value_variants()
                .iter()
                .filter(|agent| agent.is_set_up()),
        );
    }
    if agents.is_empty() {
        agents.extend(Agent::value_variants());
    }
    agents.sort();
    agents.dedup();
    // A project's settings are shared with other machines. The user's get a full path, which needs no PATH.
    let command = match args.project {
        true => "git wt-guard hook".into(),
        false => format!(
            "{} hook",
            quote(std::env::current_exe().cannot("find this program")?)
        ),
    };
    if install && !ui.flags.dry_run {
        try_out(&command)?;
        ui.say("tested the hook: it denies a write into a ghost worktree");
    }

    let mut reports = Vec::new();
    for agent in agents {
        let file = agent.folder(args.project)?.join(if agent == Agent::Codex {
            "hooks.json"
        } else {
            "settings.json"
        });
        let edit = || -> Result<bool> {
            let mut settings = SettingsFile::read(&file)?;
            let wanted = match (install, args.checkpoints) {
                (true, checkpoints) => agent.groups(
                    &command,
                    checkpoints || settings.ours().len() > agent.groups(&command, false).len(),
                ),
                (false, true) if !settings.ours().is_empty() => agent.groups(&command, false),
                (false, _) => Vec::new(),
            };
            let changed = settings.set_ours(&wanted)?;
            if changed && !ui.flags.dry_run {
                settings.write()?;
            }
            Ok(changed)
        };
        let outcome = edit();
        let action = match (&outcome, install) {
            (Err(_), _) => "failed",
            (Ok(false), _) => "unchanged",
            (Ok(true), true) => ui.tense("installed", "would-install"),
            (Ok(true), false) => ui.tense("removed", "would-remove"),
        };
        let next = (install && outcome.is_ok()).then(|| agent.left_to_do());
        match &outcome {
            Ok(_) => ui.say(format!(
                "{}: {} ({})",
                agent.name(),
                action.replace('-', " "),
                show(&file)
            )),
            Err(error) => ui.error(error),
        }
        next.iter().for_each(|next| ui.say(format!("  {next}")));
        let error = outcome.as_ref().err().map(error_json);
        reports.push(
            json!({"agent": agent.name(), "file": paths::text(&file), "action": action, "next": next, "error": error}),
        );
    }
    if install && args.project {
        ui.warn("a project's settings vanish with its worktree, and the hook with them; install for the user too");
    }
    let ok = reports.iter().all(|report| report["error"].is_null());
    ui.json(|| json!({"ok": ok, "agents": reports}));
    Ok(u8::from(!ok))
}

/// Runs the command as an agent would, leaving no event and sending no notice.
fn try_out(command: &str) -> Result<()> {
    let temp = files::temp_dir()?;
    let payload = temp.path().join("payload");
    for (target, expected) in [(".claude/worktrees/probe/file", 2), ("file", 0)] {
        let call = json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "cwd": paths::text(temp.path()), "tool_input": {"file_path": target}});
        files::write_atomic(&payload, call.to_string().as_bytes())?;
        let mut hook = Command::new("/bin/sh");
        hook.args(["-c", command])
            .env("XDG_STATE_HOME", temp.path())
            .env("GIT_CONFIG_PARAMETERS", "'wt-guard.notify'=''");
        let output = std::fs::File::open(&payload)
            .and_then(|stdin| hook.stdin(Stdio::from(stdin)).output())
            .cannot("test the hook")?;
        if output.status.code() != Some(expected) {
            let said = paths::show_bytes(output.stderr.trim_ascii());
            return Err(Error::new(format!(
                "`{command}` failed its test ({}): {said}",
                output.status
            ))
            .hint("no settings were changed"));
        }
    }
    Ok(())
}
