//! The command line. It reads the configuration and starts the other front ends.

mod add;
mod backup;
mod board_options;
mod boards;
mod chat;
mod client;
mod config;
mod doctor;
mod download;
mod eval;
mod init;
mod interrupt;
mod jobs;
mod jury_options;
mod logs;
mod page_settings;
mod rubric;
mod score;
mod serve;
mod suite;
mod terminal;
mod tokens;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

pub use config::Config;

const EXAMPLES: &str = "\
Examples:
  weighin samples
  weighin chat examples/tickets.csv --task \"How urgent is this ticket?\" --scale 1-4
  weighin export --out scored.xlsx
  weighin help score";

#[derive(Parser)]
#[command(version, about, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The configuration file [default: weighin/config.toml in your configuration folder, if it exists]
    #[arg(long, global = true, env = "WEIGHIN_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where boards are kept [default: weighin in your data folder]
    #[arg(long, global = true, env = "WEIGHIN_DATA_DIR", value_name = "FOLDER")]
    data_dir: Option<PathBuf>,
    #[command(flatten)]
    logs: logs::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Score a file
    #[command(after_help = score::EXAMPLES)]
    Score(score::Options),
    /// Score a file and steer the scores in conversation
    #[command(after_help = chat::EXAMPLES)]
    Chat(chat::Options),
    /// Add records to a board, and print their scores
    #[command(after_help = add::EXAMPLES)]
    Add(add::Options),
    /// Test an AI application with a suite of questions
    #[command(after_help = suite::EXAMPLES)]
    Suite(suite::Options),
    /// List the boards, newest first
    Boards(boards::List),
    /// Write a board's records with their scores
    #[command(after_help = boards::EXPORT_EXAMPLES)]
    Export(boards::Export),
    /// Report how well a board's scores hold up, and what each phase of the method adds
    #[command(after_help = rubric::AUDIT_EXAMPLES)]
    Audit(rubric::AuditOptions),
    /// Erase a board or some of its records, with all that was stored about them
    #[command(after_help = boards::ERASE_EXAMPLES)]
    Erase(boards::Erase),
    /// Make, list and revoke tokens for the REST API
    #[command(after_help = tokens::EXAMPLES)]
    Tokens {
        #[command(subcommand)]
        command: Option<tokens::Command>,
    },
    /// Serve the REST API, and the Discord and Slack bots whose tokens are set
    #[command(after_help = serve::EXAMPLES)]
    Serve(serve::Options),
    /// Check each model, token and scope, and say what to fix
    Doctor,
    /// Write every board to a file, whether or not a server runs
    #[command(after_help = backup::EXAMPLES)]
    Backup(backup::Options),
    /// Fill a new data folder from a backup
    #[command(after_help = backup::EXAMPLES)]
    Restore(backup::Options),
    /// Measure how well the model understands plain requests
    #[command(after_help = eval::EXAMPLES)]
    Eval(eval::Options),
    /// Write an annotated configuration file
    #[command(after_help = init::INIT_EXAMPLES)]
    Init,
    /// Write out sample files to try
    #[command(after_help = init::SAMPLES_EXAMPLES)]
    Samples(init::Samples),
    /// Print completions for a shell
    #[command(after_help = init::COMPLETIONS_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::note(format_args!("weighin: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> anyhow::Result<()> {
    crate::model::install_crypto();
    let _log = logs::start(&cli.logs, matches!(cli.command, Command::Serve(_)));
    let config = || Config::load(cli.config.as_deref(), cli.data_dir);
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(async {
        match cli.command {
            Command::Score(options) => score::run(&config()?, options).await,
            Command::Chat(options) => chat::run(&config()?, options).await,
            Command::Add(options) => add::run(&config()?, options).await,
            Command::Suite(options) => suite::run(&config()?, options).await,
            Command::Boards(options) => boards::list(&config()?, options).await,
            Command::Export(options) => boards::export(&config()?, options).await,
            Command::Audit(options) => rubric::audit(&config()?, options).await,
            Command::Erase(options) => boards::erase(&config()?, options).await,
            Command::Tokens { command } => tokens::run(&config()?, command).await,
            Command::Backup(options) => backup::save(&config()?, options).await,
            Command::Restore(options) => backup::restore(&config()?, options),
            Command::Eval(options) => eval::run(config()?, options).await,
            Command::Init => init::configuration(cli.config.clone()),
            Command::Samples(options) => init::samples(options),
            Command::Completions { shell } => init::completions(shell, Cli::command()),
            Command::Doctor => doctor::run(&config()?).await,
            Command::Serve(options) => serve::run(&config()?, options).await,
        }
    });
    // All that was acknowledged is on disk, so nothing is waited for.
    runtime.shutdown_background();
    result
}
