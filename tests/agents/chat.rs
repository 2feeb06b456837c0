//! A running agent whose model is the test.
//!
//! Between two calls the agent waits for a reply, so whatever the test does then wins the race every time.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::agent::{Agent, Reply};
use crate::lab::{Lab, Running};
use crate::server::{Request, Server};

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Chat<'a> {
    agent: &'a dyn Agent,
    server: Server,
    process: Running,
    log: PathBuf,
    waiting: Option<Request>,
    turn: usize,
}

/// All the text that the model got in answer to one reply.
pub struct Heard(String);

impl<'a> Chat<'a> {
    pub fn start(agent: &'a dyn Agent, lab: &Lab, dir: &str) -> Self {
        let (server, log) = (Server::start(), lab.home.join("agent.log"));
        let output = File::create(&log).unwrap();
        let mut command = agent.command(lab, dir, &server.url);
        command
            .env("TMPDIR", &lab.home)
            .stdout(output.try_clone().unwrap())
            .stderr(output);
        let process = Running(command.spawn().unwrap());
        let mut chat = Self {
            agent,
            server,
            process,
            log,
            waiting: None,
            turn: 0,
        };
        chat.listen();
        chat
    }

    pub fn write(&mut self, path: &str, line: &str) -> Heard {
        let heard = self.reply(&self.agent.write(path, line));
        if self.agent.makes_folders() || !heard.has("does not exist. You need to create it") {
            return heard;
        }
        self.shell(&format!("mkdir -p \"$(dirname '{path}')\""));
        self.reply(&self.agent.write(path, line))
    }

    pub fn shell(&mut self, script: &str) -> Heard {
        self.reply(&self.agent.shell(script))
    }

    pub fn reply(&mut self, reply: &Reply) -> Heard {
        self.send(reply);
        self.heard()
    }

    /// Whether the request that waits is of a conversation that began with `task`.
    pub fn is_asked_by(&self, task: &str) -> bool {
        self.waiting
            .as_ref()
            .is_some_and(|request| text(&request.body["messages"][0]).contains(task))
    }

    /// Gives what is new in the request that waits.
    pub fn heard(&self) -> Heard {
        let request = self.waiting.as_ref().expect("the agent ended early");
        let heard: String = self.agent.news(&request.body).iter().map(text).collect();
        println!("--- the model hears\n{heard}");
        Heard(heard)
    }

    pub fn finish(mut self) {
        self.send(&Reply::Text("done"));
        assert!(
            self.waiting.is_none(),
            "the agent went on after the last reply"
        );
        assert!(self.process.0.wait().unwrap().success(), "the agent failed");
    }

    fn send(&mut self, reply: &Reply) {
        let request = self.waiting.take().expect("the agent ended early");
        self.answer(request, reply);
        self.listen();
    }

    fn answer(&mut self, request: Request, reply: &Reply) {
        self.turn += 1;
        request.answer(&self.agent.encode(reply, self.turn));
    }

    /// Waits until the agent asks for the next move, or ends.
    fn listen(&mut self) {
        let start = Instant::now();
        while self.waiting.is_none() && self.process.0.try_wait().unwrap().is_none() {
            assert!(
                start.elapsed() < PATIENCE,
                "the agent neither asks nor ends"
            );
            match self.server.requests.recv_timeout(Duration::from_millis(50)) {
                Ok(request) if request.body["tools"][0].is_object() => self.waiting = Some(request),
                // A request that offers no tools is a side job, such as finding a title.
                Ok(request) => self.answer(request, &Reply::Text("ok")),
                Err(_) => {}
            }
        }
    }
}

impl Drop for Chat<'_> {
    fn drop(&mut self) {
        println!(
            "--- the agent printed\n{}",
            String::from_utf8_lossy(&std::fs::read(&self.log).unwrap_or_default())
        );
    }
}

impl Heard {
    pub fn has(&self, text: &str) -> bool {
        self.0.contains(text)
    }

    /// Gives the rest of the line on which `words` stand, up to any tag that the agent has put behind it.
    #[track_caller]
    pub fn command_after(&self, words: &str) -> &str {
        let (_, rest) = self.says(words).0.split_once(words).unwrap();
        rest.split(['\n', '<']).next().unwrap()
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.0.contains(text), "expected {text:?} in\n{}", self.0);
        self
    }

    #[track_caller]
    pub fn omits(&self, text: &str) -> &Self {
        assert!(
            !self.0.contains(text),
            "did not expect {text:?} in\n{}",
            self.0
        );
        self
    }

    /// The command that a denial offers on a line of its own.
    #[track_caller]
    pub fn way_back(&self) -> &str {
        let line = self
            .0
            .lines()
            .map(str::trim)
            .find(|line| line.starts_with("git wt-guard restore "));
        line.unwrap_or_else(|| panic!("no way back is offered in\n{}", self.0))
    }
}

/// Each string in `value`, on a line of its own.
fn text(value: &Value) -> String {
    match value {
        Value::String(string) => format!("{string}\n"),
        Value::Array(items) => items.iter().map(text).collect(),
        Value::Object(fields) => fields.values().map(text).collect(),
        _ => String::new(),
    }
}
