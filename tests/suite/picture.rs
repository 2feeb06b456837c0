//! The picture in the README is real output from a terminal, and is current.

use crate::lab::{Lab, does_not_apply, has_format};

const PICTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/upkeep.svg");

/// Of four agents' worktrees, one is in use, one is finished, one has lost its `.git`, and in one an agent has
/// discarded two edits.
const SCENE: &str = r#"
git init -q --bare origin.git; git init -q shop; cd shop; git remote add origin ../origin.git
commit .gitignore .claude; commit src/login.py; commit src/session.py; git push -qu origin main
mkdir ~/.claude; git wt-guard install --checkpoints --agent claude
for name in checkout-flow fix-login old-docs search-index; do git worktree add -q -b worktree-$name .claude/worktrees/$name; done
backdate .claude/worktrees/old-docs .git/worktrees/old-docs; touch -d '3 days ago' .claude/worktrees/old-docs/.gitignore
(cd .claude/worktrees/checkout-flow; commit src/cart.py; commit src/pay.py; put src/refund.py)
rm .claude/worktrees/search-index/.git

cd .claude/worktrees/fix-login; commit src/token.py; put src/login.py edited; put src/session.py edited
hook() { echo '{"hook_event_name": "'$1'", "tool_name": "Bash", "tool_input": {"command": "git reset --hard"}}' | git wt-guard hook --checkpoints; }
hook PreToolUse; git reset -q --hard; hook PostToolUse
"#;

/// Each step is a folder, what is typed there, and its exit status.
const STEPS: [(&str, &str, i32); 2] = [
    ("shop", "git upkeep", 1),
    ("shop/.claude/worktrees/fix-login", "git upkeep undo -y", 0),
];

#[test]
fn the_picture_of_the_readme_is_current() {
    if has_format("sha256") || !cfg!(target_os = "linux") {
        return does_not_apply("the picture is taken on Linux, with SHA-1 ids");
    }
    let lab = Lab::new();
    lab.sh(".", SCENE);
    let _agent = lab.start(
        "shop/.claude/worktrees/checkout-flow",
        "exec -a claude sleep 600",
    );

    let mut screens = Vec::new();
    for (folder, typed, status) in STEPS {
        let output = lab
            .terminal(folder, &format!("stty cols 84; {typed}"))
            .exits(status);
        let name = folder.rsplit('/').next().unwrap();
        screens.push(format!(
            "\x1b[32m{name} $\x1b[0m \x1b[1m{typed}\x1b[0m\n{}",
            after_last_erasure(&output)
        ));
    }
    let picture = anstyle_svg::Term::new()
        .palette(anstyle_svg::WIN10_CONSOLE)
        .min_width_px(760)
        .render_svg(&screens.join("\n"));

    if std::env::var_os("UPKEEP_TEST_UPDATE").is_some() {
        std::fs::write(PICTURE, &picture).unwrap();
    }
    let committed = std::fs::read_to_string(PICTURE).unwrap();
    assert_eq!(
        steady_words(&picture),
        steady_words(&committed),
        "stale; run `UPKEEP_TEST_UPDATE=1 cargo test picture`"
    );
}

/// Gives what stays on the screen once a sketch or a progress bar has been wiped out.
fn after_last_erasure(output: &str) -> &str {
    let Some((_, rest)) = output.rsplit_once("\x1b[2K") else {
        return output;
    };
    // The cursor may then go back up to the first line.
    let after_move = rest
        .strip_prefix("\x1b[")
        .map(|code| code.trim_start_matches(|c: char| c.is_ascii_digit()))
        .and_then(|code| code.strip_prefix('A'));
    after_move.unwrap_or(rest)
}

/// Ids, times and sizes differ from run to run, so of the numbers only the counts of one digit are compared.
fn steady_words(svg: &str) -> Vec<&str> {
    let may_differ = |word: &str| word.len() > 1 && word.contains(|c: char| c.is_ascii_digit());
    svg.split([' ', '\n', '<', '>'])
        .filter(|word| !word.is_empty() && !may_differ(word))
        .collect()
}
