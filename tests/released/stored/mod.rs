//! All that the first release stores, as its binaries wrote it. Every later release must bring it all back.
//!
//! `tests/formats/v1/lab.txt` is never edited. In it, `before` has a description of each checkout, made with plain git
//! just before its work was put away. These tests assert on behaviour only, so that they outlive a migration.

mod archive;
#[cfg(target_os = "linux")]
mod capture;
#[cfg(target_os = "linux")]
mod packing;

use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::lab::{Lab, Outcome, strings};

const VERSION_1: &str = include_str!("../../formats/v1/lab.txt");

/// Prints a checkout's commit, branch, unfinished merge, index with its bits, status, and files with their modes. The
/// stored descriptions were made by this script, so what it prints must not change.
const DESCRIBE: &str = r#"
git rev-parse HEAD --symbolic-full-name HEAD
git rev-parse -q --verify MERGE_HEAD || true
git ls-files -sv
git --no-optional-locks status --porcelain -uall --ignored
find . -name .git -prune -o ! -type d -print | sort | while read -r file; do
    if [ -L "$file" ]; then
        echo "$file -> $(readlink "$file")"
    else
        mode=$(ls -l "$file"); echo "$file ${mode:0:10}"; cat "$file"
    fi
done
"#;

/// The time that `backdate` gives a file.
const BACKDATED: i64 = 1_577_836_800;

fn version_1() -> Lab {
    let lab = Lab::with_default_formats();
    archive::unpack(&lab, VERSION_1);
    lab
}

/// As [`version_1`], after git has dropped every object that only a reflog or nothing at all kept.
fn version_1_after_gc() -> Lab {
    let lab = version_1();
    lab.sh(
        "repo",
        "git reflog expire --expire=now --all; git gc -q --prune=now",
    );
    lab
}

#[track_caller]
fn assert_is_back(lab: &Lab, dir: &str, name: &str) {
    assert_eq!(
        lab.sh(dir, DESCRIBE),
        lab.read(&format!("before/{name}")),
        "{name}"
    );
}

#[track_caller]
fn assert_keeps_its_time(lab: &Lab, file: &str) {
    assert_eq!(lab.path(file).metadata().unwrap().mtime(), BACKDATED);
}

/// Gives `command` the call of a write tool, in the conversation that the stored state has seen.
fn hook(lab: &Lab, command: &str, event: &str, file: &str) -> Outcome {
    let tool = if event.ends_with("ToolUse") {
        "Write"
    } else {
        "write_file"
    };
    let payload = json!({
        "session_id": "s1",
        "hook_event_name": event,
        "cwd": lab.abs("."),
        "tool_name": tool,
        "tool_input": {"file_path": lab.abs(file)},
    });
    lab.write("../tmp/payload", payload.to_string());
    lab.run(".", &format!("{command} < $TMPDIR/payload"))
}

fn rescues(lab: &Lab, dir: &str, command: &str) -> Vec<Value> {
    let list = lab.run(dir, &format!("git {command} undo --list --json"));
    list.exits(0).json()["rescues"].as_array().unwrap().clone()
}

/// The id of the rescue of this kind and worktree.
fn rescue_id(lab: &Lab, kind: &str, worktree: &str) -> String {
    let all = rescues(lab, "repo", "fresh");
    let rescue = all
        .iter()
        .find(|rescue| rescue["kind"] == kind && rescue["worktree"] == lab.abs(worktree));
    rescue.unwrap()["id"].as_str().unwrap().to_owned()
}

