//! The repositories that the benchmark builds, in a temporary folder with its own HOME.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub struct Yard {
    folder: tempfile::TempDir,
    /// The folder of the five programs that are measured.
    programs: PathBuf,
}

impl Yard {
    pub fn new() -> Self {
        Self::with_programs(
            Path::new(env!("CARGO_BIN_EXE_git-fresh"))
                .parent()
                .unwrap()
                .into(),
        )
    }

    pub fn with_programs(programs: PathBuf) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let yard = Self { folder, programs };
        let config = "[user]\nname = Bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";
        std::fs::write(yard.path(".gitconfig"), config).unwrap();
        yard
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    /// Has one of our programs read from the disk at its next start, as `/bin/true` once was. The pages that a linker
    /// has just written are larger, and make a program start up to a third sooner until the machine is restarted.
    pub fn drop_from_cache(&self, program: &str) {
        let file = std::fs::File::open(self.programs.join(program)).unwrap();
        file.sync_all().unwrap();
        #[cfg(target_os = "linux")]
        rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed).unwrap();
    }

    /// Words apart by blanks, run with no shell and no output.
    pub fn command(&self, line: &str) -> Command {
        let ours = &self.programs;
        let mut words = line.split(' ');
        let program = words.next().unwrap();
        let mut command = Command::new(if program.starts_with("git-") {
            ours.join(program)
        } else {
            program.into()
        });
        let path = format!("{}:{}", ours.display(), std::env::var("PATH").unwrap());
        command
            .args(words)
            .current_dir(self.folder.path())
            .env_clear()
            .env("HOME", self.folder.path())
            .env("PATH", path);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command
    }

    pub fn script(&self, script: &str) -> Command {
        let mut command = self.command("bash -ec");
        command.arg(script);
        command
    }

    pub fn sh(&self, script: &str) -> String {
        let output = self
            .script(script)
            .stdout(Stdio::piped())
            .stderr(Stdio::inherit())
            .output()
            .unwrap();
        assert!(output.status.success(), "{script} failed");
        String::from_utf8_lossy(&output.stdout).trim().into()
    }

    /// A packed, checked-out repository of `files` files, 50 to a folder. Each further commit edits three; every tenth
    /// also replaces a file with another, and every twentieth is a merge.
    pub fn repository(&self, name: &str, files: usize, commits: usize) {
        self.sh(&format!("git init -q {name}"));
        let mut import = self
            .command(&format!("git -C {name} fast-import --quiet"))
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let mut out = BufWriter::new(import.stdin.take().unwrap());
        let folders = files.div_ceil(50);
        let path = |n: usize| format!("src/{}/file-{n}.c", n % folders);
        for commit in 1..=commits {
            let time = 1_500_000_000 + commit * 600;
            write!(out, "commit refs/heads/main\nmark :{commit}\ncommitter Bench <bench@example.com> {time} +0000\ndata 6\nchange\n").unwrap();
            if commit % 20 == 0 {
                writeln!(out, "merge :{}", commit - 15).unwrap();
            }
            // Nothing is collected: a child's peak memory is reported as no less than ours when it starts.
            let first = 0..if commit == 1 { files } else { 0 };
            let edited = [7919, 104_729, 1_299_709]
                .map(|step| commit * step % files)
                .into_iter()
                .filter(|_| commit > 1);
            let added = (commit % 10 == 0).then_some(files + commit);
            if added.is_some() {
                writeln!(out, "D {}", path(files + commit - 10)).unwrap();
            }
            for name in first.chain(edited).chain(added).map(path) {
                let text =
                    format!("/* {name} */\nint revision(void)\n{{\n\treturn {commit};\n}}\n");
                write!(out, "M 644 inline {name}\ndata {}\n{text}\n", text.len()).unwrap();
            }
        }
        drop(out);
        assert!(import.wait().unwrap().success());
        // The pause lets git trust the files' times, as it does in any checkout that is not brand new.
        let repack = if commits > 1 {
            "git repack -qadf"
        } else {
            "true"
        };
        self.sh(&format!(
            "cd {name}; {repack}; git reset -q --hard; sleep 1; git status -s; sync"
        ));
    }

    /// A history in the manner of git's own: 2,000 files in three large folders, and topics of three commits each that
    /// start up to 200 merges back. Every third topic adds a file, and every twentieth deletes one.
    pub fn repository_with_merges(&self, name: &str, commits: usize) {
        self.sh(&format!("git init -q {name}"));
        let mut import = self
            .command(&format!("git -C {name} fast-import --quiet"))
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let mut out = BufWriter::new(import.stdin.take().unwrap());
        let path = |n: usize| format!("{}file-{n}.c", ["", "doc/", "t/", "t/"][n % 4]);
        let put = |path: &str, mark: usize| {
            let text = format!("/* {path} */\nint revision(void)\n{{\n\treturn {mark};\n}}\n");
            format!("M 644 inline {path}\ndata {}\n{text}\n", text.len())
        };
        let mut commit = |branch: &str, mark: usize, parents: String, changes: &str| {
            let time = 1_500_000_000 + mark * 600;
            write!(out, "commit {branch}\nmark :{mark}\ncommitter Bench <bench@example.com> {time} +0000\ndata 6\nchange\n{parents}{changes}").unwrap();
        };
        let first: String = (0..2000)
            .map(path)
            .chain(["COPYING".into()])
            .map(|path| put(&path, 0))
            .collect();
        commit("refs/heads/main", 4, String::new(), &first);
        for topic in 2..=commits / 4 {
            let mut parent = 4 * topic.saturating_sub(1 + topic * 7919 % 200).max(1);
            let mut all = String::new();
            for mark in 4 * topic - 3..4 * topic {
                let mut changes = put(&path(mark * 104_729 % 2000), mark)
                    + &put(&path(mark * 1_299_709 % 2000), mark);
                if mark % 4 == 1 && topic % 3 == 0 {
                    changes += &put(&path(2000 + topic), mark);
                } else if mark % 4 == 2 && topic % 20 == 0 && topic > 300 {
                    changes += &format!("D {}\n", path(2000 + (topic - 300) / 3 * 3));
                }
                commit("refs/topic", mark, format!("from :{parent}\n"), &changes);
                all += &changes;
                parent = mark;
            }
            commit(
                "refs/heads/main",
                4 * topic,
                format!("merge :{parent}\n"),
                &all,
            );
        }
        drop(out);
        assert!(import.wait().unwrap().success());
        self.sh(&format!(
            "cd {name}; git repack -qadf; git reset -q --hard; sleep 1; git status -s; sync"
        ));
    }

    /// `repository` is only read.
    pub fn clone_of(&self, repository: &str, name: &str) {
        let mut clone = self.command("git clone -q --shared");
        assert!(
            clone
                .arg(std::path::absolute(repository).unwrap())
                .arg(name)
                .status()
                .unwrap()
                .success()
        );
    }

    /// Empty worktrees, written directly: `git worktree add` reads the whole registry each time.
    pub fn register_worktrees(&self, repo: &str, number: usize) {
        let head = self.sh(&format!("git -C {repo} rev-parse HEAD"));
        for n in 0..number {
            let (admin, root) = (
                self.path(&format!("{repo}/.git/worktrees/w{n}")),
                self.path(&format!("trees/w{n}")),
            );
            [&admin, &root]
                .iter()
                .for_each(|dir| std::fs::create_dir_all(dir).unwrap());
            let (back, link) = (
                root.join(".git").display().to_string(),
                format!("gitdir: {}", admin.display()),
            );
            for (file, line) in [
                (admin.join("HEAD"), &head[..]),
                (admin.join("commondir"), "../.."),
                (admin.join("gitdir"), &back),
                (root.join(".git"), &link),
            ] {
                std::fs::write(file, format!("{line}\n")).unwrap();
            }
        }
    }
}
