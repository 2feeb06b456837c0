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
    let own = json!({"z": 1, "hooks": {"Stop": [], "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "mine"}]}]}, "a": "é"});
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
            .matches("wt-guard hook --checkpoints")
            .count(),
        4
    );
    lab.sh(".", "git wt-guard uninstall --checkpoints");
    assert_eq!(
        lab.read("dotfiles/claude.json")
            .matches("wt-guard hook")
            .count(),
        2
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
            .contains(r#""git wt-guard hook""#)
            && !lab.exists(CLAUDE)
    );
}
