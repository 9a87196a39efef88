//! A real PostgreSQL with pgvector, on a free loopback port and in a scratch folder.

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::Duration;
use std::{env, fs};

use ::postgres::{Client, NoTls, SimpleQueryMessage};
use tempfile::TempDir;

use crate::node::skip;

const NOBODY: u32 = 65534;

pub struct Postgres {
    folder: TempDir,
    programs: PathBuf,
    is_root: bool,
    pub port: u16,
}

pub struct Pooler {
    process: Child,
    pub url: String,
}

impl Drop for Pooler {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Each row, with `|` between its values.
#[track_caller]
pub fn rows_at(url: &str, sql: &str) -> Vec<String> {
    let row = |message: &SimpleQueryMessage| match message {
        SimpleQueryMessage::Row(row) => {
            Some((0..row.len()).map(|at| row.get(at).unwrap_or("")).collect::<Vec<_>>().join("|"))
        }
        _ => None,
    };
    Client::connect(url, NoTls).unwrap().simple_query(sql).unwrap().iter().filter_map(row).collect()
}

impl Postgres {
    /// None if the test had to be skipped. `admin` needs no password, and every other role does.
    pub fn start() -> Option<Self> {
        let has_pgvector = |programs: &PathBuf| {
            let shared = Command::new(programs.join("pg_config")).arg("--sharedir").output();
            let shared = shared.map(|it| String::from_utf8(it.stdout).unwrap());
            shared
                .is_ok_and(|it| PathBuf::from(it.trim()).join("extension/vector.control").exists())
        };
        let path = env::var_os("PATH").unwrap();
        let mut folders = env::split_paths(&path).filter(|folder| folder.join("pg_ctl").exists());
        let Some(programs) = folders.find(has_pgvector) else {
            skip("a test of the catalog", "PostgreSQL with pgvector is not on the PATH");
            return None;
        };
        let folder = TempDir::new().unwrap();
        let is_root = folder.path().metadata().unwrap().uid() == 0;
        if is_root {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let mut server = Self { folder, programs, is_root, port: 0 };
        assert!(server.run("initdb", "-D data -U admin -A trust -E UTF8 --no-sync"));
        let rules = "hostssl all by_certificate 127.0.0.1/32 cert\nhostnossl all by_certificate,over_tls 127.0.0.1/32 reject\n\
                     host all admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\nlocal all all trust\n";
        fs::write(server.file("data/pg_hba.conf"), rules).unwrap();
        // As PostgreSQL's manual makes it: its own authority, and with its name only as the subject.
        server.openssl(
            "req -x509 -subj /CN=127.0.0.1 -keyout data/server.key -out data/server.crt NEW_KEY",
        );
        // Another test may take the port between its choice and its use.
        let has_started = (0..5).any(|_| {
            server.port = free_port();
            let settings = format!(
                "port = {}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = '{}'\nfsync = off\nssl = on\nssl_ca_file = 'server.crt'\n",
                server.port, server.folder.path().display()
            );
            fs::write(server.file("data/postgresql.auto.conf"), settings).unwrap();
            server.run("pg_ctl", "start -D data -l log")
        });
        assert!(has_started, "{:?}", fs::read_to_string(server.file("log")));
        Some(server)
    }

    /// PostgreSQL and PgBouncer refuse to run as root.
    fn command(&self, program: &str, args: &str) -> Command {
        let program =
            Some(self.programs.join(program)).filter(|it| it.exists()).unwrap_or(program.into());
        let mut command = Command::new(if self.is_root { "setpriv" } else { "env" });
        if self.is_root {
            command.args([
                &format!("--reuid={NOBODY}"),
                &format!("--regid={NOBODY}"),
                "--clear-groups",
            ]);
        }
        command.arg(program).args(args.split_whitespace()).current_dir(&self.folder);
        command
    }

    #[allow(clippy::print_stderr, reason = "the harness shows it if the test fails")]
    pub fn run(&self, program: &str, args: &str) -> bool {
        let output = self.command(program, args).output().unwrap();
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        output.status.success()
    }

    /// `NEW_KEY` stands for the options that make a key.
    #[track_caller]
    pub fn openssl(&self, args: &str) {
        let key = "-nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
        assert!(self.run("openssl", &args.replace("NEW_KEY", key)));
    }

    /// A PgBouncer in transaction mode with so many connections. None if the test had to be skipped.
    pub fn pooler(&self, connections: usize) -> Option<Pooler> {
        let path = env::var_os("PATH").unwrap();
        let folders = env::split_paths(&path).chain(["/usr/sbin".into()]);
        let Some(program) = folders.map(|it| it.join("pgbouncer")).find(|it| it.exists()) else {
            skip("a test behind a pooler", "PgBouncer is not installed");
            return None;
        };
        let start = |_| {
            let port = free_port();
            let settings = format!(
                "[databases]\npostgres = host=127.0.0.1 port={} user=admin\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
                 listen_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\n\
                 default_pool_size = {connections}\n",
                self.port
            );
            fs::write(self.file("pgbouncer.ini"), settings).unwrap();
            let process = self.command(program.to_str()?, "-q pgbouncer.ini").spawn().unwrap();
            let mut pooler =
                Pooler { process, url: format!("postgresql://admin@127.0.0.1:{port}/postgres") };
            while pooler.process.try_wait().unwrap().is_none() {
                if Client::connect(&pooler.url, NoTls).is_ok() {
                    return Some(pooler);
                }
                sleep(Duration::from_millis(20));
            }
            None
        };
        Some((0..5).find_map(start).expect("PgBouncer did not start"))
    }

    pub fn psql(&self) -> PathBuf {
        self.programs.join("psql")
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `login` is a role, and after a colon its password.
    pub fn url(&self, login: &str) -> String {
        format!("postgresql://{login}@127.0.0.1:{}/postgres", self.port)
    }

    pub fn connect(&self, login: &str) -> Client {
        Client::connect(&self.url(login), NoTls).unwrap()
    }

    #[track_caller]
    pub fn rows(&self, sql: &str) -> Vec<String> {
        rows_at(&self.url("admin"), sql)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.run("pg_ctl", "stop -D data -m immediate");
    }
}
