//! What `git upkeep` shows.

use serde_json::json;

use crate::lab::{Lab, strings};

const BUSY: &str = "
    echo .claude/ >> .git/info/exclude
    for name in live dirty done refactor-the-payment-service-with-idempotency-keys; do git worktree add -q .claude/worktrees/$name -b worktree-$name; done
    git worktree add -q ../fix -b users/somebody/a-branch-with-a-name-that-is-long
    (cd .claude/worktrees/live; commit one; commit two; put draft)
    put .claude/worktrees/dirty/README changed; put .claude/worktrees/dirty/new
    (cd ../other; commit a; commit b; commit c; git push -q); git fetch -q
    git config wt-prune.idle 0";

#[test]
fn each_row_says_who_is_there_what_would_be_lost_and_what_prune_would_do() {
    let lab = Lab::with_clones(&format!("{BUSY}; put own"));
    let agent = lab.sleep_in("repo/.claude/worktrees/live");
    let run = lab.run("repo", "git upkeep --json");
    run.exits(0);

    let facts = |name| {
        let row = run.item("worktrees", name);
        json!([
            row["changes"],
            row["unpushed"],
            row["behind"],
            row["reasons"]
        ])
    };
    assert_eq!(facts("live"), json!([1, 2, 3, ["live"]]));
    assert_eq!(facts("dirty"), json!([2, 0, 3, ["dirty"]]));
    assert_eq!(facts("done"), json!([0, 0, 3, []]));
    assert_eq!(facts("repo"), json!([1, 0, 3, ["main"]]));
    let live = run.item("worktrees", "live");
    assert_eq!(
        live["users"],
        json!([{"pid": agent.0.id(), "command": "sleep"}])
    );
    assert!(live["bytes"].as_u64() > Some(0) && live["idle_seconds"].is_u64());
    // The agent is in one worktree, and not also in the checkout around it.
    assert!(
        !run.item("worktrees", "repo")["users"]
            .to_string()
            .contains("sleep")
    );

    let prune = lab.run("repo", "git wt-prune -n --json");
    for name in ["live", "dirty", "done", "fix"] {
        assert_eq!(
            run.item("worktrees", name)["reasons"],
            prune.item("worktrees", name)["reasons"]
        );
    }
    assert_eq!(
        run.json()["summary"]["bytes_freeable"],
        prune.json()["summary"]["bytes_freed"]
    );
}

#[test]
fn with_no_remote_unpushed_is_what_the_base_lacks() {
    let lab = Lab::with_repo("git worktree add -q ../wt; cd ../wt; commit a; commit b");
    let run = lab.run("wt", "git upkeep --json");
    assert_eq!(run.item("worktrees", "wt")["unpushed"], 2);
    assert_eq!(run.item("worktrees", "repo")["unpushed"], 0);
    assert_eq!(
        strings(&run.item("worktrees", "wt")["reasons"])[0],
        "current"
    );
}

#[test]
fn it_fits_the_screen_and_shows_the_quick_facts_first() {
    let lab = Lab::with_clones(&format!("{BUSY}; rm .claude/worktrees/done/.git"));
    let _agent = lab.start("repo/.claude/worktrees/live", "exec -a claude sleep 600");
    for width in [50, 80, 200] {
        let mut terminal = lab.terminal(
            "repo",
            &format!("stty cols {width}; git upkeep --color=never"),
        );
        let sketch = terminal.shows("reading files");
        assert!(
            sketch.contains("claude") && !sketch.contains("PRUNE"),
            "{sketch}"
        );
        terminal.shows("WORKTREE");
        let shown = terminal.exits(1);
        assert!(
            shown.lines().all(|line| line.chars().count() <= width),
            "{shown}"
        );
        for words in [
            "claude",
            "UNPUSHED",
            "keep: dirty",
            "remove",
            "ghost-worktree",
            "`git upkeep mend`",
        ] {
            assert!(shown.contains(words), "{words}\n{shown}");
        }
    }
}

