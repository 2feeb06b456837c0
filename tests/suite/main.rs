//! Scenarios on real repositories, with real git and real child processes.

mod lab;
