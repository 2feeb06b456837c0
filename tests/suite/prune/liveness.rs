use super::PRUNE;
use crate::lab::{Lab, wait_until};

#[test]
fn every_way_of_using_a_worktree_keeps_it() {
    for (script, how) in [
        ("cd wt/build; exec sleep 600", "stands in it"),
        (
            "mkdir wt/build/gone; cd wt/build/gone; rmdir ../gone; exec sleep 600",
            "stands in it",
        ),
        ("exec sleep 600 < wt/work", "has a file open"),
        (
            "put wt/build/log; exec 3< wt/build/log; rm wt/build/log; exec sleep 600",
            "has a file open",
        ),
        (
            "cp $(command -v sleep) wt/build; exec -a sleep wt/build/sleep 600",
            "runs from it",
        ),
        ("exec sh -c 'read x' $LAB/wt/work <> fifo", "arguments"),
        ("exec sh -c 'read x' --dir=wt <> fifo", "arguments"),
        (
            "ln -s wt alias; exec sh -c 'read x' $LAB/alias/new <> fifo",
            "arguments",
        ),
        (
            "exec sh -c \"read x; cd $LAB/wt && make\" <> fifo",
            "arguments",
        ),
    ] {
        let lab = Lab::with_merged_worktree("mkdir build; mkfifo ../fifo");
        let user = lab.start(".", script);
        assert_eq!(lab.kept_for("--dirty --unmerged"), "live", "{script}");
        lab.run("repo", PRUNE).says(how);
        drop(user);
        lab.removes("--dirty");
    }
}

#[test]
fn the_caller_keeps_the_worktree_that_it_stands_in() {
    let lab = Lab::with_merged_worktree("");
    let line = format!(
        "[agent-worktree-prune] Skipping active cwd worktree: {}",
        lab.abs("wt")
    );
    lab.run("wt", PRUNE)
        .exits(0)
        .prints(&line)
        .says("skipped_active=1");
}

#[test]
fn what_only_looks_like_use_does_not_keep_it() {
    let lab = Lab::with_merged_worktree(
        "mkdir ../wt-2; mkfifo ../fifo; put ../fsmonitor--daemon 'read x'; put ../repo/.git/info/exclude 'fsmon*'; cp ../fsmon* .",
    );
    let _neighbour = lab.start("wt-2", "exec sh -c 'read x' $LAB/wt-2 <> ../fifo");
    let _watcher = lab.start("wt", "exec -a git sh fsmonitor--daemon run <> ../fifo");
    lab.sh(
        "repo",
        &format!("sh -c '{PRUNE} --dirty {}; true'", lab.abs("wt")),
    );
    assert!(!lab.exists("wt"));
}

#[test]
fn a_job_that_has_moved_elsewhere_still_holds_it() {
    let lab = Lab::with_merged_worktree("");
    let _job = lab.start(".", "export GIT_DIR=$LAB/repo/.git/worktrees/wt GIT_WORK_TREE=$LAB/wt; exec git-fresh run -- sh -c 'cd /; touch $LAB/started; exec sleep 600'");
    wait_until("the job has started", || lab.exists("started"));
    assert_eq!(lab.kept_for(""), "live");
    lab.run("repo", PRUNE).says("git fresh run");
}

#[test]
fn a_container_that_sees_it_under_another_name_keeps_it() {
    let lab = Lab::with_merged_worktree("mkdir build ../view");
    let container = "unshare -m sh -c 'mount --bind wt/build view && cd view && exec sleep 600'";
    let script = format!(
        "{container} & until [ \"$(ps -o comm= -p $!)\" = sleep ]; do sleep 0.05; done; git -C repo wt-prune --idle 0 || true; kill $!"
    );
    let Some(run) = lab.with_own_mounts(".", &script) else {
        return;
    };
    run.says("Skipping live process worktree");
}

