use std::path::{Path, PathBuf};

use super::{Effect, STACK_SIZE, Script, StashStep, read};

/// A folder with the folders `a`, `a/b`, `wt-1`, `wt-2`, `.hidden` and `my tree`, the file `f`, and `link` to `a`.
struct Scene {
    _temp: tempfile::TempDir,
    top: PathBuf,
}

impl Scene {
    fn new() -> Self {
        let temp = tempfile::tempdir().unwrap();
        let top = temp.path().canonicalize().unwrap();
        for folder in ["a/b", "wt-1", "wt-2", ".hidden", "my tree"] {
            std::fs::create_dir_all(top.join(folder)).unwrap();
        }
        std::fs::write(top.join("f"), "").unwrap();
        crate::sys::write::symlink(Path::new("a"), &top.join("link")).unwrap();
        Self { _temp: temp, top }
    }

    fn read(&self, command: &str) -> Script {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
            thread
                .spawn_scoped(scope, || read(command, &self.top))
                .unwrap()
                .join()
                .unwrap()
        })
    }

    /// Gives the paths of the effects that `pick` takes, from the top of the scene and with blanks between them.
    fn paths(&self, command: &str, pick: fn(Effect) -> Option<PathBuf>) -> String {
        let name = |path: PathBuf| match path.strip_prefix(&self.top) {
            Ok(rest) if rest == Path::new("") => ".".into(),
            rest => rest.unwrap_or(&path).display().to_string(),
        };
        self.read(command)
            .effects
            .into_iter()
            .filter_map(pick)
            .map(name)
            .collect::<Vec<String>>()
            .join(" ")
    }
}

#[test]
fn finds_what_a_command_removes_however_it_is_spelled() {
    let scene = Scene::new();
    for (command, removed) in [
        ("rm -rf a", "a"),
        (
            "/bin/rm -r -- 'my tree' my\\ tree \"my tree\"",
            "my tree my tree my tree",
        ),
        ("cd a && rm -rf b; cd -; rm -fr wt-1", "a/b wt-1"),
        ("(cd a; ls); rm -rf b", "b"),
        ("cd a | cat; cd a & rm -rf b", "b"),
        ("pushd a; rm -r b; popd; rm f", "a/b f"),
        ("rm -rf wt-*", "wt-1 wt-2"),
        ("rm -rf 'wt-*' wt-\\*", "wt-* wt-*"),
        ("rm -rf wt-{1,2}/ {a,f}", "wt-1 wt-2 a f"),
        ("rm -rf */", "a a my tree wt-1 wt-2"),
        ("rm -rf .[a-z]* .*", ".hidden .hidden"),
        (
            "W=wt-1; export V=\"$W\"; rm -rf \"${V:?}\" $PWD/a \"$(pwd)/f\"",
            "wt-1 a f",
        ),
        ("ALL='wt-1 wt-2'; rm -rf $ALL", "wt-1 wt-2"),
        ("W=a; W=f true; rm -rf $W", "a"),
        ("for w in wt-*; do rm -rf \"$w\"; done", "wt-1 wt-2"),
        ("tidy() { rm -rf \"$1\"; }; tidy wt-2", "wt-2"),
        ("if [ -d a ]; then rm -rf a; else rm f; fi", "a f"),
        (
            "sudo -u root env X=1 command nice -n 5 timeout 9 rm -rf a",
            "a",
        ),
        ("env -C a rm -rf b", "a/b"),
        ("bash -lc 'cd a; rm -rf \"$1\"' sh b; eval rm f", "a/b f"),
        ("sh <<'E'\nrm -rf a\nE", "a"),
        ("echo \"$(rm -rf a)\" `rm f` <(rm -r wt-1)", "a f wt-1"),
        ("mv wt-1 wt-2 a; mv -t a f", "wt-1 wt-2 f"),
        ("rm -rf link link/ link/b", "link a a/b"),
        (
            "git -C a worktree remove --force ./b; git worktree move ./wt-1 x",
            "a/b wt-1",
        ),
        // None of these removes anything that we can name.
        ("echo 'rm -rf a' # rm -rf a", ""),
        ("git commit -m \"$(cat <<'E'\nrm -rf a\nE\n)\"", ""),
        ("cat <<E\nrm -rf a\nE", ""),
        ("rm a; rm -rf . .. a/..; rmdir a", ""),
        ("rm -rf \"$UNSET\"/a $(mktemp -d) ~nobody", ""),
        ("cd \"$ELSEWHERE\" && rm -rf a", ""),
        ("W=a; read W; rm -rf $W", ""),
        ("W=a; if x; then W=f; fi; rm -rf $W", ""),
        ("never() { rm -rf a; }; ./rm -rf a; command -v rm", ""),
        ("rm -rf a 'unclosed", ""),
    ] {
        let pick = |effect| match effect {
            Effect::Removes(path) | Effect::Moves(path) => Some(path),
            _ => None,
        };
        assert_eq!(scene.paths(command, pick), removed, "{command}");
    }
}

#[test]
fn finds_the_files_that_a_command_writes() {
    let scene = Scene::new();
    for (command, written) in [
        (
            "echo x >f 2>/dev/null; ls >>a/log 2>&1 <f; ls &>g",
            "f a/log g",
        ),
        ("{ ls; } >link/out", "a/out"),
        ("cp -p f a; cp f g; mv f a/h", "a/f g a/h"),
        ("ls | tee -a f g; touch -d now h", "f g h"),
        (
            "sed -i.bak -e s/a/b/ f; sed -Ei s/a/b/ g; sed -i '' s/a/b/ h; perl -pi -e s/a/b/ i",
            "f g h i",
        ),
        ("sed s/a/b/ f; rsync -a f host:dir; perl -Ilib script", ""),
    ] {
        let pick = |effect| match effect {
            Effect::Writes(path) => Some(path),
            _ => None,
        };
        assert_eq!(scene.paths(command, pick), written, "{command}");
    }
}

