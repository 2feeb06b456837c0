use crate::lab::Lab;

const PUSH: &str = "cd ../other; commit theirs; git push -q; cd ../repo";

#[test]
fn tells_ahead_behind_and_diverged_apart() {
    for (script, words) in [
        (
            "commit ours".to_owned(),
            "1 commit not yet pushed to origin/main",
        ),
        (PUSH.to_owned(), "1 commit behind origin/main"),
        (format!("commit ours; {PUSH}"), "1 ahead, 1 behind"),
    ] {
        let lab = Lab::with_clones(&script);
        let line = format!(
            "FAIL: HEAD {} != upstream {}",
            lab.head("repo"),
            lab.head("origin.git")
        );
        lab.run("repo", "git fresh")
            .exits(10)
            .prints(&line)
            .says(words);
    }
}

#[test]
fn changes_nothing_and_leaves_a_lease_armed() {
    let lab = Lab::with_clones(&format!(
        "commit ours; {PUSH}; git -C ../other tag v1; git -C ../other push -q --tags; touch README"
    ));
    let push = "git push --force-with-lease";
    lab.run("repo", push).exits(1).says("stale info");
    let before = lab.files("repo", &["objects", "upkeep"]);

    lab.run(
        "repo",
        "git -c fetch.prune=true fresh --path new --base origin/main",
    )
    .exits(10)
    .says("1 behind");

    assert_eq!(lab.files("repo", &["objects", "upkeep"]), before);
    lab.run("repo", push).exits(1).says("stale info");
}

#[test]
fn a_dry_run_does_not_even_fetch() {
    let lab = Lab::with_clones(PUSH);
    let before = lab.files("repo", &[]);
    for verb in [
        "check --path new",
        "fix",
        "catalog",
        "reset",
        "run -- touch x",
        "test -- touch $LAB/repo/x",
    ] {
        let run = lab.run("repo", &format!("git fresh -n {verb}"));
        assert!([0, 10].contains(&run.code), "{run}");
    }
    assert_eq!(lab.files("repo", &[]), before);
}

#[test]
fn a_gone_upstream_says_whether_work_is_unmerged() {
    let lab = Lab::with_clones(
        "git switch -qc topic; commit ours; git push -qu origin topic; git -C ../origin.git branch -qD topic",
    );
    lab.run("repo", "git fresh")
        .exits(10)
        .says("origin/topic is gone; origin/main lacks 1 commit");
}

#[test]
fn with_nothing_to_compare_with_head_is_unknown() {
    let lab = Lab::with_clones(&format!("git switch -q --detach; {PUSH}"));
    lab.run("repo", "git fresh")
        .exits(0)
        .says("HEAD is detached")
        .says("origin/main has moved on by 1 commit");
    assert_eq!(
        lab.run("repo", "git fresh --json").json()["checks"]["head"],
        "unknown"
    );
    lab.run("repo", "git fresh --strict")
        .exits(15)
        .says("FAIL: cannot verify: HEAD is detached");
}

#[test]
fn expect_replaces_the_upstream_test() {
    let lab = Lab::with_clones(PUSH);
    lab.run(
        "repo",
        "git fresh --strict --expect $(git rev-parse --short HEAD)",
    )
    .exits(0);
    lab.run(
        "repo",
        "git fresh --offline --expect $(git -C ../other rev-parse HEAD)",
    )
    .exits(10)
    .says("not the expected");
    lab.run("repo", "git fresh --expect no-such-name")
        .exits(2)
        .says("names no commit");
}

#[test]
fn the_default_branch_warns_and_a_named_base_fails() {
    let lab = Lab::with_clones(
        "commit a; commit b; commit c; git push -q; git switch -qc topic; commit a mine; git push -qu origin topic",
    );
    lab.sh(
        "other",
        "git pull -q; drop a; drop b; commit c changed; git push -q",
    );
    let run = lab.run("repo", "git fresh --path b --path c");
    run.exits(0)
        .says("origin/main deleted 1 file you are editing")
        .says("deleted 1 file you plan")
        .says("changed 1 file you plan");
    lab.run("repo", "git fresh --base origin/main")
        .exits(10)
        .says("HEAD lacks 3 commits of the base origin/main");
    lab.run("repo", "git fresh --base main").exits(0);
    lab.run("repo", "git fresh --base origin/mian")
        .exits(2)
        .says("names no commit");
}

#[test]
fn offline_compares_with_the_last_fetch_and_says_so() {
    let lab = Lab::with_clones(PUSH);
    lab.run("repo", "git fresh --offline")
        .exits(0)
        .says("last fetched");
    lab.run("repo", "git fetch -q; git fresh --offline")
        .exits(10);
}

#[test]
fn an_unreachable_remote_is_exit_15_beside_the_local_findings() {
    let lab = Lab::with_clones("mv ../origin.git ../away");
    lab.run("repo", "git fresh")
        .exits(15)
        .says("FAIL: cannot verify: origin was not reached");
    lab.run("repo", "put dirt; git fresh")
        .exits(11)
        .says("FAIL: cannot verify")
        .prints("?? dirt");
}

#[test]
fn a_remote_that_hangs_is_ended_with_all_that_it_started() {
    let lab = Lab::with_clones(
        r#"put ~/ssh 'sleep 600 & echo $! > ~/pid; wait'; git config core.sshCommand 'sh ~/ssh'
        git config ssh.variant simple; git remote set-url origin ssh://127.0.0.1/x"#,
    );
    lab.run("repo", "git fresh --timeout 2s")
        .exits(15)
        .says("time limit");
    assert!(lab.exists("../home/pid"), "the transport never started");
    let is_gone = || lab.run(".", "ps -o stat= -p $(cat ~/pid) | grep -v Z").code != 0;
    crate::lab::wait_until("the transport has ended", is_gone);
}

#[test]
fn a_remote_that_wants_a_password_is_not_waited_for_even_on_a_terminal() {
    use std::io::{Read, Write};
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let lab = Lab::with_clones(&format!(
        "git remote set-url origin http://{}/x",
        server.local_addr().unwrap()
    ));
    std::thread::spawn(move || {
        for mut client in server.incoming().take(4).flatten() {
            let _ = client.read(&mut [0; 4096]);
            let _ = client.write_all(
                b"HTTP/1.1 401 No\r\nWWW-Authenticate: Basic\r\nContent-Length: 0\r\nConnection: close\r\n\r\n",
            );
        }
    });
    assert!(
        lab.terminal("repo", "git fresh")
            .exits(15)
            .contains("could not read Username")
    );
}

#[test]
fn a_remote_branch_means_where_it_is_now_however_it_is_spelled() {
    let lab = Lab::with_clones(&format!("{PUSH}; git switch -q --detach"));
    for name in ["origin", "origin/HEAD", "remotes/origin/main", "main@{u}"] {
        lab.run("repo", &format!("git fresh --base {name}"))
            .exits(10);
        lab.run("repo", &format!("git fresh --expect {name}"))
            .exits(10);
    }
    lab.run("repo", "git fresh reset -y --expect origin/main")
        .exits(0);
    assert_eq!(lab.head("repo"), lab.head("other"));
    lab.run(
        "repo",
        "mv ../origin.git ../away; git switch -q main; git fresh --expect origin/main",
    )
    .exits(15);
}