#[test]
fn a_healthy_farm_is_a_count() {
    let lab = Lab::with_clones(
        "git worktree add -q ../wt; cd ..; for n in 1 2 3; do git clone -q --shared other slot$n; done",
    );
    let shown = lab.terminal(".", "git upkeep --all --color=never").exits(0);
    assert!(
        shown.contains("6 repositories (3 borrowing) and 1 worktree")
            && shown.contains("All is well."),
        "{shown}"
    );
    assert!(!shown.contains("slot"), "{shown}");
    lab.run(".", "git upkeep --all -q").is_silent();
}

#[test]
fn many_findings_of_a_kind_are_cut_short_only_for_a_person() {
    let lab =
        Lab::with_repo("for n in $(seq 8); do : > .git/refs/b$n.lock; done; backdate .git/refs");
    let shown = lab.terminal("repo", "git upkeep").exits(1);
    assert!(
        shown.contains("b5.lock") && !shown.contains("b6.lock") && shown.contains("and 3 more"),
        "{shown}"
    );
    assert!(
        lab.terminal("repo", "git upkeep -v")
            .exits(1)
            .contains("b8.lock")
    );
    lab.run("repo", "git upkeep -q")
        .exits(1)
        .says("b8.lock")
        .omits("WORKTREE");
}

#[test]
fn it_changes_nothing_and_asks_no_remote() {
    let lab = Lab::with_clones(&format!(
        "{BUSY}; rm -r ../fix; git config remote.origin.url 'ext::touch {0}'; git config protocol.ext.allow always; git config wt-prune.fetch true",
        "asked"
    ));
    let before = lab.files(".", &[]);
    lab.run("repo", "git upkeep -n; git upkeep -n --all ..");
    assert_eq!(lab.files(".", &[]), before);
    // A real run keeps its proofs of merging, and starts no clock for the missing folder.
    lab.run("repo", "git upkeep; git upkeep --all ..");
    assert_eq!(lab.files(".", &["upkeep"]), before);
    assert!(!lab.exists("repo/.git/upkeep/missing.json"));
}

#[test]
fn a_repository_that_cannot_be_read_is_a_finding_and_the_rest_is_audited() {
    let lab = Lab::with_repo(
        "cd ..; for name in no-head no-objects bad-config newer bad-setting bad-index locked; do git clone -q repo $name; done
         rm no-head/.git/HEAD; rm -r no-objects/.git/objects; echo '[' >> bad-config/.git/config
         git -C newer config core.repositoryFormatVersion 1; git -C newer config extensions.future true
         git -C bad-setting worktree add -q ../wt; git -C bad-setting config wt-prune.idle soon
         echo junk > bad-index/.git/index
         : > locked/.git/index.lock; backdate locked/.git/index.lock
         put junk/.git 'not a gitlink'; mkdir -p cache sandbox/.git; : > cache/.git",
    );
    let unreadable = [
        "no-head",
        "no-objects",
        "bad-config",
        "newer",
        "bad-setting",
        "bad-index",
        "junk",
        "absent",
    ];
    let mut expected = unreadable.map(|name| format!("unreadable {name}")).to_vec();
    expected.push("stale-lock locked/.git/index.lock".into());
    lab.finds(
        ".",
        "--all . absent",
        &Vec::from_iter(expected.iter().map(String::as_str)),
    );
    for name in ["no-head", "no-objects", "newer", "bad-setting", "bad-index"] {
        lab.run(name, "git-upkeep")
            .exits(1)
            .says("fault unreadable");
    }
    lab.run(".", "git upkeep mend --all")
        .exits(1)
        .says("Mended 1 fault");
}

#[test]
fn another_users_repository_is_a_finding_and_is_not_mended() {
    let lab = Lab::with_repo(
        "cd ..; git clone -q repo theirs; git clone -q repo closed; git -C theirs config core.bare true",
    );
    let Some(nobody) = lab.as_nobody() else {
        return;
    };
    lab.sh(
        ".",
        "chown -R 0 theirs closed; chmod 700 closed; chmod -R a+w theirs",
    );
    let run = lab.run(".", &format!("{nobody} git upkeep mend --all --json"));
    let found = lab.kinds_in(&run.exits(1).json()["findings"]);
    assert_eq!(
        found,
        super::set_of(&["unreadable closed", "unreadable theirs"])
    );
    assert_eq!(lab.sh("theirs", "git config core.bare"), "true");
}

