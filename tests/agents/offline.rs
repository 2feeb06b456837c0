//! Runs a test where loopback is the only network, so that no agent can reach its maker.

use std::net::UdpSocket;
use std::os::fd::AsRawFd;
use std::process::Command;

use crate::packages;

const INSIDE: &str = "UPKEEP_TEST_OFFLINE";

/// Starts the calling test again in new namespaces, and runs `scenario` there.
///
/// A process with threads cannot enter a user namespace, and without one this would need root. The PID namespace ends
/// whatever an agent leaves running.
pub fn run(scenario: impl FnOnce()) {
    if std::env::var_os(INSIDE).is_some() {
        raise_loopback();
        return scenario();
    }
    packages::install();
    let test = std::thread::current().name().unwrap().to_owned();
    let mut command = Command::new("unshare");
    command
        .args([
            "--map-root-user",
            "--net",
            "--pid",
            "--mount-proc",
            "--kill-child",
        ])
        .env(INSIDE, "1");
    command.arg(std::env::current_exe().unwrap()).args([
        "--ignored",
        "--nocapture",
        "--exact",
        &test,
    ]);
    let output = command.output().expect("`unshare` is needed");
    let (stdout, stderr) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    println!("{stdout}");
    // A name that matches no test would succeed too.
    assert!(
        output.status.success() && stdout.contains("ok. 1 passed"),
        "{stderr}"
    );
}

fn raise_loopback() {
    let socket = UdpSocket::bind("0.0.0.0:0").unwrap();
    // SAFETY: all zeroes are a valid `ifreq`, and the call only reads it, on a socket that is open.
    let status = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(
            socket.as_raw_fd(),
            libc::SIOCSIFFLAGS as _,
            &raw const request,
        )
    };
    assert_eq!(
        status,
        0,
        "cannot bring up loopback: {}",
        std::io::Error::last_os_error()
    );
}