#[test]
fn finds_the_checkout_that_git_changes() {
    let scene = Scene::new();
    for (command, folder) in [
        ("git -c a=b -C a -C b reset --hard", "a/b"),
        (
            "GIT_WORK_TREE=a git checkout .; git --work-tree wt-1 add .; git commit",
            "a wt-1 .",
        ),
        ("cd gone; git reset --hard", "."),
        ("cd gone && git reset --hard; git pull", "."),
        ("cd gone || exit; git reset --hard", "gone"),
        ("set -eu; cd gone; git reset --hard", "gone"),
        ("git clone x gone; cd gone; git pull", "gone"),
        (
            "git -C \"$X\" reset; GIT_DIR=$X git reset; git fetch; git tag v1; git clean -n",
            "",
        ),
    ] {
        let pick = |effect| match effect {
            Effect::ChangesCheckout { folder, .. } => Some(folder),
            _ => None,
        };
        assert_eq!(scene.paths(command, pick), folder, "{command}");
    }
}

#[test]
fn reads_the_steps_of_the_stash() {
    let script = Scene::new().read(
        "git stash -u; git stash push -m pop; git stash pop --index; git stash apply 'stash@{2}'; git stash drop -q 3;
         git stash branch new; git stash clear; git stash list; git stash pop $N",
    );
    let step = |effect| match effect {
        Effect::Stash { step, .. } => Some(step),
        _ => None,
    };
    let push = |with_untracked| StashStep::Push { with_untracked };
    assert_eq!(
        script
            .effects
            .into_iter()
            .filter_map(step)
            .collect::<Vec<_>>(),
        [
            push(true),
            push(false),
            StashStep::Pop(0),
            StashStep::Apply(2),
            StashStep::Drop(3),
            StashStep::Pop(0),
            StashStep::Clear
        ]
    );
}

#[test]
fn only_what_is_known_to_read_counts_as_reading() {
    let scene = Scene::new();
    for command in [
        "",
        "ls -la | grep x | sort -u | head -5 2>/dev/null",
        "cd a && git status --short && git log --oneline -5; git branch -vv; git stash list; git config user.name",
        "sed -n 1,20p f; find . -name '*.rs' | xargs wc -l",
        "for f in *; do [[ -f $f ]] && cat \"$f\"; done",
        "echo $(git rev-parse HEAD) $((1 + 2))",
        "git upkeep; git upkeep --all a --json; git upkeep mend -n",
    ] {
        assert!(
            scene.read(command).only_reads(),
            "{command}: {:?}",
            scene.read(command)
        );
    }
    for command in [
        "make",
        "./ls",
        "ls >f",
        "ls >$OUT",
        "$TOOL",
        "cat $(make)",
        "echo ${X:-$(make)}",
        "[[ $(make) ]]",
        "cat <<E\n$(make)\nE",
        "ls() { make; }; ls",
        "sort -o f f",
        "sed -n 'w out' f",
        "find . -exec touch {} +",
        "git diff --output=f",
        "git reflog show --output=f",
        "sed -ui 1d f",
        "sed --in-pl 1d f",
        "/usr/bin/time -o f ls",
        "! cd nowhere && rm f",
        "git branch -D topic",
        "git branch $ARGS",
        "git config user.name x",
        "git my-alias",
        "git upkeep mend --all a",
        "trap make EXIT",
        "cat 'unclosed",
    ] {
        assert!(!scene.read(command).only_reads(), "{command}");
    }
}

#[test]
fn knows_the_commands_that_lower_the_guard() {
    let scene = Scene::new();
    let lowers = |command| scene.read(command).effects.contains(&Effect::LowersGuard);
    for command in [
        "git -C a fresh allow --reason x f",
        "git-upkeep drop 1",
        "git config --global wt-guard.stray off",
        "git config set WT-GUARD.live warn",
        "git config --unset wt-guard.live",
        "git config -f .git/config wt-guard.live off",
        "git config --remove-section wt-guard",
        "git wt-guard uninstall",
    ] {
        assert!(lowers(command), "{command}");
    }
    for command in [
        "git config wt-guard.stray",
        "git config alias.g wt-guard",
        "git fresh allow -n --reason x f",
    ] {
        assert!(!lowers(command), "{command}");
    }
}

#[test]
fn a_command_that_grows_without_end_is_given_up_on() {
    let scene = Scene::new();
    for command in [
        format!("{}make{}", "( ".repeat(100_000), " )".repeat(100_000)),
        format!("{}make{}", "{ ".repeat(3000), "; }".repeat(3000)),
        "f() { f; f; }; f".into(),
        "X='eval \"$X\"'; eval \"$X\"".into(),
        "for a in {1..900}; do for b in {1..900}; do make; done; done".into(),
        "make {1..99999999999} {a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}".into(),
        format!("X=a; {} make $X", "X=$X$X;".repeat(100)),
    ] {
        let script = scene.read(&command);
        assert!(
            script.effects.contains(&Effect::Unknown) && script.effects.len() < 10,
            "{command:.60}"
        );
    }
}

#[test]
fn the_options_of_rsync_are_not_those_of_cp() {
    let written = |effect| match effect {
        Effect::Writes(path) => Some(path),
        _ => None,
    };
    assert_eq!(Scene::new().paths("rsync -rt f a", written), "a/f");
}

#[test]
fn a_find_with_an_unknown_word_may_write() {
    assert!(Scene::new().read("find . -name f").only_reads());
    assert!(!Scene::new().read("find . $ACTION").only_reads());
}
