fn main() -> std::process::ExitCode {
    weighin::cli::main()
}
