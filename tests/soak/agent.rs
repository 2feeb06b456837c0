//! An agent with the hook installed. It takes a worktree, works in it, throws work away, and perhaps gets it merged.

use std::process::Stdio;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::actors::EDITS;
use crate::lab::Running;
use crate::world::{Dice, User, World};

const DISCARDS: [&str; 3] = [
    "git reset -q --hard; git clean -qfd",
    "git checkout -q HEAD -- README; rm -f *.env",
    "git reset -q --hard HEAD~; git clean -qfd",
];

struct Agent<'a> {
    world: &'a World,
    name: String,
    dir: String,
}

pub fn agent(world: &World, dice: &mut Dice) {
    let name = world.name();
    let dir = format!("repo/.claude/worktrees/{name}");
    let start = if dice.below(3) == 0 {
        "--detach".into()
    } else {
        format!("-b {name}")
    };
    if world
        .run(
            "repo",
            &format!("git worktree add -q --lock {start} $LAB/{dir}"),
        )
        .code
        != 0
    {
        return;
    }
    let mut sleep = world.command(User::Owner, &dir, "exec sleep 600");
    let _alive = Running(
        sleep
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    world.sh(
        "repo",
        &format!("rm .git/worktrees/{name}/locked; put $LAB/{dir}/node_modules/built"),
    );

    // From here on only the process protects it. The agent stays until a whole run has passed over it.
    let agent = Agent { world, name, dir };
    let seen = world.prunes.load(SeqCst);
    for turn in 0.. {
        let dir = &agent.dir;
        assert!(
            world.lab.exists(&format!("{dir}/.git")),
            "the live worktree {dir} was taken away"
        );
        assert!(
            world.lab.exists(&format!("{dir}/node_modules/built")),
            "the cache of the live worktree {dir} was taken"
        );
        if turn < 5 {
            agent.take_a_step(dice);
        } else if world.prunes.load(SeqCst) > seen + 1 || Instant::now() > world.end {
            break;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    world.count("live worktrees watched", 1);
    agent.get_merged(dice);
}

impl Agent<'_> {
    fn take_a_step(&self, dice: &mut Dice) {
        match dice.below(8) {
            0 | 1 => self.discard(dice),
            2 => self.write_into_cache(dice),
            _ => drop(
                self.world
                    .run(&self.dir, &self.world.work(dice.pick(&EDITS))),
            ),
        }
    }

    /// Returns whether the hook has come to its end, and has had nothing to say of a failure.
    fn hook(&self, dice: &mut Dice, event: &str, tool: &str, input: &Value) -> bool {
        let payload = json!({"session_id": self.name, "cwd": self.world.lab.abs(&self.dir),
            "hook_event_name": event, "tool_name": tool, "tool_input": input});
        let line = format!("git-wt-guard hook --rules --checkpoints <<< '{payload}'");
        let run = self.world.maybe_killed(dice, User::Owner, &self.dir, &line);
        self.world.count("calls of the hook", 1);
        run.is_some_and(|run| run.exits(0).stdout.is_empty() || !run.stdout.contains("checkpoint"))
    }

    /// Only the checkpoint holds the work afterwards, unless an undo brings it back.
    fn discard(&self, dice: &mut Dice) {
        let command = dice.pick(&DISCARDS);
        let input = json!({"command": command});
        if !self.hook(dice, "PreToolUse", "Bash", &input) {
            return;
        }
        self.world.run(&self.dir, command);
        self.hook(dice, "PostToolUse", "Bash", &input);
        self.world.count("commands that discard", 1);
        if dice.below(2) == 0 {
            let user = dice.user();
            let is_undone = self
                .world
                .succeeds(dice, user, &self.dir, "git-upkeep undo");
            self.world.count("losses undone", is_undone.into());
        }
    }

    /// What an agent has written is work wherever it lies, once the hook has seen it.
    fn write_into_cache(&self, dice: &mut Dice) {
        let (world, work) = (self.world, self.world.name());
        let file = format!("{}/node_modules/{work}", world.lab.abs(&self.dir));
        world.sh(&self.dir, &format!("echo {work} > {file}"));
        if self.hook(dice, "PostToolUse", "Write", &json!({"file_path": file})) {
            world.sh(".", &format!("echo {work} in {file} >> ~/ledger"));
        }
    }

    fn get_merged(&self, dice: &mut Dice) {
        let merge = dice.pick(&[
            "true",
            "git merge -q --no-edit $T",
            "git merge -q --squash $T && git commit -qm squashed",
        ]);
        let tip = format!("$(git -C $LAB/{} rev-parse HEAD)", self.dir);
        self.world.run(
            "repo",
            &format!("T={tip} flock ~/merging sh -c '{merge} || git reset -q --merge'"),
        );
    }
}
