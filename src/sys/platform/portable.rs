//! A reader of the process table for a system with no `/proc`. sysinfo lists the processes, and the platform adds the
//! files that each holds.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::process::{Held, Hold, Process, ProcessList};
use crate::sys::time_limit;

/// sysinfo gives no list at all if more processes have started than its buffer had room for.
const ATTEMPTS: usize = 5;

type HeldPaths = Vec<(Hold, PathBuf)>;

#[derive(Clone, Copy)]
pub struct Reader {
    pub list: fn() -> Vec<Process>,
    /// Gives the processes of our own user.
    pub own_pids: fn() -> Option<Vec<u32>>,
    /// Gives `None` for a process that we may not inspect.
    pub files_of: fn(u32) -> Option<HeldPaths>,
    /// The kernel may hang when it is asked about a file on a share that is dead.
    pub time_limit: Duration,
}

impl Reader {
    /// If the table cannot be read in time, or at all, the result is blind and empty.
    pub fn read(self) -> ProcessList {
        let blind = ProcessList {
            processes: Vec::new(),
            is_blind: true,
        };
        time_limit::within(self.time_limit, move || self.read_without_limit())
            .flatten()
            .unwrap_or(blind)
    }

    fn read_without_limit(self) -> Option<ProcessList> {
        let us = std::process::id();
        let mut lists = std::iter::repeat_with(self.list).take(ATTEMPTS);
        let mut processes = lists.find(|list| list.iter().any(|process| process.pid == us))?;
        for process in &mut processes {
            match (self.files_of)(process.pid) {
                Some(files) => process
                    .held
                    .extend(files.into_iter().map(|(hold, path)| held(hold, &path))),
                None => process.is_unreadable = true,
            }
        }

        // Root's processes are always closed to us. In an agent's sandbox, most of our user's own are too.
        let own: HashSet<_> = (self.own_pids)()?.into_iter().collect();
        let own = processes
            .iter()
            .filter(|process| process.pid != us && own.contains(&process.pid));
        let (closed, open): (Vec<_>, Vec<_>) = own.partition(|process| process.is_unreadable);
        let is_blind = closed.len() > open.len();
        Some(ProcessList {
            processes,
            is_blind,
        })
    }
}

/// We do not look at the file, which may be on a share that is dead. Without containers, its path is enough.
fn held(hold: Hold, path: &Path) -> Held {
    Held {
        hold,
        path: path.into(),
        meta: None,
    }
}

/// Gives each process with its arguments, its working directory and its root.
pub fn list() -> Vec<Process> {
    let always = UpdateKind::Always;
    let wanted = ProcessRefreshKind::nothing()
        .with_cmd(always)
        .with_cwd(always)
        .with_root(always);
    let Some(system) = refreshed(ProcessesToUpdate::All, wanted) else {
        return Vec::new();
    };
    let running = system
        .processes()
        .values()
        .filter(|process| process.status() != ProcessStatus::Zombie);
    running.map(describe).collect()
}

fn describe(process: &sysinfo::Process) -> Process {
    let folders = [(Hold::Cwd, process.cwd()), (Hold::Root, process.root())];
    let mut arguments: Vec<_> = process
        .cmd()
        .iter()
        .map(|word| word.as_bytes().to_vec())
        .collect();
    // The name is known also of a process whose arguments are closed to us.
    if arguments.is_empty() {
        arguments.push(process.name().as_bytes().to_vec());
    }
    Process {
        pid: process.pid().as_u32(),
        arguments,
        held: folders
            .into_iter()
            .filter_map(|(hold, path)| Some(held(hold, path?)))
            .collect(),
        has_own_mounts: false,
        is_unreadable: process.cwd().is_none(),
    }
}

pub fn parent(pid: u32) -> Option<u32> {
    let pid = Pid::from_u32(pid);
    let system = refreshed(
        ProcessesToUpdate::Some(&[pid]),
        ProcessRefreshKind::nothing(),
    )?;
    system.process(pid)?.parent().map(Pid::as_u32)
}

fn refreshed(which: ProcessesToUpdate, what: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(which, true, what.without_tasks());
    Some(system)
}

#[cfg(test)]
mod tests {
    use std::process::{Child, Command};
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    const READER: Reader = Reader {
        list,
        own_pids: || Some(Vec::new()),
        files_of: |_| Some(Vec::new()),
        time_limit: Duration::from_secs(60),
    };

    struct Sleeper(Child);

    impl Sleeper {
        fn in_folder(folder: &Path) -> Self {
            Self(
                Command::new("sleep")
                    .arg("600")
                    .current_dir(folder)
                    .spawn()
                    .unwrap(),
            )
        }
    }

    impl Drop for Sleeper {
        fn drop(&mut self) {
            let _ = self.0.kill();
            let _ = self.0.wait();
        }
    }

    /// Gives us and the processes 1 to 4, all of which can be read.
    fn five_processes() -> Vec<Process> {
        let process = |pid| Process {
            pid,
            ..Process::default()
        };
        [std::process::id(), 1, 2, 3, 4].map(process).into()
    }

    #[test]
    fn a_real_child_is_found_with_its_folder_its_files_and_its_parent() {
        let temp = tempfile::tempdir().unwrap();
        let folder = temp.path().canonicalize().unwrap();
        let child = Sleeper::in_folder(&folder);
        let files_of = |_| Some(vec![(Hold::OpenFile, "/share/dead/file".into())]);
        let snapshot = Reader { files_of, ..READER }.read();

        let found = snapshot
            .processes
            .iter()
            .find(|process| process.pid == child.0.id())
            .unwrap();
        let holds = |hold, path: &Path| {
            found
                .held
                .iter()
                .any(|held| held.hold == hold && held.path == path)
        };
        assert!(holds(Hold::Cwd, &folder) && holds(Hold::OpenFile, Path::new("/share/dead/file")));
        assert!(!found.is_unreadable && !snapshot.is_blind);
        assert_eq!(parent(child.0.id()), Some(std::process::id()));
    }

    #[test]
    fn an_empty_list_is_asked_for_again_and_never_taken_for_an_idle_host() {
        static CALLS: AtomicUsize = AtomicUsize::new(0);
        let list = || {
            if CALLS.fetch_add(1, SeqCst) < 2 {
                Vec::new()
            } else {
                five_processes()
            }
        };
        let snapshot = Reader { list, ..READER }.read();
        assert!(snapshot.processes.len() == 5 && !snapshot.is_blind);
        assert!(
            Reader {
                list: Vec::new,
                ..READER
            }
            .read()
            .is_blind
        );
    }

    #[test]
    fn only_closed_processes_of_our_own_user_make_it_blind() {
        let reader = Reader {
            list: five_processes,
            files_of: |pid| (pid > 3).then(Vec::new),
            ..READER
        };
        let beside_roots = Reader {
            own_pids: || Some(vec![3, 4]),
            ..reader
        }
        .read();
        let in_a_sandbox = Reader {
            own_pids: || Some(vec![2, 3, 4]),
            ..reader
        }
        .read();
        assert!(!beside_roots.is_blind && in_a_sandbox.is_blind);
        assert_eq!(
            beside_roots
                .processes
                .iter()
                .filter(|process| process.is_unreadable)
                .count(),
            3
        );
    }

    #[test]
    fn a_question_that_hangs_makes_it_blind() {
        let reader = Reader {
            list: five_processes,
            files_of: |_| loop {
                std::thread::park();
            },
            time_limit: Duration::from_millis(10),
            ..READER
        };
        assert!(reader.read().is_blind);
    }
}
