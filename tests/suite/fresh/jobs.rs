use super::{DELETED, GHOST_FAULT};
use crate::lab::{Lab, Running, wait_until};

fn job(lab: &Lab, script: &str) -> Running {
    let job = Running(
        lab.command("repo", "git-fresh")
            .args(["run", "--", "sh", "-c", script])
            .spawn()
            .unwrap(),
    );
    wait_until("the job has started", || lab.exists("started"));
    job
}

#[test]
fn run_leaves_stdin_stdout_and_the_exit_status_to_the_command() {
    let lab = Lab::with_repo("");
    let run = lab.run(
        ".",
        "echo input | git fresh run repo -- sh -c 'cat - README; exit 7'",
    );
    assert_eq!(run.exits(7).stdout, "input\nREADME\n");
    assert!(run.stderr.contains("OK"));
    lab.run("repo", "git fresh run -- no-such-program")
        .exits(127)
        .says("cannot start no-such-program");
    lab.run("repo", "put dirt; git fresh run -- echo ran")
        .exits(11)
        .omits("ran");
}

#[test]
fn run_finds_what_the_command_brought_back() {
    for script in [
        "cp ~/ghost copy.py",
        "cp ~/ghost copy.py; git add .; git commit -qm x",
        "echo new > src/helpers/parse_date.py; false",
    ] {
        let run =
            Lab::with_repo(DELETED).run("repo", &format!("git fresh run -- sh -c '{script}'"));
        assert!(run.exits(14).stderr.contains(GHOST_FAULT), "{run}");
    }
    let lab = Lab::with_repo(&format!("{DELETED}; commit live.py \"$(text live)\""));
    lab.run(
        "repo",
        "git fresh run -- sh -c 'git mv live.py moved.py; git commit -qm x; echo new > new.py'",
    )
    .exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn twenty_jobs_at_once_never_overlap() {
    let lab = Lab::with_repo("mkfifo ../gate");
    let mut jobs = vec![job(
        &lab,
        "mkdir ../inside; touch ../started; read line < ../gate; rmdir ../inside",
    )];
    let script = "mkdir ../inside && sleep 0.02 && rmdir ../inside && echo done >> ../log";
    for _ in 0..20 {
        let mut command = lab.command("repo", "git-fresh");
        command.args(["run", "--wait", "5m", "--", "sh", "-c", script]);
        let mut job = Running(command.spawn().unwrap());
        assert!(job.is_held_up(), "a job did not wait");
        jobs.push(job);
    }
    // All twenty want the lock at the moment when the first job leaves.
    assert!(!lab.exists("log"));
    lab.write("gate", "open\n");
    for mut job in jobs {
        assert_eq!(job.0.wait().unwrap().code(), Some(0));
    }
    assert_eq!(lab.read("log"), "done\n".repeat(20));
}

#[test]
fn a_held_worktree_is_exit_16_until_its_holder_is_killed() {
    let lab = Lab::with_clones("");
    let holder = job(&lab, "touch dirt ../started; exec sleep 600");
    for verb in [
        "check",
        "fix",
        "reset -y",
        "undo",
        "run -- true",
        "run --wait 1s -- true",
    ] {
        lab.run("repo", &format!("git fresh {verb}"))
            .exits(16)
            .says(&format!("FAIL: locked by pid {}", holder.0.id()));
    }
    drop(holder);
    lab.run("repo", "rm dirt; git fresh run -- true").exits(0);
}

#[test]
fn only_a_person_is_told_whom_a_job_waits_for() {
    let lab = Lab::with_clones("");
    let holder = job(&lab, "touch ../started; exec sleep 600");
    let in_a_log = lab.run("repo", "git fresh run --wait 1s -- true");
    in_a_log.exits(16);
    assert!(!in_a_log.stderr.contains("waiting"), "{in_a_log}");

    let mut terminal = lab.terminal("repo", "git fresh run --wait 5m -- true");
    terminal.shows(&format!("waiting for pid {}", holder.0.id()));
    drop(holder);
    terminal.exits(0);
}

#[test]
fn what_the_command_starts_is_not_locked_out() {
    Lab::with_clones("")
        .run(
            "repo",
            "git fresh run -- sh -ec 'git fresh; git fresh reset -y; git fresh run -- git fresh'",
        )
        .exits(0);
}

#[test]
fn signals_reach_the_command() {
    for signal in ["TERM", "INT", "HUP", "USR1"] {
        let lab = Lab::with_repo("");
        let mut job = job(
            &lab,
            &format!(
                "trap 'exit 42' {signal}; touch ../started; for i in $(seq 600); do sleep 0.1; done"
            ),
        );
        lab.sh(".", &format!("kill -{signal} {}", job.0.id()));
        assert_eq!(job.0.wait().unwrap().code(), Some(42), "{signal}");
    }
    Lab::with_repo("")
        .run("repo", "git fresh run -- sh -c 'kill $$'")
        .exits(143);
}

#[test]
fn test_runs_on_what_would_be_committed_and_names_what_it_left_out() {
    let lab = Lab::with_repo(
        "commit gone; commit .gitignore '*.pyc'; git tag v1; put README edited; put staged; git add staged; rm gone; put ghost; put x.pyc",
    );
    let before = lab.files("repo", &[]);
    let run = lab.run(
        "repo",
        "git fresh test -- sh -c 'ls; cat README; git status --porcelain; git tag; pwd > ~/where; exit 3'",
    );
    assert_eq!(
        run.exits(3)
            .says("left out 1 untracked file:\n  ghost")
            .stdout,
        "README\nstaged\nedited\nv1\n"
    );
    assert_eq!(
        lab.sh("repo", "git fresh test --head -- ls"),
        "README\ngone"
    );
    assert_eq!(lab.files("repo", &[]), before);
    lab.run(".", "[ -e $(cat ~/where) ]").exits(1);
}

#[test]
fn test_works_with_submodules_and_in_a_shallow_clone() {
    let lab = Lab::with_repo(
        "git init -q ../lib; (cd ../lib; commit code); git submodule -q add ../lib; git commit -qm lib; put lib/ghost",
    );
    assert_eq!(lab.sh("repo", "git fresh test -- ls lib"), "code");
    assert_eq!(
        lab.sh(".", "git clone -q --depth 1 file://$LAB/repo cut; git fresh test cut -- git rev-list --count HEAD"),
        "1"
    );
}

#[test]
fn test_works_in_a_sparse_partial_clone() {
    let lab = Lab::with_repo(
        "commit far/file; git clone -q --sparse --filter=blob:none file://$PWD ../thin; put ../thin/README edited",
    );
    assert_eq!(
        lab.sh(
            "thin",
            "git fresh test -- cat README; git fresh test --head -- ls"
        ),
        "edited\nREADME"
    );
}
