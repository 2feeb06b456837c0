//! Scripts on a real pseudo-terminal.

use std::process::Stdio;

use rexpect::session::PtySession;

use super::Lab;

pub struct Terminal(PtySession);

impl Lab {
    pub fn terminal(&self, dir: &str, script: &str) -> Terminal {
        let mut command = self.script(
            dir,
            &format!("stty cols 200 rows 50; set +e; {script}; echo \"exit=$?.\""),
        );
        command
            .env("TERM", "xterm")
            .stdin(Stdio::inherit())
            .stdout(Stdio::inherit())
            .stderr(Stdio::inherit());
        Terminal(rexpect::session::spawn_command(command, Some(60_000)).unwrap())
    }
}

impl Terminal {
    /// Waits for `text`, and returns what came before it.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> String {
        // rexpect reads each byte as one character.
        let before = self
            .0
            .exp_string(&text.bytes().map(char::from).collect::<String>())
            .unwrap();
        String::from_utf8_lossy(&before.chars().map(|c| c as u8).collect::<Vec<_>>())
            .replace('\r', "")
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
        self
    }

    /// Waits for the end, and returns what was shown since the last wait.
    #[track_caller]
    pub fn exits(&mut self, code: i32) -> String {
        let shown = self.shows("exit=");
        assert_eq!(self.shows("."), code.to_string(), "{shown}");
        shown
    }
}
