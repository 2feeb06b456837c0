use serde_json::{Value, json};

use super::AGENT;
use crate::lab::Lab;

const CLAUDE: &str = "../home/.claude/settings.json";

#[test]
fn the_installed_command_denies_for_each_agent() {
    let lab = Lab::with_repo("mkdir ~/.claude ~/.codex ~/.gemini");
    lab.run(".", "git wt-guard install")
        .exits(0)
        .says("tested the hook")
        .says("Codex skips a hook until you trust it");
    lab.write(
        "payload",
        lab.payload("PreToolUse", AGENT, "Write", json!({"file_path": "a"}))
            .to_string(),
    );
    for (file, event) in [
        (".claude/settings.json", "PreToolUse"),
        (".codex/hooks.json", "PreToolUse"),
        (".gemini/settings.json", "BeforeTool"),
    ] {
        let settings: Value = serde_json::from_str(&lab.read(&format!("../home/{file}"))).unwrap();
        let hook = &settings["hooks"][event][0]["hooks"][0];
        assert_eq!(hook["onFailure"] == "block", event == "PreToolUse");
        lab.run(
            ".",
            &format!(
                "PATH=/nowhere; {} < payload",
                hook["command"].as_str().unwrap()
            ),
        )
        .exits(2)
        .says("DENIED");
    }
}