#[test]
fn every_rescue_is_listed() {
    let lab = version_1();
    for command in ["fresh", "wt-prune"] {
        let plain = lab.run("repo", &format!("git {command} undo --list"));
        let mut listed = Vec::new();
        for rescue in rescues(&lab, "repo", command) {
            let text = |key: &str| rescue[key].as_str().unwrap_or("-");
            plain.exits(0).says(text("id"));
            assert_eq!(rescue["expires"], Value::Null);
            listed.push(format!(
                "{} {} on {} at {:.7}: {}",
                text("kind"),
                text("worktree").replace(&lab.abs("."), "."),
                text("branch"),
                text("head"),
                strings(&rescue["files"]).join(" "),
            ));
        }
        assert_eq!(
            listed,
            [
                "prune ./late on late at 7e90156: .env README link new/tool staged",
                "prune ./missing on - at 03d3019: ",
                "prune ./pruned on pruned at 7e90156: .env README link new/tool staged",
                "checkpoint ./restored on restored at 37f5db9: .env",
                "checkpoint ./vanished on vanished at b71e819: .env",
                "checkpoint ./live on live at 4983e42: .env",
                "reset ./super on super at ac50c45: README",
                "undo ./undone on undone at 3c3cf90: README link new/tool staged",
                "reset ./undone on undone at 7e90156: first",
                "reset ./repo on main at 7248af3: .env .gitignore README clash link new/tool staged"
            ]
        );
    }
    assert_eq!(rescues(&lab, "super/lib", "fresh").len(), 1);
}

#[test]
fn a_reset_comes_back_with_its_unfinished_merge() {
    let lab = version_1_after_gc();
    // The catalog came after the reset, and as an ignored file it would stay.
    lab.sh("repo", "rm -r .agent; git fresh undo");
    assert_is_back(&lab, "repo", "reset");
    assert_keeps_its_time(&lab, "repo/.env");
    assert_eq!(
        lab.sh(
            "repo",
            "git add clash; git commit -q --no-edit; git show HEAD^1:clash HEAD^2:clash"
        ),
        "ours\nside"
    );
}

#[test]
fn an_undo_can_be_undone() {
    let lab = version_1_after_gc();
    assert_is_back(&lab, "undone", "undone-first");
    lab.sh("undone", "git fresh undo");
    assert_is_back(&lab, "undone", "undone-second");
    let reset = rescue_id(&lab, "reset", "undone");
    lab.sh("undone", &format!("git fresh undo {reset}"));
    assert_is_back(&lab, "undone", "undone-first");
}

#[test]
fn a_reset_comes_back_with_its_submodule() {
    let lab = version_1();
    lab.sh(
        "super/lib",
        "git reflog expire --expire=now --all; git gc -q --prune=now",
    );
    lab.sh("super", "git fresh undo");
    assert_is_back(&lab, "super", "super");
    assert_is_back(&lab, "super/lib", "submodule");
}

#[test]
fn a_removal_comes_back_with_its_branch_settings_and_commits() {
    let lab = version_1_after_gc();
    assert_eq!(lab.sh("repo", "git branch --list pruned"), "");
    lab.sh("repo", "git wt-prune undo ../pruned");
    assert_is_back(&lab, "pruned", "pruned");
    assert_keeps_its_time(&lab, "pruned/.env");
    assert_eq!(
        lab.sh(
            "pruned",
            "git config branch.pruned.description; git rev-parse --abbrev-ref @{upstream}
            git show refs/worktree/mine:under-a-ref; git log -g --format=%s | grep -m1 in-the-reflog"
        ),
        "mine\norigin/main\nunder-a-ref\nadd in-the-reflog"
    );
    lab.sh("pruned", "git wt-guard --linked; git fsck --no-dangling");
}

#[test]
fn the_registration_of_a_missing_folder_comes_back() {
    let lab = version_1_after_gc();
    let id = rescue_id(&lab, "prune", "missing");
    lab.sh(
        "repo",
        &format!("mv ../away ../missing; git wt-prune undo {id}"),
    );
    assert_is_back(&lab, "missing", "missing");
    lab.sh("missing", "git wt-guard --linked; git fsck --no-dangling");
}

#[test]
fn the_clock_of_a_missing_folder_runs_on() {
    let lab = version_1();
    let record: Value = serde_json::from_str(&lab.read("repo/.git/upkeep/missing.json")).unwrap();
    let since: jiff::Timestamp = record["missing"][0][1].as_str().unwrap().parse().unwrap();
    // A clock that started anew would not have run this long. On a host whose date is earlier, none has run at all.
    let gone_for = (jiff::Timestamp::now().as_second() - since.as_second() - 1).max(0);
    let prune = format!("git -c wt-prune.missingIdle={gone_for}s wt-prune --json ../awaited");
    let run = lab.run("repo", &format!("backdate .git/worktrees/awaited; {prune}"));
    assert_eq!(
        run.exits(0).item("worktrees", "awaited")["action"],
        "removed",
        "{run}"
    );
}

