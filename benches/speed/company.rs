//! Searching beyond one repository, in stores of 1,000 memories each.
//!
//! Making them takes most of the time, so `ENGMEM_BENCH_STORES` may name a folder to keep them in.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use engmem::internal::{Manifest, Workload};
use postgres::{Client, NoTls};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Corpus, json, model, output, report, timed, watched};

const PER_STORE: usize = 1000;
const QUERIES: usize = 100;
const MEGABYTES_BAR: usize = 300;
const AGREEMENT_BAR: f64 = 0.95;

struct Company {
    stores: PathBuf,
    /// The user's folders, and a place to stand that is no repository.
    home: TempDir,
    queries: Vec<String>,
}

impl Company {
    fn of(count: usize) -> Self {
        let (home, mut corpus) = (TempDir::new().unwrap(), Corpus::of(count * PER_STORE));
        let kept = env::var_os("ENGMEM_BENCH_STORES").map(PathBuf::from);
        corpus.queries.truncate(QUERIES);
        let stores = kept.unwrap_or_else(|| home.path().join("stores"));
        let company = Self { stores, home, queries: corpus.queries };
        for (number, notes) in corpus.notes.chunks(PER_STORE).enumerate() {
            let folder = company.store(number);
            if !folder.exists() {
                company.make(&folder, notes);
            }
            output(&mut company.engmem(&folder, &["stats"]));
        }
        company
    }

    fn store(&self, number: usize) -> PathBuf {
        self.stores.join(format!("r{number}"))
    }

    fn make(&self, folder: &Path, notes: &[String]) {
        let git = |args: &[&str]| {
            let user = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"];
            output(Command::new("git").args(user).args(args).current_dir(folder));
        };
        fs::create_dir_all(folder).unwrap();
        git(&["init", "-q", "-b", "main"]);
        let rows: String =
            notes.iter().map(|text| format!("{}\n", json!({ "text": text }))).collect();
        fs::write(folder.join(".git/notes.jsonl"), rows).unwrap();
        output(&mut self.engmem(folder, &["import", ".git/notes.jsonl"]));
        output(&mut self.engmem(folder, &["sync"]));
        git(&["add", "-A"]);
        git(&["commit", "-qm", "Share the memories"]);
    }

    fn engmem(&self, folder: &Path, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_engmem"));
        command.args(args).arg("--json").current_dir(folder);
        command.env("ENGMEM_DATA_DIR", self.home.path().join("data"));
        command.env_remove("ENGMEM_DB").env_remove("ENGMEM_MODEL");
        command
    }

    fn in_catalog(&self, url: &str, args: &[&str]) -> Command {
        let mut command = self.engmem(self.home.path(), args);
        command.env("ENGMEM_CATALOG", url);
        command
    }
}

/// The time of a search that was not degraded.
fn time_of(command: &mut Command) -> f64 {
    let (time, printed) = timed(command);
    let found: Value = serde_json::from_slice(&printed).unwrap();
    assert_eq!(found["warnings"], json!([]), "{command:?}");
    time
}

pub fn everywhere() -> bool {
    const STORES: usize = 50;
    let company = Company::of(STORES);
    let everywhere =
        |query: &str| company.engmem(&company.store(0), &["find", query, "--everywhere"]);
    let pair = |query: &String| {
        let in_each =
            |number| time_of(&mut company.engmem(&company.store(number), &["find", query]));
        (time_of(&mut everywhere(query)), (0..STORES).map(in_each).sum())
    };
    let pairs: Vec<_> = company.queries.iter().take(9).map(pair).collect();
    let (_, megabytes) = watched(&mut everywhere(&company.queries[0]));
    println!("peak memory: {megabytes} MB, bar {MEGABYTES_BAR}");
    report("find in 50 stores", "in each by itself", &pairs, 0.15) && megabytes < MEGABYTES_BAR
}