#[test]
fn with_no_process_table_it_warns_and_goes_on_unless_strict() {
    let lab = Lab::with_merged_worktree("");
    let Some(strict) = lab.with_own_mounts(
        "repo",
        &format!("mount -t tmpfs none /proc; {PRUNE} --strict"),
    ) else {
        return;
    };
    if lab
        .with_own_mounts(".", "mount -t tmpfs none /proc; git version")
        .unwrap()
        .code
        != 0
    {
        return crate::lab::skip("this build of git cannot start without /proc");
    }
    strict.exits(0).says("Skipping unknown worktree");
    let run = lab
        .with_own_mounts("repo", &format!("mount -t tmpfs none /proc; {PRUNE}"))
        .unwrap();
    run.exits(0)
        .says("no process table")
        .says("removed_worktrees=1");
}

#[test]
fn processes_that_cannot_be_read_hold_only_another_users_worktree() {
    let lab = Lab::with_merged_worktree(
        "git worktree add -q ../theirs; mkdir -p build/sealed; put build/sealed/file; chmod 555 build/sealed",
    );
    lab.sh("repo", "git config --global safe.directory '*'");
    let Some(as_nobody) = lab.as_nobody() else {
        return;
    };
    let run = lab.run(
        "repo",
        &format!("chown -R 0 ../theirs; {as_nobody} {PRUNE} --dirty --json"),
    );
    assert_eq!(
        run.exits(0).item("worktrees", "theirs")["reasons"][0],
        "unknown"
    );
    assert!(
        run.json()["summary"]["unreadable_processes"].as_u64() > Some(0) && !lab.exists("wt"),
        "{run}"
    );
}

#[test]
fn a_dead_agents_lock_on_a_missing_folder_expires() {
    let lab = Lab::with_merged_worktree(
        "git worktree lock --reason \"claude agent a (pid $(sh -c 'echo $$') start 1)\" .; cd ../repo; rm -r ../wt",
    );
    assert_eq!(lab.kept_for(""), "missing");
    lab.sh("repo", "git config wt-prune.missingIdle 0");
    lab.removes("");
}

#[cfg(target_os = "linux")]
#[test]
fn a_sandbox_that_is_younger_than_a_lock_cannot_show_that_its_holder_is_gone() {
    const SANDBOX: &str = "unshare -rpf --mount-proc";
    let lab = Lab::with_merged_worktree("git worktree add -q ../unlocked");
    if lab.run(".", &format!("{SANDBOX} true")).code != 0 {
        return crate::lab::skip("it needs a PID namespace (`unshare -rpf`)");
    }
    let agent = lab.sleep_in("wt");
    lab.sh(
        "wt",
        &format!(
            "git worktree lock --reason 'claude agent a (pid {} start 1)' .",
            agent.0.id()
        ),
    );
    let in_sandbox = |options: &str| {
        lab.run(
            "repo",
            &format!(
                "{SANDBOX} sh -c '{} --json {options}; exit $?'",
                super::PRUNE
            ),
        )
    };

    let run = in_sandbox("--strict");
    assert_eq!(
        run.item("worktrees", "unlocked")["reasons"][0],
        "unknown",
        "{run}"
    );
    let run = in_sandbox("");
    assert_eq!(run.item("worktrees", "wt")["reasons"][0], "locked", "{run}");
    assert!(lab.exists("wt") && !lab.exists("unlocked"));
}

#[test]
fn a_worktree_that_the_hook_saw_in_use_is_recent() {
    for (command, is_a_use) in [
        ("git -C ../wt log -1", true),
        ("cd ../wt && make", true),
        ("cat ../wt/work", true),
        ("git wt-prune ../wt", false),
        ("ls", false),
    ] {
        let lab =
            Lab::with_merged_worktree("backdate .; git status -s; backdate ../repo/.git/worktrees");
        let payload = serde_json::json!({
            "session_id": "s", "hook_event_name": "PreToolUse", "cwd": lab.path("repo"),
            "tool_name": "Bash", "tool_input": {"command": command},
        });
        lab.write("../home/payload", payload.to_string());
        lab.sh(
            "repo",
            "git wt-guard hook --rules < ~/payload; git wt-prune",
        );
        assert_eq!(lab.exists("wt"), is_a_use, "{command}");
    }
}