#[test]
fn each_checkpoint_comes_back() {
    let lab = version_1_after_gc();
    lab.sh(".", "rm -r live restored");
    for name in ["live", "vanished", "restored"] {
        lab.sh("repo", &format!("git wt-guard restore ../{name}"));
        assert_is_back(&lab, name, name);
    }
}

#[test]
fn the_timeline_shows_every_entry_and_undoes_each_kind() {
    let lab = version_1_after_gc();
    let entries = lab
        .run("repo", "git upkeep log --all --json")
        .exits(0)
        .json()["entries"]
        .clone();
    let stored = lab.sh("repo", "find .git -name manifest.json | wc -l");
    assert_eq!(entries.as_array().unwrap().len().to_string(), stored);
    lab.sh("live", "git reset -q --hard; git clean -qfdx");
    for (kind, name) in [
        ("checkpoint", "live"),
        ("checkpoint", "vanished"),
        ("prune", "pruned"),
    ] {
        let id = rescue_id(&lab, kind, name);
        lab.run(
            "repo",
            &format!("git upkeep show {id}; git upkeep undo {id}"),
        )
        .exits(0)
        .says("+++ b/");
        assert_is_back(&lab, name, name);
    }
    lab.sh("super", "git upkeep undo");
    assert_is_back(&lab, "super", "super");
    assert_is_back(&lab, "super/lib", "submodule");
}

#[test]
fn a_checkpoint_goes_on_with_the_ignored_file_that_it_had() {
    let lab = version_1();
    for name in ["live", "restored"] {
        lab.sh(name, "put more");
        hook(
            &lab,
            "git wt-guard hook",
            "PostToolUse",
            &format!("{name}/more"),
        )
        .is_silent();
        lab.sh(
            "repo",
            &format!("git worktree remove --force ../{name}; git wt-guard restore ../{name}"),
        );
        assert_eq!(lab.sh(name, "cat more; rm more"), "more");
        assert_is_back(&lab, name, name);
    }
}

#[test]
fn a_removal_that_was_killed_late_is_finished_and_can_be_undone() {
    let lab = version_1();
    lab.sh("repo", "git wt-prune --idle never");
    lab.run("repo", "git branch; git worktree list; ls -A ..")
        .exits(0)
        .omits("late")
        .omits("transit");
    lab.sh("repo", "git wt-prune undo ../late");
    assert_is_back(&lab, "late", "late");
}

#[test]
fn a_removal_that_was_killed_early_is_rolled_back() {
    let lab = version_1();
    lab.sh("early/repo", "git wt-prune --idle never");
    assert_is_back(&lab, "early/wt", "early");
    assert_eq!(lab.sh("early", "ls -A"), "repo\nwt");
    lab.run("early/repo", "git worktree list")
        .exits(0)
        .omits("locked");
}

#[test]
fn an_undo_that_was_killed_can_be_run_again() {
    let lab = version_1();
    lab.sh("undoing/repo", "git wt-prune undo");
    assert_is_back(&lab, "undoing/wt", "undoing");
    assert_eq!(lab.sh("undoing", "ls -A"), "repo\nwt");
    lab.run("undoing/repo", "git worktree list")
        .exits(0)
        .omits("locked");
}

#[test]
fn an_override_still_holds_for_its_ticket_only() {
    let lab = version_1();
    lab.run("repo", "git fresh --ticket ../ticket.md")
        .exits(0)
        .says("allowed by Test <test@example.com>")
        .says("needed again");
    lab.run(
        "repo",
        "echo please >> ../ticket.md; git fresh --ticket ../ticket.md",
    )
    .exits(14);
}

