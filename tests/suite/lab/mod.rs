//! The fixture builder: a temporary folder with its own HOME and git config, in which real commands run.
//!
//! The `git` on the PATH is the one under test. `UPKEEP_TEST_FORMAT` may list `sha256`, `reftable` and `relative`.
//! Nothing else that the test run inherits reaches a lab.

mod inherited;
mod outcome;
#[cfg(target_os = "linux")]
mod steps;
mod terminal;
#[cfg(target_os = "linux")]
mod tracer;

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub use outcome::{Outcome, strings};

/// Shell functions for every script.
const HELPERS: &str = r#"
put() { mkdir -p "$(dirname "$1")"; printf '%s\n' "${2-$1}" > "$1"; }
commit() { put "$@"; git add -- "$1"; git commit -qm "add $1"; }
drop() { git rm -rq -- "$1"; git commit -qm "drop $1"; }
text() { for i in $(seq "${2-20}"); do echo "line $i of the $1 module, with enough words to count"; done; }
expire_rescues() { sed -i.old 's/"expires":"[0-9]*/"expires":"2020/' .git/upkeep/rescues/*/manifest.json; rm .git/upkeep/rescues/*/*.old; }
backdate() { find "$@" -exec touch -h -t 202001010000 {} +; }
"#;

pub struct Lab {
    _temp: tempfile::TempDir,
    /// Where the repositories go.
    pub root: PathBuf,
    pub home: PathBuf,
    /// Where the binaries under test are.
    pub bin: PathBuf,
    /// As in `UPKEEP_TEST_FORMAT`.
    formats: String,
}

/// Ends its process when dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn chosen_formats() -> String {
    std::env::var("UPKEEP_TEST_FORMAT").unwrap_or_default()
}

#[allow(dead_code, reason = "not every test binary uses it")]
pub fn has_format(name: &str) -> bool {
    chosen_formats().contains(name)
}

pub fn bin_dir() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_git-fresh")).parent().unwrap()
}

/// Ends a test that lacks something on this host. That is a failure if `UPKEEP_TEST_NO_SKIP` is set, as it is in CI.
pub fn skip(why: &str) {
    let is_forbidden = std::env::var_os("UPKEEP_TEST_NO_SKIP").is_some();
    assert!(!is_forbidden, "no test may be skipped here, but {why}");
    does_not_apply(why);
}

/// Says, past the test harness's capture, why a test does nothing. Only a choice of formats is a reason to call it.
pub fn does_not_apply(why: &str) {
    use std::io::Write;
    let _ = writeln!(
        std::io::stderr(),
        "SKIPPED {}: {why}",
        std::thread::current().name().unwrap_or_default()
    );
}

pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Lab {
    pub fn new() -> Self {
        Self::with_formats(chosen_formats())
    }

    /// A lab with SHA-1 ids, refs in files and absolute links, whatever formats the run has chosen.
    #[allow(dead_code, reason = "only the tests of released behaviour use it")]
    pub fn with_default_formats() -> Self {
        Self::with_formats(String::new())
    }

    fn with_formats(formats: String) -> Self {
        inherited::reset_own_process();
        // The caller's TMPDIR may lie in a repository, be closed to other users, or have a name that needs quotes.
        let temp = tempfile::tempdir_in("/tmp").unwrap();
        let top = temp.path().canonicalize().unwrap();
        let lab = Self {
            _temp: temp,
            root: top.join("lab"),
            home: top.join("home"),
            bin: bin_dir().to_owned(),
            formats,
        };
        for dir in ["lab", "home", "tmp", "tools"] {
            std::fs::create_dir(top.join(dir)).unwrap();
        }
        inherited::link_tools(&top.join("tools"));
        let config = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n\
                      [maintenance]\nauto = false\n[protocol \"file\"]\nallow = always\n[advice]\ndetachedHead = false\n\
                      [uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n";
        let relative = if lab.formats.contains("relative") {
            "[worktree]\nuseRelativePaths = true\n"
        } else {
            ""
        };
        std::fs::write(lab.home.join(".gitconfig"), format!("{config}{relative}")).unwrap();
        lab
    }

    /// A lab with a repository `repo` of one commit, in which `script` has then run.
    pub fn with_repo(script: &str) -> Self {
        let lab = Self::new();
        lab.sh(
            ".",
            &format!("git init -q repo; cd repo; commit README; {script}"),
        );
        lab
    }

    /// As [`Lab::with_repo`], with `repo` and `other` both clones of `origin.git`.
    pub fn with_clones(script: &str) -> Self {
        let lab = Self::new();
        lab.sh(".", "git init -q other; cd other; commit README; git clone -q --bare . ../origin.git; git remote add origin ../origin.git");
        lab.sh(
            ".",
            &format!(
                "git -C other push -qu origin main; git clone -q origin.git repo; cd repo; {script}"
            ),
        );
        lab
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative).components().collect()
    }

    pub fn abs(&self, relative: &str) -> String {
        self.path(relative).display().to_string()
    }

    pub fn exists(&self, relative: &str) -> bool {
        self.path(relative).symlink_metadata().is_ok()
    }

    pub fn read(&self, relative: &str) -> String {
        std::fs::read_to_string(self.path(relative))
            .unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        std::fs::write(self.path(relative), content).unwrap();
    }

    pub fn environment(&self) -> Vec<(&'static str, String)> {
        let top = self.root.parent().unwrap().display();
        let path = format!(
            "{}:{top}/tools:{}",
            self.bin.display(),
            inherited::SYSTEM_PATH
        );
        let mut variables = vec![
            ("PATH", path),
            ("TMPDIR", format!("{top}/tmp")),
            ("TZ", "UTC".into()),
            ("HOME", self.home.display().to_string()),
            ("LAB", self.root.display().to_string()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_ATTR_NOSYSTEM", "1".into()),
            ("GIT_EDITOR", "true".into()),
            ("GIT_AUTHOR_DATE", "2024-05-06T12:00:00Z".into()),
            ("GIT_COMMITTER_DATE", "2024-05-06T12:00:00Z".into()),
        ];
        if self.formats.contains("sha256") {
            variables.push(("GIT_DEFAULT_HASH", "sha256".into()));
        }
        if self.formats.contains("reftable") {
            variables.push(("GIT_DEFAULT_REF_FORMAT", "reftable".into()));
        }
        variables
    }

    /// A program in `dir` with the lab's environment and nothing else, and with no terminal to ask at.
    pub fn command(&self, dir: &str, program: &str) -> Command {
        let mut command = Command::new(program);
        inherited::start_afresh(&mut command);
        command.current_dir(self.path(dir)).envs(self.environment());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command
    }

    pub fn script(&self, dir: &str, script: &str) -> Command {
        let mut command = self.command(dir, "bash");
        command.arg("-ec").arg(format!("{HELPERS}{script}"));
        command
    }

    /// Runs a bash script, which ends at its first failure.
    pub fn run(&self, dir: &str, script: &str) -> Outcome {
        Outcome::of(
            script,
            self.script(dir, script)
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .output()
                .unwrap(),
        )
    }

    /// The trimmed output of a script that must succeed.
    pub fn sh(&self, dir: &str, script: &str) -> String {
        self.run(dir, script).exits(0).stdout.trim().to_owned()
    }

    pub fn head(&self, dir: &str) -> String {
        self.sh(dir, "git rev-parse HEAD")
    }

    /// Starts a script that ends in `exec`, and waits until it has come that far.
    pub fn start(&self, dir: &str, script: &str) -> Running {
        let mut child = Running(self.script(dir, script).spawn().unwrap());
        let command = || {
            self.command("..", "ps")
                .args(["-o", "args=", "-p", &child.0.id().to_string()])
                .stdout(Stdio::piped())
                .output()
                .unwrap()
                .stdout
        };
        wait_until("the script has come to its exec", || {
            !command().starts_with(b"bash -ec")
        });
        assert_eq!(child.0.try_wait().unwrap(), None, "it has ended: {script}");
        child
    }

    pub fn sleep_in(&self, dir: &str) -> Running {
        Running(self.command(dir, "sleep").arg("600").spawn().unwrap())
    }

    /// The mode and bytes of each file below `dir`, apart from names that `skip` picks.
    pub fn files(&self, dir: &str, skip: &[&str]) -> BTreeMap<PathBuf, String> {
        let (top, mut found) = (self.path(dir), BTreeMap::new());
        let mut ahead = vec![top.clone()];
        while let Some(path) = ahead.pop() {
            let meta = path.symlink_metadata().unwrap();
            let content = match std::fs::read_link(&path) {
                _ if skip.iter().any(|name| path.ends_with(name)) => continue,
                _ if meta.is_dir() => {
                    ahead.extend(
                        std::fs::read_dir(&path)
                            .unwrap()
                            .map(|entry| entry.unwrap().path()),
                    );
                    continue;
                }
                Ok(target) => format!("-> {}", target.display()),
                Err(_) => format!(
                    "{:o} {}",
                    meta.permissions().mode(),
                    std::fs::read(&path).unwrap().escape_ascii()
                ),
            };
            found.insert(path.strip_prefix(&top).unwrap().to_owned(), content);
        }
        found
    }

    /// All that a person would call the state of a checkout: HEAD, branch, index with its bits, and files.
    pub fn state(&self, dir: &str) -> (String, BTreeMap<PathBuf, String>) {
        let git = "git rev-parse HEAD --symbolic-full-name HEAD; git ls-files -sv; git --no-optional-locks status --porcelain -uall";
        (self.sh(dir, git), self.files(dir, &[".git"]))
    }

    /// Runs a script with mounts of its own, or says why not.
    pub fn with_own_mounts(&self, dir: &str, script: &str) -> Option<Outcome> {
        if self.run(".", "unshare -rm mount -t tmpfs none /proc").code != 0 {
            skip("it needs a mount namespace (`unshare -rm`)");
            return None;
        }
        std::fs::write(self.home.join("script"), format!("{HELPERS}{script}")).unwrap();
        Some(self.run(dir, "unshare -rm bash -e ~/script"))
    }

    /// A prefix that runs a command as a user without privileges, who now owns the lab. `None` unless we are root.
    pub fn as_nobody(&self) -> Option<&'static str> {
        if self.run(".", "[ $(id -u) = 0 ] && command -v setpriv").code != 0 {
            skip("it needs root and setpriv, in order to be two users");
            return None;
        }
        // The build folder may be closed to others.
        let bin = bin_dir().display();
        self.sh(".", &format!("mkdir ~/bin; cp -l '{bin}'/git-*[!d] '{bin}/git-wt-guard' ~/bin || cp '{bin}'/git-*[!d] '{bin}/git-wt-guard' ~/bin"));
        self.sh(
            ".",
            "chmod 755 ..; chown -R 65534:65534 .; chown 65534 ~ $TMPDIR",
        );
        Some("PATH=~/bin:$PATH setpriv --reuid=65534 --regid=65534 --clear-groups")
    }
}

/// The same cases on every run, and no files written.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Default::default()
    }
}