/// `ENGMEM_BENCH_POSTGRES` is a superuser's URL without a database. The two catalogs stay there.
pub fn catalog() -> bool {
    let Ok(server) = env::var("ENGMEM_BENCH_POSTGRES") else {
        println!("catalog: not run, since ENGMEM_BENCH_POSTGRES names no server");
        return true;
    };
    let company = Company::of(100);
    let connect = |name: &str| Client::connect(&format!("{server}/{name}"), NoTls).unwrap();
    let [small, large] = [10, 100].map(|count| {
        let (name, start) = (format!("engmem_bench_{count}"), Instant::now());
        let (url, exists) =
            (format!("{server}/{name}"), "SELECT FROM pg_database WHERE datname = $1");
        if connect("postgres").query(exists, &[&name]).unwrap().is_empty() {
            connect("postgres").batch_execute(&format!("CREATE DATABASE {name}")).unwrap();
            output(&mut company.in_catalog(&url, &["catalog", "init"]));
            for number in 0..count {
                let args = ["catalog", "publish", "--name", &format!("r{number}")];
                output(company.in_catalog(&url, &args).current_dir(company.store(number)));
            }
            println!("publishing {count} repositories: {:.0} s", start.elapsed().as_secs_f64());
            connect(&name).batch_execute("VACUUM ANALYZE").unwrap();
        }
        url
    });
    print_sizes(&mut connect("engmem_bench_100"));
    let mut is_met = true;
    for filter in [&[][..], &["--repository", "r3"]] {
        let time = |url: &str, query: &str| {
            time_of(&mut company.in_catalog(url, &[&["find", "--catalog", query], filter].concat()))
        };
        let pairs: Vec<_> =
            company.queries.iter().map(|it| (time(&large, it), time(&small, it))).collect();
        is_met &= report(&format!("find among 100,000 {filter:?}"), "among 10,000", &pairs, 3.0);
    }
    // In a copy without words, `find` goes by meaning alone.
    let copy = "CREATE DATABASE engmem_bench_wordless TEMPLATE engmem_bench_100 STRATEGY file_copy";
    connect("postgres").batch_execute(copy).unwrap();
    let mut wordless = connect("engmem_bench_wordless");
    wordless
        .batch_execute("UPDATE engmem.memory_rows SET words = ''; TRUNCATE engmem.word_rows")
        .unwrap();
    for repository in [None, Some("r3")] {
        let share = agreement(
            &company,
            &format!("{server}/engmem_bench_wordless"),
            &mut wordless,
            repository,
        );
        println!(
            "top ten by meaning in {repository:?} that an exact scan agrees with: {share:.3}, bar {AGREEMENT_BAR}"
        );
        is_met &= share >= AGREEMENT_BAR;
    }
    drop(wordless);
    connect("postgres").batch_execute("DROP DATABASE engmem_bench_wordless (FORCE)").unwrap();
    is_met
}

fn print_sizes(database: &mut Client) {
    let sql = "SELECT relname::text, reltuples::bigint, pg_table_size(oid) / 1000000 FROM pg_class
               WHERE relnamespace = 'engmem'::regnamespace AND pg_table_size(oid) >= 1000000 ORDER BY 1";
    for row in database.query(sql, &[]).unwrap() {
        let (name, rows, megabytes): (&str, i64, i64) = (row.get(0), row.get(1), row.get(2));
        println!("{name}: {rows} rows, {megabytes} MB");
    }
}

fn agreement(company: &Company, url: &str, database: &mut Client, repository: Option<&str>) -> f64 {
    let model = model(Workload::Sustained);
    // A later passage counts for less, by its distance from the cosine that stands for no nearness.
    let Manifest { relevance_floor, weak_below, .. } = model.manifest;
    let zero = relevance_floor - 0.4 * (weak_below - relevance_floor);
    // Notes with the same text tie, and any of them will do.
    let sql = "SELECT id FROM engmem.memory_rows WHERE key IN (
                   SELECT memory_key FROM engmem.passage_rows
                   WHERE $2::text IS NULL OR repository_id = (SELECT id FROM engmem.repository_rows WHERE name = $2)
                   GROUP BY 1
                   ORDER BY max((1 - $3::float8 - (vector <=> (SELECT $1::text::halfvec))) * CASE start_byte WHEN 0 THEN 1 ELSE 0.8 END) DESC
                   FETCH FIRST 10 ROWS WITH TIES)";
    let (mut agreeing, mut places) = (0, 0);
    for query in &company.queries {
        let exact = database
            .query(sql, &[&format!("{:?}", model.embed_query(query).unwrap()), &repository, &zero])
            .unwrap();
        let mut find = company.in_catalog(url, &["find", "--catalog", query]);
        let found = json(find.args(repository.iter().flat_map(|name| ["--repository", name])));
        // Those below the model's floor are left out on purpose.
        let hits = found["results"].as_array().unwrap();
        agreeing += hits
            .iter()
            .filter(|hit| exact.iter().any(|row| hit["id"] == row.get::<_, &str>(0)))
            .count();
        places += hits.len();
    }
    agreeing as f64 / places as f64
}