#[test]
fn a_checkout_in_which_git_status_dies_is_not_called_well() {
    let lab = Lab::with_clones(
        "git submodule -q add ../other sub; git commit -qm sub; rm -rf .git/modules",
    );
    lab.run("repo", "git upkeep")
        .exits(1)
        .says("fault unreadable");
}

#[test]
fn what_is_left_of_a_removed_submodule_is_no_fault() {
    let lab = Lab::with_clones(
        "git submodule -q add --reference $LAB/other ../other sub; git commit -qm sub; drop sub",
    );
    lab.finds("repo", "", &[]);
    lab.run("repo", "git alternates-fix --detach").exits(0);
}

#[test]
fn a_closed_folder_inside_a_checkout_is_only_a_warning() {
    let lab = Lab::with_repo("commit .gitignore data; put data/table; mkdir ../lost+found");
    let Some(nobody) = lab.as_nobody() else {
        return;
    };
    lab.sh(
        ".",
        "chown -R 0 repo/data lost+found; chmod 700 repo/data lost+found",
    );
    for words in ["upkeep --all", "-C repo upkeep"] {
        lab.run(".", &format!("{nobody} git {words}"))
            .exits(0)
            .omits("lost+found");
    }
}

#[test]
fn outside_a_repository_it_shows_the_machine() {
    let lab = Lab::new();
    lab.run(".", "git upkeep")
        .exits(0)
        .says("hooks:    none")
        .says("not a git repository");
    lab.run(".", "git upkeep mend")
        .exits(1)
        .says("`git upkeep mend --all`");
    lab.run(".", "git upkeep stauts")
        .exits(2)
        .says("stauts is no verb");
    lab.run(".", "git upkeep .").exits(2).says("needs --all");
    lab.run(".", "env -u HOME git upkeep").exits(0);
}

#[test]
fn the_hooks_are_listed_with_their_state() {
    let lab = Lab::with_repo(
        "git wt-guard install --agent claude --checkpoints; git wt-guard install --agent codex --project",
    );
    let states = || {
        let document = lab.run("repo", "git upkeep --json").json();
        let state = |hook: &serde_json::Value| {
            format!("{} {}", hook["agent"], hook["state"]).replace('"', "")
        };
        document["hooks"]
            .as_array()
            .unwrap()
            .iter()
            .map(state)
            .collect::<Vec<_>>()
    };
    assert_eq!(states(), ["claude working", "codex working"]);
    lab.run("repo", "git upkeep")
        .exits(0)
        .says("claude, codex (this project, no checkpoints)");

    lab.sh("repo", "sed -i.old 's/ --rules//' ~/.claude/settings.json");
    assert_eq!(states()[0], "claude outdated");
    let outdated = lab.run("repo", "git upkeep");
    lab.sh(
        "repo",
        &outdated.exits(0).hint_after("warning hook-outdated"),
    );
    lab.run("repo", "git upkeep")
        .says("All is well")
        .says("claude, ");

    lab.sh(
        "repo",
        r#"sed -i.old '1s/{/{"disableAllHooks": true,/' ~/.claude/settings.json"#,
    );
    lab.run("repo", "git upkeep")
        .exits(1)
        .says("hook-broken")
        .says("disableAllHooks");
}

#[test]
fn a_failing_checkpoint_is_a_fault_until_one_succeeds_or_they_are_turned_off() {
    let lab = Lab::with_repo("put new; put .git/upkeep/checkpoints; git init -q ../unrelated");
    let write = json!({"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Write",
        "cwd": lab.abs("repo"), "tool_input": {"file_path": lab.abs("repo/new")}});
    let hook = format!("echo '{write}' | git wt-guard hook --checkpoints");
    lab.sh("repo", &format!("{hook}; rm .git/upkeep/checkpoints"));
    lab.finds("repo", "", &["checkpoint-failing repo"]);
    lab.finds("unrelated", "", &[]);
    lab.sh("repo", "git config wt-guard.checkpoints false");
    lab.finds("repo", "", &[]);
    lab.sh(
        "repo",
        &format!("git config --unset wt-guard.checkpoints; {hook}"),
    );
    lab.finds("repo", "", &[]);
}
