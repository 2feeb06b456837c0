//! `git upkeep setup`. The schedulers' programs are stand-ins that keep their state in the lab's home folder.

use crate::lab::Lab;

const CRONTAB: &str = r#"case $1 in -l) cat ~/crontab 2>/dev/null || { echo 'no crontab for test' >&2; exit 1; };; *) cp "$1" ~/crontab;; esac"#;

impl Lab {
    pub(super) fn stand_in(&self, name: &str, script: &str) {
        self.write(
            &format!("../tools/{name}"),
            format!("#!/bin/sh\n{script}\n"),
        );
        self.sh("..", &format!("chmod +x tools/{name}"));
    }

    /// A lab with a repository, whose only scheduler is a stand-in for cron.
    pub fn with_cron(script: &str) -> Self {
        let lab = Self::with_repo(script);
        lab.stand_in("systemctl", "exit 1");
        lab.stand_in("crontab", CRONTAB);
        lab
    }

    /// Every file and folder in the home folder, apart from our logs.
    fn home_listing(&self) -> String {
        self.sh(
            ".",
            "cd; find . -path ./.local/state -prune -o -type f -exec cksum {} + -o -print | sort",
        )
    }
}

const AGENTS: &str = r#"put ~/.claude/settings.json $'{\n  "model": "x"\n}'; mkdir -p ~/.codex ~/.config/opencode ~/.local/state; put ~/crontab '# mine
5 * * * * backup --all'"#;

#[test]
fn one_command_guards_and_schedules_and_its_removal_leaves_the_home_folder_as_it_was() {
    let lab = Lab::with_cron(AGENTS);
    let before = lab.home_listing();
    lab.run(".", "git upkeep setup --root .")
        .exits(2)
        .says("nobody to ask");
    lab.run(".", "git upkeep setup --root . -n")
        .exits(0)
        .says("would install: an hourly job of cron");
    assert_eq!(lab.home_listing(), before);

    lab.run(".", "git upkeep setup --root . -y")
        .exits(0)
        .says("restart the sessions");
    let status = lab.run("repo", "git upkeep");
    status
        .exits(0)
        .prints("hooks:    claude, codex, opencode")
        .prints("schedule: hourly by cron; it has not run yet");
    lab.sh(
        ".",
        "[ -s ~/.local/share/man/man1/git-upkeep.1 ]; grep -q 'backup --all' ~/crontab",
    );

    let crontab = lab.read("../home/crontab");
    lab.run(".", "git upkeep setup -y")
        .exits(0)
        .omits("installed");
    assert_eq!(lab.read("../home/crontab"), crontab);
    lab.sh(".", "git upkeep setup -y --root repo");
    assert_eq!(
        lab.sh(
            ".",
            "grep -c 'git upkeep setup' ~/crontab; grep -c lab/repo ~/crontab"
        ),
        "1\n1"
    );

    lab.run(".", "git upkeep setup --remove -y").exits(0);
    assert_eq!(lab.home_listing(), before);
    lab.run(".", "git upkeep setup --remove -y")
        .exits(0)
        .says("nothing");
}

#[test]
fn a_newcomer_is_offered_it_sees_the_plan_and_can_say_no() {
    let lab = Lab::with_cron(AGENTS);
    assert!(
        lab.terminal("repo", "git upkeep")
            .exits(0)
            .contains("`git upkeep setup`")
    );
    let before = lab.home_listing();
    let mut terminal = lab.terminal("repo", "git upkeep setup");
    assert!(
        terminal
            .shows("Go ahead?")
            .contains("for claude, in ~/.claude/settings.json")
    );
    terminal.press("\n").exits(1);
    assert_eq!(lab.home_listing(), before);
    let mut terminal = lab.terminal("repo", "git upkeep setup");
    terminal.shows("Go ahead?");
    terminal.press("y").exits(0);
    lab.run("repo", "git upkeep").says("claude, codex");
}