#[test]
fn keeps_all_else_through_a_symlink_and_can_be_repeated_and_undone() {
    let lab = Lab::new();
    let own = json!({"z": 1, "hooks": {"Notification": [], "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "mine"}]}]}, "a": "é"});
    let original = format!("{own:#}\n")
        .replace("  ", "\t")
        .replace(": 1,", ": 1.50000000000000000001,")
        .replace('\n', "\r\n");
    lab.write("dotfiles/claude.json", &original);
    lab.sh(".", "chmod 600 dotfiles/*; mkdir ~/.claude; ln -s $LAB/dotfiles/claude.json ~/.claude/settings.json");
    let before = lab.files("dotfiles", &[]);

    lab.run(".", "git wt-guard install --agent claude --checkpoints")
        .exits(0)
        .says("claude: installed");
    lab.run(".", "git wt-guard install --agent claude")
        .exits(0)
        .says("claude: unchanged");
    assert_eq!(
        lab.read("dotfiles/claude.json")
            .matches("wt-guard hook --rules --checkpoints")
            .count(),
        7
    );
    lab.sh(".", "git wt-guard uninstall --checkpoints");
    assert_eq!(
        lab.read("dotfiles/claude.json")
            .matches("wt-guard hook --rules\"")
            .count(),
        7
    );

    lab.sh(
        ".",
        "git wt-guard uninstall; [ -L ~/.claude/settings.json ]; [ ! -e ~/.codex ]",
    );
    assert_eq!(lab.files("dotfiles", &[]), before);
}

#[test]
fn a_file_that_cannot_be_parsed_is_left_as_it_is() {
    let lab = Lab::new();
    for text in [
        "{ // mine\n}",
        "[]",
        r#"{"hooks": 1}"#,
        r#"{"hooks": {"PreToolUse": {}}}"#,
        r#"{"a": 1, "a": 2}"#,
    ] {
        lab.write(CLAUDE, text);
        lab.run(".", "git wt-guard install --agent claude,codex")
            .exits(1)
            .says("as it is")
            .says("codex: ");
        assert_eq!(lab.read(CLAUDE), text);
    }
}

#[test]
fn a_project_hook_names_no_path_of_this_machine() {
    let lab = Lab::with_repo("mkdir sub");
    lab.run("repo/sub", "git wt-guard install --project --agent claude")
        .exits(0)
        .says("vanish with its worktree");
    assert!(
        lab.read("repo/.claude/settings.json")
            .contains(r#""git wt-guard hook --rules""#)
            && !lab.exists(CLAUDE)
    );
}

#[test]
fn the_newer_agents_get_files_of_their_own_form_which_uninstall_empties() {
    let lab = Lab::with_repo("mkdir -p ~/.copilot ~/.cursor ~/.config/opencode");
    let own = "{\n  \"version\": 1,\n  \"hooks\": {\n    \"preToolUse\": [\n      {\"command\": \"mine\"}\n    ]\n  }\n}\n";
    lab.write("../home/.cursor/hooks.json", own);
    lab.run(".", "git wt-guard install --checkpoints")
        .exits(0)
        .says("copilot: installed")
        .says("cursor: installed")
        .says("opencode: installed");
    lab.run(".", "git wt-guard install")
        .exits(0)
        .omits("installed");
    for (file, hook) in [
        (".copilot/hooks/git-upkeep.json", "/hooks/PreToolUse/0"),
        (".cursor/hooks.json", "/hooks/preToolUse/1"),
    ] {
        let settings: Value = serde_json::from_str(&lab.read(&format!("../home/{file}"))).unwrap();
        let command = settings.pointer(hook).unwrap()["command"].as_str().unwrap();
        assert!(
            settings["version"] == 1
                && command.ends_with("/git-wt-guard hook --rules --checkpoints"),
            "{settings}"
        );
    }
    let plugin = "../home/.config/opencode/plugins/git-upkeep.ts";
    assert!(
        lab.read(plugin)
            .contains(r#"/git-wt-guard","hook","--rules","--checkpoints"];"#)
    );

    lab.run(".", "git wt-guard uninstall")
        .exits(0)
        .says("opencode: removed");
    assert_eq!(lab.read("../home/.cursor/hooks.json"), own);
    assert!(
        !lab.exists(plugin)
            && !lab
                .read("../home/.copilot/hooks/git-upkeep.json")
                .contains("wt-guard")
    );
    lab.write(plugin, "export const mine = 1;");
    lab.run(".", "git wt-guard install --agent opencode")
        .exits(1)
        .says("as it is");
}

#[test]
fn geminis_comments_stay() {
    let lab = Lab::new();
    let text = "// mine\n{\n  \"a\": 1, /* why */\n  \"hooks\": {\n    // none yet\n  }\n}\n";
    lab.write("../home/.gemini/settings.json", text);
    lab.run(".", "git wt-guard install --agent gemini")
        .exits(0)
        .says("gemini: installed");
    let edited = lab.read("../home/.gemini/settings.json");
    assert!(
        ["// mine", "/* why */", "// none yet", "BeforeTool"]
            .iter()
            .all(|part| edited.contains(part)),
        "{edited}"
    );
    lab.sh(".", "git wt-guard uninstall --agent gemini");
    assert_eq!(lab.read("../home/.gemini/settings.json"), text);
}

#[test]
fn an_old_entry_is_upgraded_where_it_stands_and_keeps_its_checkpoints() {
    let lab = Lab::new();
    let group = |matcher: &str, command: &str| json!({"matcher": matcher, "hooks": [{"type": "command", "command": command}]});
    let old = "/old/git-wt-guard hook";
    let before = [group("Write|Bash", old), group("Bash", "mine")];
    let with_checkpoints = json!([group("Agent|Task", old), group("Write|Bash", old)]);
    for (after, flags) in [
        (json!([group("Agent|Task", old)]), "hook --rules"),
        (with_checkpoints, "hook --rules --checkpoints"),
    ] {
        lab.write(
            CLAUDE,
            json!({"hooks": {"PreToolUse": before, "PostToolUse": after}}).to_string(),
        );
        lab.sh(".", "git wt-guard install --agent claude");
        let hooks = &serde_json::from_str::<Value>(&lab.read(CLAUDE)).unwrap()["hooks"];
        assert!(
            hooks["PreToolUse"][0]["hooks"][0]["command"]
                .as_str()
                .unwrap()
                .ends_with(flags),
            "{hooks}"
        );
        assert_eq!(hooks["PreToolUse"][1], before[1]);
        assert!(
            !lab.read(CLAUDE).contains(old) && hooks["PostToolUse"].as_array().unwrap().len() == 1
        );
    }
}

#[test]
fn the_entry_names_the_symlink_that_an_upgrade_keeps() {
    let lab = Lab::new();
    lab.sh(
        ".",
        r#"mkdir v1 "it's \$bin"; cp "$(command -v git-wt-guard)" v1; ln -s ../v1/git-wt-guard it*
           PATH=$(echo $LAB/it*):$PATH git wt-guard install --agent claude; mv v1 v2; ln -sf ../v2/git-wt-guard it*"#,
    );
    let settings: Value = serde_json::from_str(&lab.read(CLAUDE)).unwrap();
    let command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap();
    assert!(command.contains("$bin"), "{command}");
    lab.run(
        ".",
        &format!(r#"echo '{{"tool_name": "Read"}}' | {command}"#),
    )
    .is_silent();
    lab.run(".", "git wt-guard uninstall --agent claude")
        .says("claude: removed");
}

#[test]
fn says_where_hooks_are_switched_off() {
    for (agent, file, settings, words) in [
        (
            "claude",
            ".claude/settings.json",
            r#"{"disableAllHooks": true}"#,
            "`disableAllHooks` is true",
        ),
        (
            "copilot",
            ".copilot/settings.json",
            r#"{"disableAllHooks": true}"#,
            "`disableAllHooks` is true",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            r#"{"hooksConfig": {"enabled": false}}"#,
            "`hooksConfig.enabled` is false",
        ),
        (
            "gemini",
            ".gemini/trustedFolders.json",
            "{}",
            "a folder that you have not trusted",
        ),
    ] {
        let lab = Lab::new();
        let install = format!("git wt-guard install --agent {agent}");
        lab.run(".", &install).exits(0).omits("warning");
        lab.write(&format!("../home/{file}"), settings);
        lab.run(".", &install).exits(0).says(words);
    }
}
