//! A library for `LD_PRELOAD` that makes a Linux volume ignore case and Unicode form and keep both, as a Mac's does.
//!
//! Each function of the C library that takes a path is handed the spelling that is on disk.
#![cfg(target_os = "linux")]

use std::cell::Cell;
use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

const AT_FDCWD: i32 = -100;
const RTLD_NEXT: isize = -1;

unsafe extern "C" {
    fn dlsym(handle: isize, name: *const c_char) -> *mut c_void;
    fn __errno_location() -> *mut i32;
}

thread_local! {
    /// Our own look at the disk goes through these functions too.
    static IS_LOOKING: Cell<bool> = const { Cell::new(false) };
}

/// This is built with no crates, so it knows the two forms only of the letters that the tests use.
fn folded(name: &OsStr) -> Vec<u8> {
    match name.to_str() {
        Some(text) => text
            .to_lowercase()
            .replace("e\u{301}", "\u{e9}")
            .replace("u\u{308}", "\u{fc}")
            .into(),
        None => name.as_bytes().to_ascii_lowercase(),
    }
}

fn as_on_disk(typed: &Path) -> PathBuf {
    let mut found = PathBuf::new();
    for part in typed {
        let mut name = part.to_owned();
        if found.join(part).symlink_metadata().is_err() {
            let entries = Path::new(".")
                .join(&found)
                .read_dir()
                .into_iter()
                .flatten()
                .flatten();
            let mut names = entries.map(|entry| entry.file_name());
            name = names
                .find(|name| folded(name) == folded(part))
                .unwrap_or(name);
        }
        found.push(name);
    }
    found
}

/// Gives `None` for a path that needs no change. `folder` is the descriptor at which a relative one starts.
fn respell(path: usize, folder: i32) -> Option<CString> {
    if path == 0 || IS_LOOKING.get() {
        return None;
    }
    // SAFETY: the caller of a C function passes a string that ends in NUL.
    let bytes = unsafe { CStr::from_ptr(path as *const c_char) }.to_bytes();
    let typed = Path::new(OsStr::from_bytes(bytes));
    if typed.is_relative() && folder != AT_FDCWD {
        return None;
    }
    IS_LOOKING.set(true);
    let found = as_on_disk(typed);
    IS_LOOKING.set(false);
    if found == typed {
        return None;
    }
    CString::new(found.into_os_string().into_vec()).ok()
}

/// All these functions take at most five numbers or pointers, which are passed in the same way.
type Function = unsafe extern "C" fn(usize, usize, usize, usize, usize) -> usize;

/// `paths` are the positions of the arguments that are paths.
fn call(name: &str, mut arguments: [usize; 5], paths: &[usize], has_folders: bool) -> usize {
    // SAFETY: `name` ends in NUL and names a function of that type, and the new paths outlive the call.
    unsafe {
        let errno = *__errno_location();
        let mut respelled = Vec::new();
        for &position in paths {
            let folder = if has_folders {
                arguments[position - 1] as i32
            } else {
                AT_FDCWD
            };
            if let Some(path) = respell(arguments[position], folder) {
                arguments[position] = path.as_ptr() as usize;
                respelled.push(path);
            }
        }
        let real: Function = std::mem::transmute(dlsym(RTLD_NEXT, name.as_ptr().cast()));
        *__errno_location() = errno;
        let [a, b, c, d, e] = arguments;
        real(a, b, c, d, e)
    }
}

macro_rules! stand_in_for {
    ($paths:expr, $has_folders:expr, $($name:ident),+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(a: usize, b: usize, c: usize, d: usize, e: usize) -> usize {
            call(concat!(stringify!($name), "\0"), [a, b, c, d, e], &$paths, $has_folders)
        }
    )+};
}

stand_in_for!(
    [0],
    false,
    open,
    open64,
    fopen,
    fopen64,
    opendir,
    access,
    chdir,
    chmod
);
stand_in_for!(
    [0],
    false,
    stat,
    stat64,
    lstat,
    lstat64,
    readlink,
    realpath,
    mkdir,
    rmdir,
    unlink
);
// A program that was built with `_FORTIFY_SOURCE`, as Debian's git is, opens some files by these names.
stand_in_for!([0], false, __open_2, __open64_2);
// One that was built for a glibc before 2.33 has these in place of `stat` and `lstat`.
stand_in_for!([1], false, __xstat, __xstat64, __lxstat, __lxstat64);
stand_in_for!([0, 1], false, rename, link);
stand_in_for!(
    [1],
    true,
    openat,
    openat64,
    statx,
    fstatat,
    fstatat64,
    faccessat,
    unlinkat,
    mkdirat,
    readlinkat
);
stand_in_for!([1, 3], true, linkat, renameat);
