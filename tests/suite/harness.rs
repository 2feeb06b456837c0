//! The lab itself: a crash test is worth no more than the tracer that it relies on.

use std::fs::{self, File};
use std::io::{IoSlice, Write};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::process::Command;

use crate::lab::Lab;

/// An argument that matches no test. It tells a test that it has been started by itself.
const INNER: &str = "as-the-inner-run";

fn is_inner_run() -> bool {
    std::env::args().any(|argument| argument == INNER)
}

/// The command line that starts the calling test again.
fn inner_run() -> [String; 5] {
    let program = std::env::current_exe().unwrap().display().to_string();
    let test = std::thread::current().name().unwrap().to_owned();
    [
        program,
        "--exact".into(),
        "--nocapture".into(),
        test,
        INNER.into(),
    ]
}

/// Says what it is about to do, on stdout.
fn act<T>(name: &str, action: impl FnOnce() -> std::io::Result<T>) -> T {
    println!("\nnext: {name}");
    action().unwrap()
}

fn take_each_kind_of_step() {
    act("read", || fs::read("source"));
    act("discard", || fs::write("/dev/null", "x"));
    let source = File::open("source").unwrap();
    let mut file = act("create", || File::create_new("file"));
    act("write", || file.write(b"x"));
    act("pwrite", || file.write_at(b"x", 0));
    act("writev", || file.write_vectored(&[IoSlice::new(b"x")]));
    act("copy_file_range", || {
        Ok(rustix::fs::copy_file_range(&source, None, &file, None, 1)?)
    });
    act("sendfile", || {
        Ok(rustix::fs::sendfile(&file, &source, None, 1)?)
    });
    act("ftruncate", || file.set_len(1));
    act("truncate", || {
        File::options().write(true).truncate(true).open("file")
    });
    act("mode", || {
        fs::set_permissions("file", fs::Permissions::from_mode(0o600))
    });
    act("owner", || {
        std::os::unix::fs::fchown(&file, Some(file.metadata()?.uid()), None)
    });
    act("time", || file.set_modified(std::time::UNIX_EPOCH));
    act("link", || fs::hard_link("file", "link"));
    act("symlink", || std::os::unix::fs::symlink("file", "symlink"));
    act("rename", || fs::rename("link", "renamed"));
    act("unlink", || fs::remove_file("renamed"));
    act("mkdir", || fs::create_dir("folder"));
    act("rmdir", || fs::remove_dir("folder"));
    act("child", || {
        Command::new("sh")
            .args(["-c", "mkdir a b; rmdir a b"])
            .status()
    });
    println!("\nnext: exit");
}

#[test]
fn the_tracer_stops_before_each_kind_of_step_on_another_thread() {
    if is_inner_run() {
        return std::thread::spawn(take_each_kind_of_step).join().unwrap();
    }
    let words = inner_run();
    let words = words.each_ref().map(String::as_str);
    let mut steps = Vec::new();
    for chosen in 0.. {
        let lab = Lab::new();
        lab.write("source", "content");
        let run = lab.step_through(".", &words, |step| step != chosen);
        let last = run
            .stdout
            .lines()
            .filter_map(|line| line.strip_prefix("next: "))
            .next_back();
        let last = last.unwrap_or_else(|| panic!("{run}")).to_owned();
        match last.as_str() {
            "create" => assert!(!lab.exists("file"), "the kill came after the step"),
            "write" => assert_eq!(lab.read("file"), "", "the kill came after the step"),
            _ => {}
        }
        steps.push(last);
        if run.code != -1 {
            break;
        }
    }
    assert_eq!(
        steps.join(" "),
        "create write pwrite writev copy_file_range sendfile ftruncate truncate mode owner time link symlink \
         rename unlink mkdir rmdir child exit"
    );
}

#[test]
fn a_lab_inherits_nothing() {
    let lab = Lab::new();
    if is_inner_run() {
        lab.write("file", "");
        // The signals above 31 start with some that belong to the C library.
        let report = "umask; stat -c %a file
            for mask in $(grep -E '^Sig(Ign|Blk)' /proc/self/status | cut -f2); do echo $((0x$mask & 0x7fffffff)); done
            (: < /dev/tty) 2> /dev/null || echo no terminal; (: <&9) 2> /dev/null || echo no descriptor
            echo ${STRAY-no variable}; command -v stray || echo no program; mktemp -u | grep -c ^$(dirname $LAB)/";
        return assert_eq!(
            lab.sh(".", report),
            "0022\n644\n0\n0\nno terminal\nno descriptor\nno variable\nno program\n1"
        );
    }
    lab.sh(".", "put bin/stray; chmod +x bin/stray");
    let inner = inner_run().map(|word| format!("'{word}'")).join(" ");
    let hostile = "trap '' INT HUP; umask 077; exec 9< bin/stray; export STRAY=1 TMPDIR=/absent PATH=$LAB/bin:$PATH";
    let shown = lab.terminal(".", &format!("{hostile}; {inner}")).exits(0);
    assert!(shown.contains("1 passed"), "{shown}");
}
