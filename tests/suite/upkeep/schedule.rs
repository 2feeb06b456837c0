//! The hourly job, as each scheduler reads and runs it.

use std::process::Stdio;

use serde_json::Value;

use crate::lab::{Lab, Outcome, skip};

/// Each of these characters means something to a shell, to cron, to systemd or in XML.
const ODD: &str = r#"it's "100%" $HOME \n a&<b> #\% \\"#;

/// The programs and the root both lie in a folder with an odd name. The root has a finished worktree and a fault.
fn lab() -> Lab {
    let lab = Lab::with_cron(
        "git config --global wt-prune.idle 0; git config --global wt-guard.notify 'cat >> ~/notices'",
    );
    lab.write("../home/odd", ODD);
    let programs = format!(
        "'{}'/git-{{fresh,wt-guard,wt-prune,alternates-fix,upkeep}}",
        lab.bin.display()
    );
    lab.sh(".", &format!(r#"odd=$(cat ~/odd); mkdir -p "$odd/bin"; cp {programs} "$odd/bin"; git clone -q repo "$odd/clone"; cd "$odd/clone"
        git worktree add -q .claude/worktrees/done; git worktree add -q ../mine; : > .git/config.lock; backdate .git/config.lock"#));
    lab
}

const SETUP: &str = r#"odd=$(cat ~/odd); "$LAB/$odd/bin/git-upkeep" setup -y --root "$odd""#;

fn notices(lab: &Lab) -> Vec<Value> {
    let lines = lab.read("../home/notices");
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[track_caller]
fn assert_has_run(lab: &Lab) {
    assert!(
        !lab.exists(&format!("{ODD}/clone/.claude/worktrees/done"))
            && lab.exists(&format!("{ODD}/mine"))
    );
    assert_eq!(
        notices(lab)[0]["path"],
        lab.abs(&format!("{ODD}/clone/.git/config.lock"))
    );
    let last_run = &lab.run("repo", "git upkeep --json").json()["last_run"];
    assert_eq!(
        (&last_run["scheduled"], &last_run["removed_worktrees"]),
        (&true.into(), &1.into())
    );
}

/// Runs the job with no variable at all.
fn run_bare(lab: &Lab, words: &[String]) -> Outcome {
    let mut command = lab.command("..", &words[0]);
    command
        .env_clear()
        .args(&words[1..])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    Outcome::of(&words.join(" "), command.output().unwrap())
}

#[test]
fn a_real_cron_daemon_runs_the_job() {
    let lab = lab();
    if lab
        .run(
            ".",
            "[ $(id -u) = 0 ] && [ -x /usr/sbin/cron ] && unshare -mpf true",
        )
        .code
        != 0
    {
        return skip("it needs root, cron and namespaces");
    }
    // In these mounts, cron sees no crontab but the one that we install. Only the time of the job is changed.
    let script = format!(
        "for folder in /var/spool/cron/crontabs /etc/cron.d /run; do mount -t tmpfs none $folder; done
         mount --bind /dev/null /etc/crontab
         rm ../tools/crontab; {SETUP}
         crontab -l | sed 's/^[0-9]* \\* \\* \\* \\*/@reboot/' | crontab -
         cron -f & for _ in $(seq 600); do [ ! -s ~/.local/state/git-upkeep/faults.json ] || break; sleep 0.1; done
         crontab -l > ~/crontab"
    );
    lab.write("../home/script", script);
    lab.sh(".", "cp ../tools/crontab ~/stand-in; unshare -mpf --mount-proc --kill-child bash -e ~/script; cp ~/stand-in ../tools/crontab");
    assert_has_run(&lab);
}

#[test]
fn systemd_accepts_the_units_and_reads_the_paths_as_they_are() {
    let lab = lab();
    if lab.run(".", "command -v systemd-analyze").code != 0 {
        return skip("it needs systemd-analyze");
    }
    lab.stand_in("systemctl", r#"echo "$*" >> ~/calls"#);
    lab.sh(".", SETUP);
    assert!(
        lab.read("../home/calls")
            .contains("--user enable --now git-upkeep.timer")
    );
    let verify = "XDG_RUNTIME_DIR=$TMPDIR systemd-analyze --user verify ~/.config/systemd/user/git-upkeep.{service,timer}";
    lab.run(".", verify).is_silent();

    // At this level it prints each command as it has understood it, quoted for a shell. It expands `$$` only later.
    let dump = lab.run(".", &format!("SYSTEMD_LOG_LEVEL=debug {verify}"));
    let command = dump
        .stdout
        .lines()
        .find_map(|line| line.trim().strip_prefix("Command Line: "))
        .unwrap();
    let words = lab.sh(".", &format!("printf '%s\\n' {command}"));
    let words: Vec<_> = words.lines().map(|word| word.replace("$$", "$")).collect();
    run_bare(&lab, &words).exits(1);
    assert_has_run(&lab);

    lab.sh(".", "git upkeep setup --remove -y; [ ! -e ~/.config/systemd ]; grep -q 'disable --now git-upkeep.timer' ~/calls");
}

#[test]
fn the_file_for_launchd_is_a_property_list_whose_job_runs() {
    let lab = lab();
    lab.stand_in("launchctl", r#"echo "$*" >> ~/calls"#);
    lab.sh(".", SETUP);
    let file = lab.home.join("Library/LaunchAgents/git-upkeep.plist");
    assert!(
        lab.read("../home/calls")
            .contains(&format!(" {}\n", file.display()))
    );

    let job: plist::Dictionary = plist::from_file(&file).unwrap();
    let minute = &job["StartCalendarInterval"].as_dictionary().unwrap()["Minute"];
    assert!(minute.as_unsigned_integer().unwrap() < 60);
    let words = job["ProgramArguments"].as_array().unwrap().iter();
    let words: Vec<_> = words
        .map(|word| word.as_string().unwrap().to_owned())
        .collect();
    run_bare(&lab, &words).exits(1);
    assert_has_run(&lab);

    lab.sh(
        ".",
        "git upkeep setup --remove -y; [ ! -e ~/Library ]; tail -1 ~/calls | grep -q ^bootout",
    );
}

#[test]
fn a_fault_is_told_once_and_again_only_if_it_comes_back() {
    let lab = Lab::with_repo(
        "git config --global wt-guard.notify 'cat >> ~/notices'; git config wt-guard.notify ': > ~/of-repository'",
    );
    let audit = || lab.run(".", "GIT_UPKEEP_SCHEDULED=1 git upkeep -q --all");
    let plant = |name: &str| {
        lab.sh(
            "repo",
            &format!(": > .git/{name}.lock; backdate .git/{name}.lock"),
        )
    };
    audit().is_silent();
    plant("HEAD");
    plant("index");
    lab.run(".", "git upkeep --all").exits(1);
    assert!(!lab.exists("../home/notices"));

    audit().exits(1).says("HEAD.lock");
    audit().exits(1).omits("lock");
    plant("config");
    audit().says("config.lock").omits("HEAD.lock");
    lab.sh("repo", "git upkeep mend");
    audit().is_silent();
    plant("HEAD");
    audit().says("HEAD.lock");
    let told: Vec<_> = notices(&lab)
        .iter()
        .map(|notice| notice["findings"].as_array().unwrap().len())
        .collect();
    assert_eq!(told, [2, 1, 1]);
    assert!(!lab.exists("../home/of-repository"));
}

#[test]
fn a_notice_that_fails_is_sent_again() {
    let lab = Lab::with_repo(
        "git config --global wt-guard.notify 'cat >> ~/mail/notices'; git config core.bare true",
    );
    let audit = || lab.run(".", "GIT_UPKEEP_SCHEDULED=1 git upkeep -q --all");
    audit().says("wt-guard.notify failed");
    lab.sh(".", "mkdir ~/mail");
    audit().omits("failed");
    assert!(lab.read("../home/mail/notices").contains("core-bare"));
}

#[test]
fn each_real_prune_leaves_a_line_in_a_log_that_stays_small() {
    let lab = Lab::with_repo("git worktree add -q ../wt");
    let last_run = || lab.run("repo", "git upkeep --json").json()["last_run"].clone();
    lab.sh("repo", "git wt-prune -n --idle 0");
    assert_eq!(last_run(), Value::Null);
    lab.sh("repo", "git wt-prune --idle 0");
    assert_eq!(last_run()["removed_worktrees"], 1);
    lab.run("repo", "git wt-prune --all absent").exits(1);
    lab.run("repo", "git upkeep")
        .exits(0)
        .says("failed: absent does not exist");

    let log = "~/.local/state/git-upkeep/runs.jsonl";
    lab.sh("repo", &format!("for round in 1 2 3; do yes \"$(tail -1 {log})\" | head -2000 > ~/lines; cat ~/lines >> {log}; git wt-prune; done"));
    assert_eq!(lab.sh(".", &format!("grep -c . {log}")), "1");
    assert_eq!(last_run()["exit"], 0);
}
