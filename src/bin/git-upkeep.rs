fn main() -> std::process::ExitCode {
    git_upkeep::git_upkeep()
}
