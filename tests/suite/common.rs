//! What holds for all five commands.

use crate::lab::Lab;

const COMMANDS: [&str; 5] = ["fresh", "wt-guard", "wt-prune", "alternates-fix", "upkeep"];

#[test]
fn says_when_git_is_absent_or_too_old() {
    let lab =
        Lab::with_repo("put ~/old/git $'#!/bin/sh\\necho git version 2.38.5'; chmod +x ~/old/git");
    for command in COMMANDS {
        for (path, words) in [
            ("/nowhere", "cannot run git"),
            ("~/old", "`git version 2.38.5` is too old"),
        ] {
            let run = lab.run(
                "repo",
                &format!("ours=$(command -v git-{command}); PATH={path} $ours"),
            );
            run.exits(1).says(words).says("install git 2.39 or newer");
        }
    }
}

#[test]
fn json_is_one_document_also_on_failure() {
    let lab = Lab::with_repo("");
    for command in COMMANDS {
        assert_eq!(
            lab.run("repo", &format!("git {command} --json"))
                .exits(0)
                .json()["ok"],
            true
        );
        assert_eq!(
            lab.run("repo", &format!("git {command} --json --no-such-flag"))
                .exits(2)
                .json()["exit"],
            2
        );
        let bad_setting = lab.run("repo", &format!("git -c color.ui=purple {command} --json"));
        assert!(
            bad_setting.exits(1).json()["error"]["message"]
                .as_str()
                .unwrap()
                .contains("color.ui")
        );
        lab.run(".", &format!("git {command} --version; git {command} -h"))
            .exits(0)
            .says(env!("CARGO_PKG_VERSION"))
            .says("Usage: git ");
    }
}

#[test]
fn the_color_flag_outranks_no_color_which_outranks_the_setting() {
    let lab = Lab::with_repo("");
    for (command, is_coloured) in [
        ("git fresh", false),
        ("git -c color.ui=always fresh", true),
        ("NO_COLOR=1 git -c color.ui=always fresh", false),
        (
            "NO_COLOR=1 git -c color.ui=never fresh --color=always",
            true,
        ),
        ("git -c color.ui=always fresh --color=never", false),
    ] {
        assert_eq!(
            lab.sh("repo", command).contains('\x1b'),
            is_coloured,
            "{command}"
        );
    }
    assert!(lab.terminal("repo", "git fresh").exits(0).contains('\x1b'));
    assert!(
        !lab.terminal("repo", "git -c color.ui=false fresh")
            .exits(0)
            .contains('\x1b')
    );
}

#[test]
fn settings_come_from_includes_and_the_environment_as_for_git() {
    let lab = Lab::with_repo("put ~/extra $'[wt-prune]\\nidle = 2h'");
    for (setup, minutes) in [
        (
            "git config --global includeIf.gitdir:$LAB/.path ~/extra;",
            120,
        ),
        ("git config wt-prune.idle 3h;", 180),
        (
            "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=wt-prune.idle GIT_CONFIG_VALUE_0=4h",
            240,
        ),
    ] {
        lab.run("repo", &format!("{setup} git wt-prune"))
            .says(&format!("idle_minutes={minutes},"));
    }
    lab.run(
        "repo",
        "git -c \"user.name=O'Neil !\" -c WT-PRUNE.Idle=5h wt-prune",
    )
    .says("idle_minutes=300,");
}

#[test]
fn a_closed_pipe_never_stops_a_change_halfway() {
    let lab = Lab::with_repo("for n in 1 2 3; do git worktree add -q ../w$n; done");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = lab
        .command("repo", "git-wt-prune")
        .args(["--idle", "0"])
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .status();
    assert_eq!(
        (status.unwrap().code(), lab.sh(".", "ls -A")),
        (Some(0), "repo".into())
    );
}

#[test]
fn any_bytes_may_be_in_a_path() {
    let lab = Lab::new();
    let odd = r"D=$'it\'s \n\e[31m\xff'";
    lab.sh(
        ".",
        &format!(
            "{odd}; git init -q \"$D/repo\"; cd \"$D/repo\"; commit a; git worktree add -q ../wt"
        ),
    );
    let all = r#"cd "$D/repo"; git fresh; git wt-prune --idle 0; git wt-prune undo; git wt-guard --linked ../wt; rm ../wt/.git"#;
    lab.run(".", &format!("{odd}; {all}"))
        .exits(0)
        .omits("\x1b")
        .says(r"it's \n\u{1b}[31m\xff/wt");
    let unsound = lab.run(".", &format!(r#"{odd}; cd "$D/repo"; git wt-guard ../wt"#));
    let advice = unsound.exits(1).stderr.split('`').nth(1).unwrap();
    lab.sh(
        ".",
        &format!(r#"{odd}; cd "$D/repo"; {advice}; git wt-guard --linked ../wt"#),
    );
}

#[test]
fn a_verbs_help_shows_only_the_common_flags_that_apply_and_the_others_are_still_accepted() {
    let lab = Lab::with_repo("");
    for (verb, shown, hidden) in [
        ("upkeep log", "--json", "--dry-run"),
        ("upkeep status", "--json", "--yes"),
        ("upkeep save", "--dry-run", "--yes"),
        ("fresh catalog", "--dry-run", "--yes"),
        ("wt-guard log", "--json", "--yes"),
    ] {
        lab.run("repo", &format!("git {verb} -h"))
            .exits(0)
            .says(shown)
            .omits(hidden);
        lab.run("repo", &format!("git {verb} {hidden}")).exits(0);
    }
    for verb in ["upkeep undo", "upkeep drop", "upkeep mend", "fresh reset"] {
        lab.run("repo", &format!("git {verb} -h"))
            .says("--dry-run")
            .says("--yes");
    }
}

#[test]
fn a_repository_whose_refs_are_kept_at_a_uri_is_left_alone() {
    let lab = Lab::with_repo(
        "git worktree add -q ../wt; git config core.repositoryFormatVersion 1
         git config extensions.refStorage files://$LAB/refs; cp -R .git $LAB/refs",
    );
    let before = lab.files(".", &[]);
    for command in [
        "wt-prune --idle 0 --dirty --unmerged",
        "fresh reset -y --expect HEAD",
        "upkeep save",
    ] {
        let run = lab.run("repo", &format!("git {command}"));
        assert_ne!(run.code, 0, "{run}");
        run.says("files://");
    }
    assert_eq!(lab.files(".", &[]), before);
}