#[test]
fn the_catalog_is_read_and_the_one_before_it_is_kept() {
    let lab = version_1();
    let check = lab.run("repo", "git fresh --json");
    assert_eq!(check.exits(0).json()["checks"]["catalog"], "passed");
    lab.run(
        "repo",
        "git wt-prune --idle never; grep -rh 'another tool' .git/upkeep",
    )
    .exits(0)
    .prints(r#"{"head": "0000000", "summary": "by another tool"}"#);
    lab.run("repo", "commit more; git fresh --skip head")
        .exits(12);
}

#[test]
fn the_log_is_read_and_added_to() {
    let lab = version_1();
    hook(
        &lab,
        "git wt-guard hook",
        "PreToolUse",
        "repo/.claude/worktrees/never/file",
    )
    .exits(2);
    let log = lab.run(".", "git wt-guard log --json").exits(0).json();
    let events: Vec<_> = log["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|event| {
            json!([
                event["event"],
                event["state"],
                event["root"],
                event["branch"]
            ])
        })
        .collect();
    assert_eq!(
        events,
        [
            json!(["denied", "missing", lab.abs("remembered"), "topic"]),
            json!(["denied", "unreadable", null, null]),
            json!([
                "denied",
                "missing",
                lab.abs("repo/.claude/worktrees/never"),
                null
            ]),
        ]
    );
}

#[test]
fn a_conversation_still_knows_the_worktree_that_it_saw() {
    let lab = version_1();
    hook(&lab, "git wt-guard hook", "PreToolUse", "remembered/file")
        .exits(2)
        .says("on the branch topic");
    lab.sh(".", "git wt-guard restore remembered");
    assert_is_back(&lab, "remembered", "remembered");
}

/// Each agent's settings, and its events before and after a tool.
const AGENTS: [(&str, &str, &str); 3] = [
    (".claude/settings.json", "PreToolUse", "PostToolUse"),
    (".codex/hooks.json", "PreToolUse", "PostToolUse"),
    (".gemini/settings.json", "BeforeTool", "AfterTool"),
];

/// Each folder that has the settings of all the agents.
const INSTALLS: [&str; 4] = [
    "users/plain",
    "users/checkpoints",
    "projects/plain",
    "projects/checkpoints",
];

fn settings(lab: &Lab, install: &str, file: &str) -> Value {
    serde_json::from_str(&lab.read(&format!("{install}/{file}"))).unwrap()
}

/// The command of an event's last hook.
fn stored_command(settings: &Value, event: &str) -> String {
    let group = settings["hooks"][event].as_array().unwrap().last().unwrap();
    group["hooks"][0]["command"].as_str().unwrap().to_owned()
}

#[test]
fn each_installed_hook_denies_a_ghost_write_and_allows_a_sound_one() {
    let lab = version_1();
    lab.sh("repo", "git worktree add -q ghost; rm ghost/.git");
    for install in INSTALLS {
        for (file, before, _) in AGENTS {
            let command = stored_command(&settings(&lab, install, file), before);
            hook(&lab, &command, before, "repo/ghost/file")
                .exits(2)
                .says("DENIED");
            hook(&lab, &command, before, "live/file").is_silent();
        }
    }
}

#[test]
fn each_installed_checkpoint_hook_saves_work() {
    let lab = version_1();
    for install in ["users/checkpoints", "projects/checkpoints"] {
        for (file, _, after) in AGENTS {
            let command = stored_command(&settings(&lab, install, file), after);
            let work = format!("{install} {file}");
            lab.write("live/work", &work);
            hook(&lab, &command, after, "live/work").is_silent();
            lab.sh("repo", "rm -r ../live; git wt-guard restore ../live");
            assert_eq!(lab.read("live/work"), work);
        }
    }
}

#[test]
fn uninstall_takes_out_each_installed_hook_and_nothing_else() {
    let lab = version_1();
    for install in INSTALLS {
        if install.starts_with("users") {
            lab.sh(install, "HOME=$PWD git wt-guard uninstall");
        } else {
            lab.sh(install, "git wt-guard uninstall --project");
        }
        let left = AGENTS.map(|(file, ..)| settings(&lab, install, file));
        assert_eq!(
            left,
            [json!({"model": "mine"}), json!({}), json!({})],
            "{install}"
        );
    }
}
