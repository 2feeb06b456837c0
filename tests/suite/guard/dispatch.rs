use crate::lab::Lab;

#[test]
fn add_prints_the_path_of_a_verified_worktree() {
    let lab = Lab::with_repo("commit second");
    assert_eq!(
        lab.sh("repo", "git wt-guard add ../deep/wt -b topic HEAD~"),
        lab.abs("deep/wt")
    );
    lab.run(
        ".",
        "git wt-guard check --linked --branch topic deep/wt deep/wt/README",
    )
    .exits(0);
    lab.run(".", "git wt-guard check --branch other deep/wt")
        .exits(1)
        .says("it is on topic, not on other");
    lab.run(".", "git wt-guard repo; git wt-guard --linked repo")
        .exits(1)
        .says("not in a linked worktree");
    assert!(!lab.exists("deep/wt/second"));
}

#[test]
fn a_failed_add_leaves_nothing() {
    for (setup, arguments) in [
        ("true", "-b new no-such-start"),
        ("git branch taken", "-b taken"),
        ("true", "main"),
        (
            "put .git/hooks/post-checkout 'exit 1'; chmod +x .git/hooks/*",
            "-b new",
        ),
        (
            "put .git/hooks/post-checkout 'rm .git'; chmod +x .git/hooks/*",
            "",
        ),
        ("put ../deep/wt/precious", "-b new"),
    ] {
        let lab = Lab::with_repo(setup);
        let state = || {
            lab.sh(
                "repo",
                "git branch; git worktree list; find .. -name .git -prune -o -print | sort",
            )
        };
        let before = state();
        assert_eq!(
            lab.run("repo", &format!("git wt-guard add ../deep/wt {arguments}"))
                .exits(1)
                .stdout,
            ""
        );
        assert_eq!(state(), before, "{setup} {arguments}");
    }
}

#[test]
fn check_sees_what_the_hook_has_no_time_for() {
    let lab = Lab::with_repo(
        "git worktree add -q ../wt; git update-ref -d refs/heads/wt; rm .git/worktrees/wt/index",
    );
    lab.run("wt", "git wt-guard")
        .exits(0)
        .says("has been deleted")
        .says("no index");
    lab.sh(
        "wt",
        "git config extensions.worktreeConfig true; git config --worktree core.worktree $LAB/repo",
    );
    assert_eq!(
        lab.run("wt", "git wt-guard --json")
            .exits(1)
            .item("paths", "wt")["state"],
        "redirected"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn of_two_adds_for_one_path_exactly_one_wins_at_any_step() {
    let lab = Lab::with_repo("");
    let words = ["git-wt-guard", "add", "../wt", "-b", "topic"];
    let start_second = || {
        let mut command = lab.command("repo", words[0]);
        let mut second = crate::lab::Running(command.args(&words[1..]).spawn().unwrap());
        let had_to_wait = second.is_held_up();
        Some((second, had_to_wait))
    };
    lab.race_at_every_step(
        "repo",
        &words,
        start_second,
        |step, (mut second, had_to_wait), first| {
            let mut codes = [first.code, second.0.wait().unwrap().code().unwrap()];
            codes.sort();
            assert_eq!(codes, [0, 1], "at step {step}\n{first}");
            lab.sh("wt", "git wt-guard --linked --branch topic; cat README");
            had_to_wait
        },
    );
}
