//! What a static glibc must do differently. `build.rs` has the linker send each call of `name` to `__wrap_name`, also
//! those in `std` and gix, and gives the original the name `__real_name`.

use std::ffi::{c_char, c_int};
use std::sync::Once;

use libc::{passwd, uid_t};

unsafe extern "C" {
    fn __nss_configure_lookup(database: *const c_char, sources: *const c_char) -> c_int;
    fn __real_getpwnam(name: *const c_char) -> *mut passwd;
    fn __real_getpwuid_r(
        uid: uid_t,
        user: *mut passwd,
        buffer: *mut c_char,
        length: usize,
        found: *mut *mut passwd,
    ) -> c_int;
}

/// To look for a user beyond `/etc/passwd`, glibc loads the host's libraries, and a static program crashes in those.
/// We wait for the first lookup, so that a hook that looks up nobody pays nothing.
fn keep_to_local_users() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        // SAFETY: both texts end in a NUL, and every lookup waits for this call.
        unsafe { __nss_configure_lookup(c"passwd".as_ptr(), c"files".as_ptr()) };
    });
}

/// gix calls this for a path in the config that starts with `~user`.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_getpwnam(name: *const c_char) -> *mut passwd {
    keep_to_local_users();
    // SAFETY: the caller's argument is passed on as it is.
    unsafe { __real_getpwnam(name) }
}

/// `std` calls this for the home folder when `HOME` is not set.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_getpwuid_r(
    uid: uid_t,
    user: *mut passwd,
    buffer: *mut c_char,
    length: usize,
    found: *mut *mut passwd,
) -> c_int {
    keep_to_local_users();
    // SAFETY: the caller's arguments are passed on as they are.
    unsafe { __real_getpwuid_r(uid, user, buffer, length, found) }
}

/// glibc calls this at each start, to look up the program's folder in `/proc`, which is slow. It needs that only to
/// find libraries, and we load none. Our answer is the one that it gives itself where there is no `/proc`.
#[unsafe(no_mangle)]
extern "C" fn __wrap__dl_get_origin() -> isize {
    const UNKNOWN: isize = -1;
    UNKNOWN
}