#[test]
fn the_removal_keeps_what_was_there_before_and_what_the_user_has_added_since() {
    let lab = Lab::with_cron(
        "mkdir ~/.codex; git wt-guard install --agent claude; git wt-guard install --agent gemini --checkpoints",
    );
    let settings = || lab.sh(".", "cat ~/.claude/settings.json ~/.gemini/settings.json");
    let before = settings();
    lab.sh(".", r#"git upkeep setup -y; grep -q checkpoints ~/.claude/settings.json; sed -i.old '1s/{/{"mine": 1,/' ~/.codex/hooks.json; put ~/.local/share/man/man1/mine.1"#);
    lab.sh(".", "git upkeep setup --remove -y");
    assert_eq!(settings(), before);
    lab.run(".", "cat ~/.codex/hooks.json; ls ~/.local/share/man/man1")
        .says(r#""mine": 1"#)
        .says("mine.1")
        .omits("git-");
}

#[test]
fn one_bad_file_of_settings_is_left_as_it_is_and_stops_nothing_else() {
    let lab = Lab::with_cron("put ~/.claude/settings.json '{ broken'; mkdir ~/.codex");
    lab.run(".", "git upkeep setup -y --root .")
        .exits(1)
        .says("settings.json")
        .says("installed: an hourly job");
    assert_eq!(lab.read("../home/.claude/settings.json"), "{ broken\n");
    lab.run("repo", "git upkeep").prints("hooks:    codex");
}

#[test]
fn a_crontab_that_cannot_be_read_is_not_replaced() {
    let lab = Lab::with_cron("");
    lab.stand_in(
        "crontab",
        "[ $1 = -l ] || : > ~/replaced; echo 'not allowed' >&2; exit 1",
    );
    lab.run(".", "git upkeep setup -y --root .")
        .exits(1)
        .says("not allowed");
    assert!(!lab.exists("../home/replaced"));
}

#[test]
fn a_root_that_cannot_be_scheduled_changes_nothing() {
    let lab = Lab::with_cron("mkdir ~/.claude $'../two\\nlines'");
    let before = lab.home_listing();
    for (root, why) in [
        ("absent", "does not exist"),
        ("repo/README", "not a folder"),
        ("two*", "control character"),
    ] {
        lab.run(".", &format!("git upkeep setup -y --root {root}"))
            .exits(1)
            .says(why);
    }
    assert_eq!(lab.home_listing(), before);
}

#[test]
fn a_schedule_that_is_gone_or_silent_is_a_fault_that_setup_mends() {
    let lab = Lab::with_cron("");
    let long_ago =
        r#"sed -i.old 's/"since":"[0-9]*/"since":"2020/' ~/.config/git-upkeep/setup.json"#;
    for (damage, why) in [
        (": > ~/crontab", "no longer has"),
        (long_ago, "has not run for"),
    ] {
        lab.sh(
            ".",
            &format!("git upkeep setup -y --root .; {damage}; git -C repo wt-prune"),
        );
        let status = lab.run("repo", "git upkeep");
        let hint = status.exits(1).says(why).hint_after("schedule-stalled");
        lab.sh(".", &format!("{hint} -y; git -C repo upkeep"));
    }
    lab.sh(
        ".",
        &format!("{long_ago}; GIT_UPKEEP_SCHEDULED=1 git wt-prune --all"),
    );
    lab.run("repo", "git upkeep")
        .exits(0)
        .says("hourly by cron; it ran");
    lab.sh(
        ".",
        "mkdir root; git upkeep setup -y --root root; rmdir root",
    );
    lab.run("repo", "git upkeep").exits(1).says("with a --root");
}

#[cfg(target_os = "linux")]
#[test]
fn whatever_a_killed_setup_has_added_is_removed() {
    let lab = Lab::with_cron(AGENTS);
    let before = lab.home_listing();
    // The manual takes many steps that are all alike, so every seventh step is enough.
    for last_step in (0..).step_by(7) {
        let run = lab.step_through(".", &["git-upkeep", "setup", "-y", "--root", "."], |step| {
            step < last_step
        });
        lab.sh(".", "git upkeep setup --remove -y");
        let left = lab.sh(
            ".",
            "cd; grep -rl -e git-wt-guard -e git-upkeep . | grep -v -e .tmp -e /state/ || true",
        );
        assert_eq!(left, "", "step {last_step}");
        if run.code == 0 {
            assert!(last_step > 7 && lab.home_listing().contains(before.lines().last().unwrap()));
            break;
        }
    }
}
