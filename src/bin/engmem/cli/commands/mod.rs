//! One file for each command: its flags, its call to the library and its output.

mod add_citation;
mod approve;
mod archive;
pub mod audit;
mod backup;
mod catalog;
pub mod check;
mod completions;
mod conflicts;
mod context;
mod contradict;
mod doctor;
mod due;
mod edit;
mod export;
mod find;
mod for_path;
mod forget;
mod graph;
mod health;
mod history;
pub mod hook;
mod import;
mod init;
mod link;
mod list;
mod list_citations;
mod man;
mod model;
mod patch;
mod path;
mod promote;
mod rebuild;
mod recheck;
mod recompute;
mod reject;
mod remove_citation;
mod repos;
mod resolve;
mod restore;
mod review;
mod schedule;
mod settle;
mod setup;
mod share;
mod show;
mod sql;
mod stats;
mod store;
mod suggest;
mod supersede;
mod sync;
mod tags;
mod trajectories;
pub mod ui;
mod unarchive;
mod undo;
mod unlink;
mod update_confidence;
mod validate;
mod verify;
mod verify_all;

use engmem::Result;

use super::{Context, Outcome};

#[derive(clap::Subcommand)]
pub enum Invocation {
    #[command(flatten)]
    Command(Box<Command>),
    // These open the store in their own time, and do not end when that fails.
    /// Serve the memory to a coding agent, over MCP on standard input and output
    Mcp,
    /// Show the memory in your editor, as a language server on standard input and output
    Lsp {
        /// Some editors add this to every server's command.
        #[arg(long, hide = true)]
        stdio: bool,
    },
    Hook(hook::Args),
    Ui(ui::Args),
    // This has no need of a store.
    Check(check::Args),
}

#[derive(clap::Subcommand)]
pub enum Command {
    Init(init::Args),
    Suggest(suggest::Args),
    Store(store::Args),
    Find(find::Args),
    Validate(validate::Args),
    Show(show::Args),
    Import(import::Args),
    List(list::Args),
    Tags(tags::Args),
    Edit(edit::Args),
    Forget(forget::Args),
    ListCitations(list_citations::Args),
    AddCitation(add_citation::Args),
    RemoveCitation(remove_citation::Args),
    Verify(verify::Args),
    VerifyAll(verify_all::Args),
    UpdateConfidence(update_confidence::Args),
    Health(health::Args),
    ForPath(for_path::Args),
    Link(link::Args),
    Unlink(unlink::Args),
    Graph(graph::Args),
    Approve(approve::Args),
    Reject(reject::Args),
    Archive(archive::Args),
    Unarchive(unarchive::Args),
    Supersede(supersede::Args),
    Contradict(contradict::Args),
    Conflicts(conflicts::Args),
    Resolve(resolve::Args),
    History(history::Args),
    Due(due::Args),
    Review(review::Args),
    Settle(settle::Args),
    Recheck(recheck::Args),
    Recompute(recompute::Args),
    Schedule(schedule::Args),
    Sql(sql::Args),
    Export(export::Args),
    Stats(stats::Args),
    Path(path::Args),
    Rebuild(rebuild::Args),
    Context(context::Args),
    Setup(setup::Args),
    Trajectories(trajectories::Args),
    Sync(sync::Args),
    Share(share::Args),
    Repos(repos::Args),
    Catalog(catalog::Args),
    Patch(patch::Args),
    Undo(undo::Args),
    Promote(promote::Args),
    Audit(audit::Args),
    Model(model::Args),
    Backup(backup::Args),
    Restore(restore::Args),
    Doctor(doctor::Args),
    Man(man::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        match self {
            Self::Init(args) => init::run(args, context),
            Self::Suggest(args) => suggest::run(args, context),
            Self::Store(args) => store::run(args, context),
            Self::Find(args) => find::run(args, context),
            Self::Validate(args) => validate::run(args, context),
            Self::Show(args) => show::run(args, context),
            Self::Import(args) => import::run(args, context),
            Self::List(args) => list::run(args, context),
            Self::Tags(args) => tags::run(args, context),
            Self::Edit(args) => edit::run(args, context),
            Self::Forget(args) => forget::run(args, context),
            Self::ListCitations(args) => list_citations::run(args, context),
            Self::AddCitation(args) => add_citation::run(args, context),
            Self::RemoveCitation(args) => remove_citation::run(args, context),
            Self::Verify(args) => verify::run(args, context),
            Self::VerifyAll(args) => verify_all::run(args, context),
            Self::UpdateConfidence(args) => update_confidence::run(args, context),
            Self::Health(args) => health::run(args, context),
            Self::ForPath(args) => for_path::run(args, context),
            Self::Link(args) => link::run(args, context),
            Self::Unlink(args) => unlink::run(args, context),
            Self::Graph(args) => graph::run(args, context),
            Self::Approve(args) => approve::run(args, context),
            Self::Reject(args) => reject::run(args, context),
            Self::Archive(args) => archive::run(args, context),
            Self::Unarchive(args) => unarchive::run(args, context),
            Self::Supersede(args) => supersede::run(args, context),
            Self::Contradict(args) => contradict::run(args, context),
            Self::Conflicts(args) => conflicts::run(args, context),
            Self::Resolve(args) => resolve::run(args, context),
            Self::History(args) => history::run(args, context),
            Self::Due(args) => due::run(args, context),
            Self::Review(args) => review::run(args, context),
            Self::Settle(args) => settle::run(args, context),
            Self::Recheck(args) => recheck::run(args, context),
            Self::Recompute(args) => recompute::run(args, context),
            Self::Schedule(args) => schedule::run(args, context),
            Self::Sql(args) => sql::run(args, context),
            Self::Export(args) => export::run(args, context),
            Self::Stats(args) => stats::run(args, context),
            Self::Path(args) => path::run(args, context),
            Self::Rebuild(args) => rebuild::run(args, context),
            Self::Context(args) => context::run(args, context),
            Self::Setup(args) => setup::run(args, context),
            Self::Trajectories(args) => trajectories::run(args, context),
            Self::Sync(args) => sync::run(args, context),
            Self::Share(args) => share::run(args, context),
            Self::Repos(args) => repos::run(args, context),
            Self::Catalog(args) => catalog::run(args, context),
            Self::Patch(args) => patch::run(args, context),
            Self::Undo(args) => undo::run(args, context),
            Self::Promote(args) => promote::run(args, context),
            Self::Audit(args) => audit::run(args, context),
            Self::Model(args) => model::run(args, context),
            Self::Backup(args) => backup::run(args, context),
            Self::Restore(args) => restore::run(args, context),
            Self::Doctor(args) => doctor::run(args, context),
            Self::Man(args) => man::run(args, context),
            Self::Completions(args) => completions::run(args, context),
        }
    }
}
